package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/report"
	"github.com/agentcol/agentcol/internal/rollup"
)

// conditions builds a WHERE clause. Users' text only ever goes into args.
type conditions struct {
	clauses []string
	args    []any
}

func (c *conditions) add(clause string, args ...any) {
	c.clauses, c.args = append(c.clauses, clause), append(c.args, args...)
}

func (c *conditions) sql() string { return cmp.Or(strings.Join(c.clauses, " AND "), "1") }

// prefixEnd sorts after every string that starts with prefix, since no UTF-8 has this byte.
func prefixEnd(prefix string) string { return prefix + "\xff" }

// selection gives a filter's conditions, for the table t: "r" for runs, or "s" for sessions.
func selection(q querier, f query.Filter, t string) (c conditions, err error) {
	sessionColumn := "s.id"
	if t == "r" {
		// A plus keeps SQLite from preferring the index by time to a far narrower one.
		sessionColumn = "r.session"
		if f.Session == "" && f.ID == "" {
			c.add("r.listed = 1 AND +r.session != 0")
		} else {
			c.add("+r.session != 0")
		}
	}
	if f.Session != "" {
		id, err := findSession(q, f.Session)
		if err != nil {
			return c, err
		}
		c.add(sessionColumn+" = ?", id)
	}
	if f.ID != "" {
		const runs, sessions = `FROM run_rollups WHERE run_id >= ? AND run_id < ?`, `SELECT id FROM session_rollups WHERE session_id >= ? AND session_id < ? AND session_id != ''`
		clause := `s.id IN (SELECT session ` + runs + ` UNION ALL ` + sessions + `)`
		if t == "r" {
			clause = `r.id IN (SELECT id ` + runs + ` UNION ALL SELECT id FROM run_rollups WHERE session IN (` + sessions + `))`
		}
		c.add(clause, f.ID, prefixEnd(f.ID), f.ID, prefixEnd(f.ID))
	}
	add := c.addWhere
	if t == "s" {
		add = c.addSomeRun
	}
	groups, err := f.Groups()
	for i := 0; i < len(groups) && err == nil; i++ {
		err = add(q, groups[i]...)
	}
	if !f.Since.IsZero() {
		c.add(t+".end_ns >= ?", query.UnixNano(f.Since))
	}
	if !f.Until.IsZero() {
		c.add(t+".start_ns < ?", query.UnixNano(f.Until))
	}
	return c, err
}

// filterSQL gives the clauses after FROM, for a table as selection names it.
func filterSQL(q querier, f query.Filter, t string) (string, []any, error) {
	c, err := selection(q, f, t)
	if err != nil {
		return "", nil, err
	}
	columns, err := f.Order()
	if err != nil {
		return "", nil, err
	}
	direction, limit := " DESC", -1
	if f.Ascending {
		direction = ""
	}
	if f.Limit > 0 {
		limit = f.Limit + 1 // One more shows whether there is another page.
	}
	order := t + "." + strings.Join(columns, " + "+t+".") + direction + ", " + t + ".id" + direction
	return " WHERE " + c.sql() + " ORDER BY " + order + " LIMIT ? OFFSET ?", append(c.args, limit, f.Offset), nil
}

var selectRuns = `SELECT ` + qualified("r", rollupColumns) + ` FROM run_rollups r`

func readRuns(q querier, rest string, args ...any) ([]model.Run, error) {
	runs := []model.Run{}
	var r runRow
	err := each(q, selectRuns+rest, args, r.fields(), func() error {
		run, err := r.Model()
		runs = append(runs, run)
		return err
	})
	return runs, err
}

// Runs lists runs, and reports whether more follow.
func (s *Store) Runs(ctx context.Context, f query.Filter) (runs []model.Run, more bool, err error) {
	err = s.readSettled(ctx, func(q querier) error {
		rest, args, err := filterSQL(q, f, "r")
		if err == nil {
			runs, err = readRuns(q, rest, args...)
		}
		return err
	})
	runs, more = query.Page(runs, f.Limit)
	return runs, more, err
}

