package dialect

import (
	"cmp"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// Label is what labelling found out about a span, for placing it in a run.
type Label struct {
	// Kind is empty for a span that is not an agent step.
	Kind model.Kind
	// RunID is the client's own word. Guessed says that an earlier pass filled one in.
	RunID   string
	Guessed bool
	// Placed says that an earlier component has decided where the span belongs.
	Placed        bool
	Session, User string
	// Event is set for a flat event.
	Event *Event
	// Unrecognised is the span's attr.Unrecognised.
	Unrecognised string
}

// Span labels one span in place.
func (r *Reader) Span(span ptrace.Span) Label {
	r.scan(span.Attributes())
	return r.labelSpan(span)
}

func (r *Reader) labelSpan(span ptrace.Span) Label {
	r.span = span
	label := Label{Guessed: r.value(fInferred).Bool(), Placed: r.has(fKey) || r.has(fRole) || r.has(fInferred)}
	if r.has(fEventType) && r.has(fKey) || r.text(fRole) == attr.RoleRoot {
		return label
	}
	status := sentStatus(span.Status())
	if r.has(fKind) {
		r.kind = cmp.Or(r.kinds[strings.ToLower(r.text(fKind))], model.KindOther)
	}
	switch {
	case r.isEvent():
		label.Event = r.readEvent()
	case r.scope == attr.LogScope:
		r.readLoggedStep()
	default:
		r.readDialects()
	}
	// The latency of something that only begins is not yet time spent.
	if e := label.Event; e == nil || e.Role != attr.RoleStart && e.Role != attr.RoleAnnounce {
		r.widen()
	}
	if !label.Guessed {
		label.RunID = r.write(fRun)
	}
	switch {
	case r.kind != "":
		r.readSpanEvents()
		if label.Event == nil {
			r.readReply(r.text(fOutput))
			r.arrangeContent()
			r.readApprovals()
		}
		r.keepEarlier()
		r.writeStatus()
		r.writeStep()
		r.writeSent(status)
	case !r.plain:
		label.Unrecognised = r.markUnrecognised()
	}
	label.Kind = r.kind
	label.Session, label.User = r.writeIdentity()
	return label
}

func (r *Reader) readDialects() {
	// An operation that an earlier pass wrote is not the client's word.
	if r.has(fSent) && r.ours(fOperation) && !r.sentAtFirst().has(fOperation) {
		written := r.slots[fOperation]
		r.drop(fOperation)
		defer func() { r.ranks[fOperation], r.slots[fOperation] = rankOurs, written }()
	}
	for _, d := range r.readers {
		if d.matches(r) {
			d.read(r)
		}
	}
	if !r.plain {
		r.readGenAI()
		r.keepEarlierKind()
	}
}

// writeIdentity stores the session and user, and ends the record.
func (r *Reader) writeIdentity() (session, user string) {
	if r.vacated.has(fSession) && !r.ours(fSession) {
		keepOriginal(r.attrs, fSession)
	}
	session, user = r.write(fSession), r.write(fUser)
	for f := field(1); r.vacated>>f != 0; f++ {
		if r.vacated.has(f) && !r.has(f) {
			r.attrs.Remove(f.name())
		}
	}
	return session, user
}

// writeStep stores the fields of a step, be it a span or a log record.
func (r *Reader) writeStep() {
	if r.text(fKind) != string(r.kind) || !r.ours(fKind) {
		r.attrs.PutStr(attr.Kind, string(r.kind))
	}
	r.writeFlag(fNoise, r.noise)
	r.writeFlag(fStreamed, r.streamed)
	r.writeFlag(fPreferred, r.preferred)
	r.writeFlag(fReply, r.holdsReply)
	r.writeFlag(fMayWait, r.mayWait)
	if r.has(fUnrecognised) {
		// A sidecar lacked the mapping that this collector has.
		r.drop(fUnrecognised)
		r.drop(fUnrecognisedScope)
		r.vacated |= setOf(fUnrecognised, fUnrecognisedScope)
	}
	if !r.has(fSession) {
		r.offer(fSession, r.resourceSession)
	}
	if !r.has(fUser) {
		r.offer(fUser, r.resourceUser)
	}
	if !r.has(fOperation) {
		r.offer(fOperation, operations[r.kind])
	}
	for _, f := range textFields {
		if r.has(f) {
			r.write(f)
		}
	}
	r.write(fInMessages)
	r.write(fOutMessages)
	r.writeCount(fStepIndex)
	r.writeCount(fHits)
	r.writeFinish()
	r.writeUsage()
}

func (r *Reader) writeFlag(f field, on bool) {
	if on {
		r.attrs.PutBool(f.name(), true)
	}
}

// operations gives the GenAI operation by which other backends know a kind.
var operations = map[model.Kind]string{
	model.KindLLM: "chat", model.KindTool: "execute_tool", model.KindAgent: "invoke_agent", model.KindRetrieval: "retrieval",
}

func (r *Reader) writeCount(f field) {
	if !r.has(f) || r.ours(f) && r.value(f).Type() == pcommon.ValueTypeInt {
		return
	}
	if n, ok := Count(r.value(f)); ok {
		r.attrs.PutInt(f.name(), n)
	}
}

func (r *Reader) writeFinish() {
	if !r.has(fFinish) || r.ours(fFinish) && r.value(fFinish).Type() == pcommon.ValueTypeSlice {
		return
	}
	text := r.text(fFinish)
	reasons := r.attrs.PutEmptySlice(attr.FinishReasons)
	if list := parse(text); list.IsArray() {
		for _, reason := range list.Array() {
			reasons.AppendEmpty().SetStr(reason.String())
		}
	} else {
		reasons.AppendEmpty().SetStr(text)
	}
}

// instant is the width of a span that an SDK ends as soon as it has started it.
const instant = time.Millisecond

// widen gives a span that has no width of its own that of its latency_ms.
func (r *Reader) widen() {
	if !r.has(fLatency) {
		return
	}
	ms, ok := Number(r.value(fLatency))
	start, end := r.span.StartTimestamp(), r.span.EndTimestamp()
	if end == 0 {
		end = start
	}
	if !ok || ms <= 0 || ms*1e6 >= float64(end) {
		return
	}
	latency := pcommon.Timestamp(ms * 1e6)
	if start == 0 || start >= end || time.Duration(end-start) < instant && time.Duration(latency) >= instant {
		r.span.SetStartTimestamp(end - latency)
		r.span.SetEndTimestamp(end)
	}
}
