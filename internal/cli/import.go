package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/term"
	"github.com/agentcol/agentcol/internal/trait"
)

func init() { commands = append(commands, newImportCommand) }

// shownRejections is how many bad lines are printed for people.
const shownRejections = 20

func newImportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import [FILE|FOLDER]...",
		Short: "Store files of events, OTLP or coding agents' sessions",
		Long: "Import reads JSON events (JSON Lines, an array, or objects in a row), OTLP JSON or protobuf, the session\n" +
			"files of Claude Code, Codex and Gemini CLI, ATIF trajectories, and agentmaker's SQLite file, plain or compressed.\n" +
			"A folder is searched for such files, and - is standard input. Secrets are masked as in the Collector.\n" +
			"Bad lines are named and the rest is stored; the exit status is then 1.",
		Example: "  agentcol import --coding-agents\n  agentcol import traces/*.jsonl\n  my-agent | agentcol import -",
	}
	source := addConfigFlags(cmd)
	strict := cmd.Flags().Bool("strict", false, "store nothing if any line is bad")
	restore := cmd.Flags().Bool("restore", false, "also store records that were deleted from this database")
	codingAgents := cmd.Flags().Bool("coding-agents", false, "import this user's history from Claude Code, Codex and Gemini CLI")
	attributes := map[string]string{}
	cmd.Flags().Var(attributeFlag(attributes), "attr", "give every run of this import an attribute; repeat it for more")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		importing.Store(true)
		job := &importJob{restore: *restore, attributes: attributes, stdin: cmd.InOrStdin(), stderr: cmd.ErrOrStderr()}
		if err := job.find(files, *codingAgents); err != nil {
			return err
		}
		result, err := job.run(cmd.Context(), source, a.db, *strict)
		if result.Rejected == nil {
			return err
		}
		if a.json {
			err = cmp.Or(err, printJSON(cmd.OutOrStdout(), result))
		} else {
			printImport(cmd.OutOrStdout(), cmd.ErrOrStderr(), result)
			if *codingAgents && err == nil {
				cmd.PrintErrln("Next: look at them with agentcol ui, runs or cost, on the same database.")
			}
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
	if len(result.PassedOver) > 0 {
		fmt.Fprintln(stderr, "Passed over records that are unknown or unfinished:", term.Text(counted(result.PassedOver, "%[2]s (%[1]s)")))
	}
	if len(result.SessionFiles) > 0 {
		fmt.Fprintf(stdout, "Read session files: %s.\n", counted(result.SessionFiles, "%s of %s"))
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
	if result.SkippedFiles > 0 {
		fmt.Fprint(stdout, "; skipped ", english.Plural(result.SkippedFiles, "other file", ""))
	}
	if result.SkippedMetrics > 0 {
		fmt.Fprint(stdout, "; skipped metrics, which are not stored")
	}
	fmt.Fprintln(stdout, ".")
}

// counted lists counts by their names, each in a format that takes the count and then the name.
func counted(counts map[string]int, format string) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		items = append(items, fmt.Sprintf(format, humanize.Comma(int64(counts[name])), name))
	}
	return strings.Join(items, ", ")
}
