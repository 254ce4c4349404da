// Package upkeep runs the background work of a collector's database.
package upkeep

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/drops"
	"github.com/agentcol/agentcol/internal/query"
)

// A Task is work that is done again and again.
type Task struct {
	// Pause is the wait after each time, or Rest times as long as the work took if that is more.
	Pause time.Duration
	Rest  int
	// Failure is what the log says of an error.
	Failure string
	Work    func(context.Context) error
}

const pauseAfterFailure = 10 * time.Second

// Start runs each task until stop is called, which waits for them.
func Start(warn func(message string, err error), tasks ...Task) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	for _, t := range tasks {
		wg.Go(func() { t.repeat(ctx, warn) })
	}
	return func() { cancel(); wg.Wait() }
}

func (t Task) repeat(ctx context.Context, warn func(string, error)) {
	for wait := t.Pause; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		start := time.Now()
		err := t.Work(ctx)
		wait = max(t.Pause, time.Duration(t.Rest)*time.Since(start))
		if err != nil && ctx.Err() == nil {
			warn(t.Failure, err)
			wait = pauseAfterFailure
		}
	}
}

// Contain turns a fault in assembling one run into an error, which must not end the process.
func Contain(work func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error in the store: %v", fault)
		}
	}()
	return work()
}

// SaveDrops gives save the process's counts of dropped records since the last time that it succeeded.
func SaveDrops(save func(counts map[string]int64) error) error {
	counts := drops.Take()
	if len(counts) == 0 {
		return nil
	}
	err := save(counts)
	if err != nil {
		for cause, n := range counts {
			drops.Add(cause, n)
		}
	}
	return err
}

// LogUpgrade reports each tenth of the way.
func LogUpgrade(logger *zap.Logger) query.Progress {
	logged := int64(-1)
	return func(done, total int64) {
		if logger != nil && done*10/total != logged {
			logged = done * 10 / total
			logger.Warn("Moving old records to the new format; the database is in use meanwhile", zap.Int64("percent", done*100/total))
		}
	}
}
