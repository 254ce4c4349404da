package chstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/report"
	"github.com/agentcol/agentcol/internal/rollup"
)

var summedBuckets = "sum(b." + strings.Join(rollup.SumColumns, "), sum(b.") + ")"

// filterOf selects the runs that have activity in a window.
func filterOf(within report.Window, where []query.Condition) query.Filter {
	if within == report.Always {
		return query.Filter{Where: where}
	}
	return within.Filter(where)
}

// AddUp implements report.Source. One query makes all the passes.
func (s *Store) AddUp(ctx context.Context, within report.Window, where []query.Condition, passes ...report.Pass) error {
	if _, err := s.settle(ctx); err != nil {
		return err
	}
	selected, err := s.broadly(ctx, filterOf(within, where))
	if err != nil {
		return err
	}
	all := report.Pass{Width: report.Day}
	for _, p := range passes {
		all.Width, all.By = min(all.Width, p.Width), append(all.By, p.By...)
	}
	slices.Sort(all.By)
	all.By = slices.Compact(all.By)
	columns := make([]string, len(all.By))
	for i, name := range all.By {
		columns[i] = cmp.Or(map[string]string{
			"agent": "agent", "at": fmt.Sprintf("greatest(intDiv(b.at, %d) * %[1]d, %d)", all.Width, within.From),
		}[name], "b."+name)
	}
	var key report.Key
	var sums assemble.Sums
	by := strings.Join(columns, ", ")
	return s.each(ctx, fmt.Sprintf(`SELECT %s, %s FROM agentcol_runs FINAL ARRAY JOIN b WHERE %s AND b.at >= %d AND b.at < %d GROUP BY %[1]s`, by, summedBuckets, selected, within.From, within.To),
		rollup.AppendSums(all.Fields(&key), &sums), func() error {
			for _, p := range passes {
				p.Visit(key, &sums)
			}
			return nil
		})
}

// Extent implements report.Source.
func (s *Store) Extent(ctx context.Context) (first, last int64, found bool, err error) {
	if _, err := s.settle(ctx); err != nil {
		return 0, 0, false, err
	}
	_, err = s.one(ctx, `SELECT minArray(b.at), maxArray(b.at), toBool(count() > 0) FROM agentcol_runs FINAL WHERE notEmpty(b.at)`, &first, &last, &found)
	return first, last, found, err
}

// Started implements report.Source.
func (s *Store) Started(ctx context.Context, within report.Window, where []query.Condition, visit func(*rollup.Run)) error {
	if _, err := s.settle(ctx); err != nil {
		return err
	}
	selected, err := s.broadly(ctx, filterOf(within, where))
	if err != nil {
		return err
	}
	var r rollup.Run
	return s.each(ctx, `SELECT name, session_id, final_status, active_ns, `+strings.Join(rollup.SumColumns, ", ")+` FROM agentcol_runs FINAL
		WHERE `+selected+` AND start_ns >= `+number(within.From*int64(time.Second)), rollup.AppendSums([]any{&r.Name, &r.SessionID, &r.Final, &r.Active}, &r.Sums),
		func() error { visit(&r); return nil })
}

// Census implements report.Source.
func (s *Store) Census(ctx context.Context) (c report.Census, err error) {
	c = report.Census{Dropped: map[string]int64{}, Unrecognised: map[string]int64{}}
	_, err = s.one(ctx, `SELECT toInt64(countIf(session = id) + uniqExactIf(session, session != id)) FROM agentcol_runs FINAL WHERE listed AND NOT `+runlessSQL, &c.Sessions)
	if err != nil {
		return c, err
	}
	var mark string
	var n int64
	err = s.each(ctx, `SELECT argMax(unrecognised, (length(unrecognised), unrecognised)), toInt64(count()) FROM agentcol_runs FINAL WHERE `+narrowly(`unrecognised != ''`)+`
		GROUP BY splitByChar('\n', unrecognised)[1]`, []any{&mark, &n}, func() error { c.Unrecognised[mark] = n; return nil })
	if err != nil {
		return c, err
	}
	counts, err := s.Bookmarks(ctx, droppedOwner)
	for key, value := range counts {
		_, cause, _ := strings.Cut(key, " ")
		n, _ := strconv.ParseInt(string(value), 10, 64)
		c.Dropped[cause] += n
	}
	return c, err
}

// Profiles implements query.Reader.
func (s *Store) Profiles(ctx context.Context, f query.Filter, parts query.Parts, visit func(*query.Profile)) error {
	if _, err := s.settle(ctx); err != nil {
		return err
	}
	selected, err := s.broadly(ctx, f)
	if err != nil {
		return err
	}
	var r rollup.Profile
	columns := `name, agent, user_id, session_id, ` + statusSQL + `, finding_codes, start_ns, end_ns, traits`
	dest := []any{&r.Name, &r.Agent, &r.User, &r.Session, &r.Status, &r.Codes, &r.Start, &r.End, &r.Traits}
	if parts&query.WithFigures != 0 {
		columns, dest = columns+`, buckets`, append(dest, &r.Buckets)
	}
	if parts&query.WithTimings != 0 {
		columns, dest = columns+`, timings`, append(dest, &r.Timings)
	}
	var p query.Profile
	return s.each(ctx, `SELECT `+columns+` FROM agentcol_runs FINAL WHERE `+selected, dest, func() error {
		err := r.Unpack(&p)
		if err == nil {
			visit(&p)
		}
		return err
	})
}
