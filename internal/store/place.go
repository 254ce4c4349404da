package store

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// The run of a record is a function of all records stored, whatever their
// order. A resolver computes it. When a record arrives that changes the answer
// for others, heal asks again for those and moves them. A resent record
// therefore resolves to the run that holds its first copy.

// ownRun gives the run of a record that no other record can change.
func ownRun(f *record.Facts) (name string, ok bool) {
	switch {
	case f.Has(record.Pinned):
		return f.Run, true
	case f.EventType != "" && f.Turn == record.TurnNone && (f.Parent == 0 || f.Has(record.Keyed)):
		return "", true
	case f.Has(record.Log) && f.Trace.IsEmpty() && f.Kind == "":
		return ownName + "logs:" + time.Unix(0, f.End).UTC().Format("2006-01-02T15"), true
	}
	return "", false
}

// traceRun is the run of a record that nothing else claims.
func traceRun(f *record.Facts) string {
	if f.Trace.IsEmpty() {
		return assemble.StepID(f.Key)
	}
	return f.Trace.String()
}

// resolver finds the runs of a set of records that may be each other's parents.
type resolver struct {
	*txn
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
func (t *txn) homes(records []*record.Facts, current string) (names []string, err error) {
	r := &resolver{txn: t, records: records, current: current, traces: map[pcommon.TraceID]traceInfo{}, lastTurn: map[string]turn{}}
	for _, f := range records {
		if !f.Trace.IsEmpty() && (f.Turn != record.TurnNone || f.Has(record.Pinned) || isLone(f)) {
			r.traces[f.Trace] = traceInfo{spread: true}
		}
	}
	names = make([]string, len(records))
	for i, f := range records {
		if _, fixed := ownRun(f); fixed {
			names[i] = current
		} else if names[i], err = r.home(f); err != nil {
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
	if r.hasAnchors && !info.spread {
		info.spread, err = one(r, `SELECT 1 FROM anchors WHERE trace = ? LIMIT 1`, []any{f.Trace[:]}, new(int))
	}
	if r.hasAnchors && info.spread && err == nil {
		// A span between the root and its steps may be lost, or not sampled.
		info.name, err = r.runName(info.name, `SELECT max(run) FROM anchors WHERE trace = ? HAVING count(*) = 1`, rootKey(f.Trace))
	}
	r.traces[f.Trace] = info
	return info, err
}

// rootKey stands in anchors for the root of a trace, if that names its run or leads the trace.
func rootKey(trace pcommon.TraceID) []byte { return append(trace[:], 0) }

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
		if f = r.byKey[parent]; f == nil {
			if name, err = r.runName(trace.name, `SELECT a.run FROM anchors a CROSS JOIN records s ON s.run = a.run AND s.key = ?
				WHERE a.trace = ? ORDER BY a.run DESC LIMIT 1`, parent, id[:]); err != nil {
				return "", err
			}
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

// runName gives the name of the run whose id a query finds, or else fallback.
func (t *txn) runName(fallback, query string, args ...any) (string, error) {
	var id int64
	if found, err := one(t, query, args, &id); !found {
		return fallback, err
	}
	return t.nameOf(id)
}

func (t *txn) nameOf(id int64) (string, error) {
	r, err := t.runByID(id)
	if r == nil {
		return "", cmp.Or(err, fmt.Errorf("the database refers to a run that it lacks (%d)", id))
	}
	return r.name, nil
}

// Values of turns.mark.
const (
	// markFiled is a turn's opening in a session file.
	markFiled = iota - 1
	markOpen
	markEcho
	markPause
	markResume
	// markCall is a coding agent's logged model call that names its run. It is kept under callsOf its session.
	markCall
	markAnswer
)

// turnsOf gives what a record's marks are kept under: its session, or the approval that an agent with none asks for or is given.
func turnsOf(f *record.Facts) string {
	if f.Session == "" && f.Kind == model.KindAgent && f.CallKey != 0 {
		return fmt.Sprintf("\x01%x", f.CallKey)
	}
	return f.Session
}

// resumedRun gives the run of the latest pause before f, unless another resumption has taken it.
// A pause with no session counts if it is in the run that the session last started or resumed.
func (t *txn) resumedRun(f *record.Facts) (string, error) {
	return t.runName("", `SELECT run FROM (SELECT run, mark, at FROM turns WHERE session = ?1 AND at <= ?2 AND mark >= ?3 AND key != ?4 ORDER BY at DESC, key LIMIT 1) latest
		WHERE mark = ?3 OR mark = ?5 AND EXISTS (SELECT 1 FROM turns WHERE session = '' AND at BETWEEN latest.at AND ?2 AND run = latest.run)`,
		turnsOf(f), f.Start, markPause, f.Key, markResume)
}

// callsOf keeps a session's many calls out of the way of the search for its few turns.
func callsOf(session string) string { return "\x00" + session }

// echoSlack is how far apart two reports of one turn's opening may be.
const echoSlack = int64(2 * time.Second)

// claim gives the run that a record has for a reason other than its ancestry.
func (r *resolver) claim(f *record.Facts) (name string, ok bool, err error) {
	switch {
	case f.Has(record.Pinned):
		return r.current, true, nil
	case isLone(f):
		return r.twinRun(f)
	case f.Turn == record.TurnResume && turnsOf(f) != "":
		name, err = r.resumedRun(f)
	case f.Session == "":
		return "", false, nil
	case f.Has(record.Filed):
		name, err = r.filedRun(f)
	case f.Turn == record.TurnMember:
		name, err = r.turnRun(f.Session, memberTime(f))
	case f.Turn == record.TurnEcho:
		name, err = r.runName("", `SELECT run FROM turns WHERE session = ?1 AND at BETWEEN ?2 - ?3 AND ?2 + ?3 AND mark = ?4 ORDER BY abs(at - ?2), key LIMIT 1`,
			f.Session, f.Start, echoSlack, markOpen)
		if name == "" && err == nil {
			name, err = r.firstCallRun(f)
		}
	}
	return name, name != "", err
}

// firstCallRun gives the run of the first call that was logged during f. Some versions of Claude Code log no prompt.
func (t *txn) firstCallRun(f *record.Facts) (string, error) {
	return t.runName("", `SELECT run FROM turns WHERE session = ? AND at BETWEEN ? AND ? ORDER BY at, key LIMIT 1`, callsOf(f.Session), f.Start, f.End)
}

// turn is a period in which a session's members join one run.
type turn struct {
	from, until int64
	run         string
}

// turnRun gives the run of the session's turn at a time, or before its first turn, the run named by the session.
func (r *resolver) turnRun(session string, at int64) (string, error) {
	t := r.lastTurn[session]
	if t.from <= at && at < t.until {
		return t.run, nil
	}
	var id int64
	_, err := one(r, `SELECT coalesce(max(at), 0), coalesce(max(run), 0),
		coalesce((SELECT at FROM turns WHERE session = ?1 AND at > ?2 AND mark <= ?3 ORDER BY at LIMIT 1), 1 << 62)
		FROM (SELECT at, run FROM turns WHERE session = ?1 AND at <= ?2 AND mark <= ?3 ORDER BY at DESC, key LIMIT 1)`,
		[]any{session, at, markEcho}, &t.from, &id, &t.until)
	if t.run = session; id != 0 {
		t.run, err = r.nameOf(id)
	}
	r.lastTurn[session] = t
	return t.run, err
}

// memberTime allows for a start that was worked out from an end and a duration, both rounded to milliseconds.
func memberTime(f *record.Facts) int64 { return min(f.End, f.Start+int64(2*time.Millisecond)) }

// isLone reports whether f is a model call at the top of its trace. A second
// instrumentation that misses the context makes such copies of a run's calls.
func isLone(f *record.Facts) bool {
	return f.Kind == model.KindLLM && (f.Call != 0 || isLoneLike(f)) && f.Parent == 0 && f.Turn == record.TurnNone && f.EventType == "" && !f.Has(record.Pinned)
}

// isLoneLike reports whether f, if lone, may be paired by its likeness. That is
// kept to a provider's own SDK, which traces beside every framework.
func isLoneLike(f *record.Facts) bool { return f.Has(record.Preferred) && likeness(f) != 0 }

// likeness stands for a model call in a report that has no response id: its
// service, and its usage or, if it failed, its model. It is 0 if there is neither.
func likeness(f *record.Facts) uint32 {
	sum := xxhash.Sum64String(f.Service)
	switch {
	case f.EventType != "" || f.Turn == record.TurnMember || f.Has(record.BuiltFromLogs):
		return 0
	case f.Has(record.HasUsage):
		sum += (uint64(f.Usage.Input)<<24 ^ uint64(f.Usage.Output)) * 0x9e3779b97f4a7c15
	case f.Status.Failed():
		sum += xxhash.Sum64String(f.Model)
	default:
		return 0
	}
	return uint32(sum>>32) | 1
}

// likesOf is what the lone calls of one likeness are kept under in turns, since calls has room only for their id.
func likesOf(f *record.Facts) string { return fmt.Sprintf("\x02%x", likeness(f)) }

// callKey is a model call's end, in periods of about four seconds, then its
// response id or else its likeness. With the time first, the index grows at its end.
func callKey(f *record.Facts) int64 {
	if f.Kind != model.KindLLM {
		return 0
	}
	id := cmp.Or(f.Call, likeness(f))
	if id == 0 {
		return 0
	}
	key := f.End>>32<<32 | int64(id)
	if isLone(f) {
		return -key
	}
	return key
}

const callPeriod = 1 << 32

// twins visits the stored reports of f's call: the lone ones, and the others too if all is set.
func (t *txn) twins(f *record.Facts, all bool, visit func(runID int64, twin *record.Facts)) error {
	lone := -max(callKey(f), -callKey(f))
	other := lone
	if all {
		other = -lone
	}
	if all && f.Call != 0 && isLoneLike(f) {
		like := *f
		like.Call = 0
		if err := t.twins(&like, true, visit); err != nil {
			return err
		}
	}
	var runID int64
	var row factsRow
	return each(t, `SELECT run, `+factsColumns+` FROM records WHERE call IN (?1 - ?3, ?1, ?1 + ?3, ?2 - ?3, ?2, ?2 + ?3)`,
		[]any{lone, other, int64(callPeriod)}, append([]any{&runID}, row.fields()...), func() error {
			twin, err := row.facts(nil)
			const slack = int64(time.Second)
			if err == nil && twin.Source != f.Source && twin.Trace != f.Trace && twin.Start <= f.End+slack && f.Start <= twin.End+slack {
				visit(runID, twin.Facts)
			}
			return err
		})
}

// twinRun gives the run of the best report of a lone call, unless that is the call itself.
func (t *txn) twinRun(f *record.Facts) (name string, ok bool, err error) {
	best, bestRun := f, int64(0)
	err = t.twins(f, true, func(runID int64, twin *record.Facts) {
		if isLone(twin) != isLone(best) {
			if isLone(best) {
				best, bestRun = twin, runID
			}
		} else if cmp.Or(cmp.Compare(twin.Start, best.Start), cmp.Compare(twin.Key, best.Key)) < 0 {
			best, bestRun = twin, runID
		}
	})
	if err != nil || best == f {
		return "", false, err
	}
	name, err = t.nameOf(bestRun)
	return name, true, err
}
