package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/report"
	"github.com/agentcol/agentcol/internal/rollup"
)

var summed = "sum(" + strings.Join(rollup.SumColumns, "), sum(") + ")"

// AddUp implements report.Source. It reads the activity table or, under conditions, the shares of the runs that meet them.
func (s *Store) AddUp(ctx context.Context, within report.Window, where []query.Condition, passes ...report.Pass) error {
	if len(where) == 0 {
		return s.readSettled(ctx, func(q querier) (err error) {
			for _, p := range passes {
				err = errors.Join(err, readActivity(q, within, p))
			}
			return err
		})
	}
	return s.Profiles(ctx, within.Filter(where), query.WithFigures, func(run *query.Profile) {
		for i := range run.Buckets {
			if b := &run.Buckets[i]; within.From <= b.Minute && b.Minute < within.To {
				for _, p := range passes {
					p.Visit(report.Key{Agent: run.Agent, BucketKey: b.BucketKey}, &b.Sums)
				}
			}
		}
	})
}

func readActivity(q querier, within report.Window, p report.Pass) error {
	var key report.Key
	var sums assemble.Sums
	by := strings.Join(p.By, ", ")
	return within.Cover(p.Width, func(part report.Window, width int64) error {
		return each(q, `SELECT `+by+`, `+summed+` FROM activity WHERE width = ? AND at >= ? AND at < ? GROUP BY `+by,
			[]any{width, part.From, part.To}, rollup.AppendSums(p.Fields(&key), &sums), func() error { p.Visit(key, &sums); return nil })
	})
}

// Extent implements report.Source.
func (s *Store) Extent(ctx context.Context) (first, last int64, found bool, err error) {
	err = s.readSettled(ctx, func(q querier) (err error) {
		found, err = one(q, `SELECT at, (SELECT max(at) FROM activity WHERE width = ?1) FROM activity WHERE width = ?1 ORDER BY at LIMIT 1`, []any{report.Minute}, &first, &last)
		return err
	})
	return first, last, found, err
}

// Started implements report.Source.
func (s *Store) Started(ctx context.Context, within report.Window, where []query.Condition, visit func(*rollup.Run)) error {
	return s.readSettled(ctx, func(q querier) error {
		var c conditions
		c.add("+session != 0 AND start_ns >= ? AND start_ns < ?", within.From*int64(time.Second), within.To*int64(time.Second))
		if err := c.addWhere(q, where...); err != nil {
			return err
		}
		var r rollup.Run
		return each(q, `SELECT run_id, session_id, final_status, active_ns, `+strings.Join(rollup.SumColumns, ", ")+` FROM run_rollups r WHERE `+c.sql(),
			c.args, rollup.AppendSums([]any{&r.Name, &r.SessionID, &r.Final, &r.Active}, &r.Sums), func() error { visit(&r); return nil })
	})
}

// Census implements report.Source.
func (s *Store) Census(ctx context.Context) (report.Census, error) {
	c := report.Census{Dropped: map[string]int64{}, Unrecognised: map[string]int64{}}
	var name string
	var n int64
	err := s.read(ctx, func(q querier) error {
		_, err := one(q, `SELECT (SELECT count(*) FROM session_rollups) - (SELECT count(*) FROM run_rollups WHERE `+runlessSQL+` AND +session != 0)`, nil, &c.Sessions)
		return errors.Join(err,
			// Beside max(), SQLite takes a bare column from the row with the maximum.
			each(q, `SELECT unrecognised, count(*), max(length(unrecognised)) FROM run_rollups WHERE `+marked+` AND unrecognised != ''
				GROUP BY substr(unrecognised, 1, instr(unrecognised, char(10)))`, nil, []any{&name, &n, new(int)}, func() error { c.Unrecognised[name] = n; return nil }),
			each(q, `SELECT cause, count FROM dropped`, nil, []any{&name, &n}, func() error { c.Dropped[name] = n; return nil }))
	})
	return c, err
}
