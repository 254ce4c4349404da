package assemble

import (
	"slices"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// decideStatus says whether the run is over, and how it ended or would end if nothing more came.
func (r *Result) decideStatus() {
	running := func(s *Step) bool { return s.Status == model.StatusRunning }
	pending := last(r.Steps, running) != nil
	// A prompt in a session file is owed a reply.
	unanswered := len(r.Steps) == 0 && len(r.starts) > 0 && isFiled(r.starts[0].Facts)
	r.Announced = r.Announced || pending || unanswered
	review := last(r.Steps, func(s *Step) bool { return running(s) && s.Kind == model.KindReview })
	raised := last(r.Steps, func(s *Step) bool { return s.Kind == model.KindError && r.isCurrent(s) })
	closing := r.closing()

	r.Final = r.impliedOutcome()
	switch {
	case closing != nil && closing.Role == record.RoleEnd && closing.Status != "" && (raised == nil || raised.End < closing.End || closing.Status.Failed()):
		r.Final = outcome(closing.Status)
	case raised != nil && raised.Status == model.StatusStopped:
		r.Final = model.RunStopped
	case raised != nil:
		r.Final = model.RunFailed
	case closing != nil && closing.Role == record.RoleEnd:
	case review != nil:
		// A person may take days, so silence does not end this.
		r.Open, r.Final = model.RunWaiting, model.RunWaiting
	case closing != nil:
		if closing.Status != "" && closing.Status != model.StatusInterrupted {
			r.Final = outcome(closing.Status)
		}
	default:
		if r.Announced {
			r.Final = model.RunAbandoned
		}
		if !r.fellSilent() {
			r.Open = model.RunRunning
		}
	}
	r.saidOver = r.Open == "" && (closing != nil || raised != nil)
}

// fellSilent reports whether agent_span's root has closed the run, and nothing has come since. A root
// made at shutdown proves no silence. Nor does one from a collector that never saw the run announced, and so waited too little.
func (r *Result) fellSilent() bool {
	root := r.madeRoot
	if root == nil || root.Seq < r.lastSeq || root.Status == model.StatusUnfinished {
		return false
	}
	return !r.Announced || root.Status == model.Status(model.RunAbandoned)
}

// closing is the record that says the run is over: its last end marker or root.
func (r *Result) closing() *Step {
	if end := last(r.ends, r.isCurrent); end != nil {
		return end
	}
	// A span whose parent is yet to come may be a part of the run, not all of it.
	whole := func(s *Step) bool {
		return s.Parent == 0 || s.Has(record.Pinned|record.RemoteParent) || s.Kind == model.KindAgent
	}
	if root := last(r.Roots, func(s *Step) bool { return whole(s) && s.Turn != record.TurnMember }); root != nil {
		return root
	}
	// A call that is the top of its own trace is the whole run.
	if len(r.Steps) > 0 {
		s := r.Steps[0]
		if s.Parent == 0 && s.EventType == "" && s.Turn == record.TurnNone && !s.Has(record.Pinned) {
			return s
		}
	}
	return nil
}

func outcome(status model.Status) model.RunStatus {
	switch {
	case status.Failed() || status == model.Status(model.RunFailed):
		return model.RunFailed
	case isRefusal(status):
		return model.RunBlocked
	case status == model.StatusStopped:
		return model.RunStopped
	case status == model.Status(model.RunAbandoned):
		return model.RunAbandoned
	}
	return model.RunCompleted
}

func isRefusal(status model.Status) bool {
	return status == model.StatusDenied || status == model.StatusRejected || status == model.StatusBlocked
}

// impliedOutcome judges a run that does not say how it ended by its last act.
func (r *Result) impliedOutcome() model.RunStatus {
	switch s := r.lastAct(); {
	case s == nil:
	case s.Status == model.StatusStopped && (r.closing() == nil || !r.closing().Has(record.HasOutput)):
		return model.RunStopped
	case s.Kind == model.KindLLM && s.Status.Failed():
		return model.RunFailed
	case (s.Kind == model.KindGuardrail || s.Kind == model.KindPolicy) && isRefusal(s.Status):
		return model.RunBlocked
	}
	if r.failedAgent() != nil {
		return model.RunFailed
	}
	return model.RunCompleted
}

// failedAgent is the agent with whose failure the run ended, although its root, which has no answer, does not say so.
func (r *Result) failedAgent() *Step {
	if len(r.Roots) == 0 || r.Roots[len(r.Roots)-1].Has(record.HasOutput) {
		return nil
	}
	for s := r.Roots[len(r.Roots)-1]; s != nil && s.IsContainer(); {
		if s.Kind == model.KindAgent && s.Status.Failed() {
			return s
		}
		s = last(s.children, func(c *Step) bool { return c.Kind != "" && c.Kind != model.KindOther || len(c.children) > 0 })
	}
	return nil
}

// failure is the record that says why a failed run failed, or nil.
func (r *Result) failure() *Step {
	if r.Final != model.RunFailed {
		return nil
	}
	if closing := r.closing(); closing != nil && outcome(closing.Status) == model.RunFailed {
		return closing
	}
	return r.failedAgent()
}

// Reason is the start of the text that says why the run failed, or was blocked or stopped.
func (r *Result) Reason() string {
	if cause := r.Cause(); cause != nil {
		return cause.Note
	}
	return ""
}

// Cause is the step or record that gives the Reason, or nil.
func (r *Result) Cause() *Step {
	if r.Final != model.RunFailed && r.Final != model.RunBlocked && r.Final != model.RunStopped {
		return nil
	}
	raised := last(r.Steps, func(s *Step) bool { return s.Kind == model.KindError })
	for _, s := range []*Step{r.closing(), raised, r.failedAgent(), r.lastAct()} {
		if s != nil && s.Note != "" && outcome(s.Status) == r.Final {
			return s
		}
	}
	return nil
}

// precedes orders two events by their times or, if those were laid out, by their arrival.
func precedes(a, b *Step) bool {
	if a.Has(record.Estimated) || b.Has(record.Estimated) {
		return a.Seq < b.Seq
	}
	return compareRecords(a.Facts, b.Facts) < 0
}

// findRestart finds a last start that has an end between the first start and itself.
func (r *Result) findRestart(steps []*Step) {
	if len(r.starts) < 2 || slices.ContainsFunc(r.starts, func(s *Step) bool { return isFiled(s.Facts) }) {
		return
	}
	earliest, latest := r.starts[0], r.starts[0]
	for _, s := range r.starts {
		if precedes(s, earliest) {
			earliest = s
		}
		if precedes(latest, s) {
			latest = s
		}
	}
	endsBetween := func(s *Step) bool {
		return (s.Role == record.RoleEnd || s.Kind == model.KindError) && precedes(earliest, s) && precedes(s, latest)
	}
	if slices.ContainsFunc(r.ends, endsBetween) || slices.ContainsFunc(steps, endsBetween) {
		r.restart = latest
	}
}

// isCurrent reports whether a step is of the latest use of the run's id.
func (r *Result) isCurrent(s *Step) bool { return r.restart == nil || !precedes(s, r.restart) }

// lastAct is the last step that is more than structure, or nil.
func (r *Result) lastAct() *Step {
	var latest *Step
	for _, s := range r.Steps {
		act := s.Kind != "" && s.Kind != model.KindOther && s.Kind != model.KindNode && s.Kind != model.KindAgent && !s.wrapper
		if act && (latest == nil || s.End >= latest.End || s.Has(record.HasStepIndex)) {
			latest = s
		}
	}
	return latest
}

// applyStop turns a request to stop into the run's status, and settles the
// steps that were still running when the run ended.
func (r *Result) applyStop(requested bool) {
	r.Stop = r.Stop || requested
	if r.Stop && !r.endedRegardless() {
		r.Final = model.RunStopped
		switch r.Open {
		case model.RunRunning:
			r.Open = model.RunStopping
		case model.RunWaiting:
			// Nothing is at work that could answer. If the review comes after all, its agent hears of the stop then.
			r.Open = ""
		default:
		}
	}
	if r.Open == "" {
		r.Close()
	}
}

// endedRegardless reports whether the client ended the run in its own way, and not by cutting it short.
func (r *Result) endedRegardless() bool {
	if !r.saidOver {
		return false
	}
	if end := r.closing(); end != nil && (end.Status != "" || end.Has(record.HasOutput)) {
		return true
	}
	return last(r.Steps, func(s *Step) bool { return s.Status == model.StatusRunning || s.Status == model.StatusStopped }) == nil
}

// Close marks the steps that will never complete, once the run is over.
func (r *Result) Close() {
	for _, s := range r.Steps {
		if s.Status == model.StatusRunning {
			s.edit().Status = model.StatusUnfinished
			if r.Final == model.RunStopped {
				s.Status = model.StatusStopped
			}
		}
	}
}
