package store

import (
	"cmp"
	"fmt"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// placement is the storing of one batch. It is the place.Index of its placer: the
// tables anchors and turns, and the column records.call.
type placement struct {
	*txn
	placer place.Placer
	// touched is the batch's arrival in Unix milliseconds, or 0 for an import.
	touched int64
	// receipt is that of an import, or nil.
	receipt *query.Receipt
	// restoring is set if the import may bring back what was deleted.
	restoring bool
	// deleted holds what is known of each scope in the table of that name.
	deleted map[int64]tombstone
	// pages are the ids of the runless pages, oldest first, or nil until needed.
	pages []int64
}

func (t *txn) newPlacement() *placement {
	p := &placement{txn: t}
	p.placer.Index = p
	return p
}

func (t *txn) nameOf(id int64) (string, error) {
	r, err := t.runByID(id)
	if r == nil {
		return "", cmp.Or(err, fmt.Errorf("the database refers to a run that it lacks (%d)", id))
	}
	return r.Name, nil
}

// anchoredRuns gives the names of the runs whose ids a query of anchors finds.
func (p *placement) anchoredRuns(query string, args ...any) (names []string, err error) {
	if !p.hasAnchors {
		return nil, nil
	}
	ids, err := column[int64](p, query, args...)
	names = make([]string, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		names[i], err = p.nameOf(ids[i])
	}
	return names, err
}

// rootKey stands in anchors for the root of a trace.
func rootKey(trace pcommon.TraceID) []byte { return append(trace[:], 0) }

func (p *placement) addAnchor(key []byte, run string) error {
	r, err := p.needRun(run)
	if err == nil {
		p.hasAnchors = true
		_, err = p.exec(`INSERT OR IGNORE INTO anchors VALUES (?, ?)`, key, r.id)
	}
	return err
}

func (p *placement) Anchor(trace pcommon.TraceID, run string) error {
	return p.addAnchor(trace[:], run)
}

func (p *placement) AnchorRoot(trace pcommon.TraceID, run string) error {
	return p.addAnchor(rootKey(trace), run)
}

func (p *placement) Lead(trace pcommon.TraceID, run string) ([]string, error) {
	r, err := p.needRun(run)
	if err != nil {
		return nil, err
	}
	others, err := p.anchoredRuns(`DELETE FROM anchors WHERE trace IN (?, ?) AND run != ? RETURNING run`, trace[:], rootKey(trace), r.id)
	return others, cmp.Or(err, p.Anchor(trace, run), p.AnchorRoot(trace, run))
}

func (p *placement) IsAnchored(trace pcommon.TraceID) (bool, error) {
	if !p.hasAnchors {
		return false, nil
	}
	return one(p, `SELECT 1 FROM anchors WHERE trace = ? LIMIT 1`, []any{trace[:]}, new(int))
}

func (p *placement) RootRuns(trace pcommon.TraceID) ([]string, error) {
	return p.anchoredRuns(`SELECT run FROM anchors WHERE trace = ?`, rootKey(trace))
}

func (p *placement) Holder(trace pcommon.TraceID, key int64) (string, error) {
	names, err := p.anchoredRuns(`SELECT a.run FROM anchors a CROSS JOIN records s ON s.run = a.run AND s.key = ?
		WHERE a.trace = ? ORDER BY a.run DESC LIMIT 1`, key, trace[:])
	return cmp.Or(names...), err
}

func (p *placement) Mark(m place.Mark) error {
	r, err := p.needRun(m.Run)
	if err == nil {
		_, err = p.exec(`INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?, ?)`, m.List, m.At, m.Key, int64(m.Kind), r.id)
	}
	return err
}

func (p *placement) Marks(q place.MarkQuery) ([]place.Mark, error) {
	const selected = `session = ? AND at BETWEEN ? AND ? AND (1 << (mark + 1)) & ? ORDER BY at`
	rest := selected + `, key` + boundLimit
	if q.Latest {
		rest = selected + ` DESC, key` + boundLimit
	}
	return p.marks(rest, q.List, q.From, q.Until, int64(q.Kinds), cmp.Or(q.Limit, -1))
}

func (p *placement) MarksOf(run string, kind place.MarkKind) ([]place.Mark, error) {
	r, err := p.findRun(run)
	if r == nil {
		return nil, err
	}
	return p.marks(`run = ? AND mark = ?`, r.id, int64(kind))
}

func (p *placement) marks(where string, args ...any) (marks []place.Mark, err error) {
	var m place.Mark
	var run int64
	err = each(p, `SELECT session, at, key, mark, run FROM turns WHERE `+where, args, []any{&m.List, &m.At, &m.Key, (*int64)(&m.Kind), &run}, func() (err error) {
		m.Run, err = p.nameOf(run)
		marks = append(marks, m)
		return err
	})
	return marks, err
}

func (p *placement) Calls(keys [6]int64, visit func(run string, f *record.Facts)) error {
	var run int64
	var row factsRow
	return each(p, `SELECT run, `+factsColumns+` FROM records WHERE call IN (?, ?, ?, ?, ?, ?)`,
		[]any{keys[0], keys[1], keys[2], keys[3], keys[4], keys[5]}, append([]any{&run}, row.fields()...), func() error {
			call, err := row.facts(nil)
			if err != nil {
				return err
			}
			name, err := p.nameOf(run)
			visit(name, call.Facts)
			return err
		})
}

func (p *placement) HasCalls(from, to int64) (bool, error) {
	return one(p, `SELECT 1 FROM records WHERE call BETWEEN ? AND ? LIMIT 1`, []any{from, to}, new(int))
}

func (p *placement) Facts(run string) ([]*record.Facts, error) {
	r, err := p.findRun(run)
	if r == nil || r.doomed != 0 {
		return nil, err
	}
	err = p.loadFacts(r)
	return factsOf(r.facts), err
}

func (p *placement) Move(run string, homes []string, moved func(*record.Facts, string) error) error {
	from, err := p.needRun(run)
	if err != nil {
		return err
	}
	facts := from.facts
	from.facts, from.Listed = nil, false
	for i, rec := range facts {
		if homes[i] == run {
			from.facts, from.Listed = append(from.facts, rec), from.Listed || rec.IsAgent()
			continue
		}
		kept, err := p.move(rec, from, homes[i])
		if kept && err == nil {
			err = moved(rec.Facts, homes[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *placement) move(rec stored, from *run, name string) (kept bool, err error) {
	to, err := p.needRun(name)
	if err != nil {
		return false, err
	}
	moved, err := p.exec(`UPDATE OR IGNORE records SET run = ? WHERE seq = ?`, to.id, rec.Seq)
	if err != nil {
		return false, err
	}
	if moved == 0 {
		_, err := p.deleteRecords(from, `seq = ?`, rec.Seq)
		return false, err
	}
	from.records--
	p.change(from)
	p.arrive(to, rec)
	return true, nil
}
