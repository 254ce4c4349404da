package store

import (
	"encoding/binary"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/rollup"
	"github.com/agentcol/agentcol/internal/trait"
)

// A run's row has a hash of each of its query.Profile's terms, and the index by
// time holds those with every other column that a filter reads. A filter is
// then one pass over that index, which ends with the page. An index of the
// terms themselves would write a page somewhere else for each term of each run.

// termOf gives the eight bytes that stand for a term in a run's row.
func termOf(key query.Key, value string) []byte {
	return binary.BigEndian.AppendUint64(nil, rollup.Term(key, value))
}

// addWhere adds conditions on the run r.
func (c *conditions) addWhere(q querier, where ...query.Condition) error {
	for _, condition := range where {
		clause, args, err := conditionSQL(q, condition)
		if err != nil {
			return err
		}
		if condition.Op == query.IsNot {
			clause = "NOT (" + clause + ")"
		}
		c.add(clause, args...)
	}
	return nil
}

// conditionSQL gives the clause of a condition, or for IsNot, that of Is.
func conditionSQL(q querier, c query.Condition) (clause string, args []any, err error) {
	const hasTerm = "instr(r.terms, ?) IS TRUE" // A run with no terms has NULL.
	term := termOf(c.Key, c.Value)
	switch {
	case c.Op.IsOrder():
		number, _ := trait.Number(c.Value)
		return hasTerm + ` AND EXISTS (SELECT 1 FROM json_each(r.labels) WHERE key = ? AND type != 'text' AND value ` + string(c.Op) + ` ?)`,
			[]any{termOf(c.Key, ""), c.Name, number}, nil
	case c.Field == query.Agent:
		return "r.agent = ?", []any{c.Value}, nil
	case c.Field == query.User:
		return "r.user_id = ?", []any{c.Value}, nil
	case c.Field == query.Status:
		return statusSQL + " = ?", []any{c.Value}, nil
	case c.Field == query.Session && c.Value == "":
		return "r.session_id = ''", nil, nil
	case c.Field == query.Session:
		id, err := findSession(q, c.Value)
		return "r.session = ?", []any{id}, err
	case c.Field == query.Finding:
		clause, args = findingSQL(c.Value)
		return clause, args, nil
	case c.Value == "":
		return "NOT (" + hasTerm + ")", []any{term}, nil
	}
	return hasTerm, []any{term}, nil
}

func findingSQL(value string) (clause string, args []any) {
	switch model.Severity(value) {
	case "":
		return "r.finding_codes = ''", nil
	case model.SeverityError:
		return "r.errors > 0", nil
	case model.SeverityWarn:
		return "r.warnings > 0", nil
	}
	return "instr(r.finding_codes, ?)", []any{"," + value + ","}
}

// addSomeRun adds that the session s has a run that meets all the conditions. Where few runs do,
// they are found in the index. Where many do, a page of sessions is soon found by looking at each one's.
func (c *conditions) addSomeRun(q querier, where ...query.Condition) error {
	const few = 2000
	var ofRun conditions
	if err := ofRun.addWhere(q, where...); err != nil {
		return err
	}
	var found int
	var sessions string
	_, err := one(q, `SELECT count(*), json_group_array(session) FROM (SELECT session FROM run_rollups r WHERE listed = 1 AND `+ofRun.sql()+` LIMIT ?)`,
		append(ofRun.args, few), &found, &sessions)
	if found < few {
		c.add(`s.id IN (SELECT value FROM json_each(?))`, sessions)
	} else {
		c.add(`EXISTS (SELECT 1 FROM run_rollups r WHERE r.session = s.id AND `+ofRun.sql()+`)`, ofRun.args...)
	}
	return err
}
