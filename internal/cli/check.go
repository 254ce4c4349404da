package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/check"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newCheckCommand) }

// checkJob is one use of the check command.
type checkJob struct {
	*app
	cmd       *cobra.Command
	source    *configSource
	filter    query.Filter
	opts      check.Options
	baselines []string
	junit     string
}

func newCheckCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [FILE...]",
		Short: "Pass or fail runs by limits and by good runs of the same tasks, for CI",
		Long: "Judge the runs in the files, which are not stored, or else the database's. A run passes the baseline if its\n" +
			"successful calls of the chosen tools, with their arguments and in any order, are those of a good run of its task.\n\n" +
			"Exit status: 0 passed, 1 failed, 2 nothing could be judged, or bad use or input.",
		Example: "  agentcol check runs.jsonl --baseline good.jsonl --junit report.xml\n" +
			"  agentcol check --since 1h --max-cost 0.25 --no-finding tool_loop",
		Annotations: reservesStatus1,
	}
	j := &checkJob{app: a, cmd: cmd, source: addConfigFlags(cmd)}
	f := cmd.Flags()
	f.StringArrayVar(&j.baselines, "baseline", nil, "a `file` of good runs; may be repeated (default: the runs labelled outcome=good)")
	f.StringSliceVar(&j.opts.Tools, "tools", nil, "compare the calls of these `tools`; * matches any text (default: those that may change something)")
	f.StringSliceVar(&j.opts.IgnoreArgs, "ignore-args", nil, "let the arguments with these `names` differ")
	maxCost := f.Float64("max-cost", 0, "fail a run that cost more `dollars`")
	maxTokens := f.Int64("max-tokens", 0, "fail a run that used more `tokens`")
	f.DurationVar(&j.opts.MaxDuration, "max-duration", 0, "fail a run that was active for longer, such as 90s")
	f.StringSliceVar(&j.opts.NoFindings, "no-finding", nil, "fail a run with one of these findings: `codes` such as tool_loop, or error or warn")
	f.BoolVar(&j.opts.Strict, "strict", false, "fail a run that cannot be judged in full")
	f.StringVar(&j.junit, "junit", "", "also write a JUnit report to this `file`")
	addFilterFlags(cmd, &j.filter)
	cmd.RunE = func(_ *cobra.Command, files []string) error {
		if f.Changed("max-cost") {
			j.opts.MaxCost = maxCost
		}
		if f.Changed("max-tokens") {
			j.opts.MaxTokens = maxTokens
		}
		// An unset variable in a script must not quietly change what is checked.
		if f.Changed("tools") && len(j.opts.Tools) == 0 || f.Changed("no-finding") && len(j.opts.NoFindings) == 0 {
			return errors.New("--tools and --no-finding need at least one name")
		}
		return j.finish(j.run(files))
	}
	return cmd
}

// run gives a report with no runs if it fails.
func (j *checkJob) run(files []string) (report check.Report, err error) {
	ctx := j.cmd.Context()
	if err := j.opts.Validate(); err != nil {
		return report, err
	}
	stored, err := j.openStore()
	switch {
	case err == nil:
		defer stored.Close()
	case len(files) == 0 || !errors.Is(err, query.ErrNoDatabase):
		return report, err
	}
	scratch := &scratchFiles{cmd: j.cmd, source: j.source, stored: stored}
	defer scratch.close()

	runs := check.Source{DB: stored}
	var databases []query.Reader
	if stored != nil {
		databases = append(databases, stored)
	}
	if len(files) > 0 {
		runs.DB, err = scratch.load(files)
		if err != nil {
			return report, err
		}
		databases = append(databases, runs.DB)
	} else {
		bringUpToDate(j.cmd, stored)
	}
	j.filter.Ascending = true
	runs.Runs, _, err = runs.DB.Runs(ctx, j.filter)
	if err != nil {
		return report, err
	}
	good, err := j.goodRuns(scratch, databases)
	if err != nil {
		return report, err
	}
	report, err = check.Run(ctx, runs, j.opts, good...)
	// A line that was left out may hold the very call that would have failed a run.
	if err == nil && scratch.rejected > 0 {
		report.Passed = false
		report.Notes = append(report.Notes, term.Count(scratch.rejected, "line")+" could not be read, so the check cannot pass")
	}
	return report, err
}

// goodRuns gives the runs in the baseline's files or, with none, those that are labelled good in the databases.
func (j *checkJob) goodRuns(scratch *scratchFiles, databases []query.Reader) (good []check.Source, err error) {
	if len(j.baselines) == 0 {
		for _, db := range databases {
			labelled, err := check.Labelled(j.cmd.Context(), db)
			if err != nil {
				return nil, err
			}
			good = append(good, labelled)
		}
		return good, nil
	}
	db, err := scratch.load(j.baselines)
	if err != nil {
		return nil, err
	}
	runs, _, err := db.Runs(j.cmd.Context(), query.Filter{})
	if err == nil && len(runs) == 0 {
		err = fmt.Errorf("the baseline %s holds no agent run", strings.Join(j.baselines, ", "))
	}
	return []check.Source{{DB: db, Runs: runs}}, err
}

// finish writes the JUnit report even after a failure, so that CI never shows an earlier one.
func (j *checkJob) finish(report check.Report, err error) error {
	if err != nil {
		report.Notes = []string{err.Error()}
	}
	if err := cmp.Or(err, j.writeJUnit(&report)); err != nil {
		return err
	}
	if j.json {
		err = printJSON(j.cmd.OutOrStdout(), report)
	} else {
		err = printCheck(j.cmd.OutOrStdout(), &report)
	}
	switch {
	case err != nil || report.Passed:
		return err
	case report.Counts.Failed > 0:
		return errReported
	case report.Counts.Passed > 0:
		return errors.New("the check is incomplete, as its note says")
	}
	return errors.New("nothing could be judged")
}

func (j *checkJob) writeJUnit(report *check.Report) error {
	if j.junit == "" {
		return nil
	}
	var text bytes.Buffer
	if err := cmp.Or(report.WriteJUnit(&text), os.MkdirAll(filepath.Dir(j.junit), 0o777)); err != nil {
		return err
	}
	return os.WriteFile(j.junit, text.Bytes(), 0o666)
}

func printCheck(w io.Writer, r *check.Report) error {
	for _, run := range r.Runs {
		if len(run.Reasons) == 0 && len(r.Runs) > tableRows {
			continue
		}
		line := fmt.Sprintf("%-10s  %s", run.Word(), term.Line(run.RunID, 80))
		if run.Task != "" {
			line += "  task " + term.Line(run.Task, 80)
		}
		if run.FirstBadStep != nil {
			line += fmt.Sprint("  at step ", *run.FirstBadStep)
		}
		if run.Baseline != "" {
			line += "  against " + term.Line(run.Baseline, 80)
		}
		fmt.Fprintln(w, line)
		for _, reason := range run.Reasons {
			fmt.Fprintf(w, "%10s  - %s\n", "", term.Line(reason, 1000))
		}
	}
	if len(r.Tools) > 0 {
		fmt.Fprintln(w, "Compared the calls of", term.Line(strings.Join(r.Tools, ", "), 1000)+".")
	}
	for _, note := range r.Notes {
		fmt.Fprintln(w, "Note:", term.Text(note)+".")
	}
	_, err := fmt.Fprintf(w, "%d passed, %d failed, %d not judged.\n", r.Counts.Passed, r.Counts.Failed, r.Counts.Unjudged)
	return err
}
