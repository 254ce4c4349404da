package place

import (
	"cmp"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/record"
)

// resolver finds the runs of a set of records that may be each other's parents.
type resolver struct {
	*Placer
	records []*record.Facts
	// current is the run of those among them that name their own.
	current string

	byKey    map[int64]*record.Facts
	known    map[int64]string
	traces   map[pcommon.TraceID]traceInfo
	lastTurn map[string]turn
}

type traceInfo struct {
	// name is the run of the spans that nothing else claims, or "" until it is looked up.
	name string
	// spread is set if some span of the trace is, or may be, in a run other than the trace's own.
	spread bool
}

// homes gives the name of each record's run. Those that need no resolving are in the run named current.
func (p *Placer) homes(records []*record.Facts, current string) (names []string, err error) {
	r := &resolver{Placer: p, records: records, current: current, traces: map[pcommon.TraceID]traceInfo{}, lastTurn: map[string]turn{}}
	for _, f := range records {
		if !f.Trace.IsEmpty() && (f.Turn != record.TurnNone || f.Has(record.Pinned) || isLone(f)) {
			r.traces[f.Trace] = traceInfo{spread: true}
		}
	}
	names = make([]string, len(records))
	for i, f := range records {
		if _, fixed := ownRun(f); fixed {
			names[i] = current
			continue
		}
		names[i], err = r.home(f)
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}

func (r *resolver) trace(f *record.Facts) (info traceInfo, err error) {
	if f.Trace.IsEmpty() {
		return traceInfo{name: traceRun(f)}, nil
	}
	info = r.traces[f.Trace]
	if info.name != "" {
		return info, nil
	}
	info.name = traceRun(f)
	if !info.spread {
		info.spread, err = r.Index.IsAnchored(f.Trace)
	}
	// A span between the root and its steps may be lost, or not sampled.
	var roots []string
	if info.spread && err == nil {
		roots, err = r.Index.RootRuns(f.Trace)
	}
	if len(roots) == 1 {
		info.name = roots[0]
	}
	r.traces[f.Trace] = info
	return info, err
}

// home gives the name of the run that f belongs in: that of the nearest record
// with a claim of its own, among itself and its ancestors, or else its trace's.
func (r *resolver) home(f *record.Facts) (string, error) {
	trace, err := r.trace(f)
	if err != nil {
		return "", err
	}
	var path []int64
	name := trace.name
	for f != nil {
		claimed, ok, err := r.claim(f)
		if err != nil {
			return "", err
		}
		if ok {
			name = claimed
			break
		}
		if f.Parent == 0 || !trace.spread || f.Has(record.Filed) {
			break
		}
		r.indexRecords()
		parent := record.SpanKey(f.Trace, f.Parent)
		if known, ok := r.known[parent]; ok {
			name = known
			break
		}
		r.known[parent], path = trace.name, append(path, parent) // This also ends a cycle of parents.
		id := f.Trace
		f = r.byKey[parent]
		if f == nil {
			holder, err := r.Index.Holder(id, parent)
			if err != nil {
				return "", err
			}
			name = cmp.Or(holder, trace.name)
		}
	}
	for _, key := range path {
		r.known[key] = name
	}
	return name, nil
}

func (r *resolver) indexRecords() {
	if r.byKey == nil {
		r.byKey, r.known = make(map[int64]*record.Facts, len(r.records)), map[int64]string{}
		for _, f := range r.records {
			r.byKey[f.Key] = f
		}
	}
}

// claim gives the run that a record has for a reason other than its ancestry.
func (r *resolver) claim(f *record.Facts) (name string, ok bool, err error) {
	switch {
	case f.Has(record.Pinned):
		return r.current, true, nil
	case isLone(f):
		name, err = r.twinRun(f)
	case resumes(f):
		name, err = r.resumedRun(f)
	case f.Session == "":
	case f.Has(record.Filed):
		name, err = r.filedRun(f)
	case f.Turn == record.TurnMember:
		name, err = r.turnRun(f.Session, memberTime(f))
	case f.Turn == record.TurnEcho:
		name, err = r.echoedRun(f)
	}
	return name, name != "", err
}
