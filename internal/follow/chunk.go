package follow

import (
	"io"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/agentcol/agentcol/internal/event"
)

// chunk is a stretch of a file, decoded.
type chunk struct {
	lanes      []lane
	rejections event.Rejections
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
	// done is closed once err is set.
	done chan struct{}
	err  error
}

// chunker decodes a file from a cursor on. It is all that knows the file's format.
type chunker struct {
	reader *event.Reader
	at     cursor
	origin uint64
	lanes  int
	// late says that the events did not just happen, and singly that a chunk holds only one.
	late, singly bool
}

func (r *chunker) start(text io.Reader, growing bool) {
	r.reader = event.Resume(text, r.at.Position, growing)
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
