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

// committer stands before the exporter. It commits in order on its own
// goroutine, so that the next batch is parsed and redacted meanwhile, and it is
// the place to retry: the processors have run, and do not see a batch twice.
type committer struct {
	traces consumer.Traces
	logs   consumer.Logs

	jobs chan func(context.Context) error
	// done closes after the last job, or the first that failed, which sets err.
	done chan struct{}
	err  error
	// accepted and runs may be read after finish.
	accepted int
	runs     runSet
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

func (c *committer) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c *committer) ConsumeTraces(_ context.Context, traces ptrace.Traces) error {
	return c.enqueue(func(ctx context.Context) error {
		c.runs.addTraces(traces)
		return c.traces.ConsumeTraces(ctx, traces)
	})
}

func (c *committer) ConsumeLogs(_ context.Context, logs plog.Logs) error {
	return c.enqueue(func(ctx context.Context) error {
		c.runs.addLogs(logs)
		return c.logs.ConsumeLogs(ctx, logs)
	})
}

// accept counts records once everything sent before is committed.
func (c *committer) accept(ctx context.Context, count int) error {
	err := c.enqueue(func(context.Context) error {
		c.accepted += count
		return nil
	})
	return cmp.Or(err, ctx.Err())
}

func (c *committer) finish() error {
	close(c.jobs)
	<-c.done
	return c.err
}
