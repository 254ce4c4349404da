package insight_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/querytest"
)

// twoVersions has 40 runs of version 1, and an hour later 40 of version 2.
func twoVersions(t *testing.T, steps func(second bool, i int) []string) query.Reader {
	var runs []string
	for i := range 80 {
		runs = append(runs, run(fmt.Sprint("r", i), i/40*60+i%40, fmt.Sprintf(`"version":%d`, 1+i/40), steps(i >= 40, i)...))
	}
	return querytest.Load(t, runs...)
}

func TestCompare_TellsChangeFromNoise(t *testing.T) {
	db := twoVersions(t, func(second bool, i int) []string {
		steps := []string{call("m", 1000+i%40*10, 100+i%7, 0), `"type":"tool_call","tool":"pay"`}
		switch {
		case i == 3:
			return append(steps, failing("pay", "card expired"), failedEnd)
		case second && i%2 == 0:
			return append(steps, call("m", 10, 500, 0), failing("pay", "amount must be in cents"), failedEnd)
		}
		return steps
	})
	for _, q := range []insight.CompareQuery{{By: "version", A: "1", B: "2"}, {By: "version"}, {}, {At: epoch.Add(50 * time.Minute)}} {
		c := must(insight.Compare(t.Context(), db, q))
		got := map[string]string{}
		for _, d := range c.Differences {
			got[d.Metric] = fmt.Sprint(d.WithinNoise, d.Direction)
		}
		if c.A.Runs != 40 || c.B.Failed != 20 || got["failure_rate"] != "falseworse" || got["p50_ms"] != "true" || got["p95_ms"] != "true" || got["cost_per_run"] != "falseworse" {
			t.Errorf("%+v: got %+v", q, c.Differences)
		}
		issues := fmt.Sprintln(len(c.NewIssues), c.NewIssues[0].Title, c.NewIssues[0].RunsB, c.NewIssues[0].WithinNoise, len(c.GoneIssues), c.GoneIssues[0].Title, c.GoneIssues[0].WithinNoise)
		if issues != "1 pay failed: amount must be in cents 20 false 1 pay failed: card expired true\n" || len(c.PromptChanges) != 0 || len(c.Notes) != 2 {
			t.Errorf("%+v: got %s, %v, %v", q, issues, c.PromptChanges, c.Notes)
		}
	}
	for want, q := range map[error][]insight.CompareQuery{
		query.ErrNotFound: {{By: "version", A: "1", B: "3"}, {At: epoch.Add(-time.Hour)}, {By: "agent"}},
		query.ErrInvalid:  {{By: "version", A: "1", B: "1"}, {By: "version", At: epoch}, {By: "day"}, {By: "status", A: "x", B: "y"}},
	} {
		for _, q := range q {
			if _, err := insight.Compare(t.Context(), db, q); !errors.Is(err, want) {
				t.Errorf("%+v: got %v", q, err)
			}
		}
	}
}

func TestCompare_ByToolJudgesBothItsRunsAndItsCalls(t *testing.T) {
	db := twoVersions(t, func(second bool, _ int) []string {
		return []string{failing(pick(second, "old", "new"), "busy"), querytest.Tool(pick(second, "old", "other"), "1", "1")}
	})
	got := map[string]string{}
	for _, d := range must(insight.Compare(t.Context(), db, insight.CompareQuery{By: "tool", A: "old", B: "new"})).Differences {
		got[d.Metric] = fmt.Sprint(d.A, d.OfA, d.B, d.OfB)
	}
	if got["failure_rate"] != "0 40 0 40" || got["call_failure_rate"] != "0.5 80 1 40" || got["call_p50_ms"] != "0 80 300 40" {
		t.Error(got)
	}
}

func pick(second bool, a, b string) string {
	if second {
		return b
	}
	return a
}

