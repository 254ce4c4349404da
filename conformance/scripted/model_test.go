package scripted_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/conformance/scripted"
)

// The formats are tested by the providers' own SDKs, in the suite. These tests are of the script and the bill.

const (
	next     = "/story/next"
	chat     = "/v1/chat/completions"
	askHours = `{"model": "gpt-5-mini", "messages": [{"content": "When are you open?"}]}`
	hours    = "We are open from nine to five."
	askBack  = `{"model": "gpt-5-mini", "tools": ["refund_order"], "messages": ["Please refund order A-1003.", "A-1003: refunded"]}`
)

// play tells one turn of the story. Its steps are pairs of a path and a body.
func play(turn string, steps ...string) (scripted.Bill, error) {
	skips := map[string]string{}
	for _, other := range scripted.Turns {
		skips[other] = "not this time"
	}
	delete(skips, turn)
	m := scripted.New(scripted.Casting{Skips: skips}, 0)
	for i := 0; i < len(steps); i += 2 {
		m.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, steps[i], strings.NewReader(steps[i+1])))
	}
	return m.Bill()
}

func TestModel_BillsOnlyAnswers(t *testing.T) {
	bill, err := play(scripted.TurnRetry, next, "", chat, askHours, chat, askHours, next, hours)
	if err != nil {
		t.Fatal(err)
	}
	if len(bill) != 1 || bill[0].Errors != 1 || len(bill[0].Charges) != 1 || bill[0].Total().Input == 0 {
		t.Errorf("got %+v, want one error and one charge", bill)
	}
}

func TestModel_NoticesDepartures(t *testing.T) {
	for want, c := range map[string]struct {
		turn  string
		steps []string
	}{
		"did not finish":        {scripted.TurnRetry, []string{next, "", chat, askHours}},
		"outside any turn":      {scripted.TurnRetry, []string{chat, askHours}},
		"after 1 of 2 requests": {scripted.TurnRetry, []string{next, "", chat, askHours, next, hours}},
		`answered "Never."`:     {scripted.TurnRetry, []string{next, "", chat, askHours, chat, askHours, next, "Never."}},
		"one too many":          {scripted.TurnRetry, []string{next, "", chat, askHours, chat, askHours, chat, askHours}},
		"unknown model":         {scripted.TurnRetry, []string{next, "", chat, `{"model": "other"}`}},
		"lacks When":            {scripted.TurnRetry, []string{next, "", chat, `{"model": "gpt-5-mini"}`}},
		"not streamed":          {scripted.TurnStream, []string{next, "", chat, askHours}},
		"wrong side":            {scripted.TurnApproval, []string{next, "", chat, askBack, chat, askBack}},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			if _, err := play(c.turn, c.steps...); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		})
	}
}
