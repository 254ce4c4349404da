package diagnose

import (
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

// The finding codes that the rules know.
const (
	runError           = "run_error"
	budgetExceeded     = "budget_exceeded"
	llmError           = "llm_error"
	llmTruncated       = "llm_truncated"
	toolError          = "tool_error"
	toolHiddenError    = "tool_hidden_error"
	toolResultMissing  = "tool_result_missing"
	toolLoop           = "tool_loop"
	toolBlocked        = "tool_blocked"
	toolPartial        = "tool_partial"
	guardrailBlocked   = "guardrail_blocked"
	emptyRetrieval     = "empty_retrieval"
	compactionDegraded = "compaction_degraded"
	ragDegraded        = "rag_degraded"
	indexNotConverged  = "index_not_converged"
	indexSyncPending   = "index_sync_pending"
	secretExposed      = "secret_exposed"
	unknownEvent       = "unknown_event"
)

// weight says how likely a finding is to decide a run's outcome.
type weight int

const (
	// remark is worth a mention, but does not explain a bad outcome.
	remark weight = iota
	// degraded lowers an answer's quality.
	degraded
	// obstacle keeps the agent from something that it tried to do.
	obstacle
	failure
	// fatal ends the run.
	fatal
)

var weights = map[string]weight{
	runError: fatal, budgetExceeded: fatal,
	llmError: failure, llmTruncated: failure, toolError: failure, toolHiddenError: failure, toolResultMissing: failure,
	toolLoop: obstacle, toolBlocked: obstacle, guardrailBlocked: obstacle,
	toolPartial: degraded, emptyRetrieval: degraded, compactionDegraded: degraded, ragDegraded: degraded, indexNotConverged: degraded,
}

// incident is one finding, and what became of it.
type incident struct {
	model.Finding
	step   *model.Step
	weight weight
	// repair is the later step that made up for this one, if any.
	repair *model.Step
	// how is what the agent did there, if that was no retry.
	how string
	// unheard marks a failure that the agent may have passed on, in a reply that was not recorded.
	unheard bool
	// read marks one of the bounded number of tool incidents that get a close look.
	read bool
	// skipped marks a tool incident past that number, which may or may not have been repaired.
	skipped bool
	// quoted and, once examined, cause keep the answers of text and causeOf.
	quoted   *string
	cause    *cause
	examined bool
}

// text is the step's own words, which a finding quotes after its statement.
func (in *incident) text() string {
	if in.quoted == nil {
		_, quoted, _ := strings.Cut(in.Detail, ": ")
		in.quoted = new(gist(quoted))
	}
	return *in.quoted
}

// carried reports whether the step merely carries an error that the run raised outside any step.
func (in *incident) carried() bool {
	return in.Code == runError && in.step.Kind != model.KindError && !in.step.Status.Failed()
}

// operation groups the steps that can stand in for each other.
type operation struct {
	kind model.Kind
	name string
}

func operationOf(s *model.Step) operation {
	switch s.Kind {
	case model.KindLLM:
		// A fallback to another model is a retry.
		return operation{kind: s.Kind}
	case model.KindMemory, model.KindRetrieval:
		if !strings.Contains(s.Type, "save") {
			return operation{kind: model.KindRetrieval}
		}
	case model.KindGuardrail, model.KindPolicy:
		return operation{kind: model.KindGuardrail, name: s.Name}
	}
	return operation{s.Kind, s.Name}
}

// dossier is a run, indexed for the rules. Building it is linear in the run's steps.
type dossier struct {
	*model.RunDetail
	// incidents and each list of good steps are in timeline order.
	incidents []*incident
	good      map[operation][]int
	// tools and calls hold every tool call and every model call.
	tools, calls []int
	// goodTools holds the tool calls and searches that went well.
	goodTools []int
	// subtreeEnd[i] is the index after step i's last descendant.
	subtreeEnd []int
}

func newDossier(d *model.RunDetail) *dossier {
	c := &dossier{RunDetail: d, good: map[operation][]int{}, subtreeEnd: make([]int, len(d.Timeline))}
	for i := range d.Timeline {
		s := &d.Timeline[i]
		good := s.Status == model.StatusSuccess || s.Status == model.StatusAllowed || s.Status == ""
		for _, f := range s.Findings {
			in := &incident{Finding: f, step: s, weight: weights[f.Code]}
			if in.weight == remark && f.Severity == model.SeverityError {
				in.weight = failure
			}
			c.incidents = append(c.incidents, in)
			good = good && (in.weight == remark || in.weight == fatal)
		}
		switch s.Kind {
		case model.KindTool:
			c.tools = append(c.tools, i)
		case model.KindLLM:
			c.calls = append(c.calls, i)
		}
		if good {
			op := operationOf(s)
			c.good[op] = append(c.good[op], i)
			if s.Kind == model.KindTool || op.kind == model.KindRetrieval {
				c.goodTools = append(c.goodTools, i)
			}
		}
	}
	for i := len(d.Timeline) - 1; i >= 0; i-- {
		c.subtreeEnd[i] = max(c.subtreeEnd[i], i+1)
		if parent := d.Timeline[i].Parent; parent != nil {
			c.subtreeEnd[*parent] = max(c.subtreeEnd[*parent], c.subtreeEnd[i])
		}
	}
	return c
}

// contains reports whether inner is a descendant of outer.
func (c *dossier) contains(outer, inner *model.Step) bool {
	return outer.Index < inner.Index && inner.Index < c.subtreeEnd[outer.Index]
}

// after gives the indexes in a sorted list that follow s and its descendants.
func (c *dossier) after(s *model.Step, indexes []int) []int {
	at, _ := slices.BinarySearch(indexes, c.subtreeEnd[s.Index])
	return indexes[at:]
}

// next gives the first of them, or nil.
func (c *dossier) next(s *model.Step, indexes []int) *model.Step {
	if later := c.after(s, indexes); len(later) > 0 {
		return &c.Timeline[later[0]]
	}
	return nil
}

// movedOn reports whether some tool call or search went well after an incident.
func (c *dossier) movedOn(in *incident) bool {
	if c.next(in.step, c.goodTools) == nil {
		return false
	}
	// The later turns of a loop succeed too.
	last := &c.Timeline[c.goodTools[len(c.goodTools)-1]]
	if in.Code == toolLoop && last.Name == in.step.Name {
		return last.Input != "" && in.step.Input != "" && last.Input != in.step.Input
	}
	return in.Code != toolLoop || !strings.Contains(in.Detail, last.Name)
}

func (c *dossier) where(keep func(*incident) bool) []*incident {
	var kept []*incident
	for _, in := range c.incidents {
		if keep(in) {
			kept = append(kept, in)
		}
	}
	return kept
}
