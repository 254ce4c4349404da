package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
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
		if sessionColumn = "r.session"; f.Session == "" && f.ID == "" {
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
	if f.Status != "" && !slices.Contains(model.RunStatuses, f.Status) {
		return c, fmt.Errorf("%w: the status must be one of %v", query.ErrInvalid, model.RunStatuses)
	}
	add := c.addWhere
	if t == "s" {
		add = c.addSomeRun
	}
	// Each of these may hold for another of a session's runs.
	for field, value := range map[query.Field]string{query.Agent: f.Agent, query.User: f.User, query.Status: string(f.Status), query.Finding: f.Finding} {
		if value != "" && err == nil {
			err = add(q, query.Condition{Key: query.Key{Field: field}, Op: query.Is, Value: value})
		}
	}
	if len(f.Where) > 0 && err == nil {
		err = add(q, f.Where...)
	}
	if !f.Since.IsZero() {
		c.add(t+".end_ns >= ?", unixNano(f.Since))
	}
	if !f.Until.IsZero() {
		c.add(t+".start_ns < ?", unixNano(f.Until))
	}
	return c, err
}

// filterSQL gives the clauses after FROM, for a table as selection names it.
func filterSQL(q querier, f query.Filter, t string) (string, []any, error) {
	c, err := selection(q, f, t)
	if err != nil {
		return "", nil, err
	}
	order, ok := map[string]string{
		"recent": "@.end_ns", "duration": "@.active_ns", "tokens": "@.input_tokens + @.output_tokens", "cost": "@.cost_nano", "runs": "@.runs",
	}[cmp.Or(f.Sort, "recent")]
	if !ok || f.Limit < 0 || f.Offset < 0 {
		return "", nil, fmt.Errorf("%w: sort by recent, duration, tokens, cost or runs, with a limit and an offset of 0 or more", query.ErrInvalid)
	}
	direction, limit := " DESC", -1
	if f.Ascending {
		direction = ""
	}
	if f.Limit > 0 {
		limit = f.Limit + 1 // One more shows whether there is another page.
	}
	order = strings.ReplaceAll(order+direction+", @.id"+direction, "@", t)
	return " WHERE " + c.sql() + " ORDER BY " + order + " LIMIT ? OFFSET ?", append(c.args, limit, f.Offset), nil
}

// unixNano keeps a time from before 1678 or after 2262 from wrapping round.
func unixNano(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }

func page[T any](items []T, limit int) ([]T, bool) {
	if limit > 0 && len(items) > limit {
		return items[:limit], true
	}
	return items, false
}

var selectRuns = `SELECT ` + qualified("r", rollupColumns) + ` FROM run_rollups r`

func readRuns(q querier, rest string, args ...any) ([]model.Run, error) {
	runs := []model.Run{}
	var r rollup
	err := each(q, selectRuns+rest, args, r.fields(), func() error {
		run, err := r.model()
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
	runs, more = page(runs, f.Limit)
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
		var r rollup
		var agents, statuses []byte
		// Only the page's rows are joined to their runs.
		return each(q, `SELECT coalesce(r.run_id, ''), coalesce(`+statusSQL+`, ''), `+ofSessionRuns("r.agent")+`, `+ofSessionRuns(statusSQL)+`, `+qualified("s", figureColumns)+
			` FROM (SELECT s.id FROM session_rollups s`+rest+`) chosen CROSS JOIN session_rollups s ON s.id = chosen.id LEFT JOIN run_rollups r ON r.id = s.last_run`,
			args, r.appendFields([]any{&r.name, &r.final, &agents, &statuses}), func() error {
				session := model.Session{
					SessionID: optional(r.sessionID), Ref: r.sessionRef(), Title: r.prompt, Runs: r.sums.Runs, Agent: r.agent, UserID: r.user,
					Totals: r.sums.Totals(), MemoryRecalls: r.recalls, MemorySaves: r.saves, Errors: r.errors, Warnings: r.warnings,
					ActiveMS: model.Millis(r.active), StartedAt: time.Unix(0, r.start).UTC(), LastActivity: time.Unix(0, r.end).UTC(), LastStatus: model.RunStatus(r.final),
				}
				err := errors.Join(json.Unmarshal(agents, &session.Agents), json.Unmarshal(statuses, &session.Statuses))
				sessions = append(sessions, session)
				return err
			})
	})
	sessions, more = page(sessions, f.Limit)
	return sessions, more, err
}

// ofSessionRuns selects a JSON list of the values that an expression has for the runs of the session s.
func ofSessionRuns(expression string) string {
	return `(SELECT json_group_array(value) FROM (SELECT DISTINCT ` + expression + ` AS value FROM run_rollups r WHERE r.session = s.id AND value != '' ORDER BY 1))`
}

// Session gives the session with that Ref.
func (s *Store) Session(ctx context.Context, ref string) (model.Session, error) {
	sessions, _, err := s.Sessions(ctx, query.Filter{Session: ref, Limit: 1})
	if err == nil && (len(sessions) == 0 || ref == "") {
		err = fmt.Errorf("session %q: %w", ref, query.ErrNotFound)
	}
	if err != nil {
		return model.Session{}, err
	}
	return sessions[0], nil
}

// findSession gives -1 if no session has that Ref. The Ref of a run that was
// alone still finds its session after the run has learnt its session id.
func findSession(q querier, ref string) (id int64, err error) {
	id = -1
	found, err := one(q, `SELECT id FROM session_rollups WHERE session_id = ? AND session_id != ''`, []any{ref}, &id)
	if name, own := strings.CutPrefix(ref, ownSession); own && !found && err == nil {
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
		if agents, err = column[string](q, `SELECT DISTINCT agent FROM activity WHERE width = ? AND agent != '' ORDER BY 1 LIMIT 500`, day); err != nil {
			return err
		}
		users, err = column[string](q, `SELECT DISTINCT user_id FROM (SELECT user_id FROM session_rollups ORDER BY end_ns DESC LIMIT 5000)
			WHERE user_id != '' ORDER BY 1 LIMIT 500`)
		return err
	})
	return agents, users, err
}
