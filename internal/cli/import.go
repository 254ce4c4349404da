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
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"
	xterm "golang.org/x/term"

	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/term"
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
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		job := &importJob{files: files, stdin: cmd.InOrStdin(), stderr: cmd.ErrOrStderr()}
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

func needFiles(_ *cobra.Command, files []string) error {
	if len(files) == 0 {
		return errors.New("import needs a file, or - for standard input")
	}
	return nil
}

type importJob struct {
	files  []string
	stdin  io.Reader
	stderr io.Writer
	// held keeps, for a second pass, the content of inputs that can be read only
	// once. A temporary file would put their secrets on disk.
	held map[int]*bytes.Buffer
}

func (j *importJob) run(ctx context.Context, source *configSource, db string, strict bool) (importer.Result, error) {
	conf, err := source.resolve(ctx)
	if err != nil {
		return importer.Result{}, err
	}
	if strict {
		j.held = map[int]*bytes.Buffer{}
		result, err := j.pass(ctx, importer.NewChecker(), "checking")
		if err == nil && len(result.Rejected) > 0 {
			err = errors.New("nothing was stored, because of --strict")
		}
		if err != nil {
			return result, err
		}
		if err := conf.Merge(confmap.NewFromStringMap(map[string]any{"processors::redact::strict": true})); err != nil {
			return result, err
		}
	}
	im, err := importer.Open(ctx, conf, db)
	if err != nil {
		return importer.Result{}, err
	}
	var once sync.Once
	im.OnWait = func(err error) {
		once.Do(func() { fmt.Fprintln(j.stderr, "waiting for the database:", term.Text(err.Error())) })
	}
	return j.pass(ctx, im, "importing")
}

func (j *importJob) pass(ctx context.Context, im *importer.Importer, verb string) (importer.Result, error) {
	bar := j.showProgress(im, verb)
	var err error
	for i := 0; i < len(j.files) && err == nil; i++ {
		err = j.importFile(ctx, im, i)
		if unreadable, ok := errors.AsType[*fs.PathError](err); ok && unreadable.Path == j.files[i] {
			im.Reject(importer.Rejection{File: j.files[i], Error: unreadable.Err.Error()})
			err = nil
		}
	}
	result, closeErr := im.Close(ctx)
	if bar != nil {
		_ = bar.Clear() // Only looks are at stake.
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

// showProgress draws a bar on a terminal, once the work has proved long.
func (j *importJob) showProgress(im *importer.Importer, verb string) *progressbar.ProgressBar {
	if file, ok := j.stderr.(*os.File); !ok || !xterm.IsTerminal(int(file.Fd())) {
		return nil
	}
	var total, done int64
	for _, name := range j.files {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && total >= 0 {
			total += info.Size()
		} else {
			total = -1
		}
	}
	bar := progressbar.NewOptions64(total, progressbar.OptionSetWriter(j.stderr), progressbar.OptionSetDescription(verb),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
	start := time.Now()
	im.OnProgress = func(n int) {
		if done += int64(n); time.Since(start) > 500*time.Millisecond && (total < 0 || done < total) {
			_ = bar.Set64(done)
		}
	}
	return bar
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
	if rejected > 0 {
		fmt.Fprintf(stdout, "; rejected %s", humanize.Comma(int64(rejected)))
	}
	if result.SkippedMetrics > 0 {
		fmt.Fprint(stdout, "; skipped metrics, which are not stored")
	}
	fmt.Fprintln(stdout, ".")
}