// Ended lists the runs with findings that ended, or fell idle, after one time and up to another.
func (s *Store) Ended(ctx context.Context, after, until time.Time) (runs []model.Run, err error) {
	// A transaction that is under way may yet commit an end before until.
	if err := s.writer.submit(ctx, &job{outside: func() error { return nil }}); err != nil {
		return nil, err
	}
	err = s.read(ctx, func(q querier) (err error) {
		runs, err = readRuns(q, ` WHERE finding_codes != '' AND ends_ms > ? AND ends_ms <= ? ORDER BY ends_ms, id`, max(0, after.UnixMilli()-1), until.UnixMilli()-1)
		return err
	})
	return runs, err
}

// Sessions lists sessions, and reports whether more follow.
func (s *Store) Sessions(ctx context.Context, f query.Filter) (sessions []model.Session, more bool, err error) {
	sessions = []model.Session{}
	err = s.readSettled(ctx, func(q querier) error {
		rest, args, err := filterSQL(q, f, "s")
		if err != nil {
			return err
		}
		var r runRow
		var agents, statuses []byte
		// Only the page's rows are joined to their runs.
		return each(q, `SELECT coalesce(r.run_id, ''), coalesce(`+statusSQL+`, ''), `+ofSessionRuns("r.agent")+`, `+ofSessionRuns(statusSQL)+`, `+qualified("s", rollup.FigureColumns)+
			` FROM (SELECT s.id FROM session_rollups s`+rest+`) chosen CROSS JOIN session_rollups s ON s.id = chosen.id LEFT JOIN run_rollups r ON r.id = s.last_run`,
			args, r.AppendFields([]any{&r.Name, &r.Final, &agents, &statuses}), func() error {
				session := r.Session(r.Name, model.RunStatus(r.Final))
				err := errors.Join(json.Unmarshal(agents, &session.Agents), json.Unmarshal(statuses, &session.Statuses))
				sessions = append(sessions, session)
				return err
			})
	})
	sessions, more = query.Page(sessions, f.Limit)
	return sessions, more, err
}

// ofSessionRuns selects a JSON list of the values that an expression has for the runs of the session s.
func ofSessionRuns(expression string) string {
	return `(SELECT json_group_array(value) FROM (SELECT DISTINCT ` + expression + ` AS value FROM run_rollups r WHERE r.session = s.id AND value != '' ORDER BY 1))`
}

// findSession gives -1 if no session has that Ref. The Ref of a run that was
// alone still finds its session after the run has learnt its session id.
func findSession(q querier, ref string) (id int64, err error) {
	id = -1
	found, err := one(q, `SELECT id FROM session_rollups WHERE session_id = ? AND session_id != ''`, []any{ref}, &id)
	if name, own := strings.CutPrefix(ref, rollup.OwnSession); own && !found && err == nil {
		_, err = one(q, `SELECT session FROM run_rollups WHERE `+namedRun, []any{name}, &id)
	}
	return id, err
}

// hasRef finds a run by its Ref, and namedRun only if it has been assembled.
const (
	hasRef   = `run_id IN (?1, CAST(x'ff' AS TEXT) || ?1)`
	namedRun = hasRef + ` AND +session != 0`
)

// Facets lists the agents, and the users of recent sessions, to filter by.
func (s *Store) Facets(ctx context.Context) (agents, users []string, err error) {
	err = s.read(ctx, func(q querier) (err error) {
		agents, err = column[string](q, `SELECT DISTINCT agent FROM activity WHERE width = ? AND agent != '' ORDER BY 1 LIMIT 500`, report.Day)
		if err != nil {
			return err
		}
		users, err = column[string](q, `SELECT DISTINCT user_id FROM (SELECT user_id FROM session_rollups ORDER BY end_ns DESC LIMIT 5000)
			WHERE user_id != '' ORDER BY 1 LIMIT 500`)
		return err
	})
	return agents, users, err
}
