package store

import (
	"context"
	"math"
	"time"
)

// A run is over once it has been silent for long enough, but only silence that a
// collector was there to hear counts. So the database keeps when one last listened.

// listeningEvery is how much of a run's silence is forgotten after a crash.
const listeningEvery = 5 * time.Second

const cannotNoteListening = "cannot note for how long runs have been silent"

// awaited selects the runs that silence had yet to end when a collector last listened.
const awaited = `open_status != '' AND ends_ms > (SELECT listened_ms FROM counters) AND ends_ms < ?1`

// noteListening records that a collector is listening now. An idle one writes nothing.
func (s *Store) noteListening(ctx context.Context) error {
	var needed bool
	err := s.read(ctx, func(q querier) error {
		_, err := one(q, `SELECT EXISTS (SELECT 1 FROM run_rollups WHERE `+awaited+`)`, []any{int64(math.MaxInt64)}, &needed)
		return err
	})
	if needed && err == nil {
		err = s.write(ctx, (*txn).noteListening)
	}
	if err == nil {
		s.listening.Store(true)
	}
	return err
}

func (t *txn) noteListening() error {
	if !t.store.listening.Load() {
		if err := t.discountDowntime(); err != nil {
			return err
		}
	}
	_, err := t.exec(`UPDATE counters SET listened_ms = ?`, t.now.UnixMilli())
	return err
}

// discountDowntime gives each awaited run back the time for which no collector listened.
func (t *txn) discountDowntime() error {
	const downtime = `max(0, ?2 - max(touched_ms, (SELECT listened_ms FROM counters)))`
	ids, err := column[int64](t, `SELECT id FROM run_rollups WHERE `+awaited, int64(math.MaxInt64))
	// One at a time, since SQLite holds every page that a statement changes in memory until that ends.
	for i := 0; i < len(ids) && err == nil; i++ {
		_, err = t.exec(`UPDATE run_rollups SET ends_ms = ends_ms + `+downtime+`, touched_ms = touched_ms + `+downtime+` WHERE id = ?1`, ids[i], t.now.UnixMilli())
	}
	t.cache.dataVersion = -1 // The next transaction reads the rows again.
	return err
}
