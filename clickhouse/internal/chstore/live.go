package chstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/place"
)

// Stop implements query.Basis.
func (s *Store) Stop(ctx context.Context, run model.Run) error {
	r, _, err := s.find(ctx, run.Ref)
	if err != nil {
		return err
	}
	return s.writer.submit(ctx, &job{entries: []entry{signal(r, stopRequest, 0)}})
}

// stopCache has the bundles of all runs that have been asked to stop, so that a collector answers for any other with no query.
type stopCache struct {
	mu      sync.RWMutex
	bundles map[uint64]bool
	// readAt is when the database was last asked, by its own clock, or 0.
	readAt int64
}

func (c *stopCache) add(bundles ...uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bundles == nil {
		c.bundles = map[uint64]bool{}
	}
	for _, id := range bundles {
		c.bundles[id] = true
	}
}

func (c *stopCache) note(runs []settledRun) {
	for _, r := range runs {
		if r.Stop {
			c.add(r.bundle)
		}
	}
}

// readStops learns of the stops that other processes have settled.
func (s *Store) readStops(ctx context.Context, now int64) error {
	// A tie has the time at which its settling began.
	bundles, err := values[uint64](ctx, s.conn, fmt.Sprintf(`SELECT bundle FROM agentcol_ties WHERE kind = %d AND seq > %d`, tieStop, s.stops.readAt-int64(10*timeout)))
	if err == nil {
		s.stops.add(bundles...)
		s.stops.readAt = now
	}
	return err
}

// Stops implements query.Control. In a collector it may be a moment behind, but an agent does not wait for it.
func (s *Store) Stops(ctx context.Context, runIDs []string) ([]string, error) {
	ids := make([]uint64, len(runIDs))
	for i, name := range runIDs {
		ids[i] = place.BundleID(name)
	}
	if s.settings.Load() != nil {
		s.stops.mu.RLock()
		ids = slices.DeleteFunc(ids, func(id uint64) bool { return !s.stops.bundles[id] })
		s.stops.mu.RUnlock()
	}
	if len(ids) == 0 {
		return []string{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	// A new start under the same id lifts the stop, and must not be told of it.
	if _, err := s.settle(ctx); err != nil {
		return nil, err
	}
	stopped, err := values[string](ctx, s.conn, `SELECT name FROM agentcol_runs FINAL WHERE (hour, id) IN (`+spotsOfIDs+`) AND stop`, setOf("ids", slices.Values(ids)))
	return slices.DeleteFunc(slices.Clone(runIDs), func(name string) bool { return !slices.Contains(stopped, name) }), err
}

// listeningEvery is how much of a run's silence is forgotten after a crash.
const listeningEvery = 5 * time.Second

// noteListening records that a collector is listening now. After a time in which this one
// was not, it first gives the open runs back the time for which none was. An idle one writes nothing.
func (s *Store) noteListening(ctx context.Context) error {
	wasListening := s.listening.Swap(false)
	var listened int64
	if _, err := s.loadJSON(ctx, engineOwner, "listened", &listened); err != nil {
		return err
	}
	awaited := fmt.Sprintf(`open_status != '' AND due_ms > %d`, listened/int64(time.Millisecond))
	needed, err := s.one(ctx, `SELECT due_ms FROM agentcol_runs WHERE `+awaited+` LIMIT 1`, new(int64))
	if needed && !wasListening {
		var runs []*runRow
		runs, err = s.readRuns(ctx, narrowly(awaited))
		j := &job{}
		for _, r := range runs {
			j.entries = append(j.entries, signal(r, outage, listened))
		}
		err = cmp.Or(err, s.writer.submit(ctx, j))
	}
	if needed && err == nil {
		err = s.saveJSON(ctx, engineOwner, "listened", s.writer.now())
	}
	s.listening.Store(err == nil)
	return err
}
