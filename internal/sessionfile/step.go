package sessionfile

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// A step is a span in the making.
type step struct {
	turn *turn
	id   uint64
	kind model.Kind
	role string
	// name is a model call's model, or a tool call's tool.
	name       string
	index      int64
	start, end int64
	// queued says that the step's last change has yet to be given.
	queued bool

	status             model.Status
	errorType, failure string
	input, output      string
	// session is that of a turn's head.
	session string

	// callID is a tool call's, or a model call's response id.
	callID string
	// delegate is attr.Delegate.
	delegate string
	// outcome is the status that a running tool call is already known to end with.
	outcome model.Status

	// sent holds what a model call was given since the call before, and parts its reply.
	sent, parts list
	asks        int
	finish      string
	system      value
	bill        bill
}

// bill is what a model call used. Input includes the cache, and output the reasoning.
type bill struct {
	counted                                         bool
	input, output, cacheRead, cacheWrite, reasoning int64
	// short is set if the counts are evidently less than the whole, and gapped if one of them is not there.
	short, gapped bool
	// details is the provider's usage object, for what else the price depends on.
	details, tier string
	usd           *float64
}

// add adds another bill, or with a sign of -1 takes it off. What has no cost gains one only by adding.
func (b *bill) add(other bill, sign int64) {
	sum := func(n *int64, more int64) { *n = max(*n+sign*more, 0) }
	sum(&b.input, other.input)
	sum(&b.output, other.output)
	sum(&b.cacheRead, other.cacheRead)
	sum(&b.cacheWrite, other.cacheWrite)
	sum(&b.reasoning, other.reasoning)
	b.counted = b.counted || other.counted
	if other.usd != nil && (b.usd != nil || sign > 0) {
		b.usd = new(max(*cmp.Or(b.usd, new(0.0))+float64(sign)**other.usd, 0))
	}
}

// change queues the step to be given.
func (s *step) change() {
	t := s.turn
	if !s.queued && t.shown {
		s.queued, t.changed = true, append(t.changed, s)
	}
	if s == t.head || s == t.end {
		return
	}
	// A sub-agent lasts as long as its steps. A run's start reaches to its first reply, where the client's own report of that is looked for.
	if s.end > t.head.end && (t.head.kind == model.KindAgent || s.index == 1) {
		t.head.end = s.end
		t.head.change()
	}
}

// revision grows as the file adds to the step. It owes nothing to how the file is laid out, or how much was read at once.
func (s *step) revision() int64 {
	const million = 1_000_000
	written := int64(min(len(s.output)+len(s.failure)+len(s.status), million-1))
	switch {
	case s == s.turn.head && s.turn.copied:
		return 0
	case s == s.turn.end:
		return s.turn.steps*million + written
	case s.kind == model.KindLLM:
		return s.bill.input + s.bill.output + int64(len(s.parts)+len(s.finish))
	case s.kind == model.KindTool && s.status == model.StatusRunning:
		return int64(min(len(s.delegate), 2))
	case s.kind == model.KindTool:
		return 3 + int64(min(len(s.delegate), 2)) + written
	case s.kind == model.KindAgent:
		return (s.end-s.start)/million*million + s.bill.input + written
	}
	return 1 + (s.end-s.start)/million + int64(len(s.input)) + s.index
}

// grow notes that a model's reply went on until now.
func (s *step) grow() {
	s.end = max(s.end, s.turn.now)
	s.turn.since = s.end
	s.change()
}

// settled reports whether the file is unlikely to add to the step. It only saves storing a step twice.
func (s *step) settled() bool {
	t := s.turn
	if t.turn != t {
		return true
	}
	if s.role == attr.RoleStart {
		return t.reply != nil && t.reply.index > 1
	}
	return s != t.reply && s != t.end && s != t.head && s.status != model.StatusRunning
}

// noteAsk adds a tool call to a model's reply.
func (s *step) noteAsk(id, tool string, arguments value) {
	s.asks++
	s.parts.add("tool_call", member{"id", quoteID(id)}, member{"name", quote(tool)}, member{"arguments", repeat(arguments)})
}

func (s *step) placeOfAsk() string { return strconv.FormatUint(s.id, 16) + "/" + strconv.Itoa(s.asks) }

// said gives the text of a model's reply.
func (s *step) said() string {
	var texts []string
	for item := range value("[" + string(s.parts) + "]").items() {
		if part := item.object(); part.word("type") == "text" {
			texts = append(texts, part.text("content"))
		}
	}
	return strings.Join(texts, "\n")
}
