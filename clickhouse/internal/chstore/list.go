package chstore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/rollup"
)

// Merging every row to find the current ones would cost a list more than all else. So a list
// takes its candidates from all versions, and merges only those. It asks for more if too few are current.
const (
	candidatesPerItem = 4
	maxCandidates     = 50_000
)

func direction(f query.Filter) string {
	if f.Ascending {
		return " ASC"
	}
	return " DESC"
}

// wanted is how many items a filter needs from the start of its order, or 0 for all. One more shows whether there is another page.
func wanted(f query.Filter) int {
	if f.Limit == 0 {
		return 0
	}
	return min(f.Offset, 1<<40) + min(f.Limit, 1<<40) + 1
}

func limitSQL(n int) string {
	if n == 0 {
		return ""
	}
	return " LIMIT " + number(n)
}

// listRuns gives the first n of a filter's runs from its Offset, or with 0, all.
func (s *Store) listRuns(ctx context.Context, f query.Filter, n int) ([]*runRow, error) {
	columns, err := f.Order()
	if err != nil {
		return nil, err
	}
	where, err := s.selection(ctx, f)
	if err != nil {
		return nil, err
	}
	rank := strings.Join(columns, " + ")
	order := ` ORDER BY ` + rank + direction(f) + `, first_seq` + direction(f)
	page := order + limitSQL(max(0, n-f.Offset)) + ` OFFSET ` + number(f.Offset)
	for k := candidatesPerItem * n; 0 < k && k < maxCandidates; k *= 16 {
		spots := map[spot]bool{}
		var at spot
		var last [2]int64
		found := 0
		err := s.each(ctx, `SELECT hour, id, `+rank+`, first_seq FROM agentcol_runs WHERE `+where+order+limitSQL(k), []any{&at.hour, &at.bundle, &last[0], &last[1]},
			func() error { spots[at], found = true, found+1; return nil })
		if err != nil || found == 0 {
			return nil, err
		}
		// A run whose current row comes after the last candidate may come after others that were not among them.
		among := `(hour, id) IN spots AND ` + where
		if found == k {
			among += fmt.Sprintf(` AND (%s, first_seq) %s (%d, %d)`, rank, map[bool]string{true: "<=", false: ">="}[f.Ascending], last[0], last[1])
		}
		runs, err := s.readRuns(ctx, among+page, spotSet(maps.Keys(spots)))
		if err != nil || found < k || len(runs) == n-f.Offset {
			return runs, err
		}
	}
	where, err = s.broadly(ctx, f)
	if err != nil {
		return nil, err
	}
	return s.readRuns(ctx, where+page)
}

func models(rows []*runRow) (runs []model.Run, err error) {
	runs = make([]model.Run, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		runs[i], err = rows[i].Model()
	}
	return runs, err
}

// Runs implements query.Reader.
func (s *Store) Runs(ctx context.Context, f query.Filter) (runs []model.Run, more bool, err error) {
	if _, err := s.settle(ctx); err != nil {
		return nil, false, err
	}
	rows, err := s.listRuns(ctx, f, wanted(f))
	if err != nil {
		return nil, false, err
	}
	rows, more = query.Page(rows, f.Limit)
	runs, err = models(rows)
	return runs, more, err
}

// Sessions implements query.Reader. A session has no row: it is the sum of its runs'.
func (s *Store) Sessions(ctx context.Context, f query.Filter) (sessions []model.Session, more bool, err error) {
	if _, err := s.settle(ctx); err != nil {
		return nil, false, err
	}
	keys, err := s.listSessions(ctx, f)
	if err != nil {
		return nil, false, err
	}
	keys, more = query.Page(keys[min(f.Offset, len(keys)):], f.Limit)
	sessions = []model.Session{}
	for some := range slices.Chunk(keys, bundlesPerFetch) {
		rows, err := s.readRuns(ctx, inSessions("sessions"), setOf("sessions", slices.Values(some)))
		if err != nil {
			return nil, false, err
		}
		members := map[uint64][]*runRow{}
		for _, r := range rows {
			members[r.session] = append(members[r.session], r)
		}
		for _, key := range slices.DeleteFunc(some, func(key uint64) bool { return members[key] == nil }) {
			session, err := sumSession(members[key])
			if err != nil {
				return nil, false, err
			}
			sessions = append(sessions, session)
		}
	}
	return sessions, more, nil
}

