package agenteventreceiver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/event"
)

const (
	// chunksPerTurn keeps one long file from holding up the others.
	chunksPerTurn = 16
	// More than backlogSize unread bytes are sent in backlogLanes.
	backlogSize  = 256 << 10
	backlogLanes = 4
	// maxLogged is how many of a chunk's bad lines are named in the log.
	maxLogged = 10
)

var errRefused = errors.New("refused for now")

// chunk is a stretch of a file, and the checkpoint that follows it.
type chunk struct {
	lanes      []lane
	rejections event.Rejections
	after      checkpoint
	// err is io.EOF for the last chunk.
	err error
}

// lane holds a chunk's events of some of its runs. Lanes are sent at the same
// time, which uses several cores and keeps each run in order.
type lane struct {
	batch event.Batch
	err   error
}

// drain sends the file's unread events. If final, no more will be written, so
// a half-written last line is a bad one.
func (f *file) drain(ctx context.Context, out *outlet, arrival time.Time, final bool) error {
	if err := f.open(); err != nil {
		return err
	}
	if f.Position.Offset == 0 && !isPlainText(f.handle) {
		f.drained = f.info
		return fmt.Errorf("%s is compressed or UTF-16, and cannot be followed: use agentcol import", f.Path)
	}
	late := !f.live
	f.live, f.activeAt = false, arrival
	unread := io.NewSectionReader(f.handle, f.Position.Offset, max(f.info.Size()-f.Position.Offset, 0))
	reader := event.Resume(unread, f.Position, !final)
	lanes := 1
	if unread.Size() > backlogSize {
		lanes, late = backlogLanes, true
	}
	next := f.readChunk(reader, f.checkpoint, lanes, late)
	for turn := 1; ; turn++ {
		current := next
		var sending sync.WaitGroup
		for i := range current.lanes {
			lane := &current.lanes[i]
			sending.Go(func() { lane.err = out.send(ctx, &lane.batch, arrival) })
		}
		more := current.err == nil && turn < chunksPerTurn && ctx.Err() == nil
		if more {
			next = f.readChunk(reader, current.after, lanes, true)
		}
		sending.Wait()
		if err := f.settle(ctx, out, current); err != nil {
			return err
		}
		if errors.Is(current.err, io.EOF) {
			f.drained, f.live = f.info, true
			return nil
		}
		if !more {
			return current.err
		}
	}
}

func (f *file) readChunk(reader *event.Reader, from checkpoint, lanes int, late bool) *chunk {
	c := &chunk{lanes: slices.Repeat([]lane{{batch: event.Batch{Late: late}}}, lanes), after: from}
	for count, size := 0, int64(0); c.err == nil && !event.ChunkFull(count, size); count++ {
		e, err := reader.Next()
		if err != nil {
			if !c.rejections.Add(err) {
				c.err = err
			}
			continue
		}
		if c.after.Identity == 0 {
			c.after.Identity = e.Hash() ^ from.ID.Inode
		}
		e.Identify(c.after.Identity, uint64(e.Offset))
		c.lanes[xxhash.Sum64String(e.RunID())%uint64(lanes)].batch.Add(e)
		size = e.Offset - from.Position.Offset
	}
	if c.after.Position = reader.Position(); c.after.Position != from.Position {
		c.after.Mark = mark(f.handle, c.after.Position.Offset)
	}
	return c
}

// settle moves past a chunk, unless sending it again can help. Every event has
// an identity, so the lanes that were stored come to no harm by that.
func (f *file) settle(ctx context.Context, out *outlet, c *chunk) error {
	for _, lane := range c.lanes {
		if lane.err != nil && !consumererror.IsPermanent(lane.err) {
			return fmt.Errorf("%w: %w", errRefused, lane.err)
		}
	}
	for _, lane := range c.lanes {
		if lane.err != nil {
			out.log.Error("The pipeline rejected events for good", zap.String("file", f.Path), zap.Int("events", lane.batch.Len()),
				zap.Int("from_line", f.Position.Lines+1), zap.Error(lane.err))
			out.drop(ctx, "pipeline", lane.batch.Len())
		}
	}
	for _, rejection := range c.rejections.First[:min(len(c.rejections.First), maxLogged)] {
		out.log.Warn("Skipped a bad event", zap.String("file", f.Path), zap.Int("line", rejection.Line), zap.String("error", rejection.Message))
	}
	if more := c.rejections.Count - maxLogged; more > 0 {
		out.log.Warn("Skipped more bad events", zap.String("file", f.Path), zap.Int("events", more))
	}
	out.dropAll(ctx, &c.rejections)
	f.checkpoint = c.after
	return nil
}

// isPlainText tells event files from the gzip files that rotation leaves beside
// them, and from UTF-16, in which an offset in the text is not one in the file.
func isPlainText(file io.ReaderAt) bool {
	head := make([]byte, 2)
	_, _ = file.ReadAt(head, 0) // A shorter file matches nothing.
	return !slices.Contains([]string{"\x1f\x8b", "\xff\xfe", "\xfe\xff"}, string(head))
}
