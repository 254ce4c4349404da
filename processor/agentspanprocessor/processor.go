package agentspanprocessor

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/dialect"
)

const (
	// sweepEvery is how late, at most, a silent run gets its root.
	sweepEvery = time.Second
	// rootsPerBatch bounds the batches that the processor starts itself.
	rootsPerBatch = 1000
)

type spanProcessor struct {
	config    *Config
	labeler   *dialect.Labeler
	ancestors *ancestors
	runs      *runTable
	unread    *unreadScopes
	next      consumer.Traces
	logger    *zap.Logger

	stop    context.CancelFunc
	sweeper sync.WaitGroup
}

// An item is a labelled span of the batch in hand.
type item struct {
	dialect.Label
	span     ptrace.Span
	resource pcommon.Resource
	// hasChildren is known only in a batch that has a run_id.
	hasChildren bool
}

func newSpanProcessor(config *Config, labeler *dialect.Labeler, logger *zap.Logger, next consumer.Traces) *spanProcessor {
	return &spanProcessor{
		config: config, labeler: labeler, ancestors: newAncestors(), runs: newRunTable(config),
		unread: &unreadScopes{logger: logger}, next: next, logger: logger, stop: func() {},
	}
}

func (p *spanProcessor) Capabilities() consumer.Capabilities { return mutates }

func (p *spanProcessor) ConsumeTraces(ctx context.Context, td ptrace.Traces) error {
	items := make([]item, 0, td.SpanCount())
	reader := p.labeler.NewReader()
	for _, rs := range td.ResourceSpans().All() {
		for _, ss := range rs.ScopeSpans().All() {
			reader.Enter(rs.Resource(), ss.Scope())
			for _, span := range ss.Spans().All() {
				items = append(items, item{Label: reader.Span(span), span: span, resource: rs.Resource()})
			}
		}
	}
	p.unread.report(items)
	p.ancestors.guessRuns(items)

	flat := p.gather(items)
	if len(flat.members)+len(flat.runless)+len(flat.annotations) == 0 {
		return p.next.ConsumeTraces(ctx, td)
	}
	change := p.runs.add(flat.runs, time.Now())
	flat.place(td)
	appendRoots(td, change.closed)
	err := p.next.ConsumeTraces(ctx, td)
	if err != nil {
		p.runs.undo(change)
	}
	return err
}

func (p *spanProcessor) Start(context.Context, component.Host) error {
	ctx, stop := context.WithCancel(context.Background())
	p.stop = stop
	p.sweeper.Go(func() {
		ticker := time.NewTicker(min(sweepEvery, p.config.IdleTimeout, p.config.AbandonAfter))
		defer ticker.Stop()
		for failing := false; ; {
			select {
			case <-ctx.Done():
				return
			case now := <-ticker.C:
				err := p.emit(ctx, p.runs.closeSilent(now))
				if err != nil && !failing && ctx.Err() == nil {
					p.logger.Warn("The roots of idle runs were refused", zap.Error(err))
				}
				failing = err != nil
			}
		}
	})
	return nil
}

func (p *spanProcessor) Shutdown(ctx context.Context) error {
	p.stop()
	p.sweeper.Wait()
	return p.emit(ctx, p.runs.closeAll())
}

// emit sends the roots of runs that no batch closed. Those that may yet be
// taken go back into the table, for the next sweep.
func (p *spanProcessor) emit(ctx context.Context, runs []*run) error {
	var refusal error
	sent := 0
	for chunk := range slices.Chunk(runs, rootsPerBatch) {
		td := ptrace.NewTraces()
		appendRoots(td, chunk)
		if err := p.next.ConsumeTraces(ctx, td); consumererror.IsPermanent(err) {
			refusal = err
		} else if err != nil {
			p.runs.undo(change{closed: runs[sent:]})
			return err
		}
		sent += len(chunk)
	}
	return refusal
}
