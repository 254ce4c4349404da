package follow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.uber.org/zap"
)

const (
	// chunksPerTurn keeps one long file from holding up the others.
	chunksPerTurn = 32
	// chunksInFlight lets a lane go on while the others finish the chunk before.
	chunksInFlight = 3
	// More than backlogSize unread bytes are sent in backlogLanes.
	backlogSize  = 256 << 10
	backlogLanes = 4
	// maxLogged is how many of a chunk's bad lines are named in the log.
	maxLogged = 10
)

var (
	errRefused  = errors.New("refused for now")
	errReplaced = errors.New("the file no longer holds what was read from it")
	// errSingly ends a turn whose last chunk is to be sent again, one event at a time.
	errSingly = errors.New("the pipeline refused some event for good")
)

// drain sends the file's unread events. If final, no more will be written, so
// a half-written last line is a bad one.
func (f *Follower) drain(ctx context.Context, file *file, now time.Time, final bool) error {
	if file.Packed != (stamp{}) {
		if file.changed() {
			return errReplaced
		}
		return nil
	}
	if err := file.open(); err != nil {
		return err
	}
	if !file.content().has(file.fingerprint) {
		return errReplaced
	}
	file.length = file.seen.Size
	err := io.EOF
	if !file.Skip {
		err = f.send(ctx, file, now, final)
	}
	file.activeAt, file.live = now, errors.Is(err, io.EOF)
	if file.live {
		file.drained = file.seen
		if now.Sub(time.Unix(0, file.seen.ModTime)) > sessionLinger {
			file.session = nil
		}
	}
	if file.live && isCompressed(file.Path) {
		file.Packed, file.unsaved = file.seen, true
	}
	if file.live || errors.Is(err, errSingly) {
		return nil
	}
	return err
}

// send takes one turn. It gives io.EOF if that reached the end, and nil if there is more.
func (f *Follower) send(ctx context.Context, file *file, now time.Time, final bool) error {
	text := file.content()
	singly := file.Position.Offset < file.singlyUntil
	next, err := file.decode(!final && !text.compressed, singly)
	if err != nil {
		return err
	}

	var flying []*chunk
	defer func() {
		for _, c := range flying {
			c.wait()
		}
	}()
	// A compressed file gets a long turn, since the next would start by unpacking all that this one read.
	known := file.fingerprint
	for turn := 0; err == nil && ctx.Err() == nil && (turn < chunksPerTurn || (text.compressed && !singly)); turn++ {
		c := next()
		known, err = text.extend(known, c.after.Position.Offset)
		if err != nil {
			break
		}
		c.fingerprint, err = known, c.err
		f.launch(ctx, c, flying, now)
		flying = append(flying, c)
		if len(flying) == chunksInFlight || singly {
			if err := f.settle(ctx, file, flying[0]); err != nil {
				return err
			}
			flying = flying[1:]
		}
	}
	for _, c := range flying {
		if err := f.settle(ctx, file, c); err != nil {
			return err
		}
	}
	return err
}

// extend gives the fingerprint up to an offset that has just been read. It
// fails if the file was truncated meanwhile, and so may have given another generation's bytes.
func (c content) extend(known fingerprint, offset int64) (fingerprint, error) {
	if c.compressed {
		return known, nil
	}
	next := known
	if offset > known.Marked {
		next = c.fingerprint(offset)
	}
	if next.Marked == 0 || !c.has(known) {
		return known, errReplaced
	}
	return next, nil
}

// launch sends each lane after the same lane of the chunk before, unless that failed.
func (f *Follower) launch(ctx context.Context, c *chunk, earlier []*chunk, now time.Time) {
	for i := range c.lanes {
		this, previous := &c.lanes[i], (*lane)(nil)
		if len(earlier) > 0 {
			previous = &earlier[len(earlier)-1].lanes[i]
		}
		this.done = make(chan struct{})
		go func() {
			defer close(this.done)
			if previous != nil {
				<-previous.done
				this.err = previous.err
			}
			if this.err == nil {
				this.err = this.send(ctx, f.Pipeline, now)
			}
		}()
	}
}

func (c *chunk) wait() {
	for i := range c.lanes {
		<-c.lanes[i].done
	}
}

// settle moves past a chunk, unless sending it again can help. Every event has
// an identity, so the lanes that were stored come to no harm by that.
func (f *Follower) settle(ctx context.Context, file *file, c *chunk) error {
	c.wait()
	for _, lane := range c.lanes {
		switch {
		case lane.err == nil:
		case !consumererror.IsPermanent(lane.err):
			return fmt.Errorf("%w: %w", errRefused, lane.err)
		case file.Position.Offset >= file.singlyUntil:
			file.singlyUntil = c.after.Position.Offset
			return errSingly
		default:
			f.Logger.Error("The pipeline refused an event for good", zap.String("file", file.Path), zap.Int("line", c.after.Position.Lines+1), zap.Error(lane.err))
			f.Pipeline.Drop(ctx, "pipeline", lane.count)
		}
	}
	for _, rejection := range c.rejections.First[:min(len(c.rejections.First), maxLogged)] {
		f.Logger.Warn("Skipped a bad event", zap.String("file", file.Path), zap.Int("line", rejection.Line), zap.String("error", rejection.Message))
	}
	if more := c.rejections.Count - maxLogged; more > 0 {
		f.Logger.Warn("Skipped more bad events", zap.String("file", file.Path), zap.Int("events", more))
	}
	for cause, n := range c.rejections.ByCause {
		f.Pipeline.Drop(ctx, string(cause), n)
	}
	for kind, n := range c.unknown {
		f.warn("Passing over records of a type that this version does not know", kind, errors.New(kind))
		f.Pipeline.Drop(ctx, "unknown_record", n)
	}
	file.unsaved = file.unsaved || file.cursor != c.after
	file.cursor, file.fingerprint = c.after, c.fingerprint
	return nil
}
