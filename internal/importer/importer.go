// Package importer stores files of events, OTLP or sessions through the same components
// as a running Collector, so that an imported run equals one that was sent.
package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentcol/agentcol/internal/drops"
	"github.com/agentcol/agentcol/internal/event"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/sessionfile"
	"github.com/agentcol/agentcol/internal/wiring"
)

// Result is the outcome of an import.
type Result struct {
	// Accepted counts the events, spans and log records committed, or already stored.
	Accepted int `json:"accepted"`
	// Of those, New were stored, Known were there already, and Deleted were left out as they had been deleted.
	New     int `json:"new"`
	Known   int `json:"already_stored"`
	Deleted int `json:"deleted_before,omitempty"`
	// Rejected lists the first bad lines, and MoreRejected counts the others.
	Rejected     []Rejection `json:"rejected"`
	MoreRejected int         `json:"more_rejected,omitempty"`
	// SkippedMetrics counts OTLP metrics requests, which the store does not keep.
	SkippedMetrics int `json:"skipped_metrics,omitempty"`
	// SessionFiles counts the session files by their format, and PassedOver their records of unknown types.
	SessionFiles map[string]int `json:"session_files,omitempty"`
	PassedOver   map[string]int `json:"passed_over,omitempty"`
	// SkippedFiles counts the files in folders that hold nothing to import.
	SkippedFiles int `json:"skipped_files,omitempty"`
	// Runs holds the refs of the runs met, in order, up to MaxRuns.
	Runs []string `json:"runs"`
}

// MaxRuns is the most runs that a Result names.
const MaxRuns = 100

// Rejection is a piece of input that was left out. Line is the row's id in a
// SQLite file, and 0 for a whole file.
type Rejection struct {
	File  string `json:"file"`
	Line  int    `json:"line"`
	Error string `json:"error"`
}

// Importer imports any number of inputs, one at a time.
type Importer struct {
	// OnProgress, if set, is told how many more bytes of input have been read.
	OnProgress func(bytes int)

	// pipeline is nil when input is only checked.
	pipeline   *pipeline
	db         query.Reader
	receipt    *query.Import
	attributes map[string]string
	// arrival is when every untimed run of the import ends.
	arrival  time.Time
	gathered gathered
	// ownExports counts the trajectories that were exported from this database, each as one record that is already stored.
	ownExports int
	result     Result
}

// Options are an import's choices.
type Options struct {
	// Restore lets it bring back what was deleted.
	Restore bool
	// Attributes are added to every run that it meets.
	Attributes map[string]string
	// OnWait, if set, is told from another goroutine why a commit is being tried again.
	OnWait func(error)
}

// Open prepares to import into db, which has this address, through the chain's processors.
func Open(ctx context.Context, db query.Reader, address string, chain wiring.Chain, opts Options) (_ *Importer, err error) {
	im, commits := start(ctx, db, opts)
	im.pipeline, err = startOwn(ctx, commits, chain, address)
	if err != nil {
		return nil, err
	}
	return im, nil
}

// Enter prepares to import into db through the pipelines of the collector that this process runs.
func Enter(ctx context.Context, db query.Reader, entrance Entrance, opts Options) *Importer {
	im, commits := start(ctx, db, opts)
	im.pipeline = enterRunning(commits, entrance)
	return im
}

func start(ctx context.Context, db query.Reader, opts Options) (*Importer, *committer) {
	im := NewChecker()
	im.db, im.attributes, im.receipt = db, opts.Attributes, &query.Import{Restore: opts.Restore, EveryRun: len(opts.Attributes) > 0}
	return im, startCommitter(query.WithImport(ctx, im.receipt), func(err error) {
		if opts.OnWait != nil {
			opts.OnWait(err)
		}
	})
}

// NewChecker gives an Importer that finds what would be rejected, and stores nothing.
func NewChecker() *Importer {
	return &Importer{arrival: time.Now(), gathered: newGathered(), result: Result{Rejected: []Rejection{}, Runs: []string{}}}
}

// Import reads one input, whose format it tells from the content. Bad content
// goes to the Result; an error means that r or the store failed. A SQLite file
// must be given as an *os.File for the rows in its WAL to be found.
func (im *Importer) Import(ctx context.Context, name string, r io.Reader) error {
	return (&input{Importer: im, name: name, source: r}).read(ctx)
}

// ImportFound is Import for a file that was met in a folder, and so may be some other program's.
func (im *Importer) ImportFound(ctx context.Context, name string, r io.Reader) error {
	return (&input{Importer: im, name: name, source: r, optional: true}).read(ctx)
}

