package follow

import (
	"errors"
	"io"
	"time"

	"github.com/agentcol/agentcol/internal/event"
	"github.com/agentcol/agentcol/internal/sessionfile"
)

// sessionLinger is how long a quiet session file keeps its reader, and is taken to be in use. A person may take some time over the next prompt.
const sessionLinger = 15 * time.Minute

// sessionReader gives a reader at the position of a coding agent's session file, or nil for a file of events.
// What a reader knows is the file's own text, and so is never saved: it is found again by reading up to the position.
func (f *file) sessionReader() (*sessionfile.Reader, error) {
	if f.session != nil && f.session.Position() == f.Position {
		return f.session, nil
	}
	f.session = nil
	if f.Position.Offset > 0 && !f.IsSession {
		return nil, nil
	}
	reader := sessionfile.Detect(f.Path, f.content().sample(0, sessionfile.HeadSize))
	if reader == nil {
		return nil, nil
	}
	read, err := f.content().from(0, f.seen.Size)
	if err != nil {
		return nil, err
	}
	if err := reader.Skip(io.LimitReader(read, f.Position.Offset)); err != nil {
		return nil, err
	}
	f.session = reader
	return reader, nil
}

// sessionChunks decodes a session file. Each chunk has all that its stretch changed, since the position moves past that.
type sessionChunks struct {
	reader *sessionfile.Reader
	singly bool
	// growing is false once no more will be written.
	growing bool
}

func (r sessionChunks) next() *chunk {
	read := r.reader.Next
	if r.singly {
		read = r.reader.NextRecord
	}
	stretch, err := read(true)
	c := &chunk{lanes: []lane{{spans: stretch.Traces, history: time.Since(r.reader.Latest()) > sessionLinger}}, rejections: stretch.Rejections, unknown: r.reader.TakeUnknown(), err: err}
	c.after = cursor{Position: r.reader.Position(), IsSession: true}
	if errors.Is(err, io.EOF) && !r.growing && r.reader.Unfinished() {
		c.rejections.Add(&event.Rejection{Line: c.after.Position.Lines + 1, Cause: event.CauseInvalidJSON, Message: "the record is cut off"})
	}
	return c
}
