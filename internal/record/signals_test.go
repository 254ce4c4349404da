package record_test

import (
	"testing"

	"github.com/agentcol/agentcol/internal/record"
)

func TestSinceLastAnswer(t *testing.T) {
	for messages, want := range map[string]string{
		`[{"role":"user"},{"parts":[{"a":"]"}],"role":"assistant"}, {"role":"tool","x":"\"role\":\"assistant\"} \\"}]`: `[{"role":"tool","x":"\"role\":\"assistant\"} \\"}]`,
		`[{"role":"user","parts":[{"role":"assistant"}]}]`:                                                             `[{"role":"user","parts":[{"role":"assistant"}]}]`,
		`[{"role":"assistant"}]`: `[]`,
		`"}]{[`:                  `"}]{[`,
	} {
		if got := record.SinceLastAnswer(messages); got != want {
			t.Errorf("%s gave %s", messages, got)
		}
	}
}