func (in *input) read(ctx context.Context) error {
	defer in.countDropped()
	content := bufio.NewReaderSize(in, sessionfile.HeadSize)
	file, _ := in.source.(*os.File)
	if startsWith(content, gzipMagic) || startsWith(content, zstdMagic) {
		unpacked, err := unpack(content)
		if err != nil {
			return in.broken(0, err)
		}
		defer unpacked.Close()
		content, file = bufio.NewReaderSize(unpacked, sessionfile.HeadSize), nil
	}
	switch {
	case startsWith(content, sqliteMagic):
		in.recognised = true
		return in.readSQLite(ctx, content, file)
	case isProtobuf(content):
		return in.readProtobuf(ctx, content)
	case startsWith(content, "\xff\xfe") || startsWith(content, "\xfe\xff"):
		content = bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), sessionfile.HeadSize)
	}
	head, _ := content.Peek(sessionfile.HeadSize) // A read error comes again with the next read.
	if reader := sessionfile.Detect(in.name, head); reader != nil {
		return in.readSession(ctx, reader, content)
	}
	return in.readJSON(ctx, content, bytes.Clone(head))
}

const gzipMagic, zstdMagic = "\x1f\x8b", "\x28\xb5\x2f\xfd"

func unpack(content *bufio.Reader) (io.ReadCloser, error) {
	if startsWith(content, gzipMagic) {
		return gzip.NewReader(content)
	}
	decoder, err := zstd.NewReader(content, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func startsWith(content *bufio.Reader, magic string) bool {
	head, _ := content.Peek(len(magic)) // A read error comes again with the next read.
	return bytes.Equal(head, []byte(magic))
}

// Reject records input that the caller could not hand over.
func (im *Importer) Reject(rejection Rejection) {
	if len(im.result.Rejected) < event.MaxListed {
		im.result.Rejected = append(im.result.Rejected, rejection)
	} else {
		im.result.MoreRejected++
	}
}

// Close ends the open runs and waits for the last commit. The Result is valid
// even with an error.
func (im *Importer) Close(ctx context.Context) (Result, error) {
	if im.pipeline == nil {
		return im.result, nil
	}
	sendErr := im.sendGathered(context.WithoutCancel(ctx))
	added, err := im.addAttributes(context.WithoutCancel(ctx))
	err = cmp.Or(im.pipeline.close(ctx), sendErr, err)
	receipt, result := im.receipt.Receipt(), &im.result
	// The events that carry the attributes are no part of the input.
	receipt.Counts[query.New] -= added
	receipt.Counts[query.Known] += im.ownExports
	result.Accepted = im.pipeline.committer.accepted - added + im.ownExports
	result.New, result.Known, result.Deleted = receipt.Counts[query.New], receipt.Counts[query.Known], receipt.Counts[query.Deleted]
	for _, ref := range receipt.Runs {
		if len(result.Runs) == MaxRuns {
			break
		}
		// Records that were placed in a run may have moved on, and not every run is listed.
		if run, err := im.db.Run(context.WithoutCancel(ctx), ref); err == nil && run.Ref == ref {
			result.Runs = append(result.Runs, ref)
		}
	}
	im.pipeline = nil
	return im.result, err
}

// input is one Import in progress.
type input struct {
	*Importer
	name   string
	source io.Reader
	// failure is the source's own error, as opposed to one in its content.
	failure error
	// optional is set for a file that nobody named, and damaged for one that could not be read to its end.
	optional, damaged bool
	// Until something is recognised, events are held back. strange counts those, and lastOffset is the latest's.
	recognised bool
	strange    int
	lastOffset int64
	// dropped counts the bad lines, which are no loss to report if the file proves to be some other program's.
	dropped map[event.Cause]int64

	identities identities
	batch      event.Batch
	batchStart int64
}

func (in *input) Read(p []byte) (int, error) {
	if in.failure != nil {
		return 0, in.failure
	}
	n, err := in.source.Read(p)
	in.progress(n)
	if err != nil && !errors.Is(err, io.EOF) {
		in.failure = err
	}
	return n, err
}

func (in *input) progress(n int) {
	if in.OnProgress != nil {
		in.OnProgress(n)
	}
}

func (in *input) reject(line int, cause event.Cause, message string) {
	if in.dropped == nil {
		in.dropped = map[event.Cause]int64{}
	}
	in.dropped[cause]++
	in.Reject(Rejection{File: in.name, Line: line, Error: message})
}

func (in *input) countDropped() {
	if in.pipeline != nil {
		for cause, n := range in.dropped {
			drops.Add(string(cause), n)
		}
	}
}

// broken ends an input that cannot be read past a line.
func (in *input) broken(line int, err error) error {
	in.damaged = true
	if in.failure == nil {
		in.reject(line, "unreadable", "the file cannot be read: "+err.Error())
	}
	return in.failure
}
