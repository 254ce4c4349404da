package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/rollup"
)

// maxInlineRuns is the size up to which a session's rollup is redone with every write.
const maxInlineRuns = 32

var (
	insertSession     = `INSERT INTO session_rollups VALUES (?, 0, ?, ` + placeholders(len(rollup.FigureColumns)) + `)`
	updateSession     = `UPDATE session_rollups SET pending = ?, last_run = ?, ` + strings.Join(rollup.FigureColumns[1:], " = ?, ") + ` = ? WHERE id = ?`
	selectSessionRuns = `SELECT id, details, ` + strings.Join(rollup.FigureColumns, ", ") + ` FROM run_rollups WHERE session = ?` + boundLimit
)

// session is a session as the writer sees it.
type session struct {
	id int64
	// name is its session id, if it has one and is in cache.sessionByName.
	name string
	// runs are all of its runs if loaded is set.
	runs          []rollup.Member
	loaded, isNew bool
	// large is set once it is known to have more than maxInlineRuns.
	large bool
}

// changeSession notes that the session's rollup is out of date.
func (t *txn) changeSession(id int64) *session {
	s := cmp.Or(t.sessions[id], t.cache.sessionByID[id])
	if s == nil {
		s = &session{id: id}
	}
	t.sessions[id] = s
	return s
}

func (s *session) remove(runID int64) {
	s.runs = slices.DeleteFunc(s.runs, func(m rollup.Member) bool { return m.ID == runID })
}

func (t *txn) leaveSession(r *run) {
	t.changeSession(r.session).remove(r.id)
	r.session = 0
}

// joinSession puts the run into the session that its id names, which was before until now.
func (t *txn) joinSession(r *run, before string) error {
	if r.session != 0 && r.SessionID != before {
		t.leaveSession(r)
	}
	if r.session == 0 && r.SessionID != "" {
		if known := t.cache.sessionByName[r.SessionID]; known != nil {
			r.session = known.id
		} else if _, err := one(t, `SELECT id FROM session_rollups WHERE session_id = ? AND session_id != ''`, []any{r.SessionID}, &r.session); err != nil {
			return err
		}
	}
	if r.session == 0 {
		r.session = t.newID()
		t.sessions[r.session] = &session{id: r.session, isNew: true, loaded: true}
	}
	s := t.changeSession(r.session)
	if r.SessionID == "" {
		s.loaded = true // It has no other run.
	} else if s.name == "" {
		s.name, t.cache.sessionByName[r.SessionID], t.cache.sessionByID[s.id] = r.SessionID, s, s
		t.cache.weight += runWeight
	}
	if s.loaded {
		before := len(s.runs)
		s.remove(r.id)
		s.runs = append(s.runs, rollup.Member{ID: r.id, Details: r.Details, Figures: r.Figures})
		s.loaded = len(s.runs) <= maxInlineRuns
		if s.name != "" {
			t.cache.weight += len(s.runs) - before
		}
	}
	return nil
}

func (t *txn) saveSessions() error {
	for _, s := range t.sessions {
		if err := t.saveSession(s); err != nil {
			return err
		}
	}
	return nil
}

func (t *txn) saveSession(s *session) (err error) {
	if !s.loaded && !s.large {
		limit := maxInlineRuns + 1
		if s.isNew {
			limit = -1
		}
		s.runs, err = readMembers(t, s.id, limit)
		if err != nil {
			return err
		}
		s.large = len(s.runs) > maxInlineRuns
		t.cache.weight += min(len(s.runs), maxInlineRuns)
	}
	runs, isNew := s.runs, s.isNew
	s.loaded, s.isNew = !s.large, false
	if s.large {
		s.runs = nil
	}
	if s.large && !isNew {
		_, err := t.exec(`UPDATE session_rollups SET pending = ? WHERE id = ?`, t.revision, s.id)
		return err
	}
	if len(runs) == 0 {
		delete(t.cache.sessionByName, s.name)
		delete(t.cache.sessionByID, s.id)
		_, err := t.exec(`DELETE FROM session_rollups WHERE id = ?`, s.id)
		return err
	}
	total, latest, err := rollup.SumRuns(runs)
	if err == nil && isNew {
		_, err = t.exec(insertSession, values(total.AppendFields([]any{s.id, latest}))...)
	} else if err == nil {
		err = t.updateSession(s.id, 0, latest, &total)
	}
	return err
}

func (t *txn) updateSession(id, pending, latest int64, total *rollup.Figures) error {
	args := values(total.AppendFields(append(make([]any, 0, len(rollup.FigureColumns)+2), pending)))
	args[1] = latest // In place of the session id, whose index an update need not touch.
	_, err := t.exec(updateSession, append(args, id)...)
	return err
}

func readMembers(q querier, id int64, limit int) (runs []rollup.Member, err error) {
	var m rollup.Member
	err = each(q, selectSessionRuns, []any{id, limit}, m.AppendFields([]any{&m.ID, &m.Details}), func() error {
		runs = append(runs, m)
		return nil
	})
	return runs, err
}

// settleSession sums up a pending session outside the writer, which only has to save the result.
func (s *Store) settleSession(ctx context.Context, id int64) error {
	const selectPending = `SELECT pending FROM session_rollups WHERE id = ?`
	var seen int64
	var runs []rollup.Member
	err := s.read(ctx, func(q querier) (err error) {
		_, err = one(q, selectPending, []any{id}, &seen)
		if err == nil && seen != 0 {
			runs, err = readMembers(q, id, -1)
		}
		return err
	})
	if err != nil || seen == 0 {
		return err
	}
	if len(runs) <= maxInlineRuns { // Deletions have made it small again.
		return s.write(ctx, func(t *txn) error {
			t.changeSession(id).large = false
			return nil
		})
	}
	total, latest, err := rollup.SumRuns(runs)
	if err != nil {
		return err
	}
	return s.write(ctx, func(t *txn) error {
		var pending int64
		if _, err := one(t, selectPending, []any{id}, &pending); err != nil || pending == 0 {
			return err
		}
		if pending == seen {
			pending = 0
		}
		return t.updateSession(id, pending, latest, &total)
	})
}
