package export

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/term"
)

// ATIF writes a run as one line in Harbor's Agent Trajectory Interchange Format. That has room for
// messages, model calls and tools, and for what a tool ran as a sub-agent. It holds each message once.
func ATIF(ctx context.Context, w io.Writer, s query.Reader, ref string) error {
	run, timeline, err := s.Walk(ctx, ref)
	if err != nil {
		return err
	}
	root := newTrajectory(run.Ref, cmp.Or(run.Agent, unknown), cmp.Or(run.Attributes["version"], run.Attributes["service.version"], unknown))
	root.SessionID = *cmp.Or(run.SessionID, &run.Ref)
	root.Extra = atifExtra{Attributes: run.Attributes, Error: run.Error, Started: run.StartedAt}
	if run.Status != model.RunCompleted {
		root.Extra.Status = string(run.Status)
	}
	root.FinalMetrics = &atifTotals{Cost: run.CostUSD}
	if run.TotalTokens > 0 {
		root.FinalMetrics = &atifTotals{&run.InputTokens, &run.OutputTokens, run.CacheReadTokens, run.CostUSD}
	}
	root.task, root.began = cmp.Or(record.Prompt(run.Input), run.Input.Text()), run.StartedAt
	// above gives, for each depth, the trajectory that a step there belongs to.
	above := []func() *trajectory{func() *trajectory { return root }}
	for step, err := range timeline(query.WithAttributes) {
		if err != nil {
			return err
		}
		above = above[:min(len(above), step.Depth+1)]
		home := above[len(above)-1]
		start := run.StartedAt.Add(time.Duration(step.StartMS * float64(time.Millisecond)))
		switch {
		case step.Wrapper:
		case step.Kind == model.KindLLM:
			home().addCall(&step, start)
		case step.Kind == model.KindTool:
			home = home().addTool(&step, start)
		case step.Kind == model.KindAgent && step.Depth > 0 && home() != root && len(home().Steps) == 0:
			home().Agent.Name, home().task = step.Name, record.Prompt(step.Input)
		}
		above = append(above, home)
	}
	root.close(run.Output)
	line, err := json.Marshal(root, json.Deterministic(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = w.Write(append(term.EscapeJSON(line), '\n'))
	}
	return err
}

const unknown = "unknown"

func outcomeOf(s *model.Step) atifExtra {
	if s.Status == model.StatusSuccess {
		return atifExtra{}
	}
	return atifExtra{Status: string(s.Status), Error: s.Error}
}

func newTrajectory(id, agent, version string) *trajectory {
	t := &trajectory{SchemaVersion: "ATIF-v1.7", TrajectoryID: id}
	t.Agent.Name, t.Agent.Version = agent, version
	return t
}

func (t *trajectory) add(source, message string, at time.Time) *atifStep {
	s := &atifStep{ID: len(t.Steps) + 1, Timestamp: at.UTC(), Source: source, Message: message}
	t.Steps = append(t.Steps, s)
	return s
}

func (t *trajectory) open(system string) {
	if len(t.Steps) > 0 {
		return
	}
	if system != "" {
		t.add("system", system, t.began)
	}
	if t.task != "" {
		t.said = t.add("user", t.task, t.began).Message
	}
}

func (t *trajectory) addCall(s *model.Step, start time.Time) {
	sent := gjson.Parse(string(s.Input))
	first := len(t.Steps) == 0
	t.task = cmp.Or(t.task, record.Prompt(s.Input))
	t.open(cmp.Or(textIn(gjson.Parse(string(s.System)), "text"), textIn(sent.Get(`#(role=="system")`), "text")))
	if messages := sent.Array(); !first && len(messages) > 0 && messages[len(messages)-1].Get("role").Str == "user" {
		if said := textIn(messages[len(messages)-1], "text"); said != "" && said != t.said {
			t.said = t.add("user", said, start).Message
		}
	}
	reply := gjson.Parse(string(s.Output))
	call := t.add("agent", textIn(reply, "text"), start.Add(time.Duration(s.DurationMS*float64(time.Millisecond))))
	call.Model, call.Reasoning, call.Calls, call.Extra = s.Model, textIn(reply, "reasoning"), new(1), outcomeOf(s)
	t.Agent.Model = cmp.Or(t.Agent.Model, s.Model)
	call.Metrics = &atifMetrics{Cost: s.CostUSD}
	if u := s.Usage; s.Counted == model.CountedYes {
		call.Metrics.Input, call.Metrics.Output, call.Metrics.Cached = &u.InputTokens, &u.OutputTokens, u.CacheReadTokens
		call.Metrics.Extra.CacheWrite, call.Metrics.Extra.Reasoning = u.CacheWriteTokens, u.ReasoningTokens
	}
}

// addTool adds a tool call to the latest model call, and gives what makes the trajectory of the steps below it.
func (t *trajectory) addTool(s *model.Step, start time.Time) (below func() *trajectory) {
	t.open("")
	if len(t.Steps) == 0 || t.Steps[len(t.Steps)-1].Source != "agent" {
		t.add("agent", "", start).Calls = new(0)
	}
	step := t.Steps[len(t.Steps)-1]
	id := cmp.Or(gjson.Get(string(s.Attributes), gjson.Escape(attr.ToolCallID)).Str, s.ID)
	arguments := string(cmp.Or(s.Input, "{}"))
	if !strings.HasPrefix(arguments, "{") {
		arguments = `{"input":` + arguments + "}"
	}
	result := &atifResult{CallID: id, Content: s.Output.Text(), Extra: outcomeOf(s)}
	step.ToolCalls, step.Observation.Results = append(step.ToolCalls, atifToolCall{id, s.Name, jsontext.Value(arguments)}), append(step.Observation.Results, result)
	var sub *trajectory
	return func() *trajectory {
		if sub == nil {
			sub = newTrajectory(t.TrajectoryID+"/"+strconv.Itoa(len(t.Subagents)+1), s.Name, t.Agent.Version)
			sub.began, t.Subagents = start, append(t.Subagents, sub)
			result.Subagents = []map[string]string{{"trajectory_id": sub.TrajectoryID}}
		}
		return sub
	}
}

// close adds an answer that no call has on record, and the one step that a trajectory must have.
func (t *trajectory) close(output model.Payload) {
	t.open("")
	if len(t.Steps) == 0 {
		t.add("user", "", t.began)
	}
	last := t.Steps[len(t.Steps)-1]
	switch answer := textIn(gjson.Parse(string(output)), "text"); {
	case answer == "" || last.Source == "agent" && last.ToolCalls == nil && last.Message != "":
	case last.Source == "agent" && last.ToolCalls == nil:
		last.Message = answer
	default:
		t.add("agent", answer, last.Timestamp).Calls = new(0)
	}
	for _, sub := range t.Subagents {
		sub.close("")
	}
}

// textIn joins the parts of one kind in text, in GenAI messages, or in chat messages.
func textIn(value gjson.Result, kind string) string {
	if value.Type == gjson.String && kind == "text" {
		return value.Str
	}
	var texts []string
	for _, item := range value.Array() {
		text := ""
		switch body := cmp.Or(item.Get("parts").Raw, item.Get("content").Raw, item.Get("text").Raw); {
		case item.Get("role").Exists():
			text = textIn(gjson.Parse(body), kind)
		case item.Get("type").Str == kind:
			text = gjson.Parse(body).Str
		case kind == "text" && value.IsObject():
			text = value.Raw // A structured answer.
		}
		if text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}
