// Package check is the gate for CI: it passes or fails runs by limits, and by
// good runs of the same tasks. What it cannot know neither passes nor fails.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agentcol/agentcol/internal/baseline"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// Report is the outcome of a check.
type Report struct {
	// Passed is true if some run was judged, none failed, and no note says that the check cannot pass.
	Passed bool `json:"passed"`
	// Counts are of the runs that passed, failed and could not be judged.
	Counts Counts `json:"counts"`
	// Tools are those whose calls were compared with the baseline.
	Tools []string `json:"tools"`
	// Notes say what limits the check as a whole.
	Notes []string `json:"notes"`
	Runs  []Result `json:"runs"`
}

// Counts splits the runs of a Report.
type Counts struct {
	Passed   int `json:"passed"`
	Failed   int `json:"failed"`
	Unjudged int `json:"unjudged"`
}

// Result is the outcome for one run.
type Result struct {
	RunID string `json:"run_id"`
	// Passed is nil if the run could not be judged.
	Passed       *bool `json:"passed"`
	FirstBadStep *int  `json:"first_bad_step"`
	// Reasons say why it failed, and what could not be judged.
	Reasons []string `json:"reasons"`
	// Baseline is the good run that it matches, or comes nearest.
	Baseline   string  `json:"baseline,omitempty"`
	Task       string  `json:"task,omitempty"`
	Agent      string  `json:"agent,omitempty"`
	DurationMS float64 `json:"duration_ms"`
}

// Source is where runs are.
type Source struct {
	DB   query.Reader
	Runs []model.Run
	// byLabel is set where the runs are those labelled outcome=good.
	byLabel bool
}

// Labelled gives the runs of db that are labelled outcome=good, as a baseline.
func Labelled(ctx context.Context, db query.Reader) (Source, error) {
	runs, err := baseline.Labelled(ctx, db)
	return Source{db, runs, true}, err
}

// Stored checks the runs of db that f selects, with those labelled outcome=good as the baseline.
func Stored(ctx context.Context, db query.Reader, f query.Filter, opts Options) (Report, error) {
	runs, more, err := db.Runs(ctx, f)
	if err != nil {
		return Report{}, err
	}
	good, err := Labelled(ctx, db)
	if err != nil {
		return Report{}, err
	}
	report, err := Run(ctx, Source{DB: db, Runs: runs}, opts, good)
	if more {
		report.Passed = false
		report.Notes = append(report.Notes, fmt.Sprintf("more runs match than the %d that were checked, so the check cannot pass", len(runs)))
	}
	return report, err
}

// Run checks runs against the limits of opts and against the good runs of some sources.
func Run(ctx context.Context, runs Source, opts Options, good ...Source) (Report, error) {
	if err := opts.Validate(); err != nil {
		return Report{}, err
	}
	c := &checker{Options: opts, db: runs.DB, byLabel: slices.ContainsFunc(good, func(s Source) bool { return s.byLabel })}
	var report Report
	good = usable(good)
	if len(good) > 0 {
		rule, err := report.chooseTools(ctx, opts, append(good, runs)...)
		if err != nil {
			return Report{}, err
		}
		c.good = baseline.NewSet(rule)
		for _, source := range good {
			c.good.Add(source.DB, source.Runs)
		}
	}
	for i := range runs.Runs {
		result, err := c.judge(ctx, runs.Runs[i].Ref)
		if errors.Is(err, query.ErrNotFound) {
			continue // It was deleted meanwhile.
		}
		if err != nil {
			return Report{}, err
		}
		report.add(result)
	}
	switch {
	case len(report.Runs) == 0:
		report.Notes = append(report.Notes, "there are no runs to judge")
	case c.good == nil && (!opts.limited() || len(opts.Tools) > 0):
		report.Notes = append(report.Notes, "there is no baseline: no file of good runs, and no run labelled outcome=good")
	}
	// A limit must not cover for a baseline that has stopped applying, as after a change to the prompts.
	idle := c.good != nil && !c.byLabel && len(report.Runs) > 0 && !slices.ContainsFunc(report.Runs, func(r Result) bool { return r.Baseline != "" })
	if idle {
		report.Notes = append(report.Notes, "the baseline has no task in common with these runs, so the check cannot pass")
	}
	// Failures come first, so that a reader who gets only the start of the list sees them.
	slices.SortStableFunc(report.Runs, func(a, b Result) int { return a.rank() - b.rank() })
	report.Passed = report.Counts.Passed > 0 && report.Counts.Failed == 0 && !idle
	return report, nil
}

