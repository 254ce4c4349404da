package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/upkeep"
)

// DefaultMemoryBytes bounds a Memory store that has no MaxBytes of its own.
const DefaultMemoryBytes = 64 << 20

// Configure saves the policy and starts the background work, which lasts until the store is closed.
func (s *Store) Configure(ctx context.Context, settings query.Settings) error {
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
	settled := int64(-1)
	settle := func(ctx context.Context) (err error) {
		if commits := s.writer.commits.Load(); commits != settled {
			// A damaged run is tried again only once something else has changed.
			err = s.settle(ctx)
			if !isUnavailable(err) {
				settled = commits
			}
		}
		return err
	}
	s.stopUpkeep = upkeep.Start(s.warn,
		// Settling takes at most a tenth of one core, however large the runs.
		upkeep.Task{Pause: 250 * time.Millisecond, Rest: 10, Failure: "cannot update the figures of large runs", Work: settle},
		upkeep.Task{Pause: 250 * time.Millisecond, Failure: "cannot save the counts of what was dropped", Work: s.saveDrops},
		upkeep.Task{Pause: listeningEvery, Failure: cannotNoteListening, Work: s.noteListening},
		upkeep.Task{Pause: time.Second, Failure: "cannot apply retention", Work: func(ctx context.Context) error {
			_, err := s.Prune(ctx, s.settings.Load().Retention)
			return err
		}},
		upkeep.Task{Pause: time.Second, Failure: "cannot finish what an earlier start left", Work: func(ctx context.Context) error {
			return errors.Join(s.savePolicy(ctx), s.resumeDeletions(ctx), s.Upgrade(ctx, upkeep.LogUpgrade(s.settings.Load().Logger)))
		}})
}

func (s *Store) warn(message string, err error) {
	if p := s.settings.Load(); p != nil && p.Logger != nil {
		p.Logger.Warn(message, zap.Error(err))
	}
}

// saveDrops adds the process's counts of dropped records to the database's.
func (s *Store) saveDrops(ctx context.Context) error {
	return upkeep.SaveDrops(func(counts map[string]int64) error {
		return s.write(ctx, func(t *txn) error {
			for cause, n := range counts {
				if _, err := t.exec(`INSERT INTO dropped VALUES (?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count`, cause, n); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
