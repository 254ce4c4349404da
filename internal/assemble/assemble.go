// Package assemble turns the records of one run into its steps, figures and
// findings. It is the only place where they are computed, and a pure function
// of the set of records: the order in which they arrived matters only among
// untimed events, which have no other.
package assemble

import (
	"cmp"
	"strconv"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// Options is what is known of a run besides its records.
type Options struct {
	// Budgets are checked if they apply to the run's agent.
	Budgets       []Budget
	StopRequested bool
}

// Result is an assembled run.
type Result struct {
	// Run has every figure but its ids, prompt and status, which the store adds.
	Run     model.Run
	Sums    Sums
	Session string
	// Steps holds each parent before its children.
	Steps []*Step
	// Roots are the spans that are the run itself, and not steps of it.
	Roots []*Step
	// Open is the status while more may come, or empty if the run is over.
	// Final is the status once it is over, or has been silent for too long.
	Open, Final model.RunStatus
	// Announced is set when the client said that something began, and so owes an end.
	Announced bool
	// Stop is set when a stop was requested, by a person or a budget.
	Stop bool
	// Budgets are those of Options that apply.
	Budgets []Budget
	// Waits are the periods in which only a review was open.
	Waits  []Interval
	Traits Traits

	// start and end bound the run, in Unix nanoseconds.
	start, end int64
	// starts and ends are the markers for the run's start and end.
	starts, ends []*Step
	// restart is the latest start that follows an end: the client has used the run's id again.
	restart *Step
	// madeRoot is the root that agent_span made, and lastSeq the arrival of the last other record.
	madeRoot *record.Facts
	lastSeq  int64
	// saidOver is set when the client itself ended the run.
	saidOver bool
	// doubled is set when two spans reported one call.
	doubled bool
	// skewed is a step that was moved for its clock, by skew nanoseconds.
	skewed *Step
	skew   int64
}

// Step is one step, with the records that reported it.
type Step struct {
	// Facts are those of the step's records, joined.
	*record.Facts
	// Parts are the records, the most informative first. A review that stands
	// for the wait after an interruption has none.
	Parts    []*record.Facts
	Index    int
	Depth    int
	Findings []model.Finding

	// evidence has an item for each of Findings.
	evidence []evidence
	parent   *Step
	children []*Step
	// into is the step that this one was merged into.
	into *Step
	// owned is set once Facts is a copy that may be changed.
	owned bool
	// reports counts the second and later reports of the same call.
	reports int
	// wrapper marks a model call that only contains the real calls.
	wrapper bool
	// redone marks a tool call that stopped for a person, and was made again afterwards.
	redone  bool
	root    bool
	counted model.Counted
	// reported is set when this step or one below it has usage.
	reported bool
	// direct is reported, leaving out what lies within tools and agents.
	direct bool
	// short is set when the step shows that more was used than is counted.
	short bool
	// mark is scratch space for one pass over the tree.
	mark int
	one  [1]*record.Facts
}

// Run assembles the records of a run. It changes none of them.
func Run(all []*record.Facts, opts Options) *Result {
	all = latestRevisions(all)
	r, records := &Result{}, withoutAnnotations(all)
	steps := r.collect(records)
	records = r.correctClocks(steps, records)
	steps = mergeReports(r, steps)
	steps = completeCalls(steps)
	r.arrange(steps)
	r.identify(records)
	r.correctUsage()
	r.countUsage()
	r.measureTime()
	r.applyAborts()
	r.decideStatus()
	r.findHiddenCalls()
	r.find()
	r.checkBudgets(opts.Budgets)
	r.applyStop(opts.StopRequested)
	r.tally()
	r.findTraits(all)
	r.findSightings()
	return r
}

func (s *Step) init(f *record.Facts) *Step {
	s.Facts, s.one[0] = f, f
	s.Parts = s.one[:]
	return s
}

// edit gives the step's Facts for changing.
func (s *Step) edit() *record.Facts {
	if !s.owned {
		copied := *s.Facts
		s.Facts, s.owned = &copied, true
	}
	return s.Facts
}

func (s *Step) duration() int64 { return s.End - s.Start }

// isCall reports whether the step is one real call of a model or tool.
func (s *Step) isCall(kind model.Kind) bool { return s.Kind == kind && !s.wrapper && !s.redone }

// State is the step's status, with success for none.
func (s *Step) State() model.Status { return cmp.Or(s.Status, model.StatusSuccess) }

// StepID is the public id of the step that a record's Key stands for.
func StepID(key int64) string { return strconv.FormatUint(uint64(key), 16) }

// ParseStepID is the inverse of StepID.
func ParseStepID(id string) (key int64, ok bool) {
	n, err := strconv.ParseUint(id, 16, 64)
	return int64(n), err == nil
}

// Model gives the step as users see it, without content.
func (r *Result) Model(s *Step) model.Step {
	m := model.Step{
		Index: s.Index, ID: StepID(s.Key), Depth: s.Depth, Kind: cmp.Or(s.Kind, model.KindOther), Type: s.Type(),
		Name: s.StepName(), Status: s.State(), StartMS: model.Millis(s.Start - r.start), DurationMS: model.Millis(s.duration()),
		Estimated: s.Has(record.Estimated), Noise: s.Has(record.Noise) && len(s.Findings) == 0, Agent: s.Agent,
		Model: s.Model, FinishReason: s.Finish, Counted: s.counted, Wrapper: s.wrapper, Findings: s.Findings,
	}
	if m.Findings == nil {
		m.Findings = []model.Finding{}
	}
	if s.parent != nil && !s.parent.root {
		m.Parent = &s.parent.Index
	}
	if s.Has(record.HasStepIndex) {
		m.StepIndex = &s.StepIndex
	}
	if s.reports > 0 {
		m.Reports = s.reports + 1
	}
	if u := s.Usage; s.Has(record.HasUsage) {
		m.Usage = &model.Usage{
			InputTokens: u.Input, OutputTokens: u.Output, TotalTokens: u.Input + u.Output,
			CacheReadTokens: u.CacheRead, CacheWriteTokens: u.CacheWrite, ReasoningTokens: u.Reasoning,
		}
	}
	if s.Has(record.HasCost) && s.counted != model.CountedBelow {
		m.CostUSD, m.CostIsBound = new(float64(s.CostNano)/1e9), s.hasBoundCost()
	}
	if s.State().Failed() {
		m.Error = s.Note
	}
	return m
}

// ModelWaits gives Waits as users see them.
func (r *Result) ModelWaits() []model.Wait {
	waits := make([]model.Wait, len(r.Waits))
	for i, w := range r.Waits {
		waits[i] = model.Wait{StartMS: model.Millis(w.Start - r.start), DurationMS: model.Millis(w.End - w.Start)}
	}
	return waits
}

// Inputs lists the steps whose input may hold the run's prompt, the likeliest first.
func (r *Result) Inputs() []*Step {
	var found []*Step
	for _, group := range [][]*Step{r.starts, r.Roots} {
		if s := first(group, func(s *Step) bool { return s.Has(record.HasInput) }); s != nil {
			found = append(found, s)
		}
	}
	for _, kind := range []model.Kind{model.KindAgent, model.KindLLM} {
		// An agent below the top was given a task, not the user's words.
		s := first(r.Steps, func(s *Step) bool { return s.Kind == kind && s.Has(record.HasInput) })
		if s != nil && (kind == model.KindLLM || s.Index == 0) {
			found = append(found, s)
		}
	}
	return found
}

// Output is the step whose output is the run's answer, or nil.
func (r *Result) Output() *Step {
	hasOutput := func(s *Step) bool { return s.Has(record.HasOutput) }
	// The output of a root that failed is its error, or nothing.
	answered := func(s *Step) bool { return hasOutput(s) && !s.Status.Failed() }
	if found := cmp.Or(last(r.ends, hasOutput), last(r.Roots, answered)); found != nil {
		return found
	}
	call := last(r.Steps, func(s *Step) bool { return s.Kind == model.KindLLM || s.Has(record.HoldsReply) })
	if call == nil || call.Has(record.AsksForTools) {
		return nil
	}
	return call
}

// identify takes the session, agent and user from the earliest record that has each.
func (r *Result) identify(records []*record.Facts) {
	var session, user, service *record.Facts
	earliest := func(best **record.Facts, f *record.Facts, value string) {
		if value != "" && (*best == nil || compareRecords(f, *best) < 0) {
			*best = f
		}
	}
	deployed := false
	for _, f := range records {
		r.Run.Stoppable = r.Run.Stoppable || f.Has(record.Stoppable)
		earliest(&session, f, f.Session)
		earliest(&user, f, f.User)
		if f.Has(record.Deployed) && !deployed {
			deployed, service = true, nil
		}
		// The agent is the service that took the steps, not a gateway in front of it.
		if f.Has(record.Deployed) || (!deployed && f.IsAgent()) {
			earliest(&service, f, f.Service)
		}
	}
	if session != nil {
		r.Session = cmp.Or(session.Within, session.Session)
	}
	if user != nil {
		r.Run.UserID = user.User
	}
	if service != nil {
		r.Run.Agent = service.Service
	}
}

// firstOfAll is first, over the roots and then the steps.
func (r *Result) firstOfAll(ok func(*Step) bool) *Step {
	if s := first(r.Roots, ok); s != nil {
		return s
	}
	return first(r.Steps, ok)
}

func first(steps []*Step, ok func(*Step) bool) *Step {
	for _, s := range steps {
		if ok(s) {
			return s
		}
	}
	return nil
}

func last(steps []*Step, ok func(*Step) bool) *Step {
	for i := len(steps) - 1; i >= 0; i-- {
		if ok(steps[i]) {
			return steps[i]
		}
	}
	return nil
}