// usable leaves out the runs that cannot be a baseline, and the sources that then have none.
func usable(sources []Source) (good []Source) {
	for _, source := range sources {
		source.Runs = slices.DeleteFunc(slices.Clone(source.Runs), func(run model.Run) bool { return baseline.Label(&run) == model.Bad || run.Status.Active() })
		if len(source.Runs) > 0 {
			good = append(good, source)
		}
	}
	return good
}

func (r *Report) add(result Result) {
	r.Runs = append(r.Runs, result)
	switch {
	case result.Passed == nil:
		r.Counts.Unjudged++
	case *result.Passed:
		r.Counts.Passed++
	default:
		r.Counts.Failed++
	}
}

// rank is 0 for a run that failed, 1 for one that was not judged, and 2 for one that passed.
func (r *Result) rank() int {
	switch {
	case r.Passed == nil:
		return 1
	case *r.Passed:
		return 2
	}
	return 0
}

// Word gives the outcome as people say it.
func (r *Result) Word() string { return []string{"failed", "not judged", "passed"}[r.rank()] }

type checker struct {
	Options
	db query.Reader
	// good is nil if there is no baseline.
	good    *baseline.Set
	byLabel bool
}

// tally gathers what each test says of one run.
type tally struct {
	passes           int
	failures, doubts []string
	// skips are the tests that did not apply.
	skips []string
	step  *int
}

func (t *tally) fail(step *int, reasons ...string) {
	t.failures = append(t.failures, reasons...)
	if step != nil && (t.step == nil || *step < *t.step) {
		t.step = step
	}
}

func (c *checker) judge(ctx context.Context, ref string) (Result, error) {
	d, err := c.db.Detail(ctx, ref, query.NoContent)
	if err != nil {
		return Result{}, err
	}
	result := Result{RunID: d.Ref, Task: baseline.Task(&d.Run), Agent: d.Agent, DurationMS: d.DurationMS}
	var t tally
	var remarks []string
	switch {
	case d.Status.Active():
		t.doubts = append(t.doubts, fmt.Sprintf("it is still %s", d.Status))
	case c.byLabel && baseline.Label(&d.Run) == model.Good:
		remarks = append(remarks, "it is itself one of the good runs")
	case c.good != nil:
		j, err := c.good.Judge(ctx, c.db, d)
		if err != nil {
			return Result{}, err
		}
		result.Baseline = j.Nearest
		t.take(j)
	case len(c.Tools) > 0:
		t.doubts = append(t.doubts, "there is no baseline to compare its calls with")
	case !c.limited():
		t.skips = append(t.skips, "there is neither a baseline nor a limit")
	}
	c.applyLimits(d, &t)
	result.FirstBadStep, result.Reasons = t.step, slices.Concat(t.failures, t.doubts, t.skips, remarks)
	switch {
	case len(t.failures) > 0, c.Strict && len(t.doubts)+len(t.skips) > 0:
		result.Passed = new(false)
	case len(t.doubts) == 0 && t.passes > 0:
		result.Passed = new(true)
	}
	return result, nil
}

func (t *tally) take(j baseline.Judgement) {
	switch j.Outcome {
	case baseline.Matches:
		t.passes++
	case baseline.Departs:
		t.fail(j.Step, j.Reasons...)
	case baseline.Unsure:
		t.doubts = append(t.doubts, j.Reasons...)
	case baseline.NoBaseline:
		t.skips = append(t.skips, j.Reasons...)
	}
}
