package main

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/conformance/scripted"
	"github.com/agentcol/agentcol/internal/model"
)

// A trial compares one turn's bill with the runs that agentcol made of it.
type trial struct {
	scripted.TurnBill
	sent  evidence
	lacks map[lack]bool

	runs  []model.RunDetail
	total model.Totals
	// failedRequests counts the model calls that agentcol shows as failed.
	failedRequests int64

	faults []string
}

// try gives the faults in one turn.
func try(bill scripted.TurnBill, gaps []gap, sent evidence, runs []model.RunDetail) []string {
	t := trial{TurnBill: bill, sent: sent, lacks: map[lack]bool{}, runs: runs, total: sum(runs)}
	for _, r := range runs {
		t.failedRequests += r.FailedLLMCalls
	}
	for _, g := range gaps {
		for _, l := range g.in(t.Name) {
			t.admit(l)
		}
	}
	// A resumption that nothing ties to its pause is a run of its own.
	if len(runs) != 2 || !t.lacks[lacksPause] {
		t.same("runs", len(runs), 1)
	}
	if len(runs) > 0 {
		t.checkCalls()
		t.checkTokens()
		t.checkTools()
		t.checkWords()
		t.checkOutcome()
		t.checkDoubt()
	}
	return slices.Compact(t.faults)
}

func (t *trial) fault(format string, args ...any) {
	t.faults = append(t.faults, fmt.Sprintf(format, args...))
}

func (t *trial) same(what string, got, want any) {
	if got != want {
		t.fault("%s: %.100s, want %s", what, fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want))
	}
}

func (t *trial) within(what string, got, least, most int64) {
	if got < least || got > most {
		t.fault("%s: %d, want %d to %d", what, got, least, most)
	}
}

// admit takes a gap into account, unless the recording refutes it.
func (t *trial) admit(l lack) {
	if refute := lackRules[l].refute; refute != nil {
		if found := refute(t.TurnBill, t.sent); found != "" {
			t.fault("the declared gap %q is not one: the client sent %s", l, found)
			return
		}
	}
	t.lacks[l] = true
}

func (t *trial) checkCalls() {
	answered, billed := t.total.LLMCalls-t.failedRequests, int64(len(t.Charges))
	switch {
	case t.lacks[lacksCalls]:
		t.within("answered calls, given the declared gap", answered, 0, billed-1)
	case t.lacks[lacksModelFailure]:
		t.within("answered calls, given the declared gap", answered, 0, t.Errors)
	default:
		t.same("answered calls", answered, billed)
	}
	// Most SDKs retry out of the instrumentation's sight.
	var least int64
	if t.Name == scripted.TurnRetry && t.sent.text(scripted.Throttled) != "" {
		least = 1
	}
	t.within("failed calls", t.failedRequests, least, t.Errors)
}

// checkTokens expects the bill, less what the client cannot report.
func (t *trial) checkTokens() {
	reported := scripted.TurnBill{Charges: slices.Clone(t.Charges)}
	var cost int64
	for i := range reported.Charges {
		c := &reported.Charges[i]
		if t.lacks[lacksCache] {
			c.CacheRead, c.CacheWrite = 0, 0
		}
		if t.lacks[lacksReasoning] {
			c.Reasoning = 0
		}
		cost += c.Nanodollars()
	}
	want := reported.Total()
	for _, f := range []struct {
		name      string
		got, want int64
	}{
		{"input tokens", t.total.InputTokens, want.Input},
		{"output tokens", t.total.OutputTokens, want.Output},
		{"total tokens", t.total.TotalTokens, want.Input + want.Output},
		{"cache reads", t.total.CacheReadTokens, want.CacheRead},
		{"cache writes", t.total.CacheWriteTokens, want.CacheWrite},
		{"reasoning tokens", t.total.ReasoningTokens, want.Reasoning},
		{"cost in nanodollars", nanodollars(t.total), cost},
	} {
		if t.lacks[lacksUsage] {
			t.within(f.name+", given the declared gap", f.got, 0, max(0, f.want-1))
		} else {
			t.same(f.name, f.got, f.want)
		}
	}
}

func nanodollars(t model.Totals) int64 {
	if t.CostUSD == nil {
		return 0
	}
	return int64(math.Round(*t.CostUSD * 1e9))
}

