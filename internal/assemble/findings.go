package assemble

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

func (s *Step) report(code string, e evidence, format string, args ...any) {
	s.evidence = append(s.evidence, e)
	s.Findings = append(s.Findings, model.Finding{Code: code, Severity: model.Severities[code], Detail: fmt.Sprintf(format, args...)})
}

// because gives the step's own explanation, ready to follow a statement.
func (s *Step) because() string {
	if s.Note == "" {
		return ""
	}
	return ": " + s.Note
}

// find raises the findings of the run on its steps.
func (r *Result) find() {
	var exposed []string
	for _, s := range r.Steps {
		findInStep(s)
		// Every later call replays the same history, so each secret is named once.
		if s.Kind == model.KindLLM && s.Secrets != "" && !slices.Contains(exposed, s.Secrets) {
			exposed = append(exposed, s.Secrets)
			s.report("secret_exposed", evidence{subject: s.Secrets}, "a secret (%s) was in what was sent to %s", s.Secrets, s.StepName())
		}
	}
	r.findLoops()
	r.findUnansweredAsks()
	r.findSilentFailures()
	r.findRunFailure()
}

func findInStep(s *Step) {
	name := s.StepName()
	own := evidence{name, s.Note}
	switch {
	case s.wrapper && slices.ContainsFunc(s.children, func(c *Step) bool { return c.Status.Failed() || record.Truncated(c.Finish) }):
	case s.Kind == model.KindLLM && s.Status.Failed():
		s.report("llm_error", evidence{cmp.Or(s.Model, name), s.Note}, "the request to %s failed%s", name, s.because())
	case s.Kind == model.KindLLM && record.Truncated(s.Finish):
		s.report("llm_truncated", evidence{subject: cmp.Or(s.Model, name)}, "the answer of %s was cut off (finish reason %s)%s", name, s.Finish, afterTokens(s))
	case s.Kind == model.KindTool && s.Status == model.StatusInvalidArgs:
		s.report("tool_error", own, "%s was called with invalid arguments%s", name, s.because())
	case s.Kind == model.KindTool && s.Status.Failed():
		s.report("tool_error", own, "%s failed%s", name, s.because())
	case s.Kind == model.KindTool && isRefusal(s.Status):
		s.report("tool_blocked", evidence{name, string(s.Status) + s.because()}, "the call to %s was %s%s", name, s.Status, s.because())
	case s.Kind == model.KindTool && s.Status == model.StatusPartial:
		s.report("tool_partial", own, "%s gave a partial result%s", name, s.because())
	case s.Kind == model.KindTool && s.Has(record.HiddenError):
		s.report("tool_hidden_error", own, "%s reported success, but its result shows a failure%s", name, s.because())
	case s.Kind == model.KindError && s.Status != model.StatusStopped:
		s.report("run_error", evidence{text: s.Note}, "the run raised%s", cmp.Or(s.because(), " an error"))
	case (s.Kind == model.KindGuardrail || s.Kind == model.KindPolicy) && isRefusal(s.Status):
		s.report("guardrail_blocked", own, "%s %s blocked the run%s", s.Kind, name, s.because())
	case (s.Kind == model.KindRetrieval || (s.Kind == model.KindMemory && !s.Has(record.MemorySave))) && s.Has(record.HasCount) && s.Count == 0:
		s.report("empty_retrieval", evidence{subject: name}, "%s found 0 hits%s", name, s.because())
	case s.Kind == model.KindOther:
		findInOtherEvent(s)
	}
}

func afterTokens(s *Step) string {
	if s.Usage.Output == 0 {
		return ""
	}
	return fmt.Sprintf(" after %d tokens", s.Usage.Output)
}

func findInOtherEvent(s *Step) {
	switch s.EventType {
	case "", "span": // A span of no known kind, or the event that export writes for one.
	case "summarize_failed":
		s.report("compaction_degraded", evidence{text: s.Note}, "summarising the history failed%s", s.because())
	case "rag_query_transform_failed":
		s.report("rag_degraded", evidence{s.EventType, s.Note}, "rewriting the retrieval query failed%s", s.because())
	case "rag_contextualize_failed":
		s.report("rag_degraded", evidence{s.EventType, s.Note}, "adding context to retrieved text failed%s", s.because())
	case "index_sync_pending":
		s.report("index_sync_pending", evidence{}, "the index is behind its store, with %d pending", s.Count)
	case "index_sync_reconcile":
		if s.Count > 0 {
			s.report("index_not_converged", evidence{}, "the index still has %d pending after a reconcile", s.Count)
		}
	default:
		s.report("unknown_event", evidence{subject: s.EventType}, "the event type %q is not one that agentcol knows", s.EventType)
	}
}

// findRunFailure raises run_error for a run that failed at its root or end
// marker. Those are not steps, so the last step carries it.
func (r *Result) findRunFailure() {
	failure := r.failure()
	if failure == nil || len(r.Steps) == 0 {
		return
	}
	if slices.ContainsFunc(r.Steps, func(s *Step) bool { return s.Kind == model.KindError || (s == failure && len(s.Findings) > 0) }) {
		return
	}
	cmp.Or(r.lastAct(), r.Steps[len(r.Steps)-1]).report("run_error", evidence{text: failure.Note}, "the run failed%s", failure.because())
}