func TestCompare_ShowsWhatChangedInTheSetup(t *testing.T) {
	system := func(text string) string { return call("m", 1, 1, 0) + fmt.Sprintf(`,"system":%q`, text) }
	request := func(text string) string { return call("m", 1, 1, 0) + fmt.Sprintf(`,"genkit:input":%q`, text) }
	names := strings.Fields("Ann Bob Cy Di Ed Flo Gus Hal Ida Jo Kim")
	template := func(i int, rule string) string {
		return system(fmt.Sprintf("You help the customers of a shop. You are talking to %s, customer %d. Today is day %d.\n%s", names[i%len(names)], i, min(i/8, 5), rule))
	}
	const refunds, before, after = "The system prompt of shop was changed", "-Ask before a refund.", "+Refund at once."
	for name, c := range map[string]struct {
		steps func(second bool, i int) []string
		want  []string
	}{
		"nothing": {func(bool, int) []string { return []string{system("Be brief.")} }, nil},
		"a sentence": {func(second bool, _ int) []string {
			return []string{system("Be brief. Be kind. " + pick(second, before[1:], after[1:]))}
		}, []string{refunds, before, after}},
		"a system message": {func(second bool, i int) []string {
			return []string{call("m", 1, 1, 0) + fmt.Sprintf(`,"input":[{"role":"system","content":%q},{"role":"user","content":"q%d"}]`, pick(second, before[1:], after[1:]), i)}
		}, []string{refunds, before, after}},
		"only a template's blanks": {func(_ bool, i int) []string { return []string{template(i, before[1:])} }, nil},
		"a template": {func(second bool, i int) []string {
			return []string{template(i, pick(second, before[1:], after[1:]))}
		}, []string{refunds, before, after}},
		"a number": {func(second bool, _ int) []string {
			return []string{system("Be brief and kind. Try " + pick(second, "3", "5") + " times.")}
		}, []string{refunds, "-Try 3 times.", "+Try 5 times."}},
		"a quarter of the runs": {func(second bool, i int) []string {
			return []string{system("Be brief and kind at all times. " + pick(second && i%4 == 0, before[1:], after[1:]))}
		}, []string{refunds, before, after}},
		"one stray run": {func(_ bool, i int) []string { return []string{system(pick(i == 50, "Be brief.", "Be long."))} }, nil},
		"one of two prompts": {func(second bool, _ int) []string {
			return []string{system("Plan the steps to take, as a list."), system("Write the answer for the customer. " + pick(second, before[1:], after[1:]))}
		}, []string{refunds, before, after}},
		"tools": {func(second bool, _ int) []string {
			tool := func(name, about string) string {
				return fmt.Sprintf(`{"type":"function","function":{"name":%q,"description":%q}}`, name, about)
			}
			return []string{call("m", 1, 1, 0) + `,"tools":[` + pick(second, tool("same", "x")+","+tool("pay", "In euros")+`,{"name":"old"}`, `{"name":"new"},`+tool("pay", "In cents")+","+tool("same", "x")) + "]"}
		}, []string{
			"The tool new of shop was added", "+{", `+  "name": "new"`, "+}", "The tool old of shop was removed", "-{", `-  "name": "old"`, "-}",
			"The tool pay of shop was changed", `-  "description": "In euros",`, `+  "description": "In cents",`,
		}},
		"tools within a copy of the request": {func(second bool, _ int) []string {
			return []string{request(`{"messages":[],"tools":[{"name":"same"}` + pick(second, `,"old"`, "") + "]}")}
		}, []string{"The tool old of shop was removed"}},
		"a copy of the request that its sender cut": {func(second bool, _ int) []string {
			return []string{request(`{"messages":[],"tools":[{"name":"same"}` + pick(second, `,"old"]}`, `,"o`))}
		}, nil},
		"the model and the tools called": {func(second bool, i int) []string {
			return []string{call(pick(second, "big", "small"), 1, 1, 0), querytest.Tool(pick(second, "ask", pick(i == 50, "guess", "rare")), "1", "1")}
		}, []string{"The tool ask is no longer called; 40 of 40 runs called it", "The tool guess is now called, by 39 of 40 runs", "The model changed from big to small"}},
	} {
		var got []string
		for _, change := range must(insight.Compare(t.Context(), twoVersions(t, c.steps), insight.CompareQuery{})).PromptChanges {
			got = append(got, change.Summary)
			for _, line := range change.Diff {
				if line.Op != " " {
					got = append(got, line.Op+line.Text)
				}
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
