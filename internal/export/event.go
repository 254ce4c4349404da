package export

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// event is a JSON object that is still open. The first value given for a field stands.
type event struct {
	line []byte
	has  map[string]bool
}

func (e *event) raw(key string, value model.Payload) {
	if value == "" || e.has[key] {
		return
	}
	if len(e.has) > 0 {
		e.line = append(e.line, ',')
	}
	e.has[key] = true
	e.line = append(append(e.line, model.StringPayload(key)...), ':')
	// A stored document may be indented, and valid JSON has line breaks only between its tokens.
	e.line = append(e.line, lineBreaks.Replace(string(value))...)
}

var lineBreaks = strings.NewReplacer("\n", "", "\r", "")

func (e *event) text(key, value string) {
	if value != "" {
		e.raw(key, model.StringPayload(value))
	}
}

// set takes a finite number, a flag, text or a model.Usage, none of which can fail to encode.
func (e *event) set(key string, value any) {
	text, _ := json.Marshal(value)
	e.raw(key, model.Payload(text))
}

// newEvent starts an event that ends atMS into the run.
func newEvent(run *model.RunDetail, typ, id string, atMS float64) *event {
	e := &event{line: []byte{'{'}, has: map[string]bool{}}
	e.text("type", typ)
	e.text("run_id", *cmp.Or(run.RunID, new("")))
	e.text("event_id", id)
	e.text("timestamp", run.StartedAt.Add(time.Duration(math.Round(atMS*1e6))).Format(time.RFC3339Nano))
	return e
}

func startEvent(run *model.RunDetail) *event {
	e := newEvent(run, "run_start", "start", 0)
	e.identify(run)
	e.raw("input", run.Input)
	if len(run.Attributes) > 0 {
		e.set("attributes", run.Attributes)
	}
	return e
}

// attributesEvent has the last word on the run's attributes, where its steps have some of their own.
func attributesEvent(run *model.RunDetail) *event {
	e := newEvent(run, "run_attributes", "attributes", run.DurationMS)
	e.set("attributes", run.Attributes)
	return e
}

func labelEvent(run *model.RunDetail, label model.Label) *event {
	e := &event{line: []byte{'{'}, has: map[string]bool{}}
	e.text("type", "label")
	e.text("run_id", run.Ref)
	e.text("timestamp", label.At.Format(time.RFC3339Nano))
	e.text("name", label.Name)
	e.set("value", label.Value)
	e.text("note", label.Note)
	e.text("source", label.Source)
	return e
}

func (e *event) identify(run *model.RunDetail) {
	e.text("session_id", *cmp.Or(run.SessionID, new("")))
	e.text("user_id", run.UserID)
	e.text("agent", run.Agent)
}

func endEvent(run *model.RunDetail, whole *outline) *event {
	e := newEvent(run, "run_end", "end", run.DurationMS)
	// A failure that follows from the last model call would gain a run_error by being stated.
	implied := run.Status == model.RunFailed && run.FailedLLMCalls > 0 && !slices.Contains(run.Findings, "run_error")
	if !implied && !run.Status.Active() {
		e.text("status", string(run.Status))
	}
	e.raw("output", run.Output)
	e.text("error", whole.failure)
	return e
}

const (
	// storedPrefix makes an event_id a stored record's own key, so the database that holds it sees a resend.
	storedPrefix = "agentcol:"
	rootStepID   = "root"
)

// rootEventID names the span that has usage but is no step.
func rootEventID(ctx context.Context, s query.Reader, run *model.RunDetail, whole *outline) (string, error) {
	var found string
	err := s.Records(ctx, run.Ref, func(td ptrace.Traces, _ plog.Logs) error {
		batch := record.FromTraces(td)
		defer batch.Release()
		for _, r := range batch.Records {
			if id := assemble.StepID(r.Key); r.IsContainer() && r.Has(record.HasUsage|record.HasCost) && !whole.ids[id] {
				found = cmp.Or(found, storedPrefix+id)
			}
		}
		return nil
	})
	return cmp.Or(found, rootStepID), err
}

