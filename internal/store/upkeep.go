package store

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/drops"
	"github.com/agentcol/agentcol/internal/query"
)

// DefaultMemoryBytes bounds a Memory store that has no MaxBytes of its own.
const DefaultMemoryBytes = 64 << 20

// Policy is how a running collector wants its store kept.
type Policy struct {
	// IdleTimeout and AbandonAfter are how long a run may be silent; 0 is model's default.
	IdleTimeout, AbandonAfter time.Duration
	Budgets                   []assemble.Budget
	Retention                 query.Retention
	Logger                    *zap.Logger
}

// Configure sets the policy and starts the background work, which lasts until the store is closed.
func (s *Store) Configure(p Policy) {
	if s.path == Memory && p.Retention.MaxBytes == 0 {
		p.Retention.MaxBytes = DefaultMemoryBytes
	}
	s.policy.Store(&p)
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
				if err = s.settle(ctx); err == nil {
					settled = commits
				}
			}
			return err
		})
	})
	wg.Go(func() {
		s.repeat(ctx, 250*time.Millisecond, 0, "cannot save the counts of what was dropped", s.saveDrops)
	})
	wg.Go(func() {
		s.repeat(ctx, time.Second, 0, "cannot apply retention", func(ctx context.Context) error {
			if keep := s.policy.Load().Retention; keep != (query.Retention{}) {
				_, err := s.Prune(ctx, keep)
				return err
			}
			return nil
		})
	})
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
		if wait = max(pause, time.Duration(rest)*time.Since(start)); err != nil && ctx.Err() == nil {
			s.warn(failure, err)
			wait = pauseAfterFailure
		}
	}
}

func (s *Store) warn(message string, err error) {
	if p := s.policy.Load(); p != nil && p.Logger != nil {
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
