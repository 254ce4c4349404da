package importer

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// patience is how long one commit is tried while the store refuses it.
const patience = 2 * time.Minute

// committer passes batches on in the background, so that the next is read
// meanwhile. It is also the place that tries again after a refusal.
type committer struct {
	ctx    context.Context
	onWait func(error)
	// mu guards the jobs under way, oldest first, and err, that of the first that failed.
	mu   sync.Mutex
	jobs []*job
	err  error
	// accepted may be read after wait.
	accepted int
}

type job struct {
	// done closes once this job and all before it are over. err is then the first failure among them.
	done chan struct{}
	err  error
}

// maxJobs is two batches and their counts.
const maxJobs = 4

// anyOrder marks a context whose batch need not wait for the one before, and so is encoded while that is written.
type anyOrder struct{}

// startCommitter retries until ctx ends, but never abandons a commit that is under way.
func startCommitter(ctx context.Context, onWait func(error)) *committer {
	return &committer{ctx: ctx, onWait: onWait}
}

func (c *committer) enqueue(inOrder bool, run func(context.Context) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.leave(maxJobs - 1); err != nil {
		return err
	}
	next, before := &job{done: make(chan struct{})}, func() error { return nil }
	if len(c.jobs) > 0 {
		before = c.jobs[len(c.jobs)-1].wait
	}
	c.jobs = append(c.jobs, next)
	go func() {
		defer close(next.done)
		var err error
		if !inOrder || before() == nil {
			err = c.retry(run)
		}
		next.err = cmp.Or(before(), err)
	}()
	return nil
}

func (j *job) wait() error {
	<-j.done
	return j.err
}

// leave waits until at most n jobs are under way.
func (c *committer) leave(n int) error {
	for len(c.jobs) > n {
		c.err, c.jobs = cmp.Or(c.err, c.jobs[0].wait()), c.jobs[1:]
	}
	return c.err
}

func (c *committer) retry(run func(context.Context) error) error {
	_, err := backoff.Retry(c.ctx, func() (any, error) {
		err := run(context.WithoutCancel(c.ctx))
		if consumererror.IsPermanent(err) {
			err = backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(250*time.Millisecond)), backoff.WithMaxElapsedTime(patience),
		backoff.WithNotify(func(err error, _ time.Duration) { c.onWait(err) }))
	return err
}

func (c *committer) traces(next consumer.ConsumeTracesFunc) consumer.Traces {
	queued, _ := consumer.NewTraces(func(ctx context.Context, td ptrace.Traces) error { // It fails only for no function.
		return c.enqueue(ctx.Value(anyOrder{}) == nil, func(ctx context.Context) error { return next(ctx, td) })
	})
	return queued
}

func (c *committer) logs(next consumer.ConsumeLogsFunc) consumer.Logs {
	queued, _ := consumer.NewLogs(func(_ context.Context, ld plog.Logs) error {
		return c.enqueue(true, func(ctx context.Context) error { return next(ctx, ld) })
	})
	return queued
}

// accept counts records once everything sent before is committed.
func (c *committer) accept(ctx context.Context, count int) error {
	err := c.enqueue(true, func(context.Context) error {
		c.accepted += count
		return nil
	})
	return cmp.Or(err, ctx.Err())
}

// wait returns once everything sent before is committed.
func (c *committer) wait() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.leave(0)
}
