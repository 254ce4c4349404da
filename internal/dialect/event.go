package dialect

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// Event is what a flat event says about its place in a run.
type Event struct {
	// Key is the event's attr.Key.
	Key uint64
	// Received is set for an event from the receiver, whose ids mean nothing.
	Received                          bool
	Role                              string
	StepID, ParentStepID, TraceParent string
	Agent                             string
	// Ends is set for run_end and run_error, and Outcome if they say how.
	Ends    bool
	Outcome model.RunStatus
}

var (
	evEventID, evTimestamp, evPhase       = own("event_id"), own("timestamp"), own("phase")
	evStepID, evParentID, evTraceParent   = own("step_id"), own("parent_step_id"), own("traceparent")
	evAgent, evUser, evName, evStatus     = own("agent"), own("user_id"), own("name"), own("status")
	evInput, evOutput, evQuery, evHits    = own("input"), own("output"), own("query"), own("hits")
	evBefore, evAfter                     = own("before"), own("after")
	evTool, evParams, evResult            = own("tool"), own("params"), own("result")
	evToolCallID, evResponseID            = own("tool_call_id"), own("response_id")
	evModel, evProvider, evUsage, evCost  = own("model"), own("provider"), own("usage"), own("cost_usd")
	evInputTokens, evOutputTokens         = own("input_tokens"), own("output_tokens")
	evFinish, evStreamed                  = own("finish_reason"), own("streamed")
	evSystem, evAgentName                 = own("system"), own("agent_name")
	evNoise, evEstimated                  = own("noise"), own("estimated")
	evErrorType, evErrorText, evErrorNote = own("error_type"), own("error"), own("message")
)

type eventType struct {
	kind            model.Kind
	operation, role string
}

var eventTypes = map[string]eventType{
	"llm_call":        {kind: model.KindLLM},
	"tool_call":       {kind: model.KindTool},
	"memory_search":   {kind: model.KindMemory, operation: "search_memory"},
	"memory_save":     {kind: model.KindMemory, operation: "upsert_memory"},
	"rag_retrieve":    {kind: model.KindRetrieval},
	"context_block":   {kind: model.KindContext},
	"context_reduce":  {kind: model.KindContext},
	"context_compact": {kind: model.KindContext},
	"guardrail":       {kind: model.KindGuardrail},
	"policy_check":    {kind: model.KindPolicy},
	"agent_call":      {kind: model.KindAgent},
	"graph_node":      {kind: model.KindNode},
	"human_review":    {kind: model.KindReview},
	"run_start":       {kind: model.KindOther, role: attr.RoleStart},
	"run_end":         {kind: model.KindOther, role: attr.RoleEnd},
	"run_error":       {kind: model.KindError},
	"run_attributes":  {kind: model.KindOther, role: attr.RoleAnnotation},
	"label":           {kind: model.KindOther, role: attr.RoleAnnotation},

	"summarize_failed":           {kind: model.KindOther},
	"rag_query_transform_failed": {kind: model.KindOther},
	"rag_contextualize_failed":   {kind: model.KindOther},
	"index_sync_pending":         {kind: model.KindOther},
	"index_sync_reconcile":       {kind: model.KindOther},
}

// IsEventType reports whether a type is one of those that the docs list.
func IsEventType(name string) bool { return eventTypes[name].kind != "" }

// isEvent recognises the receiver's spans and agentmaker's, whose tracer an
// application can rename, or use for spans of its own.
func (r *Reader) isEvent() bool {
	if r.scope == attr.EventScope || r.relabel && !blank(Get(r.earlier, attr.EventType)) {
		return true
	}
	numbered, agentmaker := r.has(fRun) && !r.value(fInferred).Bool(), r.scope == "agentmaker"
	if !numbered && !agentmaker || r.has(fKind) || r.has(fOperation) {
		return false
	}
	_, known := eventTypes[r.span.Name()]
	flat := numbered && r.span.ParentSpanID().IsEmpty() && (r.has(fStepIndex) || r.has(fLatency)) &&
		!r.has(fModel) && !r.has(fTool) && !r.has(fInputTokens) && !r.hasDialect()
	return known || flat || agentmaker && r.has(fStepIndex)
}