// rootUsageEvent makes a step of the usage that only the run's root span
// reported, if any. It covers the other steps if none has usage of its own.
func rootUsageEvent(run *model.RunDetail, whole *outline) (e *event, covers bool) {
	rest, cost := whole.usage, whole.cost
	const leastCost = 5e-10 // Costs are stored in billionths of a dollar.
	if rest.TotalTokens <= 0 && cost < leastCost {
		return nil, false
	}
	e = newEvent(run, "agent_call", "", run.DurationMS)
	e.text("step_id", rootStepID)
	e.text("name", cmp.Or(run.Agent, "run"))
	e.set("latency_ms", run.DurationMS)
	if rest.TotalTokens > 0 {
		e.set("usage", rest)
	}
	if cost >= leastCost {
		e.set("cost_usd", cost)
	}
	if cost >= leastCost && whole.unpriced > 0 {
		e.text("cost_bound", "a rate was missing for the run's own usage")
	}
	return e, rest.TotalTokens == run.TotalTokens
}

// stepEvent writes a step, under the step with the id parent.
func stepEvent(run *model.RunDetail, s *model.Step, parent string) *event {
	attrs := gjson.Parse(string(s.Attributes)).Map()
	id := storedPrefix + s.ID
	if key := attrs[attr.Key]; key.Exists() {
		id = storedPrefix + assemble.StepID(key.Int())
	}
	typ := s.Type
	if s.Wrapper {
		typ = "span"
	}
	var e *event
	if s.Status == model.StatusRunning {
		e = newEvent(run, typ, id, s.StartMS)
		e.text("phase", "start")
	} else {
		e = newEvent(run, typ, id, s.StartMS+s.DurationMS)
		e.set("latency_ms", s.DurationMS)
		e.text("status", string(s.Status))
	}
	e.text("step_id", stepID(s))
	e.text("parent_step_id", parent)
	if s.Estimated {
		e.set("estimated", true)
	}
	if s.Noise {
		e.set("noise", true)
	}
	if s.CostUSD != nil {
		e.set("cost_usd", *s.CostUSD)
	}
	if s.CostUSD == nil || s.CostIsBound {
		e.text("cost_bound", attrs[attr.CostBound].Str)
	}
	if attrs[attr.EventType].Exists() {
		e.addClientFields(s.Attributes)
	}
	e.addStepFields(s, attrs)
	if run.RunID == nil {
		e.identify(run)
	}
	return e
}

// stepID keeps the client's own id, by which a later event may complete the step.
func stepID(s *model.Step) string {
	return cmp.Or(gjson.Get(string(s.Attributes), "step_id").Str, s.ID)
}

// addClientFields gives an event back what it came with, unknown fields included.
func (e *event) addClientFields(attributes model.Payload) {
	gjson.Parse(string(attributes)).ForEach(func(key, value gjson.Result) bool {
		switch prefix, _, _ := strings.Cut(key.Str, "."); {
		case prefix == "agentcol" || prefix == "gen_ai" || prefix == "span" || key.Str == attr.ErrorType || key.Str == attr.UserID:
		case key.Str == "trace_id" || key.Str == "span_id" || key.Str == "phase" || key.Str == "parent_step_id" || key.Str == attr.RunID:
		default:
			e.raw(key.Str, model.Payload(value.Raw))
		}
		return true
	})
}

func (e *event) addStepFields(s *model.Step, attrs map[string]gjson.Result) {
	name, input, output := "name", "input", "output"
	if s.Kind == model.KindTool && !s.Wrapper {
		name, input, output = "tool", "params", "result"
	}
	if s.Name != s.Model && s.Name != s.Type {
		e.text(name, s.Name)
	}
	e.text("model", s.Model)
	e.text("finish_reason", s.FinishReason)
	if s.Usage != nil {
		e.set("usage", s.Usage)
	}
	if s.StepIndex != nil {
		e.set(attr.StepIndex, *s.StepIndex)
	}
	for _, field := range [][2]string{
		{"provider", attr.Provider}, {"response_id", attr.ResponseID}, {"tool_call_id", attr.ToolCallID},
		{"streamed", attr.Streamed}, {"hits", attr.Hits}, {"error_type", attr.ErrorType},
	} {
		e.raw(field[0], model.Payload(attrs[field[1]].Raw))
	}
	e.text("agent_name", s.Agent)
	if !attrs[attr.EventType].Exists() {
		e.text("error", s.Error)
		e.raw("system", s.System)
		e.raw(input, s.Input)
		e.raw(output, s.Output)
	}
}
