package assemble

import (
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// decideStatus says whether the run is over, and how it ended or would end if nothing more came.
func (r *Result) decideStatus() {
	running := func(s *Step) bool { return s.Status == model.StatusRunning }
	pending := last(r.Steps, running) != nil
	r.Announced = r.Announced || pending
	review := last(r.Steps, func(s *Step) bool { return running(s) && s.Kind == model.KindReview })
	raised := last(r.Steps, func(s *Step) bool { return s.Kind == model.KindError })
	closing := r.closing()

	r.Final = r.impliedOutcome()
	switch {
	case closing != nil && closing.Role == record.RoleEnd && closing.Status != "" && (raised == nil || raised.End < closing.End || closing.Status.Failed()):
		r.Final = outcome(closing.Status)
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
		// agent_span's root closes a run until a later record reopens it.
		if r.closedBy < r.lastSeq {
			r.Open = model.RunRunning
		}
	}
}

// closing is the record that says the run is over: its last end marker or root.
func (r *Result) closing() *Step {
	if len(r.ends) > 0 {
		return r.ends[len(r.ends)-1]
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
	case s.Kind == model.KindLLM && s.Status.Failed():
		return model.RunFailed
	case (s.Kind == model.KindGuardrail || s.Kind == model.KindPolicy) && isRefusal(s.Status):
		return model.RunBlocked
	}
	return model.RunCompleted
}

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
	if r.Stop = r.Stop || requested; r.Stop {
		if r.Final = model.RunStopped; r.Open != "" {
			r.Open = model.RunStopping
		}
	}
	if r.Open == "" {
		r.Close()
	}
}

// Close marks the steps that will never complete, once the run is over.
func (r *Result) Close() {
	for _, s := range r.Steps {
		if s.Status == model.StatusRunning {
			if s.edit().Status = model.StatusUnfinished; r.Final == model.RunStopped {
				s.Status = model.StatusStopped
			}
		}
	}
}
