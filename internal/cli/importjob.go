package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"go.opentelemetry.io/collector/confmap"

	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/policy"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/sessionfile"
	"github.com/agentcol/agentcol/internal/term"
	"github.com/agentcol/agentcol/internal/wiring"
)

type importJob struct {
	files []string
	// found marks the files that were met in folders, folders are those that the user named, and unreadable those that could not be searched.
	found      map[string]bool
	folders    []string
	unreadable []importer.Rejection
	restore    bool
	attributes map[string]string
	stdin      io.Reader
	stderr     io.Writer
	// held keeps, for a second pass, the content of inputs that can be read only
	// once. A temporary file would put their secrets on disk.
	held map[int]*bytes.Buffer
}

// find lists the files that the arguments stand for.
func (j *importJob) find(args []string, codingAgents bool) error {
	if len(args) == 0 && !codingAgents {
		return errors.New("import needs a file, a folder, - for standard input, or --coding-agents")
	}
	for _, name := range args {
		if info, err := os.Stat(name); name == "-" || err != nil || !info.IsDir() {
			j.files = append(j.files, name)
		} else {
			j.folders = append(j.folders, name)
			j.search(name, importer.AnyFiles)
		}
	}
	if !codingAgents {
		return nil
	}
	folders, err := sessionfile.Folders()
	var looked []string
	for _, folder := range folders {
		looked = append(looked, folder.Path)
		if _, err := os.Stat(folder.Path); !errors.Is(err, fs.ErrNotExist) {
			j.search(folder.Path, folder.Globs)
		}
	}
	if err == nil && len(j.files)+len(j.unreadable) == 0 {
		err = fmt.Errorf("no sessions of Claude Code, Codex or Gemini CLI are in %s; name their folder, or try agentcol demo", strings.Join(looked, ", "))
	}
	return err
}

func (j *importJob) search(folder string, globs []string) {
	if j.found == nil {
		j.found = map[string]bool{}
	}
	for _, path := range importer.Find(folder, globs, func(r importer.Rejection) { j.unreadable = append(j.unreadable, r) }) {
		if !j.found[path] {
			j.found[path], j.files = true, append(j.files, path)
		}
	}
}

func (j *importJob) run(ctx context.Context, source *configSource, address string, strict bool) (importer.Result, error) {
	if strict {
		j.held = map[int]*bytes.Buffer{}
		result, err := j.pass(ctx, importer.NewChecker(), "checking")
		if err == nil && len(result.Rejected) > 0 {
			err = errors.New("nothing was stored, because of --strict")
		}
		if err != nil {
			return result, err
		}
	}
	db, err := engine.Open(address)
	if err != nil {
		return importer.Result{}, err
	}
	chain, err := source.chain(ctx, db)
	var result importer.Result
	if err == nil {
		result, err = j.store(ctx, db, address, chain, strict)
	}
	return result, errors.Join(err, db.Close())
}

func (j *importJob) store(ctx context.Context, db query.Database, address string, chain wiring.Chain, strict bool) (importer.Result, error) {
	if foreign := policy.Foreign(chain); len(foreign) > 0 {
		fmt.Fprintf(j.stderr, "agentcol: import cannot run the collector's %s; an upload to its UI passes them all.\n", term.Text(strings.Join(foreign, ", ")))
	}
	if strict {
		for _, step := range chain.Of(wiring.Redact) {
			chain = chain.With(confmap.NewFromStringMap(map[string]any{"processors::" + step.ID + "::strict": true}))
		}
	}
	var once sync.Once
	im, err := importer.Open(ctx, db, address, chain, importer.Options{Restore: j.restore, Attributes: j.attributes, OnWait: func(err error) {
		once.Do(func() { fmt.Fprintln(j.stderr, "waiting for the database:", term.Text(err.Error())) })
	}})
	if err != nil {
		return importer.Result{}, err
	}
	return j.pass(ctx, im, "importing")
}

func (j *importJob) pass(ctx context.Context, im *importer.Importer, verb string) (importer.Result, error) {
	endProgress := j.showProgress(im, verb)
	for _, rejection := range j.unreadable {
		im.Reject(rejection)
	}
	var err error
	for i := 0; i < len(j.files) && err == nil; i++ {
		err = j.importFile(ctx, im, i)
		if unreadable, ok := errors.AsType[*fs.PathError](err); ok && unreadable.Path == j.files[i] {
			// A coding agent clears out old sessions as it starts.
			if !j.found[j.files[i]] || !errors.Is(err, fs.ErrNotExist) {
				im.Reject(importer.Rejection{File: j.files[i], Error: unreadable.Err.Error()})
			}
			err = nil
		}
	}
	result, closeErr := im.Close(ctx)
	endProgress()
	if len(j.folders) > 0 && result.SkippedFiles == len(j.files) {
		result.Rejected = append(result.Rejected, importer.Rejection{File: strings.Join(j.folders, ", "), Error: "no file in the folder is recognised; import one by name to learn why"})
	}
	if ctx.Err() != nil {
		return result, errors.New("the import was interrupted")
	}
	return result, cmp.Or(closeErr, err)
}

func (j *importJob) importFile(ctx context.Context, im *importer.Importer, i int) error {
	name := j.files[i]
	if held := j.held[i]; held != nil {
		return im.Import(ctx, name, held)
	}
	stream := j.stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		if j.found[name] {
			return im.ImportFound(ctx, name, file)
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return im.Import(ctx, name, file)
		}
		stream = file
	}
	if j.held != nil {
		j.held[i] = &bytes.Buffer{}
		stream = io.TeeReader(stream, j.held[i])
	}
	// A stream can be silent for ever; behind a pipe, waiting for it ends with ctx.
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		_, err := io.Copy(w, stream)
		w.CloseWithError(err)
	}()
	defer context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })()
	return im.Import(ctx, name, r)
}

// showProgress draws a bar, only on a terminal.
func (j *importJob) showProgress(im *importer.Importer, verb string) (end func()) {
	if !isTerminal(j.stderr) {
		return func() {}
	}
	var total, done int64
	for _, name := range j.files {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && total >= 0 {
			total += info.Size()
		} else {
			total = -1
		}
	}
	progress, end := showProgress(j.stderr, verb)
	im.OnProgress = func(n int) {
		done += int64(n)
		progress(done, total)
	}
	return end
}