func sumSession(runs []*runRow) (model.Session, error) {
	now, members := time.Now(), make([]rollup.Member, len(runs))
	agents, statuses := map[string]bool{}, map[model.RunStatus]bool{}
	for i, r := range runs {
		members[i] = rollup.Member{ID: r.firstSeq, Details: r.Details, Figures: r.Figures}
		agents[r.Agent], statuses[r.Status(now)] = true, true
	}
	total, id, err := rollup.SumRuns(members)
	if err != nil {
		return model.Session{}, err
	}
	latest := runs[slices.IndexFunc(runs, func(r *runRow) bool { return r.firstSeq == id })]
	session := total.Session(latest.Name, latest.Status(now))
	delete(agents, "")
	session.Agents, session.Statuses = append([]string{}, slices.Sorted(maps.Keys(agents))...), slices.Sorted(maps.Keys(statuses))
	return session, nil
}

// listSessions gives the keys of as many of a filter's sessions as are wanted, in order.
func (s *Store) listSessions(ctx context.Context, f query.Filter) ([]uint64, error) {
	columns, err := f.Order()
	if err != nil {
		return nil, err
	}
	clauses, err := s.clauses(ctx, f)
	if err != nil {
		return nil, err
	}
	rank := cmp.Or(map[string]string{
		"end_ns": "max(end_ns)", "active_ns": "intervalLengthSumArray(active.start_ns, active.end_ns)",
	}[columns[0]], "sum("+strings.Join(columns, " + ")+")")
	having := append(period(f, "min(start_ns)", "max(end_ns)"), "1")
	for _, clause := range clauses {
		having = append(having, "max("+clause+")")
	}
	n := wanted(f)
	among := func(scope string, also string, sets ...*set) ([]uint64, error) {
		return values[uint64](ctx, s.conn, `SELECT session FROM agentcol_runs FINAL WHERE `+scope+` GROUP BY session HAVING `+strings.Join(having, " AND ")+also+
			` ORDER BY `+rank+direction(f)+`, min(first_seq)`+direction(f)+limitSQL(n), sets...)
	}
	// Where few runs meet some condition, only their sessions can be listed.
	const few = 2000
	for _, clause := range slices.Concat(clauses, period(f, "start_ns", "end_ns")) {
		keys, err := values[uint64](ctx, s.conn, `SELECT session FROM agentcol_runs WHERE listed AND `+clause+limitSQL(few))
		if err != nil || len(keys) == 0 {
			return nil, err
		}
		if len(keys) < few {
			return among(inSessions("sessions"), "", setOf("sessions", slices.Values(keys)))
		}
	}
	// The latest sessions are those of the latest runs.
	for k := candidatesPerItem * n; 0 < k && k < maxCandidates && columns[0] == "end_ns" && !f.Ascending; k *= 16 {
		var keys []uint64
		var key uint64
		var last int64
		err := s.each(ctx, `SELECT session, end_ns FROM agentcol_runs WHERE listed ORDER BY end_ns DESC`+limitSQL(k), []any{&key, &last}, func() error {
			keys = append(keys, key)
			return nil
		})
		if err != nil || len(keys) == 0 {
			return nil, err
		}
		whole := len(keys) < k
		if whole {
			last = -1
		}
		keys, err = among(inSessions("sessions"), ` AND max(end_ns) > `+number(last), setOf("sessions", slices.Values(keys)))
		if err != nil || whole || len(keys) == n {
			return keys, err
		}
	}
	return among("listed", "")
}

// Facets implements query.Reader.
func (s *Store) Facets(ctx context.Context) (agents, users []string, err error) {
	if _, err := s.settle(ctx); err != nil {
		return nil, nil, err
	}
	agents, err = values[string](ctx, s.conn, `SELECT DISTINCT toString(agent) FROM agentcol_runs FINAL WHERE listed AND agent != '' ORDER BY 1 LIMIT 500`)
	if err != nil {
		return nil, nil, err
	}
	users, err = values[string](ctx, s.conn, `SELECT DISTINCT user_id FROM agentcol_runs FINAL
		WHERE (hour, id) IN (SELECT hour, id FROM agentcol_runs WHERE listed ORDER BY hour DESC, id DESC LIMIT 20000) AND listed AND user_id != '' ORDER BY 1 LIMIT 500`)
	return agents, users, err
}
