package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/drops"
	"github.com/agentcol/agentcol/internal/query"
)

// DefaultMemoryBytes bounds a Memory store that has no MaxBytes of its own.
const DefaultMemoryBytes = 64 << 20

// Settings say how a running collector wants its store kept.
type Settings struct {
	query.Policy
	Retention query.Retention
	Logger    *zap.Logger
}

// Configure saves the policy and starts the background work, which lasts until the store is closed.
func (s *Store) Configure(ctx context.Context, settings Settings) error {
	if s.path == Memory && settings.Retention.MaxBytes == 0 {
		settings.Retention.MaxBytes = DefaultMemoryBytes
	}
	s.settings.Store(&settings)
	s.startUpkeep()
	// A disk that is full must not keep the collector from starting, and its retention from making room.
	if err := s.savePolicy(ctx); err != nil && !isUnavailable(err) {
		return fmt.Errorf("saving the collector's policy: %w", err)
	}
	if err := s.noteListening(ctx); err != nil {
		s.warn(cannotNoteListening, err)
	}
	return nil
}

func (s *Store) startUpkeep() {
	openMu.Lock()
	defer openMu.Unlock()
	if s.stopUpkeep != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	s.stopUpkeep = func() { cancel(); wg.Wait() }
	// Settling takes at most a tenth of one core, however large the runs.
	settled := int64(-1)
	wg.Go(func() {
		s.repeat(ctx, 250*time.Millisecond, 10, "cannot update the figures of large runs", func(ctx context.Context) (err error) {
			if commits := s.writer.commits.Load(); commits != settled {
				// A damaged run is tried again only once something else has changed.
				if err = s.settle(ctx); !isUnavailable(err) {
					settled = commits
				}
			}
			return err
		})
	})
	wg.Go(func() {
		s.repeat(ctx, 250*time.Millisecond, 0, "cannot save the counts of what was dropped", s.saveDrops)
	})
	wg.Go(func() { s.repeat(ctx, listeningEvery, 0, cannotNoteListening, s.noteListening) })
	wg.Go(func() {
		s.repeat(ctx, time.Second, 0, "cannot apply retention", func(ctx context.Context) error {
			_, err := s.Prune(ctx, s.settings.Load().Retention)
			return err
		})
	})
	wg.Go(func() {
		s.repeat(ctx, time.Second, 0, "cannot finish what an earlier start left", func(ctx context.Context) error {
			return errors.Join(s.savePolicy(ctx), s.resumeDeletions(ctx), s.Upgrade(ctx, s.logUpgrade()))
		})
	})
}

// logUpgrade reports each tenth of the way.
func (s *Store) logUpgrade() query.Progress {
	logged := int64(-1)
	return func(done, total int64) {
		if logger := s.settings.Load().Logger; logger != nil && done*10/total != logged {
			logged = done * 10 / total
			logger.Warn("Moving old records to the new format; the database is in use meanwhile", zap.Int64("percent", done*100/total))
		}
	}
}

// repeat runs work until ctx ends, resting for pause, or rest times as long as the work took if that is more.
func (s *Store) repeat(ctx context.Context, pause time.Duration, rest int, failure string, work func(context.Context) error) {
	const pauseAfterFailure = 10 * time.Second
	for wait := pause; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		start := time.Now()
		err := work(ctx)
		wait = max(pause, time.Duration(rest)*time.Since(start))
		if err != nil && ctx.Err() == nil {
			s.warn(failure, err)
			wait = pauseAfterFailure
		}
	}
}

func (s *Store) warn(message string, err error) {
	if p := s.settings.Load(); p != nil && p.Logger != nil {
		p.Logger.Warn(message, zap.Error(err))
	}
}

// saveDrops adds the process's counts of dropped records to the database's.
func (s *Store) saveDrops(ctx context.Context) error {
	counts := drops.Take()
	if len(counts) == 0 {
		return nil
	}
	err := s.write(ctx, func(t *txn) error {
		for cause, n := range counts {
			if _, err := t.exec(`INSERT INTO dropped VALUES (?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count`, cause, n); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		for cause, n := range counts {
			drops.Add(cause, n)
		}
	}
	return err
}
