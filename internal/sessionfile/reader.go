// Package sessionfile reads the files in which Claude Code, Codex and Gemini
// CLI keep their sessions, and ATIF trajectories, as spans.
//
// Each prompt, and each task of a sub-agent, becomes a trace. Ids come from
// what a file says and not from where it says it, so the copy of a turn in a
// forked session is the same spans again. A step that the file later adds to is
// given again with a higher attr.Revision. The store does the rest: it keeps the
// best revision, and joins a trace to its parent's run, or to the run that the
// same turn made by OTLP. So no result depends on which files are read, in
// what order, how often, or how far they had grown.
package sessionfile

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/event"
)

// Reader reads one file from its start. It keeps the steps that may yet change, and a hash of each message's id.
type Reader struct {
	// Format names the kind of file, for people.
	Format string
	// IsStored, if set, is asked of a trajectory that agentcol exported. It is left out if its run is there.
	IsStored func(ref string, started time.Time) bool

	records records
	// read takes the file's next record.
	read func(object)
	path string
	// agent, project, branch and version describe the runs that begin from here on.
	agent, directory, project, branch, version string
	// now is the latest time in the file, which a record with none of its own takes.
	now int64
	// arrival is the time of a file that has none at all.
	arrival int64
	unknown map[string]int
	seen    map[uint64]bool
	// changed holds the steps that are new, or have changed, since they were last given.
	changed []*step
	// ended is what the source ended with, once it has.
	ended error
}

// Chunk is the steps and the bad lines of a stretch of the file.
type Chunk struct {
	Traces     ptrace.Traces
	Rejections event.Rejections
}

// Detect gives a Reader for the file that starts with head, or nil if that is no session file.
// The path is only read for what its names say.
func Detect(path string, head []byte) *Reader {
	f := formatOf(path, head)
	if f == nil {
		return nil
	}
	r := &Reader{Format: f.name, path: path, agent: f.agent, seen: map[uint64]bool{}, arrival: time.Now().UnixNano()}
	r.read = f.start(r)
	return r
}

// Continue has r read on in source, which is at r's Position in the file's UTF-8 text.
func (r *Reader) Continue(source io.Reader) {
	r.records.source, r.records.unfinished, r.ended = bufio.NewReaderSize(source, 64<<10), false, nil
}

// Position is the place after the last whole record that was read.
func (r *Reader) Position() event.Position { return r.records.at }

// Latest is the time of the last record that had one.
func (r *Reader) Latest() time.Time { return time.Unix(0, r.now) }

// Unfinished reports whether the source ended within a record, as one does that is being written.
func (r *Reader) Unfinished() bool { return r.records.unfinished }

// Next reads about as much as is worth a commit. It holds back the steps that
// the following records are likely to change, unless all is set. The last chunk
// holds back nothing, and comes with io.EOF or the source's error.
func (r *Reader) Next(all bool) (Chunk, error) { return r.readUntil(event.ChunkFull, all) }

// NextRecord is Next for a single record.
func (r *Reader) NextRecord(all bool) (Chunk, error) {
	return r.readUntil(func(_ int, bytes int64) bool { return bytes > 0 }, all)
}

// Skip reads all of a source whose steps have been given before, and gives nothing.
func (r *Reader) Skip(source io.Reader) (err error) {
	r.Continue(source)
	for err == nil {
		_, err = r.Next(true)
	}
	r.unknown = nil
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// TakeUnknown counts, by their types, the records that have been passed over since it was last called.
func (r *Reader) TakeUnknown() map[string]int {
	unknown := r.unknown
	r.unknown = nil
	return unknown
}

func (r *Reader) readUntil(full func(steps int, bytes int64) bool, all bool) (c Chunk, err error) {
	start, held := r.records.at.Offset, len(r.changed)
	for r.ended == nil && !full(len(r.changed)-held+c.Rejections.Count, r.records.at.Offset-start) {
		record, err := r.records.next()
		if err != nil && !c.Rejections.Add(err) {
			r.ended, r.records.source, r.records.text = err, nil, nil
		}
		for item := range record.items() {
			r.read(item.object())
		}
	}
	c.Traces = r.takeChanged(all || r.ended != nil)
	return c, r.ended
}

// date notes a record's time.
func (r *Reader) date(timestamp value) {
	if at := timestamp.time(); at != 0 {
		r.now = at
	}
}

// isNew reports whether an id is met for the first time in this file.
func (r *Reader) isNew(id uint64) bool {
	known := r.seen[id]
	r.seen[id] = true
	return !known
}

// passOver counts a record of a type that is not known.
func (r *Reader) passOver(kind string) {
	const maxKinds = 50
	if !isName(kind) || len(r.unknown) >= maxKinds && r.unknown[kind] == 0 {
		kind = "other"
	}
	if r.unknown == nil {
		r.unknown = map[string]int{}
	}
	r.unknown[strings.Clone(kind)]++
}