func (r *Reader) hasDialect() bool {
	return slices.ContainsFunc(r.readers, func(d *dialect) bool { return d.matches(r) })
}

func (r *Reader) readEvent() *Event {
	r.event = true
	name := r.span.Name()
	t := eventTypes[name]
	e := &Event{
		Received: r.scope == attr.EventScope, Role: t.role, Agent: r.text(evAgent),
		StepID: r.text(evStepID), ParentStepID: r.text(evParentID), TraceParent: r.text(evTraceParent),
	}
	e.Key = r.eventKey(e.Received)
	r.writeDigest()
	r.classify(cmp.Or(t.kind, model.KindOther))
	r.offer(fOperation, t.operation)
	r.attrs.EnsureCapacity(r.attrs.Len() + 12)
	r.attrs.PutStr(attr.EventType, name)
	r.attrs.PutInt(attr.Key, int64(e.Key))
	if e.Agent != "" {
		r.attrs.PutStr(attr.Deployment, e.Agent)
	}
	if r.value(evEstimated).Bool() {
		r.attrs.PutBool(attr.Estimated, true)
	}
	r.noise = r.value(evNoise).Bool()
	r.adopt(fAgent, evAgentName)
	r.adopt(fUser, evUser)
	r.adopt(fStatus, evStatus)
	r.readEventContent()
	r.readEventOutcome(e)
	if e.Role == "" && !e.Ends && strings.EqualFold(r.text(evPhase), "start") {
		e.Role = attr.RoleAnnounce
	}
	if e.Role != "" {
		r.attrs.PutStr(attr.Role, e.Role)
	}
	r.nameEvent()
	return e
}

// eventKey follows the rule for resends: an event that has nothing to tell it
// from a repetition of itself is a new step each time.
func (r *Reader) eventKey(received bool) uint64 {
	switch {
	case r.relabel:
		return uint64(r.value(fKey).Int()) // Masking has changed the content since.
	case r.has(evEventID):
		// "agentcol export" writes a record's key as its id, so that it is known when it comes back.
		if digits, ours := strings.CutPrefix(r.text(evEventID), "agentcol:"); ours {
			if key, err := strconv.ParseUint(digits, 16, 64); err == nil {
				return key
			}
		}
		return Hash("event_id", r.text(evEventID))
	case r.has(fStepIndex) || r.has(evTimestamp) || r.has(evStepID):
		return Fingerprint(r.span.Name(), r.attrs)
	case received:
		return rand.Uint64()
	}
	trace, id := r.span.TraceID(), r.span.SpanID()
	return Hash(string(trace[:]), string(id[:]))
}

// writeDigest serves an event whose id was its sender's choice. A retry may have a new timestamp.
func (r *Reader) writeDigest() {
	id := r.text(evEventID)
	if id != "" && !r.relabel && !strings.HasPrefix(id, "agentcol:") && !strings.HasPrefix(id, "auto-") {
		r.attrs.PutInt(attr.Digest, int64(uint32(Fingerprint(r.span.Name(), r.attrs, "timestamp"))|1))
	}
}

