package chstore

import (
	"context"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/rollup"
	"github.com/agentcol/agentcol/internal/trait"
)

const (
	// statusSQL and refSQL are a rollup.Run's Status and Ref.
	statusSQL = `if(open_status != '' AND ends_ms > toUnixTimestamp64Milli(now64(3)), open_status, final_status)`
	refSQL    = `if(startsWith(name, '\xff'), substring(name, 2), name)`
)

var runlessSQL = `startsWith(name, ` + text(place.FirstPage) + `)`

// narrowly gives a condition for a query with FINAL that few rows meet. Those are found first, so that only they are merged.
func narrowly(condition string) string {
	return `(hour, id) IN (SELECT hour, id FROM agentcol_runs WHERE ` + condition + `) AND ` + condition
}

// inSessions selects the runs of some sessions, given as a set or a query.
func inSessions(sessions string) string {
	return fmt.Sprintf(`(hour, id) IN (SELECT hour, bundle FROM agentcol_ties WHERE kind IN (%d, %d) AND tie IN %s) AND listed AND session IN %[3]s`, place.TieBundle, tieSession, sessions)
}

// findSession gives 0 if no session has that Ref. The Ref of a run that was
// alone still finds its session after the run has learnt its session id.
func (s *Store) findSession(ctx context.Context, ref string) (session uint64, err error) {
	found, err := s.one(ctx, `SELECT session FROM agentcol_runs FINAL WHERE `+inSessions("("+number(sessionKey(ref))+")")+` LIMIT 1`, &session)
	name, own := strings.CutPrefix(ref, rollup.OwnSession)
	if found || !own || err != nil {
		return session, err
	}
	runs, err := finder{s, ctx}.Exactly(name)
	if len(runs) == 0 {
		return 0, err
	}
	return runs[0].session, err
}

// clauses gives a filter's conditions but for its period. Each must hold for a run, or for some run of a session.
func (s *Store) clauses(ctx context.Context, f query.Filter) (clauses []string, err error) {
	groups, err := f.Groups()
	if err != nil {
		return nil, err
	}
	if f.Session != "" {
		groups = append(groups, []query.Condition{{Key: query.Key{Field: query.Session}, Op: query.Is, Value: f.Session}})
	}
	if f.ID != "" {
		clauses = append(clauses, fmt.Sprintf(`(startsWith(name, %s) OR startsWith(session_id, %[1]s))`, text(f.ID)))
	}
	for _, group := range groups {
		all := make([]string, len(group))
		for i, c := range group {
			all[i], err = s.conditionSQL(ctx, c)
			if err != nil {
				return nil, err
			}
			if c.Op == query.IsNot {
				all[i] = "NOT (" + all[i] + ")"
			}
		}
		clauses = append(clauses, strings.Join(all, " AND "))
	}
	return clauses, nil
}

// selection gives the condition for a filter's runs.
func (s *Store) selection(ctx context.Context, f query.Filter) (string, error) {
	clauses, err := s.clauses(ctx, f)
	return strings.Join(append(append(clauses, "listed"), period(f, "start_ns", "end_ns")...), " AND "), err
}

func period(f query.Filter, start, end string) (clauses []string) {
	if !f.Since.IsZero() {
		clauses = append(clauses, end+" >= "+number(query.UnixNano(f.Since)))
	}
	if !f.Until.IsZero() {
		clauses = append(clauses, start+" < "+number(query.UnixNano(f.Until)))
	}
	return clauses
}

// broadly is selection for a query with FINAL that reads all it selects. Only the hours that may hold any are merged.
func (s *Store) broadly(ctx context.Context, f query.Filter) (string, error) {
	where, err := s.selection(ctx, f)
	if within := period(f, "start_ns", "end_ns"); len(within) > 0 {
		where += ` AND hour IN (SELECT DISTINCT hour FROM agentcol_runs WHERE ` + strings.Join(within, " AND ") + `)`
	}
	return where, err
}

func hasTerm(key query.Key, value string) string {
	return `position(terms, ` + text(string(binary.BigEndian.AppendUint64(nil, rollup.Term(key, value)))) + `) > 0`
}

// conditionSQL gives the clause of a condition, or for IsNot, that of Is.
func (s *Store) conditionSQL(ctx context.Context, c query.Condition) (string, error) {
	switch {
	case c.Op.IsOrder():
		limit, _ := trait.Number(c.Value)
		return fmt.Sprintf(`%s AND JSONType(labels, %s) != 'String' AND toFloat64OrZero(JSONExtractRaw(labels, %[2]s)) %s toFloat64('%v')`, hasTerm(c.Key, ""), text(c.Name), c.Op, limit), nil
	case c.Field == query.Agent:
		return "agent = " + text(c.Value), nil
	case c.Field == query.User:
		return "user_id = " + text(c.Value), nil
	case c.Field == query.Status:
		return statusSQL + " = " + text(c.Value), nil
	case c.Field == query.Session && c.Value == "":
		return "session_id = ''", nil
	case c.Field == query.Session:
		session, err := s.findSession(ctx, c.Value)
		return inSessions("(" + number(session) + ")"), err
	case c.Field == query.Finding:
		return findingSQL(c.Value), nil
	case c.Value == "":
		return "NOT (" + hasTerm(c.Key, "") + ")", nil
	}
	return hasTerm(c.Key, c.Value), nil
}

func findingSQL(value string) string {
	switch model.Severity(value) {
	case "":
		return "finding_codes = ''"
	case model.SeverityError:
		return "errors > 0"
	case model.SeverityWarn:
		return "warnings > 0"
	}
	return "position(finding_codes, " + text(","+value+",") + ") > 0"
}
