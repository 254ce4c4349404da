package importer

import (
	"cmp"
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// patience is how long one commit is tried while the store refuses it.
const patience = 2 * time.Minute

// committer passes batches on in order, on its own goroutine, so that the next
// is read meanwhile. It is also the place that tries again after a refusal.
type committer struct {
	jobs chan func(context.Context) error
	// done closes after the last job, or the first that failed, which sets err.
	done chan struct{}
	err  error
	// accepted may be read after finish.
	accepted int
}

// startCommitter retries until ctx ends, but never abandons a commit that is under way.
func startCommitter(ctx context.Context, onWait func(error)) *committer {
	c := &committer{jobs: make(chan func(context.Context) error, 1), done: make(chan struct{})}
	go func() {
		defer close(c.done)
		for job := range c.jobs {
			_, c.err = backoff.Retry(ctx, func() (any, error) {
				err := job(context.WithoutCancel(ctx))
				if consumererror.IsPermanent(err) {
					err = backoff.Permanent(err)
				}
				return nil, err
			}, backoff.WithBackOff(backoff.NewConstantBackOff(250*time.Millisecond)), backoff.WithMaxElapsedTime(patience),
				backoff.WithNotify(func(err error, _ time.Duration) { onWait(err) }))
			if c.err != nil {
				return
			}
		}
	}()
	return c
}

func (c *committer) enqueue(job func(context.Context) error) error {
	select {
	case c.jobs <- job:
		return nil
	case <-c.done:
		return c.err
	}
}

func (c *committer) traces(next consumer.ConsumeTracesFunc) consumer.Traces {
	queued, _ := consumer.NewTraces(func(_ context.Context, td ptrace.Traces) error { // It fails only for no function.
		return c.enqueue(func(ctx context.Context) error { return next(ctx, td) })
	})
	return queued
}

func (c *committer) logs(next consumer.ConsumeLogsFunc) consumer.Logs {
	queued, _ := consumer.NewLogs(func(_ context.Context, ld plog.Logs) error {
		return c.enqueue(func(ctx context.Context) error { return next(ctx, ld) })
	})
	return queued
}

// accept counts records once everything sent before is committed.
func (c *committer) accept(ctx context.Context, count int) error {
	err := c.enqueue(func(context.Context) error {
		c.accepted += count
		return nil
	})
	return cmp.Or(err, ctx.Err())
}

// wait returns once everything sent before is committed.
func (c *committer) wait() error {
	reached := make(chan struct{})
	if err := c.enqueue(func(context.Context) error { close(reached); return nil }); err != nil {
		return err
	}
	select {
	case <-reached:
		return nil
	case <-c.done:
		return c.err
	}
}

func (c *committer) finish() error {
	close(c.jobs)
	<-c.done
	return c.err
}
