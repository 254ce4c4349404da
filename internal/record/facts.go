// Package record turns spans and log records into what the store keeps, and
// back. A record has three parts: its Facts, from which runs are assembled
// without reading any payload; its attributes as JSON; and whatever else OTLP
// can carry, as protobuf.
package record

import (
	"encoding/binary"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/trait"
)

// Facts is the small part of a record. Once stored, it is never changed.
type Facts struct {
	// These have columns of their own and are not in the packed form.
	Seq        int64 // the order of arrival, given by the store
	Key        int64 // the record's identity within its run
	Start, End int64 // Unix nanoseconds
	SpanName   string
	// Run is the run that a Pinned record names.
	Run string
	// Program holds the attributes of the record's resource, which its Origin keeps.
	Program trait.Attributes

	Flags Flag
	Role  Role
	Turn  Turn
	Kind  model.Kind
	// Trace is the trace the record came in, before any move. A log record's
	// Parent is its span; an announcement's Span is the step it announces.
	Trace        pcommon.TraceID
	Span, Parent uint64
	// Source stands for the instrumentation that wrote the record.
	Source    uint32
	EventType string
	Name      string // empty when Model or SpanName says it
	Status    model.Status
	StepIndex int64

	Session, User, Service, Agent string

	Model, Finish string
	Usage         Usage
	// CostNano is in billionths of a dollar, so that sums are exact in any order.
	CostNano int64
	// Call is a hash of the response or tool call id, and CallKey of attr.CallKey.
	Call, CallKey uint32

	// Note is the start of the text that explains a failure or a finding.
	Note string
	// Count is the hits of a retrieval, or the items that an index has pending.
	Count int64
	// Args and Result are hashes of a tool's input and output, 0 if not reported.
	Args, Result uint32
	// Asks are the tools that a model asked for, with their names. Replies are
	// the tool results it had just been given, with the text of those that are errors.
	Asks, Replies []ToolRef
	Secrets       string

	Tally Tally
	// Digest is attr.Digest.
	Digest uint32
	// Scope and Guesses are attr.UnrecognisedScope and attr.Unrecognised.
	Scope, Guesses string
	// Rates is attr.Rates, in billionths of a dollar for a million tokens. Its Reasoning is not used.
	Rates Usage

	// Attributes and Labels are what the record says of its run.
	Attributes trait.Attributes
	Labels     []trait.Label
	// Prompt and Tools are hashes of a model call's system prompt and tool definitions, 0 if not reported.
	Prompt, Tools uint32
	// Echoes are the cause.Echoes of a tool's arguments in its Note.
	Echoes string

	// Revision, Within and Delegate are the attributes of those names, on a Filed record.
	Revision         int64
	Within, Delegate string

	// envelope holds the span's kind, status code and flags.
	envelope int64
}

// Usage counts tokens. Input includes both cache counts, and Output includes Reasoning.
type Usage struct{ Input, Output, CacheRead, CacheWrite, Reasoning int64 }

// ToolRef is a mention of a tool call in a model's messages.
type ToolRef struct {
	Call uint32
	Text string
}

// Flag is a set of a record's yes-or-no facts. The values are part of the file format.
type Flag int64

// The flags.
const (
	HasUsage Flag = 1 << iota
	HasCost
	HasInput
	HasOutput
	elidedRun // run_id was the trace id, inferred, and is left out of the stored attributes
	AsksForTools
	Pinned // the client named the run
	Keyed  // Key comes from attr.Key, not from the trace and span id
	HasStepIndex
	HasCount
	Streamed
	Estimated
	Stoppable
	Noise
	Log
	Moved    // agent_span moved the span out of its own trace
	Deployed // Service comes from attr.Deployment
	CostReported
	Preferred
	OpenStart
	HiddenError // a tool reported success, but Note shows a failure in its result
	MemorySave
	RemoteParent
	BuiltFromLogs // agent_log built the span
	CostBound     // attr.CostBound is set
	CostDetailed  // attr.CostDetails is set
	Unrecognised  // the span looks like an agent's, but no dialect reads it
	HoldsReply    // attr.Reply is set
	Workflow      // an agent step that need not call a model
	Incomplete    // a tool's input or output was masked or cut, so equal hashes do not show equal values
	MayWait
	CacheUnknown
	ReasoningUnknown
	Undated
	Filed // the span was read from a session file
)

