package place

import (
	"cmp"
	"math"
	"slices"

	"github.com/agentcol/agentcol/internal/record"
)

// Doubt has Heal place the records of a run again.
func (p *Placer) Doubt(run string) {
	if p.queued == nil {
		p.queued = map[string]bool{}
	}
	if run != "" && !p.queued[run] {
		p.queued[run], p.doubtful = true, append(p.doubtful, run)
	}
}

func (p *Placer) doubtMarked(q MarkQuery) error {
	marks, err := p.Index.Marks(q)
	for _, m := range marks {
		p.Doubt(m.Run)
	}
	return err
}

// Arrive notes a record that is now in a run, if others may be placed by it, and doubts the runs that hold those.
func (p *Placer) Arrive(run string, f *record.Facts) error {
	if CallKey(f) != 0 {
		p.calls = append(p.calls, f)
	}
	if isAnchor(run, f) {
		if err := p.anchor(run, f); err != nil {
			return err
		}
	}
	if leads(run, f) {
		if err := p.lead(run, f); err != nil {
			return err
		}
	}
	if isSubagent(f) && !f.CanResume() {
		if err := p.Index.Mark(Mark{subagentsOf(f.Within), f.End, f.Start, markCall, run}); err != nil {
			return err
		}
	}
	if isLone(f) && isLoneLike(f) {
		if err := p.Index.Mark(Mark{likesOf(f), f.End, f.Key, markCall, run}); err != nil {
			return err
		}
	}
	if resumes(f) {
		if err := p.markResume(run, f); err != nil {
			return err
		}
	}
	m, ok := markOf(f)
	if !ok {
		return nil
	}
	m.Key, m.Run = f.Key, run
	return p.mark(m, f)
}

// isAnchor reports whether f is a span that may be a parent, outside the run of its trace.
func isAnchor(run string, f *record.Facts) bool {
	return !f.Has(record.Keyed|record.Log) && !f.Trace.IsEmpty() && !record.IsTraceID(run, f.Trace)
}

func (p *Placer) anchor(run string, f *record.Facts) error {
	if a := (anchor{f.Trace, run}); !p.anchored[a] {
		if p.anchored == nil {
			p.anchored = map[anchor]bool{}
		}
		p.anchored[a] = true
		if err := p.Index.Anchor(f.Trace, run); err != nil {
			return err
		}
		p.Doubt(f.Trace.String())
		// What the root's run took in for want of a parent may have one now.
		roots, err := p.Index.RootRuns(f.Trace)
		if err != nil {
			return err
		}
		for _, root := range roots {
			if root != run {
				p.Doubt(root)
			}
		}
	}
	if f.Parent == 0 && f.Has(record.Pinned) && !f.Has(record.Moved) {
		return p.Index.AnchorRoot(f.Trace, run)
	}
	return nil
}

func (p *Placer) markResume(run string, f *record.Facts) error {
	if err := p.mark(Mark{turnsOf(f), f.Start, f.Key, markResume, run}, f); err != nil {
		return err
	}
	// The marks before it may have come in its own batch.
	name, err := p.resumedRun(f)
	if cmp.Or(name, traceRun(f)) != run {
		p.Doubt(run)
	}
	return err
}

func (p *Placer) mark(m Mark, f *record.Facts) error {
	if err := p.Index.Mark(m); err != nil {
		return err
	}
	switch {
	case m.Kind == markCall:
		// An echo may have no opening but this logged call.
		opening, err := p.first(before(f.Session, m.At, openings), nil)
		if opening.Kind != markOpen && opening.Run != m.Run {
			p.Doubt(opening.Run)
		}
		return err
	case m.List == "":
		return p.doubtResumptions(m)
	case m.Kind >= markPause:
		next, err := p.first(after(m.List, m.At, kinds(markResume)), f)
		p.Doubt(next.Run)
		return err
	}
	// The turn's members are so far in the turn before it, in none, or with an echo of its opening.
	p.Doubt(m.List)
	if !f.Has(record.Filed) || !record.IsTraceID(m.Run, f.Trace) {
		if err := p.doubtSubagents(m); err != nil {
			return err
		}
	}
	if err := p.doubtMarked(around(m.List, m.At, echoSlack, anyKinds)); err != nil {
		return err
	}
	return p.doubtMarked(before(m.List, m.At-1, openings))
}

// doubtResumptions takes a pause with no session, and doubts the next resumption in each session that its run has resumed.
func (p *Placer) doubtResumptions(pause Mark) error {
	resumed, err := p.Index.MarksOf(pause.Run, markResume)
	seen := map[string]bool{}
	for _, m := range resumed {
		if err == nil && !seen[m.List] {
			seen[m.List], err = true, p.doubtMarked(after(m.List, pause.At, kinds(markResume)))
		}
	}
	return err
}

// doubtTwins doubts the runs that hold lone copies of p.calls.
func (p *Placer) doubtTwins() error {
	calls := p.calls
	p.calls = nil
	if len(calls) == 0 {
		return nil
	}
	var from, to int64 = math.MaxInt64, 0
	for _, f := range calls {
		from, to = min(from, f.End), max(to, f.End)
	}
	if found, err := p.Index.HasCalls(-to-2*callPeriod, min(-1, -from+2*callPeriod)); !found {
		return err
	}
	for _, f := range calls {
		var err error
		if f.Call == 0 {
			err = p.doubtMarked(around(likesOf(f), f.End, 2*callPeriod, anyKinds))
		} else {
			err = p.twins(f, false, func(run string, _ *record.Facts) { p.Doubt(run) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Heal moves the records of doubtful runs to where they now belong, until none is in doubt.
func (p *Placer) Heal() error {
	// Clocks that disagree can make records claim each other's runs in a circle.
	const maxVisits = 1000
	visits := map[string]int{}
	for {
		if err := p.doubtTwins(); err != nil || len(p.doubtful) == 0 {
			return err
		}
		run := p.doubtful[0]
		p.doubtful, p.queued[run] = p.doubtful[1:], false
		visits[run]++
		if visits[run] > maxVisits {
			continue
		}
		if err := p.rehome(run); err != nil {
			return err
		}
	}
}

func (p *Placer) rehome(run string) error {
	facts, err := p.Index.Facts(run)
	if len(facts) == 0 || err != nil {
		return err
	}
	homes, err := p.homes(facts, run)
	if err != nil || !slices.ContainsFunc(homes, func(home string) bool { return home != run }) {
		return err
	}
	p.anchored = nil // What moves now may have children that earlier arrivals did not.
	return p.Index.Move(run, homes, func(f *record.Facts, to string) error {
		if f.Turn == record.TurnEcho || f.Turn == record.TurnResume || f.CanResume() {
			p.Doubt(run) // What is left there may have been placed by this.
		}
		return p.Arrive(to, f)
	})
}
