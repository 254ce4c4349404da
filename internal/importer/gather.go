package importer

import (
	"cmp"
	"context"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/event"
)

// gathered holds small requests and files until they are worth a commit.
type gathered struct {
	traces ptrace.Traces
	logs   plog.Logs
	// records and size are those of both signals.
	records int
	size    int64
	// filed says that the spans are all from session files, to which order means nothing.
	filed bool
	// logged holds a hash of each log record.
	logged map[uint64]bool
}

func newGathered() gathered {
	return gathered{traces: ptrace.NewTraces(), logs: plog.NewLogs(), filed: true, logged: map[uint64]bool{}}
}

// addTraces takes over spans that came in size bytes of input.
func (im *Importer) addTraces(ctx context.Context, traces ptrace.Traces, size int64) error {
	count := traces.SpanCount()
	traces.ResourceSpans().MoveAndAppendTo(im.gathered.traces.ResourceSpans())
	return im.grow(ctx, count, size)
}

func (im *Importer) addOTLPTraces(ctx context.Context, traces ptrace.Traces, size int64) error {
	im.gathered.filed = false
	return im.addTraces(ctx, traces, size)
}

// addLogs keeps a request apart from any that it repeats: equal log records are as many in one batch, and one in two.
func (im *Importer) addLogs(ctx context.Context, logs plog.Logs, size int64) error {
	var hashes []uint64
	repeats := false
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				hash := dialect.Hash(record.EventName()) + uint64(dialect.LogTime(record))
				hashes, repeats = append(hashes, hash), repeats || im.gathered.logged[hash]
			}
		}
	}
	if repeats {
		if err := im.sendGathered(ctx); err != nil {
			return err
		}
	}
	for _, hash := range hashes {
		im.gathered.logged[hash] = true
	}
	logs.ResourceLogs().MoveAndAppendTo(im.gathered.logs.ResourceLogs())
	return im.grow(ctx, len(hashes), size)
}

func (im *Importer) grow(ctx context.Context, records int, size int64) error {
	im.gathered.records += records
	im.gathered.size += size
	if !event.ChunkFull(im.gathered.records, im.gathered.size) {
		return ctx.Err()
	}
	return im.sendGathered(ctx)
}

func (im *Importer) sendGathered(ctx context.Context) (err error) {
	full := im.gathered
	im.gathered = newGathered()
	if full.traces.ResourceSpans().Len() > 0 {
		if full.filed {
			ctx = context.WithValue(ctx, anyOrder{}, true)
		}
		err = im.pipeline.sendTraces(ctx, full.traces)
	}
	if full.logs.ResourceLogs().Len() > 0 {
		err = cmp.Or(err, im.pipeline.sendLogs(ctx, full.logs))
	}
	return err
}