// Has reports whether any of the flags is set.
func (f *Facts) Has(flags Flag) bool { return f.Flags&flags != 0 }

// Role is attr.Role as a number. The values are part of the file format.
type Role int64

// The roles.
const (
	RoleStep Role = iota
	RoleRoot
	RoleStart
	RoleEnd
	RoleAnnounce
	RoleRequest
	RoleContent
	RoleAnnotation
)

// Turn is attr.Turn as a number. The values are part of the file format.
type Turn int64

// The ways of joining a turn.
const (
	TurnNone Turn = iota
	TurnOpen
	TurnEcho
	TurnMember
	TurnResume
	TurnAnswer
)

// Tally is attr.Tally as a number. The values are part of the file format.
type Tally int64

// What a step's counts may cover.
const (
	TallyOwn Tally = iota
	TallyRepeated
	TallyTotal
	TallyRunning
	TallyCall
	TallyReplayed
	TallyShort
)

// Mapping gives the value of agent_span's "attributes" setting that would likely read an Unrecognised span, as YAML.
func (f *Facts) Mapping() string { return attr.Mapping(f.Guesses) }

// kinds numbers the kinds for the file format, and gives the event type that stands for each.
var kinds = []struct {
	kind      model.Kind
	eventType string
}{
	{"", "span"}, {model.KindLLM, "llm_call"}, {model.KindTool, "tool_call"}, {model.KindMemory, "memory_search"},
	{model.KindRetrieval, "rag_retrieve"}, {model.KindContext, "context_block"}, {model.KindGuardrail, "guardrail"},
	{model.KindPolicy, "policy_check"}, {model.KindAgent, "agent_call"}, {model.KindNode, "graph_node"},
	{model.KindReview, "human_review"}, {model.KindError, "run_error"}, {model.KindOther, "span"},
}

// kindNumber gives a word that is no kind the number of KindOther.
func kindNumber(kind model.Kind) int {
	for i := range kinds {
		if kinds[i].kind == kind {
			return i
		}
	}
	return len(kinds) - 1
}

// Type is the record's event type, or the one that stands for its kind.
func (f *Facts) Type() string {
	switch {
	case f.EventType != "":
		return f.EventType
	case f.Has(MemorySave):
		return "memory_save"
	}
	return kinds[kindNumber(f.Kind)].eventType
}

// StepName is the name under which the record is shown.
func (f *Facts) StepName() string {
	switch {
	case f.Name != "":
		return f.Name
	case f.Kind == model.KindLLM && f.Model != "":
		return f.Model
	case f.Kind == model.KindAgent && f.Agent != "":
		return f.Agent
	}
	return f.SpanName
}

// ID names the span within its run, and ParentID its parent; 0 is none. The
// ids of flat events hold across traces, since a run may learn of its upstream
// trace late. Other span ids hold only within their trace.
func (f *Facts) ID() uint64 { return f.scoped(f.Span) }

// ParentID is the ID of the record's parent.
func (f *Facts) ParentID() uint64 { return f.scoped(f.Parent) }

func (f *Facts) scoped(span uint64) uint64 {
	if span == 0 || (f.EventType != "" && !f.Has(Moved)) {
		return span
	}
	return uint64(SpanKey(f.Trace, span))
}

// SpanKey is the Key of a span that is not Keyed.
func SpanKey(trace pcommon.TraceID, span uint64) int64 {
	var ids [24]byte
	copy(ids[:], trace[:])
	binary.BigEndian.PutUint64(ids[16:], span)
	return int64(hashBytes(ids[:]))
}

// IsAgent reports whether the record makes its run worth listing: it is a step of an agent, or its client named the run.
func (f *Facts) IsAgent() bool {
	return f.Role != RoleRoot && f.Role != RoleAnnotation && (f.Kind != "" || f.Role == RoleStart || f.Role == RoleEnd || (f.Has(Pinned) && !f.Has(Log)))
}

