package chstore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"
	"sync"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/rollup"
)

// No gateway knows its own share of a total, since several may settle one run. So the watchers of
// one gateway are told how the whole database's totals move: each hour with new rows is added up again.

// watchers follow the totals.
type watchers struct {
	funcs sync.Map

	// mu guards the rest.
	mu sync.Mutex
	// since is when watching began, and readAt when the totals were last read, at a version.
	since, readAt int64
	version       uint64
	hours         map[uint32]*watchedHour
}

type watchedHour struct {
	totals    map[query.Change]assemble.Sums
	changedAt int64
}

// forgetAfter is when an hour that has not changed is dropped from memory.
const forgetAfter = int64(48 * time.Hour)

// Watch implements query.Control. It tells one collector of every process's commits, a moment later.
func (s *Store) Watch(f func([]query.Change)) (cancel func()) {
	w := &s.watchers
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.since == 0 {
		w.since, w.hours = s.writer.now(), map[uint32]*watchedHour{}
	}
	w.funcs.Store(&f, f)
	return func() { w.funcs.Delete(&f) }
}

// hush keeps watchers from being told of the changes to some hours, which a deletion or a rebuild is about to make.
func (s *Store) hush(ctx context.Context, hours []uint32) (end func() error, err error) {
	mark := func(until time.Duration) error {
		notes := map[string][]byte{}
		for _, hour := range hours {
			notes[number(hour)] = []byte(number(s.writer.now() + int64(until)))
		}
		return s.SaveBookmarks(ctx, quietOwner, notes)
	}
	return func() error { return mark(0) }, mark(time.Hour)
}

func (s *Store) notifyWatchers(ctx context.Context) error {
	w := &s.watchers
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.since == 0 {
		return nil
	}
	held, since, err := s.holds(ctx, &s.counting)
	if !held {
		return err
	}
	if since > w.since { // Another has counted up to then.
		w.since, w.hours = since, map[uint32]*watchedHour{}
	}
	if s.followed.Load() <= w.version {
		return nil
	}
	st, err := s.readState(ctx)
	if err != nil {
		return err
	}
	// A run from before an hour was last in memory is no news.
	fresh, old := map[uint32]map[query.Change]assemble.Sums{}, map[uint32]map[query.Change]assemble.Sums{}
	var hour uint32
	var key query.Change
	var isOld bool
	var sums assemble.Sums
	err = s.each(ctx, fmt.Sprintf(`SELECT hour, agent, b.grp, b.name, toBool(first_seq < %d), %s FROM agentcol_runs FINAL LEFT ARRAY JOIN b
		WHERE hour IN (SELECT DISTINCT hour FROM agentcol_runs WHERE written_ns > %d) GROUP BY 1, 2, 3, 4, 5`,
		max(w.since, st.now-forgetAfter/2), summedBuckets, max(w.since, w.readAt-int64(timeout))),
		rollup.AppendSums([]any{&hour, &key.Agent, &key.Group, &key.Name, &isOld}, &sums), func() error {
			addTo(fresh, hour, key, &sums)
			if isOld {
				addTo(old, hour, key, &sums)
			}
			return nil
		})
	if err != nil {
		return err
	}
	quiet, err := s.Bookmarks(ctx, quietOwner)
	if err != nil {
		return err
	}
	var changes []query.Change
	for hour, totals := range fresh {
		before := cmp.Or(w.hours[hour], &watchedHour{totals: old[hour]})
		if until, _ := strconv.ParseInt(string(quiet[number(hour)]), 10, 64); until < max(w.since, w.readAt) {
			changes = appendChanges(changes, before.totals, totals)
		}
		w.hours[hour] = &watchedHour{totals, st.now}
	}
	maps.DeleteFunc(w.hours, func(_ uint32, h *watchedHour) bool { return h.changedAt < st.now-forgetAfter })
	w.readAt, w.version = st.now, st.version
	for _, f := range w.funcs.Range {
		if len(changes) > 0 {
			f.(func([]query.Change))(changes)
		}
	}
	return nil
}

func addTo(hours map[uint32]map[query.Change]assemble.Sums, hour uint32, key query.Change, sums *assemble.Sums) {
	if hours[hour] == nil {
		hours[hour] = map[query.Change]assemble.Sums{}
	}
	total := hours[hour][key]
	total.Add(sums, 1)
	hours[hour][key] = total
}

func appendChanges(changes []query.Change, before, after map[query.Change]assemble.Sums) []query.Change {
	keys := maps.Clone(after)
	maps.Copy(keys, before)
	for change := range keys {
		was, is := before[change], after[change]
		is.Add(&was, -1)
		if change.Group != "" && is != (assemble.Sums{}) {
			change.Sums = is
			changes = append(changes, change)
		}
	}
	return changes
}
