package assemble

import (
	"slices"

	"github.com/agentcol/agentcol/internal/record"
)

// likeness is what stays the same when a client adds an event_id, a time and content
// to a framework's event, or the framework masks and shortens the event for its file.
type likeness struct {
	eventType       string
	index, duration int64
	input, output   int64
}

func likenessOf(s *Step) (l likeness, ok bool) {
	l = likeness{eventType: s.EventType, input: s.Usage.Input, output: s.Usage.Output}
	if s.Has(record.HasStepIndex) {
		l.index = s.StepIndex
		return l, s.EventType != ""
	}
	l.duration = s.duration()
	return l, s.EventType != "" && s.Has(record.HasUsage)
}

// dropCopies leaves out each event with no event_id of its sender's that repeats one which has it.
func dropCopies(steps []*Step) []*Step {
	bare := func(s *Step) bool { return s.EventType != "" && s.Digest == 0 }
	if !slices.ContainsFunc(steps, bare) {
		return steps
	}
	var originals map[likeness]bool
	for _, s := range steps {
		if l, ok := likenessOf(s); ok && !bare(s) {
			if originals == nil {
				originals = map[likeness]bool{}
			}
			originals[l] = true
		}
	}
	return slices.DeleteFunc(steps, func(s *Step) bool {
		l, ok := likenessOf(s)
		return ok && bare(s) && originals[l]
	})
}