// IsContainer reports whether the record is a span of a kind that can be a run's root.
func (f *Facts) IsContainer() bool {
	if f.EventType != "" || f.Has(Log|Moved|BuiltFromLogs|Filed) {
		return false
	}
	return f.Kind == "" || f.Kind == model.KindAgent || f.Kind == model.KindNode || f.Kind == model.KindOther
}

func (f *Facts) spanKind() ptrace.SpanKind { return ptrace.SpanKind(f.envelope & 7) }

// IsClient reports whether the span is of a request that its service sent.
func (f *Facts) IsClient() bool { return f.spanKind() == ptrace.SpanKindClient }

// IsServer reports whether the span is of a request that its service answered.
func (f *Facts) IsServer() bool { return f.spanKind() == ptrace.SpanKindServer }

// IsMessaging reports whether the span is of a message sent or taken, for which nobody waits.
func (f *Facts) IsMessaging() bool {
	return f.spanKind() == ptrace.SpanKindProducer || f.spanKind() == ptrace.SpanKindConsumer
}

// CanResume reports whether a later trace may continue the record's run.
func (f *Facts) CanResume() bool { return f.Status == model.StatusInterrupted || f.Has(MayWait) }

// CanBeStep reports whether the record is a step unless it turns out to be a
// root or a second report.
func (f *Facts) CanBeStep() bool {
	return (f.Role == RoleStep || f.Role == RoleAnnounce || f.Role == RoleRequest) && (f.Kind != "" || !f.Has(Log))
}

// Pack appends the packed form of the facts.
func (f *Facts) Pack(dst []byte) []byte {
	p := NewPacker(dst)
	f.fields(&p)
	return p.Bytes()
}

// Unpack reads what Pack wrote. The strings share the memory of packed.
func (f *Facts) Unpack(packed string) error {
	p := NewUnpacker(packed)
	f.fields(&p)
	return p.Err()
}

// fields lists the packed fields. Their order is part of the file format: add only at the end.
func (f *Facts) fields(p *Packer) {
	kind := int64(kindNumber(f.Kind))
	high, low := binary.BigEndian.Uint64(f.Trace[:8]), binary.BigEndian.Uint64(f.Trace[8:])
	p.Ints((*int64)(&f.Flags), &kind, &f.envelope, &f.Usage.Input, &f.Usage.Output, &f.Usage.CacheRead, &f.CostNano)
	p.IDs(&high, &low, &f.Span, &f.Parent)
	p.Hashes(&f.Source, &f.Call, &f.Args, &f.Result, &f.CallKey)
	p.Strings(&f.Name, &f.Session, &f.Service, &f.Model, &f.Finish, &f.User, &f.Agent, &f.EventType, (*string)(&f.Status), &f.Note, &f.Secrets)
	p.Ints(&f.StepIndex, &f.Usage.CacheWrite, &f.Usage.Reasoning, (*int64)(&f.Role), (*int64)(&f.Turn), &f.Count)
	for _, refs := range [...]*[]ToolRef{&f.Asks, &f.Replies} {
		for i := range PackList(p, refs) {
			p.Hashes(&(*refs)[i].Call)
			p.Strings(&(*refs)[i].Text)
		}
	}
	p.Ints((*int64)(&f.Tally), &f.Rates.Input, &f.Rates.Output, &f.Rates.CacheRead, &f.Rates.CacheWrite)
	p.Hashes(&f.Digest)
	p.Strings(&f.Scope, &f.Guesses, (*string)(&f.Attributes), &f.Echoes)
	p.Hashes(&f.Prompt, &f.Tools)
	PackLabels(p, &f.Labels)
	p.Ints(&f.Revision)
	p.Strings(&f.Within, &f.Delegate)
	if p.reading {
		f.Kind = kinds[min(uint64(kind), uint64(len(kinds)-1))].kind
		binary.BigEndian.PutUint64(f.Trace[:8], high)
		binary.BigEndian.PutUint64(f.Trace[8:], low)
	}
}
