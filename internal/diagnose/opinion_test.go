package diagnose

import (
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/diagnose/provider"
	"github.com/agentcol/agentcol/internal/diagnose/provider/providertest"
)

func TestAskModel_ChecksTheReplyAndRetriesOnce(t *testing.T) {
	type answers = []providertest.Answer
	good := providertest.Verdict("2")
	edit := func(old, replacement string) providertest.Answer {
		return providertest.Answer{Text: strings.Replace(good.Text, old, replacement, 1)}
	}
	t.Setenv("TEST_KEY", "key")
	for name, c := range map[string]struct {
		answers  answers
		requests int
		err      string
	}{
		"good":                {answers{good}, 1, ""},
		"fenced":              {answers{{Text: "<think>{a}</think>Here:\n```json\n" + good.Text + "\n```"}}, 1, ""},
		"an extra key":        {answers{edit("{", `{"note":1,`)}, 1, ""},
		"empty, then good":    {answers{{}, good}, 2, ""},
		"outside, then good":  {answers{providertest.Verdict("3"), good}, 2, ""},
		"outside twice":       {answers{providertest.Verdict("977")}, 2, "not one of the run's 3 steps"},
		"negative":            {answers{providertest.Verdict("-977")}, 2, "not one of the run's 3 steps"},
		"a number as text":    {answers{providertest.Verdict(`"977"`)}, 2, "schema"},
		"a missing key":       {answers{edit(`"healthy":false,`, "")}, 2, "healthy"},
		"another confidence":  {answers{edit("medium", "sure")}, 2, "confidence"},
		"an empty diagnosis":  {answers{edit("No lookup.", " ")}, 2, "empty"},
		"cut off":             {answers{{Text: good.Text[:40], CutOff: true}}, 2, "token limit"},
		"refused on retrying": {answers{{Text: "no"}, {Status: 429}}, 2, "429"},
	} {
		for _, via := range []string{"openai", "anthropic"} {
			server := providertest.New(t, c.answers...)
			client, err := provider.New(&ModelConfig{Provider: via, BaseURL: server.URL, Model: "m", APIKeyEnv: "TEST_KEY"})
			if err != nil {
				t.Fatal(err)
			}
			v, err := askModel(t.Context(), client, "<trace></trace>", 3, "")
			if got := len(server.Requests()); got != c.requests {
				t.Errorf("%s via %s: %d requests, want %d", name, via, got, c.requests)
			}
			if c.err == "" && (err != nil || *v.FirstBadStep != 2 || v.Source != "m") {
				t.Errorf("%s via %s: got %+v, %v", name, via, v, err)
			}
			if c.err != "" && (err == nil || !strings.Contains(err.Error(), c.err) || strings.Contains(strings.ReplaceAll(err.Error(), server.URL[7:], ""), "977")) {
				t.Errorf("%s via %s: got %v, want %q and no step number", name, via, err, c.err)
			}
		}
	}
}

func FuzzParseVerdict(f *testing.F) {
	f.Add(providertest.Verdict("1").Text)
	f.Add("```json\n" + providertest.Verdict("1e300").Text)
	f.Fuzz(func(t *testing.T, reply string) {
		if v, err := parseVerdict(reply, 2); err == nil && v.FirstBadStep != nil && (v.Healthy || *v.FirstBadStep < 0 || *v.FirstBadStep > 1) {
			t.Errorf("accepted step %d", *v.FirstBadStep)
		}
	})
}
