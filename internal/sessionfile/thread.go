package sessionfile

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

const (
	// maxWaiting is above any number of tools that run at once.
	maxWaiting = 256
	// maxUnsent bounds what is kept for a model call that may never come.
	maxUnsent = 16 << 20
)

// A thread is one conversation with a model: a session's own, or a sub-agent's.
type thread struct {
	*Reader
	// session is the id that the thread's turns go under. A sub-agent has its own, and is within its parent's.
	session, within string
	// name is a sub-agent's.
	name string
	// reportedWithin says that the client's telemetry counts a sub-agent's steps in whichever turn its parent has reached.
	reportedWithin bool

	turn *turn
	// unsent holds the messages since the model's last reply, and since is when the last of them came.
	unsent list
	since  int64
	// reply is the latest model call, and waiting holds the tool calls that have no result yet.
	reply   *step
	waiting []*step
}

// A turn is a prompt and all that followed from it.
type turn struct {
	*thread
	trace pcommon.TraceID
	// head carries the prompt: it is a run's start, or a sub-agent's step.
	head, end *step
	// above is the step that the head is part of, where one file has both. cover, if any, contains all other steps.
	above, cover *step
	steps        int64
	// service is the agent that the run is listed under.
	service string
	// shown is set once the turn is known to be one, and not a local command.
	shown bool
	// copied is set for a turn that is known to have happened in another file.
	copied bool
	// aside is set for a turn that is none of its session's: no other record joins it.
	aside      bool
	attributes []attribute
}

type attribute struct{ key, text string }

// begin starts the turn that has this id in every copy of it. It is given once it has a step, or is shown.
func (t *thread) begin(id, prompt string) *turn {
	head := &step{id: dialect.Hash("turn", id), kind: model.KindOther, role: attr.RoleStart, start: t.now, end: t.now, input: prompt}
	t.turn = &turn{thread: t, trace: traceOf(id), head: head, service: t.agent}
	if t.within == "" {
		t.turn.attributes = []attribute{{"project", t.project}, {"directory", t.directory}, {"branch", t.branch}, {"version", t.version}}
	} else {
		t.turn.trace = dialect.TraceID("agent " + id)
		head.kind, head.role, head.status = model.KindAgent, "", model.StatusSuccess
	}
	head.turn, head.session = t.turn, t.session
	t.reply, t.since = nil, t.now
	return t.turn
}

// beginBelow starts a sub-agent's turn within a step of its parent's.
func (t *thread) beginBelow(parent *step, id, task string) {
	turn := t.begin(id, task)
	turn.trace, turn.above, turn.attributes = parent.turn.trace, parent, nil
	turn.head.kind, turn.head.role, turn.head.status = model.KindAgent, "", model.StatusSuccess
	turn.show()
}

// traceOf keeps a UUID, so that a run's id can be found in its file.
func traceOf(id string) pcommon.TraceID {
	if digits, err := hex.DecodeString(strings.ReplaceAll(id, "-", "")); err == nil && len(digits) == len(pcommon.TraceID{}) && !pcommon.TraceID(digits).IsEmpty() {
		return pcommon.TraceID(digits)
	}
	return dialect.TraceID(id)
}

func (t *turn) show() {
	if !t.shown {
		t.shown = true
		t.head.change()
	}
}

// say notes a message that the model gets with its next call.
func (t *thread) say(role string, content value) {
	var parts list
	parts.addContent(content)
	t.send(role, parts)
}

func (t *thread) send(role string, parts list) {
	if len(t.unsent) > maxUnsent {
		t.unsent = nil
	}
	t.unsent.addMessage(role, parts)
	t.since = t.now
}

// add adds a step that starts now. A file may begin in the middle of a turn, which then takes its id from the step.
func (t *thread) add(kind model.Kind, id, name string) *step {
	if t.turn == nil {
		t.begin("before "+id, "")
	}
	return t.turn.addStep(kind, id, name)
}

func (t *turn) addStep(kind model.Kind, id, name string) *step {
	t.show()
	t.steps++
	return &step{turn: t, id: dialect.Hash(string(kind), id), kind: kind, name: name, index: t.steps, start: t.now, end: t.now}
}

// call begins a model call. Files date only its reply, so it starts with the last message before that.
func (t *thread) call(id, modelName string) *step {
	s := t.add(model.KindLLM, id, modelName)
	if t.since != 0 {
		s.start = min(t.since, t.now)
	}
	s.sent, t.unsent, t.reply = t.unsent, nil, s
	s.change()
	return s
}

// fail adds a request that got no reply. What it was sent is left for the next.
func (t *thread) fail(id, modelName, errorType, message string) {
	unsent := t.unsent
	s := t.call(id, modelName)
	s.status, s.errorType, s.failure, s.sent = model.StatusError, errorType, message, nil
	t.unsent, t.since = unsent, t.now
}

// ask adds a tool call to a reply, and begins its step. A call with no id is known by its place.
func (t *thread) ask(reply *step, id, tool string, arguments value) *step {
	reply.noteAsk(id, tool, arguments)
	s := reply.turn.addStep(model.KindTool, cmp.Or(id, reply.placeOfAsk()), tool)
	s.callID, s.input, s.status = id, arguments.shown(), model.StatusRunning
	t.waiting = append(t.waiting[max(0, len(t.waiting)-maxWaiting):], s)
	s.change()
	return s
}

func quoteID(id string) value {
	if id == "" {
		return ""
	}
	return quote(id)
}

// running gives the tool call with this id that has no result yet, or nil.
func (t *thread) running(id string) *step {
	if i := slices.IndexFunc(t.waiting, func(s *step) bool { return s.callID == id }); i >= 0 {
		return t.waiting[i]
	}
	return nil
}

// answer ends a tool call. One that a resumed session answers in a later turn keeps its own time.
func (t *thread) answer(s *step, result value, status model.Status) {
	t.waiting = slices.DeleteFunc(t.waiting, func(other *step) bool { return other == s })
	s.output, s.status = result.shown(), status
	if status.Failed() {
		s.failure = s.output
	}
	if s.turn == t.turn {
		s.end = max(s.end, t.now)
	}
	s.change()
	var parts list
	parts.add("tool_call_response", member{"id", quoteID(s.callID)}, member{"response", repeat(result)})
	t.send("tool", parts)
}

// compact adds the step in which the history was summarised.
func (t *thread) compact(id, before, after string, took int64) {
	s := t.add(model.KindContext, id, "compaction")
	s.input, s.output, s.start = before, after, max(s.start-took, s.turn.head.start)
	s.change()
}

// finish ends the turn, with no status if its last act tells. A later step takes that back.
func (t *thread) finish(status model.Status, answer, failure string) {
	switch {
	case t.turn == nil || !t.turn.shown:
	case t.turn.head.kind == model.KindAgent:
		head := t.turn.head
		head.status, head.output, head.failure, head.end = cmp.Or(status, model.StatusSuccess), answer, failure, max(head.end, t.now)
		head.change()
	default:
		if t.turn.end == nil {
			t.turn.end = &step{turn: t.turn, id: t.turn.head.id + 1, kind: model.KindOther, role: attr.RoleEnd}
		}
		end := t.turn.end
		end.status, end.output, end.failure, end.start, end.end = status, answer, failure, t.now, t.now
		end.change()
	}
}