func (t *trial) checkTools() {
	var steps []model.Step
	var failed, blocked, wantCalls, wantFailed int64
	for _, r := range t.runs {
		steps = append(steps, r.Timeline...)
		failed += r.FailedToolCalls
		blocked += r.BlockedToolCalls
	}
	for _, c := range t.Calls {
		if c.Plumbing {
			continue
		}
		wantCalls++
		fails := c.Throws && !t.lacks[lacksToolFailure]
		if fails {
			wantFailed++
		}
		if !slices.ContainsFunc(steps, func(s model.Step) bool {
			return s.Kind == model.KindTool && s.Name == c.Tool && s.Status.Failed() == fails
		}) {
			t.fault("no tool step is named %s and has failed=%t", c.Tool, fails)
		}
	}
	t.within("tool calls", t.total.ToolCalls, wantCalls, int64(len(t.Calls)))
	t.same("failed tools", failed, wantFailed)
	t.same("blocked tools", blocked, int64(0))
}

func (t *trial) checkWords() {
	for _, r := range t.runs {
		t.same("session", r.SessionRef, scripted.Session)
		t.same("agent", r.Agent, serviceName)
	}
	// A framework may put a lead-in of its own before the prompt.
	prompt := t.runs[0].Prompt
	if t.lacks[lacksPrompt] {
		t.same("prompt", prompt, "")
	} else if !strings.HasSuffix(prompt, t.Prompt) {
		t.same("prompt", prompt, t.Prompt)
	}
	want := t.Answer
	if t.lacks[lacksAnswer] {
		want = ""
	}
	t.same("answer", answerText(t.runs[len(t.runs)-1].Output), want)
}

// answerText reads a run's output as the UI does: it is text, or messages in the GenAI conventions' form.
func answerText(output model.Payload) string {
	var messages []struct {
		Parts []struct {
			Type    string
			Content any
		}
	}
	if json.Unmarshal([]byte(output), &messages) != nil {
		return strings.TrimSpace(output.Text())
	}
	var text strings.Builder
	for _, m := range messages {
		for _, part := range m.Parts {
			if part.Type == "text" {
				fmt.Fprint(&text, part.Content)
			}
		}
	}
	return strings.TrimSpace(text.String())
}

func (t *trial) checkOutcome() {
	fails := t.Name == scripted.TurnFailure && !t.lacks[lacksModelFailure]
	status := model.RunCompleted
	if fails {
		status = model.RunFailed
	}
	var found, want []string
	var waited bool
	for _, r := range t.runs {
		t.same("status", r.Status, status)
		found = append(found, r.Findings...)
		waited = waited || r.ReviewMS > 0
	}
	t.same("waited for a person", waited, t.Name == scripted.TurnApproval && !t.lacks[lacksPause])

	if t.failedRequests > 0 {
		want = append(want, "llm_error")
	}
	// A failed run needs one finding, and may have both.
	if fails && (want == nil || slices.Contains(found, "run_error")) {
		want = append(want, "run_error")
	}
	if t.Name == scripted.TurnTools && !t.lacks[lacksToolFailure] {
		want = append(want, "tool_error")
	}
	// The model is told of a failure that the tool's span hides, and agentcol may find it there.
	if t.lacks[lacksToolFailure] && slices.Contains(found, "tool_hidden_error") {
		want = append(want, "tool_hidden_error")
	}
	slices.Sort(found)
	t.same("findings", strings.Join(found, " "), strings.Join(want, " "))
}

// checkDoubt expects agentcol to mark its figures as unsure if a gap skews them, and only then.
func (t *trial) checkDoubt() {
	var doubts []string
	if t.total.UsageMissing > 0 {
		doubts = append(doubts, "usage_missing")
	}
	if t.total.Unpriced > 0 {
		doubts = append(doubts, "unpriced_calls")
	}
	for _, r := range t.runs {
		for _, a := range r.Advice {
			if a.Code != "instrumented_twice" {
				doubts = append(doubts, a.Code)
			} else if len(t.sent.reporters) < 2 {
				t.fault("the advice instrumented_twice is false")
			}
		}
	}
	skewed := false
	for l := range t.lacks {
		skewed = skewed || lackRules[l].skews
	}
	switch {
	case t.lacks[lacksUsage] && t.total.UsageMissing == 0:
		t.fault("tokens are missing, and the totals are not marked as a lower bound")
	case skewed && doubts == nil:
		t.fault("a gap skews the figures, and agentcol gives neither a bound nor advice")
	case !skewed && doubts != nil:
		t.fault("the figures are marked as unsure: %s", strings.Join(doubts, ", "))
	}
}
