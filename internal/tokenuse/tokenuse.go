package tokenuse

import (
	"cmp"
	"context"
	"errors"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/price"
	"github.com/agentcol/agentcol/internal/query"
)

// The bounds of a report on many runs. It ends with the run that passes one.
const (
	// DefaultRuns is how many are read unless the filter has a limit.
	DefaultRuns = 200
	maxBytes    = 256 << 20
	maxSteps    = 200_000
)

// OfRun reports on one run, call by call.
func OfRun(ctx context.Context, db query.Reader, ref string) (Report, error) {
	a := newAnalysis(ctx, db)
	points, err := a.add(ctx, ref)
	if err != nil {
		return Report{}, err
	}
	r := a.report()
	r.RunRef, r.Growth = a.lastRun, points
	return r, nil
}

// OfRuns reports on the first runs that f selects, which are the newest unless it says otherwise.
func OfRuns(ctx context.Context, db query.Reader, f query.Filter) (Report, error) {
	f.Limit = cmp.Or(f.Limit, DefaultRuns)
	runs, more, err := db.Runs(ctx, f)
	if err != nil {
		return Report{}, err
	}
	a := newAnalysis(ctx, db)
	a.MoreRuns = more
	var curve meanCurve
	for i := range runs {
		if a.bytes > maxBytes || a.steps > maxSteps {
			a.MoreRuns = true
			break
		}
		points, err := a.add(ctx, runs[i].Ref)
		if err != nil && !errors.Is(err, query.ErrNotFound) { // A run may be deleted meanwhile.
			return Report{}, err
		}
		curve.add(points)
	}
	r := a.report()
	r.Growth = curve.means()
	return r, nil
}

// analysis gathers runs. It keeps sums, and of their content only one opening prompt for each agent and model.
type analysis struct {
	Report
	db     query.Reader
	prices *price.List
	// bytes and steps measure the work so far.
	bytes, steps int
	lastRun      string
	sources      ledger
	savings      map[topic]*saving
	called       map[string]bool
	// openings holds the first call of the latest run, whose start the next run's may share.
	openings map[opening]*call
	// offer counts the runs that have definitions, and names the first call with some.
	offer saving
	// usageMissing and unpriced count calls, and stepless the input tokens that are on no step.
	usageMissing, unpriced, stepless int64
	// bareTools is set if some run used tools, and none of its calls has their definitions.
	bareTools bool
}

type opening struct {
	deployment string
	thread
}

func newAnalysis(ctx context.Context, db query.Reader) *analysis {
	return &analysis{
		db: db, prices: pricesOf(ctx, db),
		sources: ledger{}, savings: map[topic]*saving{}, called: map[string]bool{}, openings: map[opening]*call{},
	}
}

// add takes in a run, and gives its growth.
func (a *analysis) add(ctx context.Context, ref string) (points []Point, err error) {
	run, err := a.db.Detail(ctx, ref, query.NoContent)
	if err != nil {
		return nil, err
	}
	r := reader{db: a.db, run: run}
	calls, err := r.calls(ctx)
	if err != nil {
		return nil, err
	}
	a.Runs++
	a.bytes, a.steps, a.lastRun = a.bytes+r.bytes, a.steps+len(run.Timeline), run.Ref
	a.usageMissing += run.UsageMissing
	calibrate(calls)
	t := newTally(run)
	for i, c := range calls {
		c.rates = ratesOf(c, a.prices)
		a.count(c)
		point := t.add(c)
		point.Call = i + 1
		points = append(points, point)
		if earlier := a.before(run, c); earlier != nil {
			if f, found := cacheFinding(earlier, c); found {
				t.findings = append(t.findings, f)
			}
		}
	}
	a.countRest(t, calls)
	a.merge(t, calls)
	return points, nil
}

func (a *analysis) count(c *call) {
	a.Calls++
	if len(c.blocks) == 0 {
		a.CallsWithoutContent++
	}
	if !c.rates.known || c.CostIsBound {
		a.unpriced++
	}
}

// countRest takes the run's own totals. They can be above those of its steps, where its root reports calls that left none.
func (a *analysis) countRest(t *tally, calls []*call) {
	a.InputTokens += t.run.InputTokens
	a.CacheReadTokens += t.run.CacheReadTokens
	a.OutputTokens += t.run.OutputTokens
	rest := t.run.InputTokens
	for _, c := range calls {
		rest -= c.Usage.InputTokens
	}
	if rest > 0 {
		t.sources.add(source{part: NotCaptured}, amount{tokens: float64(rest)})
		a.stepless += rest
	}
}

// before gives the call whose prompt a cache could have held for c. For a run's first, that is another run's first.
func (a *analysis) before(run *model.RunDetail, c *call) *call {
	if c.previous != nil {
		return c.previous
	}
	key := opening{run.Agent, c.thread()}
	earlier := a.openings[key]
	// The copy lets go of the run's other steps.
	a.openings[key] = &call{at: c.at, sent: c.sent, uncaptured: c.uncaptured}
	return earlier
}

// meanCurve adds up the points of many runs by their numbers.
type meanCurve []Point

func (m *meanCurve) add(points []Point) {
	for i, p := range points {
		if i == len(*m) {
			*m = append(*m, Point{Call: p.Call, Parts: map[Part]int64{}})
		}
		sum := &(*m)[i]
		sum.Runs++
		sum.InputTokens += p.InputTokens
		sum.CacheReadTokens += p.CacheReadTokens
		for part, n := range p.Parts {
			sum.Parts[part] += n
		}
	}
}

func (m meanCurve) means() []Point {
	for i := range m {
		p := &m[i]
		parts := map[Part]float64{}
		for part, n := range p.Parts {
			parts[part] = float64(n)
		}
		p.InputTokens, p.CacheReadTokens = p.InputTokens/int64(p.Runs), p.CacheReadTokens/int64(p.Runs)
		p.Parts = wholeParts(parts, p.InputTokens)
	}
	return m
}
