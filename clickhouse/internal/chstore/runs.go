package chstore

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/rollup"
)

// runRow is a row of agentcol_runs, less what only SQL reads.
type runRow struct {
	spot
	rollup.Run
	// session is the sessionKey of its session id, or with none, its own bundle.
	session uint64
	records int64
	// firstSeq and lastSeq bound the arrivals of its records, and signalSeq is that of the last signal that it has taken in.
	firstSeq, lastSeq, signalSeq int64
	// members stands for its records, and edition is the latest that a rebuild gave any.
	members, edition uint64
}

var runColumns = `hour, id, session, records, first_seq, last_seq, signal_seq, members, edition, name, listed, revision, touched_ms, ends_ms, stop, ahead_ns, unrecognised,
	open_status, final_status, finding_codes, details, traits, ` + strings.Join(rollup.FigureColumns, ", ")

func (r *runRow) fields(fields []any) []any {
	return r.AppendFields(append(fields, &r.hour, &r.bundle, &r.session, &r.records, &r.firstSeq, &r.lastSeq, &r.signalSeq, &r.members, &r.edition,
		&r.Name, &r.Listed, &r.Revision, &r.TouchedMS, &r.EndsMS, &r.Stop, &r.Ahead, &r.Unrecognised, &r.Open, &r.Final, &r.Codes, &r.Details, &r.Traits))
}

// bundleName is the name of the run in its family.
func (r *runRow) bundleName() string {
	if place.IsRunless(r.Name) {
		return strings.TrimSuffix(r.Name, displaced)
	}
	return r.Name
}

func sessionKey(sessionID string) uint64 {
	return place.BundleID(place.OwnName + "session:" + sessionID)
}

// readRuns gives the current rows that the rest of a query selects.
func (s *Store) readRuns(ctx context.Context, where string, sets ...*set) (runs []*runRow, err error) {
	var row runRow
	err = s.each(ctx, `SELECT `+runColumns+` FROM agentcol_runs FINAL WHERE `+where, row.fields(nil), func() error {
		r := row
		r.Details, r.Traits = slices.Clone(r.Details), slices.Clone(r.Traits)
		runs = append(runs, &r)
		return nil
	}, sets...)
	return runs, err
}

// advance brings all but a run's figures up to its records and signals, and reports whether they had changed.
func (f *family) advance(r *runRow, signals []*stored, policy *query.Policy) (changed bool, err error) {
	facts := f.Run(r.bundleName())
	before, seen := *r, r.lastSeq
	r.Listed, r.Unrecognised, r.members, r.edition, r.records = false, "", 0, 0, int64(len(facts))
	for i, rec := range facts {
		row := f.rows[rec]
		for ; len(signals) > 0 && signals[0].Seq < rec.Seq; signals = signals[1:] {
			r.hear(signals[0])
		}
		if rec.Seq > seen {
			// Whether a start lifts a stop depends on how the run stood just before it.
			if r.Stop && rec.Role == record.RoleStart && i > 0 {
				if err := r.standAt(facts[:i], policy); err != nil {
					return false, err
				}
			}
			r.arrive(row)
		}
		r.Note(rec)
		r.members += (uint64(rec.Seq) ^ row.edition>>1) * 0x9e3779b97f4a7c15
		if row.edition > math.MaxInt64 {
			r.edition = max(r.edition, row.edition)
		}
	}
	for _, signal := range signals {
		r.hear(signal)
	}
	if r.edition != before.edition {
		r.ForgetPrompt()
	}
	return r.members != before.members || r.signalSeq != before.signalSeq, nil
}

func (r *runRow) arrive(rec *stored) {
	at, touchedMS := time.Unix(0, rec.Seq), int64(0)
	if rec.mode == live {
		touchedMS = at.UnixMilli()
	}
	r.Arrive(&rec.Facts, touchedMS, at)
	r.firstSeq, r.lastSeq = cmp.Or(r.firstSeq, rec.Seq), rec.Seq
}

func (r *runRow) standAt(facts []*record.Facts, policy *query.Policy) error {
	result, err := r.Assemble(facts, policy)
	r.End, r.Open, r.Final = result.Run.EndedAt.UnixNano(), string(result.Open), string(result.Final)
	r.EndsMS = r.EndTime(result, policy, time.Unix(0, r.lastSeq))
	return err
}