func (r *Reader) readEventContent() {
	switch r.kind {
	case model.KindTool:
		r.adopt(fTool, evTool, evName)
		r.adopt(fArguments, evParams, evInput)
		r.adopt(fResult, evResult, evOutput)
	case model.KindMemory, model.KindRetrieval:
		r.adopt(fHits, evHits)
		if !r.has(fHits) && r.has(evHits) {
			r.countHits(r.text(evHits))
			r.adopt(fOutput, evOutput, evResult, evAfter, evHits)
		}
	case model.KindAgent:
		r.adopt(fAgent, evName)
	}
	if r.kind != model.KindTool {
		r.adopt(fInput, evInput, evQuery, evBefore)
		r.adopt(fOutput, evOutput, evResult, evAfter)
		r.promoteMessages(fInput, fInMessages)
		r.promoteMessages(fOutput, fOutMessages)
	}
	r.adopt(fSystem, evSystem)
	r.adopt(fToolCallID, evToolCallID)
	r.adopt(fResponseID, evResponseID)
	r.adopt(fModel, evModel)
	r.adopt(fProvider, evProvider)
	r.adopt(fFinish, evFinish)
	r.adopt(fCost, evCost)
	r.adopt(fInputTokens, evInputTokens)
	r.adopt(fOutputTokens, evOutputTokens)
	if r.has(evUsage) {
		r.usage = parseUsage(parse(r.text(evUsage)))
	}
	r.streamed = IsTrue(r.value(evStreamed))
}

// promoteMessages shows content that is a conversation as one. An event's other content stays as it was sent.
func (r *Reader) promoteMessages(from, to field) {
	text := r.text(from)
	if !strings.Contains(text, `"role"`) || r.kind != model.KindLLM && !r.mayBeConversation(text) {
		return
	}
	if !strings.HasPrefix(text, "[") || !inOurForm(text) {
		text = Messages(text)
	}
	if text != "" {
		r.offer(to, text)
		r.drop(from)
	}
}

// mayBeConversation tells the messages of a step that is no model call from its data, such as people, who have roles too.
func (r *Reader) mayBeConversation(text string) bool {
	first := parse(text).Get("0")
	return r.kind != model.KindRetrieval && strings.HasPrefix(text, "[") && (first.Get("content").Exists() || first.Get("parts").Exists())
}

// maxMessage bounds a tool result that doubles as its failure's message. A
// longer one is not cut, since a cut could leave half a secret unrecognisable.
const maxMessage = 1024

func (r *Reader) readEventOutcome(e *Event) {
	status := statusOf(r.text(fStatus))
	if r.kind == model.KindError || status == "" && r.has(evErrorText) && r.kind != model.KindOther && !IsFalse(r.value(evErrorText)) {
		status = model.StatusError
	}
	if status.Failed() {
		message := cmp.Or(r.text(evErrorNote), r.text(evErrorText))
		if result := r.text(fResult); message == "" && len(result) <= maxMessage {
			message = result
		}
		r.adopt(fErrorType, evErrorType)
		r.fail(message)
	}
	switch {
	case r.kind == model.KindError:
		e.Ends, e.Outcome = true, model.RunFailed
		r.adopt(fOutput, evErrorNote)
	case e.Role == attr.RoleEnd:
		e.Ends, e.Outcome = true, outcomes[strings.ToLower(string(status))]
		r.drop(fStatus)
		if e.Outcome != "" {
			r.attrs.PutStr(attr.Status, string(e.Outcome))
		}
	}
}

var outcomes = map[string]model.RunStatus{
	"success": model.RunCompleted, "error": model.RunFailed, "timeout": model.RunFailed,
	"blocked": model.RunBlocked, "denied": model.RunBlocked, "rejected": model.RunBlocked,
	"stopped": model.RunStopped, "cancelled": model.RunStopped, "canceled": model.RunStopped, "aborted": model.RunStopped,
	"waiting": model.RunWaiting, "abandoned": model.RunAbandoned,
}

// nameEvent names the span as the GenAI conventions do, where they have a rule.
func (r *Reader) nameEvent() {
	r.span.SetKind(ptrace.SpanKindInternal)
	switch name := r.text(evName); {
	case r.kind == model.KindLLM:
		r.span.SetKind(ptrace.SpanKindClient)
		r.adopt(fName, evName)
		if r.has(fModel) {
			r.span.SetName("chat " + r.text(fModel))
		}
	case r.kind == model.KindTool && r.has(fTool):
		r.span.SetName("execute_tool " + r.text(fTool))
	case name != "":
		r.span.SetName(name)
	}
}
