package enginetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

// hits gives the run, step index and field of each hit, having checked that the step holds the text.
func (d *db) hits(text string) string {
	d.t.Helper()
	var got []string
	d.check(d.Search(d.t.Context(), text, func(hit model.Hit) bool {
		run := must(d.Detail(d.t.Context(), hit.RunRef, query.NoContent))
		where, shown := "-", fmt.Sprint(run.Input, run.Output, run.Error)
		if hit.StepID != "" {
			step := must(d.Steps(d.t.Context(), hit.RunRef, hit.StepID))[0]
			where, shown = fmt.Sprint(step.Index), fmt.Sprint(step.Input, step.Output, step.System, step.Error, step.ErrorText)
		}
		if !strings.Contains(shown, hit.Match) {
			d.t.Errorf("%+v leads to %s", hit, shown)
		}
		got = append(got, hit.RunRef+" "+where+" "+hit.Field)
		return true
	}))
	return strings.Join(got, ", ")
}

func (e Engine) SearchNewestFirstWhateverTheArrival(t *testing.T) {
	d := e.open(t)
	d.send(event("long", 1, "tool_call", tool, 0, 10).With(attr.ToolResult, "needle 1"), event("long", 2, "tool_call", tool, 40, 50).With(attr.ToolResult, "needle 2"))
	d.send(event("newest", 1, "tool_call", tool, 90, 99).With(attr.ToolResult, "needle 1"))
	d.send(event("between", 1, "tool_call", tool, 20, 30).With(attr.ToolResult, "needle 1"))
	d.send(event("oldest", 1, "tool_call", tool, 0, 5).With(attr.ToolResult, "needle 1"))
	if got := d.hits("needle"); got != "newest 0 output, long 1 output, between 0 output, long 0 output, oldest 0 output" {
		t.Error(got)
	}
}

func (e Engine) SearchAPassageIsAHitWhereItFirstAppears(t *testing.T) {
	d := e.open(t)
	var history []string
	var calls []spantest.Span
	for i := range int64(300) {
		text := fmt.Sprint("Turn ", i, strings.Repeat(" and so on", 30))
		if i == 3 || i == 250 {
			text = fmt.Sprint("A needle in turn ", i, strings.Repeat(" and so on", 30))
		}
		history = append(history, `{"role":"user","parts":[{"type":"text","content":"`+text+`"}]}`)
		calls = append(calls, event("r", uint64(i+1), "llm_call", llm, i, i+1).With(attr.InputMessages, "["+strings.Join(history, ",")+"]"))
	}
	for batch := range slices.Chunk(calls, 30) {
		d.send(batch...)
	}
	d.send(
		span(agent, 1, 0, 0, 9).With(attr.RunID, "nested", attr.Output, "a pin"), span(node, 2, 1, 0, 9).With(attr.RunID, "nested", attr.Output, "a pin"),
		span(tool, 3, 2, 1, 2).With(attr.RunID, "nested", attr.ToolResult, `{"found":"a pin"}`),
		span(llm, 4, 2, 3, 4).With(attr.RunID, "nested", attr.InputMessages, `[{"role":"tool","parts":[{"type":"text","content":"{\"found\": \"a pin\"}"}]}]`))
	for text, want := range map[string]string{"needle": "r 250 input, r 3 input", "pin": "nested 1 output"} {
		if got := d.hits(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func (e Engine) SearchFindsAllThatIsShown(t *testing.T) {
	d := e.open(t)
	d.send(Started("r").With(attr.Input, "the question"),
		event("r", 2, "tool_call", tool, 0, 1).With(attr.ToolResult, `[{"role":"admin","type":"staff","content":"x"}]`),
		event("r", 3, "llm_call", llm, 1, 2).With(attr.InputMessages, `[{"role":"assistant","parts":[{"type":"tool_call","arguments":{"type":"refund"}}]}]`),
		event("r", 4, "tool_call", tool, 2, 3).Failing(strings.Repeat("at some frame\n", 100)+"in the middle\n"+strings.Repeat("at some frame\n", 100)),
		Ended("r").With(attr.Status, "failed", attr.Output, "the apology").Failing(strings.Repeat("a long story ", 100)+"out of credit"))
	for text, want := range map[string]string{
		"question": "r - input", "apology": "r - output", "out of credit": "r - error", "admin": "r 0 output", "staff": "r 0 output",
		"refund": "r 1 input", "assistant": "", "tool_call": "", "the middle": "r 2 error",
	} {
		if got := d.hits(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func (e Engine) SearchesEachField(t *testing.T) {
	d := e.threeRuns(t)
	for query, want := range map[string]string{"QUESTION": "ab2 input; ab1 input; ", "北京": "ab2 error; ", "closed": "ab2 error; ", "gen_ai": "", "%": ""} {
		got := ""
		d.check(d.Search(t.Context(), query, func(hit model.Hit) bool {
			got += hit.RunRef + " " + hit.Field + "; "
			if len(must(d.Steps(t.Context(), hit.RunRef, hit.StepID))) != 1 {
				t.Errorf("hit %+v names no step", hit)
			}
			return true
		}))
		if got != want {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
	}
}

func (e Engine) SearchFindsTextInPieces(t *testing.T) {
	d := e.open(t)
	d.send(Conversation("a", "apple", 0, 100)...)
	d.send(Conversation("b", "berry", 0, 100)...)
	for text, want := range map[string]int{"APPLE95END \"é\"": 1, "berry0end": 1, "berry9": 11, "Be brief": 2, "cherry": 0} {
		hits := 0
		d.check(d.Search(t.Context(), text, func(model.Hit) bool { hits++; return true }))
		if hits != want {
			t.Errorf("%q: got %d hits, want %d", text, hits, want)
		}
	}
}