// hear takes in a signal, once.
func (r *runRow) hear(signal *stored) {
	if signal.Seq <= r.signalSeq {
		return
	}
	at := time.Unix(0, signal.Seq)
	r.signalSeq = signal.Seq
	switch {
	case signal.mode == stopRequest && signal.Start == longAgo:
		r.Stop = true
	case signal.mode == stopRequest && (r.Final == "" || r.Status(at).Active()):
		r.Stop, r.TouchedMS = true, at.UnixMilli()
	case signal.mode == outage && r.TouchedMS != 0: // Only silence that a collector was there to hear counts.
		r.TouchedMS += max(0, at.UnixMilli()-max(r.TouchedMS, signal.Start/int64(time.Millisecond)))
	}
}

// settledRun is a row on its way in.
type settledRun struct {
	*runRow
	// result and buckets are nil for a run that is not listed.
	result  *assemble.Result
	buckets []assemble.Bucket
}

var sqlColumns = `version, written_ns, buckets, timings, terms, attributes, labels, failed_llm_calls, failed_tool_calls, active.start_ns, active.end_ns,
	b.at, b.type, b.grp, b.name, b.` + strings.Join(rollup.SumColumns, ", b.") + `, s.seq, s.bundle, s.flags, s.input_tokens, s.output_tokens, s.cache_read_tokens, s.cost_nano`

func (s *Store) insertRuns(ctx context.Context, runs []settledRun, st state) error {
	var fields []any
	var l lists
	var parts partLists
	return s.insert(ctx, "agentcol_runs", runColumns+", "+sqlColumns+", "+partColumns, len(runs), func(n int) []any {
		r := runs[n]
		l.fill(r)
		fields = append(r.fields(fields[:0]), &st.version, &st.now, &r.Buckets, &r.Timings, &r.Terms, &r.Attributes, &r.Labels, &l.failedCalls, &l.failedTools,
			l.activeStart, l.activeEnd, l.at, l.types, l.groups, l.names)
		for _, sums := range l.sums {
			fields = append(fields, sums)
		}
		fields = parts.appendFields(append(fields, l.seqs, l.bundles, l.flags, l.input, l.output, l.cached, l.cost), &r.Run)
		return fields
	})
}

// lists are the columns of a run that only SQL reads. They keep their room from run to run.
type lists struct {
	failedCalls, failedTools          int64
	activeStart, activeEnd, at        []int64
	types, groups, names              []string
	sums                              [15][]int64
	seqs, input, output, cached, cost []int64
	bundles                           []uint64
	flags                             []uint8
}

func (l *lists) fill(r settledRun) {
	sums := l.sums
	*l = lists{
		activeStart: l.activeStart[:0], activeEnd: l.activeEnd[:0], at: l.at[:0], types: l.types[:0], groups: l.groups[:0], names: l.names[:0],
		seqs: l.seqs[:0], input: l.input[:0], output: l.output[:0], cached: l.cached[:0], cost: l.cost[:0], bundles: l.bundles[:0], flags: l.flags[:0],
	}
	for i := range sums {
		l.sums[i] = sums[i][:0]
	}
	if r.result == nil {
		return
	}
	l.failedCalls, l.failedTools = r.result.Run.FailedLLMCalls, r.result.Run.FailedToolCalls
	for _, period := range assemble.Subtract([]assemble.Interval{{Start: r.Start, End: r.End}}, r.result.Waits) {
		l.activeStart, l.activeEnd = append(l.activeStart, period.Start), append(l.activeEnd, period.End)
	}
	for i := range r.buckets {
		b := &r.buckets[i]
		l.at, l.types, l.groups, l.names = append(l.at, b.Minute), append(l.types, b.Type), append(l.groups, b.Group), append(l.names, b.Name)
		for n, sum := range b.Fields() {
			l.sums[n] = append(l.sums[n], *sum)
		}
	}
	for _, steps := range [][]*assemble.Step{r.result.Roots, r.result.Steps} {
		for _, step := range steps {
			if len(step.Parts) > 0 {
				l.addStep(step)
			}
		}
	}
}

func (l *lists) addStep(step *assemble.Step) {
	share, counts := step.Share()
	var flags uint8
	for bit, set := range [...]bool{share.LLMCalls+share.ToolCalls > 0, counts, share.Priced > 0, share.Unpriced > 0, step.Status.Failed(), share.LLMCalls > 0} {
		if set {
			flags |= 1 << bit
		}
	}
	l.seqs, l.bundles, l.flags = append(l.seqs, step.Parts[0].Seq), append(l.bundles, place.BundleID(step.Parts[0].Run)), append(l.flags, flags)
	l.input, l.output, l.cached, l.cost = append(l.input, share.Input), append(l.output, share.Output), append(l.cached, share.CacheRead), append(l.cost, share.CostNano)
}
