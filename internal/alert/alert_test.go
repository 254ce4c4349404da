package alert

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/config/configopaque"
)

var madeUpKey = "sk-" + strings.Repeat("Zq7xW2", 7)

func sample(title string) Alert {
	return Alert{Event: Regressed, Link: "http://ui.test/issues/7", More: 2, Issue: Issue{
		ID: "7", Title: title, Agent: title, Finding: "tool_error", Runs: 3, Examples: []string{title}, SuggestedFix: "Retry.",
	}}
}

func serve(t *testing.T, handle http.HandlerFunc) *Webhook {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return &Webhook{URL: configopaque.String(server.URL + "/T0/hidden"), Headers: map[string]configopaque.String{"Authorization": "Bearer own"}}
}

func posted(t *testing.T, format string, a Alert) gjson.Result {
	t.Helper()
	bodies := make(chan []byte, 1)
	w := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
		if r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" || r.Header.Get("Authorization") != "Bearer own" {
			t.Errorf("got %s with %v", r.Method, r.Header)
		}
	})
	w.Format = format
	if _, err := w.Post(t.Context(), a); err != nil {
		t.Fatal(err)
	}
	return gjson.ParseBytes(<-bodies)
}

func TestPost_PlainJSONIsMasked(t *testing.T) {
	a := sample("key " + madeUpKey)
	a.Issue.Agent = "shop"
	body := posted(t, "", a)
	const want = "Regressed issue: shop: key *** (tool_error, 3 runs; and 2 other new or regressed issues) http://ui.test/issues/7"
	if body.Get("text").Str != want || body.Get("event").Str != "issue.regressed" || body.Get("issue.runs").Int() != 3 || strings.Contains(body.Raw, madeUpKey) {
		t.Errorf("got %s", body.Raw)
	}
}

// Slack's rules are those of docs.slack.dev: a text object has 1 to 3,000 characters, and &, < and > are markup.
func TestPost_SlackTakesNoTextForMarkup(t *testing.T) {
	for _, title := range []string{"<!channel> @here <https://elsewhere.test|click> " + madeUpKey, strings.Repeat("&", 5000), ""} {
		body := posted(t, Slack, sample(title))
		for _, text := range body.Get("blocks.#.text").Array() {
			words := text.Get("text").Str
			if n := utf8.RuneCountInString(words); n < 1 || n > 3000 || (text.Get("type").Str == "plain_text" && strings.ContainsAny(words, "<>")) {
				t.Errorf("Slack would refuse or misread %s", text.Raw)
			}
		}
		markup := body.Get(`[text,blocks.#(text.type=="mrkdwn")#.text.text]|@flatten`).Array()
		if len(markup) != 2 || !strings.HasPrefix(markup[1].Str, "*<http://ui.test/issues/7|Regressed issue>*") ||
			strings.ContainsAny(markup[0].Str+markup[1].Str, "@&!") || strings.Contains(body.Raw, madeUpKey) {
			t.Errorf("got %s", body.Raw)
		}
	}
}

func TestWebhook_SlacksHostChoosesItsForm(t *testing.T) {
	for address, slack := range map[configopaque.String]bool{"https://hooks.slack.com/services/T/B/x": true, "https://hooks.slack.com.example.test/x": false} {
		body, _ := json.Marshal((&Webhook{URL: address}).body(sample("t")))
		if gjson.GetBytes(body, "blocks").Exists() != slack {
			t.Errorf("%s would get %s", string(address), body)
		}
	}
}

func TestPost_Fails(t *testing.T) {
	var followed atomic.Bool
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { followed.Store(true) })
	for want, c := range map[string]struct {
		handle http.HandlerFunc
		wait   time.Duration
	}{
		"a redirect": {func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, string(elsewhere.URL), http.StatusTemporaryRedirect)
		}, 0},
		"429": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "30")
			w.WriteHeader(http.StatusTooManyRequests)
		}, 30 * time.Second},
		"EOF": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 0},
	} {
		wait, err := serve(t, c.handle).Post(t.Context(), sample("t"))
		if err == nil || (want != "EOF" && !strings.Contains(err.Error(), want)) || strings.Contains(err.Error(), "hidden") || wait != c.wait || followed.Load() {
			t.Errorf("%s: got %v, %v", want, wait, err)
		}
	}
}
