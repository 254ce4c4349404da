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

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"

	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/policy"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
	"github.com/agentcol/agentcol/internal/trait"
	"github.com/agentcol/agentcol/internal/wiring"
)

func init() { commands = append(commands, newImportCommand) }

// shownRejections is how many bad lines are printed for people.
const shownRejections = 20

func newImportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Store files of events or OTLP",
		Long: "Import reads JSON events (JSON Lines, an array, or objects in a row), OTLP JSON or protobuf, and\n" +
			"agentmaker's SQLite file, plain or gzipped. - is standard input. Secrets are masked as in the Collector.\n" +
			"Bad lines are named and the rest is stored; the exit status is then 1.",
		Example: "  agentcol import traces/*.jsonl\n  my-agent | agentcol import -",
		Args:    needFiles,
	}
	source := addConfigFlags(cmd)
	strict := cmd.Flags().Bool("strict", false, "store nothing if any line is bad")
	restore := cmd.Flags().Bool("restore", false, "also store records that were deleted from this database")
	attributes := map[string]string{}
	cmd.Flags().Var(attributeFlag(attributes), "attr", "give every run of this import an attribute; repeat it for more")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		job := &importJob{restore: *restore, attributes: attributes, files: files, stdin: cmd.InOrStdin(), stderr: cmd.ErrOrStderr()}
		result, err := job.run(cmd.Context(), source, a.db, *strict)
		if result.Rejected == nil {
			return err
		}
		if a.json {
			err = cmp.Or(err, printJSON(cmd.OutOrStdout(), result))
		} else {
			printImport(cmd.OutOrStdout(), cmd.ErrOrStderr(), result)
		}
		if err == nil && len(result.Rejected) > 0 {
			return errReported
		}
		return err
	}
	return cmd
}

func attributeFlag(attributes map[string]string) parsedFlag {
	return parsedFlag{"KEY=VALUE", func(text string) error {
		key, value, _ := strings.Cut(text, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if key == "" || value == "" || len(key) > trait.MaxKey || len(attributes) == trait.MaxPerRun {
			return fmt.Errorf("want KEY=VALUE, with a key of at most %d bytes, up to %d times", trait.MaxKey, trait.MaxPerRun)
		}
		attributes[key] = value
		return nil
	}}
}

func needFiles(_ *cobra.Command, files []string) error {
	if len(files) == 0 {
		return errors.New("import needs a file, or - for standard input")
	}
	return nil
}

type importJob struct {
	files      []string
	restore    bool
	attributes map[string]string
	stdin      io.Reader
	stderr     io.Writer
	// held keeps, for a second pass, the content of inputs that can be read only
	// once. A temporary file would put their secrets on disk.
	held map[int]*bytes.Buffer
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
	var err error
	for i := 0; i < len(j.files) && err == nil; i++ {
		err = j.importFile(ctx, im, i)
		if unreadable, ok := errors.AsType[*fs.PathError](err); ok && unreadable.Path == j.files[i] {
			im.Reject(importer.Rejection{File: j.files[i], Error: unreadable.Err.Error()})
			err = nil
		}
	}
	result, closeErr := im.Close(ctx)
	endProgress()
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

func printImport(stdout, stderr io.Writer, result importer.Result) {
	for _, rejection := range result.Rejected[:min(len(result.Rejected), shownRejections)] {
		place := rejection.File
		if rejection.Line > 0 {
			place += fmt.Sprint(":", rejection.Line)
		}
		fmt.Fprintln(stderr, term.Text(place+": "+rejection.Error))
	}
	rejected := len(result.Rejected) + result.MoreRejected
	if rejected > shownRejections {
		fmt.Fprintf(stderr, "and %s more\n", humanize.Comma(int64(rejected-shownRejections)))
	}
	fmt.Fprintf(stdout, "Imported %s %s", humanize.Comma(int64(result.Accepted)), english.PluralWord(result.Accepted, "record", ""))
	if runs := len(result.Runs); runs == importer.MaxRuns {
		fmt.Fprintf(stdout, " in %d runs or more", runs)
	} else if runs > 0 {
		fmt.Fprint(stdout, " in ", english.Plural(runs, "run", ""))
	}
	if result.Known > 0 {
		fmt.Fprintf(stdout, "; %s new, %s already stored", humanize.Comma(int64(result.New)), humanize.Comma(int64(result.Known)))
	}
	if result.Deleted > 0 {
		fmt.Fprintf(stdout, "; left out %s that had been deleted (--restore stores them)", humanize.Comma(int64(result.Deleted)))
	}
	if rejected > 0 {
		fmt.Fprintf(stdout, "; rejected %s", humanize.Comma(int64(rejected)))
	}
	if result.SkippedMetrics > 0 {
		fmt.Fprint(stdout, "; skipped metrics, which are not stored")
	}
	fmt.Fprintln(stdout, ".")
}
