package store

import (
	"cmp"
	"math"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// placement is the storing of one batch.
type placement struct {
	*txn
	// touched is the batch's arrival in Unix milliseconds, or 0 for an import.
	touched int64
	// receipt is that of an import, or nil.
	receipt *query.Receipt
	// restoring is set if the import may bring back what was deleted.
	restoring bool
	// deleted holds what is known of each scope in the table of that name.
	deleted map[int64]tombstone
	// doubtful names the runs that may hold records which now belong elsewhere.
	doubtful []string
	queued   map[string]bool
	anchored map[anchor]bool
	// calls are the model calls that were added or moved, whose lone twins must follow.
	calls []*record.Facts
	// pages are the ids of the runless pages, oldest first, or nil until needed.
	pages []int64
}

type anchor struct {
	trace pcommon.TraceID
	run   int64
}

func (p *placement) doubt(name string) {
	if p.queued == nil {
		p.queued = map[string]bool{}
	}
	if !p.queued[name] {
		p.queued[name], p.doubtful = true, append(p.doubtful, name)
	}
}

func (p *placement) doubtAll(query string, args ...any) error {
	ids, err := column[int64](p, query, args...)
	if err != nil {
		return err
	}
	return p.doubtRuns(ids)
}

func (p *placement) doubtRuns(ids []int64) error {
	for _, id := range ids {
		name, err := p.nameOf(id)
		if err != nil {
			return err
		}
		p.doubt(name)
	}
	return nil
}

// index notes a record that others may be placed by, and doubts the runs that hold those.
func (p *placement) index(r *run, f *record.Facts) error {
	if !f.Has(record.Keyed|record.Log) && !f.Trace.IsEmpty() && !record.IsTraceID(r.name, f.Trace) {
		if a := (anchor{f.Trace, r.id}); !p.anchored[a] {
			if p.anchored == nil {
				p.anchored = map[anchor]bool{}
			}
			p.anchored[a], p.hasAnchors = true, true
			if _, err := p.exec(`INSERT OR IGNORE INTO anchors VALUES (?, ?)`, f.Trace[:], r.id); err != nil {
				return err
			}
			p.doubt(f.Trace.String())
			// What the root's run took in for want of a parent may have one now.
			if err := p.doubtAll(`SELECT run FROM anchors WHERE trace = ? AND run != ?`, rootKey(f.Trace), r.id); err != nil {
				return err
			}
		}
		if f.Parent == 0 && f.Has(record.Pinned) && !f.Has(record.Moved) {
			if _, err := p.exec(`INSERT OR IGNORE INTO anchors VALUES (?, ?)`, rootKey(f.Trace), r.id); err != nil {
				return err
			}
		}
	}
	if f.LeadsTrace() && !record.IsTraceID(r.name, f.Trace) {
		if err := p.lead(r, f.Trace); err != nil {
			return err
		}
	}
	if isLone(f) && isLoneLike(f) {
		if _, err := p.exec(`INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?, ?)`, likesOf(f), f.End, f.Key, markCall, r.id); err != nil {
			return err
		}
	}
	if f.Turn == record.TurnResume && turnsOf(f) != "" {
		if err := p.markResume(r, f); err != nil {
			return err
		}
	}
	switch {
	case f.CanResume():
		return p.markTurn(r, f, markPause, f.End)
	case f.Session == "":
	case f.Has(record.Filed):
		return p.markFiled(r, f)
	case f.Turn == record.TurnOpen:
		return p.markTurn(r, f, markOpen, f.Start)
	case f.Turn == record.TurnEcho:
		return p.markTurn(r, f, markEcho, f.Start)
	case f.Turn == record.TurnAnswer:
		return p.markTurn(r, f, markAnswer, f.End)
	case f.Kind == model.KindLLM && f.Has(record.Pinned) && f.Has(record.BuiltFromLogs):
		return p.markCall(r, f)
	}
	return nil
}

func (p *placement) markResume(r *run, f *record.Facts) error {
	if err := p.markTurn(r, f, markResume, f.Start); err != nil {
		return err
	}
	// The marks before it may have come in its own batch.
	name, err := p.resumedRun(f)
	if cmp.Or(name, traceRun(f)) != r.name {
		p.doubt(r.name)
	}
	return err
}

func (p *placement) markTurn(r *run, f *record.Facts, mark int, at int64) error {
	session := turnsOf(f)
	if _, err := p.exec(`INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?, ?)`, session, at, f.Key, mark, r.id); err != nil {
		return err
	}
	if session == "" {
		return p.doubtAll(`SELECT run FROM turns WHERE session IN (SELECT session FROM turns WHERE run = ?1 AND mark = ?3) AND at >= ?2 AND mark = ?3 ORDER BY at LIMIT 1`,
			r.id, at, markResume)
	}
	if mark >= markPause {
		return p.doubtAll(`SELECT run FROM turns WHERE session = ? AND at >= ? AND mark = ? AND key != ? ORDER BY at LIMIT 1`, session, at, markResume, f.Key)
	}
	// The turn's members are so far in the turn before it, in none, or with an echo of its opening.
	p.doubt(f.Session)
	if !f.Has(record.Filed) || !record.IsTraceID(r.name, f.Trace) {
		if err := p.doubtSubagents(f.Session, at); err != nil {
			return err
		}
	}
	return p.doubtAll(`SELECT run FROM turns WHERE session = ?1 AND at BETWEEN ?2 - ?3 AND ?2 + ?3 UNION
		SELECT * FROM (SELECT run FROM turns WHERE session = ?1 AND at < ?2 AND mark <= ?4 ORDER BY at DESC, key LIMIT 1)`, f.Session, at, echoSlack, markEcho)
}

// markCall notes a logged call, and doubts the run of an echo that may have no opening but this.
func (p *placement) markCall(r *run, f *record.Facts) error {
	if _, err := p.exec(`INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?, ?)`, callsOf(f.Session), memberTime(f), f.Key, markCall, r.id); err != nil {
		return err
	}
	return p.doubtAll(`SELECT run FROM (SELECT run, mark FROM turns WHERE session = ?1 AND at <= ?2 AND mark <= ?3 ORDER BY at DESC, key LIMIT 1)
		WHERE mark != ?5 AND run != ?4`, f.Session, memberTime(f), markEcho, r.id, markOpen)
}

// doubtTwins doubts the runs that hold lone copies of p.calls.
func (p *placement) doubtTwins() error {
	calls := p.calls
	p.calls = nil
	if len(calls) == 0 {
		return nil
	}
	var from, to int64 = math.MaxInt64, 0
	for _, f := range calls {
		from, to = min(from, f.End), max(to, f.End)
	}
	if found, err := one(p, `SELECT 1 FROM records WHERE call BETWEEN ? AND ? LIMIT 1`, []any{-to - 2*callPeriod, min(-1, -from+2*callPeriod)}, new(int)); !found {
		return err
	}
	var ids []int64
	for _, f := range calls {
		var err error
		if f.Call == 0 {
			err = p.doubtAll(`SELECT run FROM turns WHERE session = ?1 AND at BETWEEN ?2 - ?3 AND ?2 + ?3`, likesOf(f), f.End, int64(2*callPeriod))
		} else {
			err = p.twins(f, false, func(id int64, _ *record.Facts) { ids = append(ids, id) })
		}
		if err != nil {
			return err
		}
	}
	return p.doubtRuns(ids)
}

// heal moves the records of doubtful runs to where they now belong, until none is in doubt.
func (p *placement) heal() error {
	// Clocks that disagree can make records claim each other's runs in a circle.
	const maxVisits = 1000
	visits := map[string]int{}
	for {
		if err := p.doubtTwins(); err != nil || len(p.doubtful) == 0 {
			return err
		}
		name := p.doubtful[0]
		p.doubtful, p.queued[name] = p.doubtful[1:], false
		if visits[name]++; visits[name] > maxVisits {
			continue
		}
		r, err := p.findRun(name)
		if err == nil && r != nil && r.doomed == 0 {
			err = p.rehome(r)
		}
		if err != nil {
			return err
		}
	}
}

func (p *placement) rehome(r *run) error {
	if err := p.loadFacts(r); err != nil {
		return err
	}
	homes, err := p.homes(factsOf(r.facts), r.name)
	if err != nil {
		return err
	}
	names := map[int64]string{}
	for i, rec := range r.facts {
		if homes[i] != r.name {
			names[rec.Seq] = homes[i]
		}
	}
	if len(names) == 0 {
		return nil
	}
	p.anchored = nil // What moves now may have children that earlier arrivals did not.
	for _, rec := range r.facts {
		if name, moves := names[rec.Seq]; moves {
			if err := p.move(rec, r, name); err != nil {
				return err
			}
		}
	}
	r.facts = slices.DeleteFunc(r.facts, func(rec stored) bool { _, moved := names[rec.Seq]; return moved })
	r.listed = slices.ContainsFunc(r.facts, func(rec stored) bool { return rec.IsAgent() })
	return nil
}

func (p *placement) move(rec stored, from *run, name string) error {
	to, err := p.needRun(name)
	if err != nil {
		return err
	}
	moved, err := p.exec(`UPDATE OR IGNORE records SET run = ? WHERE seq = ?`, to.id, rec.Seq)
	if err != nil {
		return err
	}
	if moved == 0 { // A resend got there first.
		_, err := p.deleteRecords(from, `seq = ?`, rec.Seq)
		return err
	}
	from.records--
	if rec.Turn == record.TurnEcho || rec.Turn == record.TurnResume || rec.CanResume() {
		p.doubt(from.name) // What is left there may have been placed by this.
	}
	p.change(from)
	if callKey(rec.Facts) != 0 {
		p.calls = append(p.calls, rec.Facts)
	}
	return p.arrive(to, rec)
}
