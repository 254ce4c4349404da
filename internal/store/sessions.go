package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/assemble"
)

// maxInlineRuns is the size up to which a session's rollup is redone with every write.
const maxInlineRuns = 32

var (
	saveSession       = `INSERT OR REPLACE INTO session_rollups VALUES (?, 0, ?, ` + placeholders(len(figureColumns)) + `)`
	selectSessionRuns = `SELECT id, details, ` + strings.Join(figureColumns, ", ") + ` FROM run_rollups WHERE session = ?`
)

// sessionChange is a session whose rollup is out of date.
type sessionChange struct {
	// fresh are its runs that the transaction has at hand.
	fresh []*rollup
	// complete is set when it has no other runs; always, to redo it however large it is.
	complete, always bool
}

func (t *txn) changeSession(id int64) *sessionChange {
	if t.sessions[id] == nil {
		t.sessions[id] = &sessionChange{}
	}
	return t.sessions[id]
}

func (t *txn) leaveSession(r *run) {
	change := t.changeSession(r.session)
	change.fresh = slices.DeleteFunc(change.fresh, func(member *rollup) bool { return member == &r.rollup })
	r.session = 0
}

// joinSession puts the run into the session that its id names, which was before until now.
func (t *txn) joinSession(r *run, before string) error {
	if r.session != 0 && r.sessionID != before {
		t.leaveSession(r)
	}
	if r.session == 0 && r.sessionID != "" {
		if r.session = t.newSession[r.sessionID]; r.session == 0 {
			if _, err := one(t, `SELECT id FROM session_rollups WHERE session_id = ? AND session_id != ''`, []any{r.sessionID}, &r.session); err != nil {
				return err
			}
		}
	}
	isNew := r.session == 0
	if isNew {
		r.session = t.newID()
		t.newSession[r.sessionID] = r.session
	}
	change := t.changeSession(r.session)
	change.complete = change.complete || isNew || r.sessionID == ""
	if !slices.Contains(change.fresh, &r.rollup) {
		change.fresh = append(change.fresh, &r.rollup)
	}
	return nil
}

func (t *txn) saveSessions() error {
	for id, change := range t.sessions {
		if err := t.saveSession(id, change); err != nil {
			return err
		}
	}
	return nil
}

func (t *txn) saveSession(id int64, change *sessionChange) error {
	runs := change.fresh
	if !change.complete {
		ids, err := column[int64](t, `SELECT id FROM run_rollups WHERE session = ? LIMIT ?`, id, maxInlineRuns+1)
		if err != nil {
			return err
		}
		if len(ids) > maxInlineRuns && !change.always {
			_, err := t.exec(`UPDATE session_rollups SET pending = 1 WHERE id = ?`, id)
			return err
		}
		if len(ids) != len(runs) || len(ids) > maxInlineRuns {
			if runs, err = readSessionRuns(t, id); err != nil {
				return err
			}
		}
	}
	if len(runs) == 0 {
		_, err := t.exec(`DELETE FROM session_rollups WHERE id = ?`, id)
		return err
	}
	total, latest, err := sumRuns(runs)
	if err == nil {
		_, err = t.exec(saveSession, append([]any{id, latest}, values(total.fields())...)...)
	}
	return err
}

func readSessionRuns(q querier, id int64) (runs []*rollup, err error) {
	var r rollup
	err = each(q, selectSessionRuns, []any{id}, append([]any{&r.id, &r.details}, r.figures.fields()...), func() error {
		runs = append(runs, new(r))
		return nil
	})
	return runs, err
}

// sumRuns gives a session's figures and the id of its latest run.
func sumRuns(runs []*rollup) (total figures, latest int64, err error) {
	slices.SortFunc(runs, func(a, b *rollup) int { return cmp.Or(cmp.Compare(a.end, b.end), cmp.Compare(a.id, b.id)) })
	var active []assemble.Interval
	titledAt := int64(0)
	total.start = runs[0].start
	for _, r := range runs {
		whole := []assemble.Interval{{Start: r.start, End: r.end}}
		if r.active < r.end-r.start {
			d, err := r.readDetails()
			if err != nil {
				return total, 0, err
			}
			whole = assemble.Subtract(whole, d.waits)
		}
		active = append(active, whole...)
		if r.prompt != "" && (total.prompt == "" || r.start < titledAt) {
			total.prompt, titledAt = r.prompt, r.start
		}
		total.sessionID, total.agent, total.user = r.sessionID, cmp.Or(r.agent, total.agent), cmp.Or(r.user, total.user)
		total.start, total.end, latest = min(total.start, r.start), r.end, r.id
		total.errors, total.warnings = total.errors+r.errors, total.warnings+r.warnings
		total.recalls, total.saves = total.recalls+r.recalls, total.saves+r.saves
		total.sums.Add(&r.sums, 1)
	}
	total.active = assemble.Length(assemble.Union(active))
	return total, latest, nil
}

func (s *Store) settleSessions(ctx context.Context) error {
	var ids []int64
	err := s.read(ctx, func(q querier) (err error) {
		ids, err = column[int64](q, `SELECT id FROM session_rollups WHERE pending`)
		return err
	})
	for group := range slices.Chunk(ids, 16) {
		if err == nil {
			err = s.write(ctx, func(t *txn) error {
				for _, id := range group {
					t.changeSession(id).always = true
				}
				return nil
			})
		}
	}
	return err
}
