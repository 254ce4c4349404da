package assemble

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

var (
	// userAbort is an error that only a person's Ctrl-C, Esc or stop button raises. "The order was cancelled by the user" is none.
	userAbort = regexp.MustCompile(`(?i)\b(?:KeyboardInterrupt|APIUserAbortError)\b|user (?:aborted|interrupted|cancell?ed) (?:a|the) (?:request|run|operation)|` +
		`(?:^\W*|: |\b(?:request|run|turn|operation|execution|command|call|stream) (?:was )?)(?:aborted|interrupted|cancell?ed) by (?:the )?user`)
	// cancellation is how Python, JavaScript, Java and Go unwind work whose caller has lost interest, for whatever reason.
	cancellation = regexp.MustCompile(`\b(?:CancelledError|GeneratorExit|AbortError|CancellationException)\b|\bcontext canceled\b|(?:operation|Request) was aborted`)
	timeLimit    = regexp.MustCompile(`(?i)timed? ?out|deadline`)
)

// mayTellOfAbort is true of all that userAbort and cancellation match, and far quicker than they are.
func mayTellOfAbort(note string) bool {
	note = strings.ToLower(note)
	return strings.Contains(note, "abort") || strings.Contains(note, "cancel") || strings.Contains(note, "interrupt") || strings.Contains(note, "generatorexit")
}

// applyAborts turns the errors by which a run was broken off on purpose into stops.
// A bare cancellation is one only if it ends the whole run: further in, it is as often a time limit.
func (r *Result) applyAborts() {
	cancelled := func(s *Step) bool { return cancellation.MatchString(s.Note) && !timeLimit.MatchString(s.Note) }
	aborted := func(s *Step) bool {
		return outcome(s.Status) == model.RunFailed && mayTellOfAbort(s.Note) && (userAbort.MatchString(s.Note) || cancelled(s))
	}
	whole := slices.ContainsFunc(r.Roots, aborted) || slices.ContainsFunc(r.ends, aborted) ||
		slices.ContainsFunc(r.Steps, func(s *Step) bool { return s.Kind == model.KindError && aborted(s) })
	for _, steps := range [...][]*Step{r.Roots, r.ends, r.Steps} {
		for _, s := range steps {
			if aborted(s) && (whole || userAbort.MatchString(s.Note)) {
				s.edit().Status = model.StatusStopped
			}
		}
	}
}
