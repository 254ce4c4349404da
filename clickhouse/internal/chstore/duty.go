package chstore

import (
	"context"
	"sync"
	"time"
)

// A duty is work that one process does for all, such as telling of the runs that end. Its
// holder renews a note, and another takes it over once that is given up or grows old.
// No figure depends on it: two that take it at the same moment both work until they next look.
type duty struct {
	name string
	// term is how long the note holds.
	term time.Duration

	mu       sync.Mutex
	held     bool
	lookedAt time.Time
	// since is until when another last held it, in Unix nanoseconds.
	since int64
}

// lookEvery is how often a process looks at a duty's note, or renews it.
const lookEvery = 3 * time.Second

// tenure is the note of a duty. Holder is 0 once it has been given up.
type tenure struct {
	Holder uint64
	At     int64
}

// holds reports whether this process has a duty, taking it if it is free, and until when another had it.
func (s *Store) holds(ctx context.Context, d *duty) (held bool, since int64, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.lookedAt) < lookEvery {
		return d.held, d.since, nil
	}
	var last tenure
	if _, err := s.loadJSON(ctx, dutyOwner, d.name, &last); err != nil {
		return false, 0, err
	}
	now, err := s.readClock(ctx)
	if err != nil {
		return false, 0, err
	}
	held = last.Holder == s.journal.id || last.Holder == 0 || now.now-last.At > int64(d.term)
	if held {
		if err := s.saveJSON(ctx, dutyOwner, d.name, tenure{s.journal.id, now.now}); err != nil {
			return false, 0, err
		}
	}
	if last.Holder != s.journal.id {
		d.since = last.At
	}
	d.held, d.lookedAt = held, time.Now()
	return d.held, d.since, nil
}

// giveUp lets another process take a duty at once.
func (s *Store) giveUp(ctx context.Context, d *duty) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.held {
		return nil
	}
	d.held, d.lookedAt = false, time.Time{}
	return s.saveJSON(ctx, dutyOwner, d.name, tenure{At: s.writer.now()})
}
