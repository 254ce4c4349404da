package store

import (
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/query"
)

// window is a period in whole minutes, as Unix seconds. Every report goes through
// it, so that all give the same totals for the same period.
type window struct{ from, to int64 }

// always ends at the start of a day, later than any activity.
var always = window{0, math.MaxInt64 / int64(time.Second) / day * day}

func windowOf(p query.Period) window {
	s := window{max(0, p.Since.Unix()) / minute * minute, always.to}
	if !p.Until.IsZero() {
		s.to = min(s.to, roundUp(p.Until.Unix(), minute))
	}
	return s
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

// widestIn gives the widest period of the activity table that never crosses a midnight, or a full hour, in the zone.
func (s window) widestIn(zone *time.Location) int64 {
	width := int64(day)
	// The zone's rules for the years to come repeat those of now.
	last := min(s.to, max(s.from, time.Now().Unix())+400*day)
	for at := time.Unix(s.from, 0).In(zone); !at.IsZero() && at.Unix() <= last; _, at = at.ZoneBounds() {
		if _, offset := at.Zone(); offset%hour != 0 {
			return minute
		} else if offset != 0 {
			width = hour
		}
	}
	return width
}

var (
	summed   = "sum(" + strings.Join(sumColumns, "), sum(") + ")"
	narrower = map[int64]int64{day: hour, hour: minute}
)

// eachActivity visits the window's activity, added up over the columns that are
// not in by. It reads periods of the given width, and narrower ones at the
// window's ends, so a key can come more than once.
func (s window) eachActivity(q querier, width int64, by []string, visit func(activityKey, *assemble.Sums)) error {
	whole := window{roundUp(s.from, width), s.to / width * width}
	if s.from >= s.to {
		return nil
	} else if whole.from >= whole.to {
		return s.eachActivity(q, narrower[width], by, visit)
	}
	for _, end := range []window{{s.from, whole.from}, {whole.to, s.to}} {
		if err := end.eachActivity(q, max(minute, narrower[width]), by, visit); err != nil {
			return err
		}
	}
	var key activityKey
	var sums assemble.Sums
	columns := map[string]any{"at": &key.Minute, "agent": &key.agent, "type": &key.Type, "grp": &key.Group, "name": &key.Name}
	var dest []any
	for _, name := range by {
		dest = append(dest, columns[name])
	}
	list := strings.Join(by, ", ")
	return each(q, `SELECT `+list+`, `+summed+` FROM activity WHERE width = ? AND at >= ? AND at < ? GROUP BY `+list,
		[]any{width, whole.from, whole.to}, appendSums(dest, &sums), func() error {
			visit(key, &sums)
			return nil
		})
}

// A pass is one way of adding up activity, with the arguments of eachActivity.
type pass struct {
	width int64
	by    []string
	visit func(activityKey, *assemble.Sums)
}

// addUp makes each pass over the window's activity: the table of it or, under conditions, the shares of the runs that meet them.
func (s *Store) addUp(ctx context.Context, within window, where []query.Condition, passes ...pass) error {
	if len(where) == 0 {
		return s.readSettled(ctx, func(q querier) (err error) {
			for _, p := range passes {
				err = errors.Join(err, within.eachActivity(q, p.width, p.by, p.visit))
			}
			return err
		})
	}
	f := query.Filter{Where: where, Since: time.Unix(within.from, 0), Until: time.Unix(within.to, 0)}
	return s.Profiles(ctx, f, query.WithFigures, func(run *query.Profile) {
		for i := range run.Buckets {
			if b := &run.Buckets[i]; within.from <= b.Minute && b.Minute < within.to {
				for _, p := range passes {
					p.visit(activityKey{minute, run.Agent, b.BucketKey}, &b.Sums)
				}
			}
		}
	})
}
