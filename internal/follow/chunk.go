package follow

import (
	"context"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/event"
	"github.com/agentcol/agentcol/internal/query"
)

// chunk is a stretch of a file, decoded.
type chunk struct {
	lanes      []lane
	rejections event.Rejections
	// unknown counts the records of a session file that were passed over, by their types.
	unknown map[string]int
	// after and fingerprint are the file's once the chunk has been taken.
	after       cursor
	fingerprint fingerprint
	// err is io.EOF for the last chunk.
	err error
}

// lane holds a chunk's events of some of its runs. Lanes are sent at the same
// time, which uses several cores and keeps each run in order.
type lane struct {
	batch event.Batch
	// spans are a session file's, in place of events. count is how many of either were sent.
	spans ptrace.Traces
	count int
	// history says that the spans are long past. They are stored as an import is, so that their runs are over, and no news.
	history bool
	// done is closed once err is set.
	done chan struct{}
	err  error
}

func (l *lane) send(ctx context.Context, to Pipeline, arrival time.Time) error {
	if l.batch.Len() > 0 {
		l.spans = l.batch.Traces(arrival)
	}
	if l.spans == (ptrace.Traces{}) || l.spans.SpanCount() == 0 {
		return nil
	}
	if l.history {
		ctx = query.WithImport(ctx, &query.Import{})
	}
	l.count = l.spans.SpanCount()
	return to.SendSpans(ctx, l.spans)
}

// decode gives what reads the file's chunks, from its position on.
func (f *file) decode(growing, singly bool) (next func() *chunk, err error) {
	session, err := f.sessionReader()
	if err != nil {
		return nil, err
	}
	text := f.content()
	source, err := text.from(f.Position.Offset, f.seen.Size)
	if err != nil {
		return nil, err
	}
	if session != nil {
		session.Continue(source)
		return sessionChunks{session, singly, growing}.next, nil
	}
	chunks := &chunker{reader: event.Resume(source, f.Position, growing), at: f.cursor, origin: f.Origin, lanes: 1, late: !f.live, singly: singly}
	if !singly && (text.compressed || f.seen.Size-f.Position.Offset > backlogSize) {
		chunks.lanes, chunks.late = backlogLanes, true
	}
	return chunks.next, nil
}

// chunker decodes a file of events from a cursor on.
type chunker struct {
	reader *event.Reader
	at     cursor
	origin uint64
	lanes  int
	// late says that the events did not just happen, and singly that a chunk holds only one.
	late, singly bool
}

func (r *chunker) next() *chunk {
	c := &chunk{lanes: slices.Repeat([]lane{{batch: event.Batch{Late: r.late}}}, r.lanes)}
	for count, size := 0, int64(0); c.err == nil && !event.ChunkFull(count, size) && (count == 0 || !r.singly); count++ {
		e, err := r.reader.Next()
		if err != nil {
			if !c.rejections.Add(err) {
				c.err = err
			}
			continue
		}
		if r.at.Identity == 0 {
			r.at.Identity = e.Hash() ^ r.origin
		}
		e.Identify(r.at.Identity, uint64(e.Offset))
		c.lanes[xxhash.Sum64String(e.RunID())%uint64(r.lanes)].batch.Add(e)
		size = e.Offset - r.at.Position.Offset
	}
	r.at.Position, r.late = r.reader.Position(), true
	c.after = r.at
	return c
}
