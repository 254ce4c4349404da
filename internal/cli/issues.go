package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newIssuesCommand) }

func newIssuesCommand(a *app) *cobra.Command {
	var q insight.IssuesQuery
	cmd := &cobra.Command{
		Use:     "issues",
		Short:   "List failures grouped by cause, most runs first",
		Example: "  agentcol issues --since 24h --state open,regressed\n  agentcol issues show 3f2a\n  agentcol issues resolve 3f2a",
		Args:    cobra.NoArgs,
		RunE: a.withStoreOrEmpty(func(cmd *cobra.Command, _ []string, s query.Database) error {
			issues, more, err := insight.Issues(cmd.Context(), s, q)
			if err != nil {
				return err
			}
			err = listing[insight.Issue]{
				items: issues, more: more && len(issues) < insight.MaxRows, plural: "issues",
				header: []string{"ISSUE", "STATE", ">RUNS", ">FAILED", ">USERS", "TREND", "LAST", "SINCE", "AGENT", "TITLE"},
				spare:  []string{">USERS", "AGENT", "TREND", ">FAILED"}, textWidth: 50,
				row: func(i insight.Issue) []string {
					since := ago(i.FirstSeen)
					if i.BroughtBy != nil {
						since = term.Line(i.BroughtBy.Version.Value, 16)
					}
					return []string{i.ID, string(i.State), humanize.Comma(i.Runs), blankZero(i.FailedRuns), blankZero(i.Users), sparkline(i.Trend.Runs, 2),
						ago(i.LastSeen), since, term.Line(i.Agent, 16), i.Title}
				},
			}.print(a, cmd, s)
			if more && len(issues) == insight.MaxRows {
				cmd.PrintErrf("These are the %d issues with the most runs; filters show others.\n", insight.MaxRows)
			}
			if err == nil && !a.json && len(issues) > 0 {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "\nNext: %s\n", term.Text(a.suggest(cmd, "issues", "show", issues[0].ID)))
			}
			return err
		}),
	}
	cmd.Flags().Var(parsedFlag{"states", func(text string) (err error) { q.States, err = insight.ParseStates(text); return err }},
		"state", fmt.Sprintf("only these, between commas: %v", insight.States))
	addFilterFlags(cmd, &q.Filter)
	addLimitFlag(cmd, &q.Limit)
	cmd.AddCommand(newShowIssueCommand(a),
		newDecideCommand(a, "resolve", insight.Resolved, "Mark an issue as fixed, so that it is regressed if it is seen again"),
		newDecideCommand(a, "ignore", insight.Ignored, "Mark an issue as not worth attention, however often it is seen"),
		newDecideCommand(a, "reopen", insight.Open, "Take back a resolve or an ignore"))
	return cmd
}

// sparkline draws counts as bars, with so many in each.
func sparkline(counts []int64, inEach int) string {
	var sums []int64
	for part := range slices.Chunk(counts, inEach) {
		sums = append(sums, 0)
		for _, n := range part {
			sums[len(sums)-1] += n
		}
	}
	bars, most := []rune("·▁▂▃▄▅▆▇█"), max(1, slices.Max(sums))
	var line strings.Builder
	for _, n := range sums {
		line.WriteRune(bars[(n*int64(len(bars)-1)+most-1)/most])
	}
	return line.String()
}

func newDecideCommand(a *app, verb string, state insight.State, short string) *cobra.Command {
	return &cobra.Command{
		Use:   verb + " ID",
		Short: short,
		Args:  oneRef,
		RunE: a.withStore(func(cmd *cobra.Command, args []string, s query.Database) error {
			issue, err := insight.Decide(cmd.Context(), s, args[0], state)
			if err != nil {
				return err
			}
			return a.report(cmd, issue, fmt.Sprintf("Issue %s is %s: %s", issue.ID, issue.State, issue.Title))
		}),
	}
}

func newShowIssueCommand(a *app) *cobra.Command {
	var filter query.Filter
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Print an issue with its versions, users, examples and suggested fix",
		Long:  "ID is an issue's id or a unique prefix of one.",
		Args:  oneRef,
		RunE: a.withStore(func(cmd *cobra.Command, args []string, s query.Database) error {
			issue, err := insight.Describe(cmd.Context(), s, args[0], filter)
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(cmd.OutOrStdout(), issue)
			}
			w := bufio.NewWriter(cmd.OutOrStdout())
			printIssue(w, terminalWidth(cmd.OutOrStdout()), issue, func(words ...string) string { return a.suggest(cmd, words...) })
			return w.Flush()
		}),
	}
	addFilterFlags(cmd, &filter)
	return cmd
}

func printIssue(w io.Writer, width int, d insight.IssueDetail, suggest func(words ...string) string) {
	local := func(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }
	state := string(d.State)
	if d.State == insight.Regressed {
		state += ": seen again since it was resolved on " + local(d.DecidedAt)
	}
	var users, versions []string
	for _, u := range d.TopUsers {
		users = append(users, fmt.Sprintf("%s (%d)", u.User, u.Runs))
	}
	if len(users) > 0 {
		users[0] = humanize.Comma(d.Users) + ", most often " + users[0]
	}
	for _, v := range d.Versions {
		versions = append(versions, fmt.Sprintf("%s: %d of %s", v.Value, v.Runs, term.Count(v.OfRuns, "run")))
	}
	var cameWith, compare string
	if rise := d.BroughtBy; rise != nil {
		cameWith = fmt.Sprintf("%s %s, after %s", rise.Version.Key, rise.Version.Value, rise.Previous.Value)
		compare = suggest("compare", "--by", rise.Version.Key, rise.Previous.Value, rise.Version.Value, "--where", "agent="+d.Agent)
	}
	printFields(w, width, "Issue", d.ID, "Title", d.Title, "State", state, "Agent", d.Agent, "Finding", d.Finding,
		"Runs", fmt.Sprintf("%s, of which %s failed", humanize.Comma(d.Runs), humanize.Comma(d.FailedRuns)),
		"Seen", local(d.FirstSeen)+" to "+local(d.LastSeen), "Trend", sparkline(d.Trend.Runs, 1)+" since "+local(d.Trend.From),
		"Users", strings.Join(users, ", "), "Versions", strings.Join(versions, " · "), "Came in", cameWith, "Cause", d.LikelyCause, "Fix", d.SuggestedFix)
	if len(d.Cases) == 0 {
		return
	}
	fmt.Fprintln(w)
	ref := shortRefs(d.Cases, func(c insight.Case) string { return c.RunRef })
	var rows [][]string
	for _, c := range d.Cases {
		rows = append(rows, []string{ref(c), fmt.Sprint(c.StepIndex), ago(c.At), string(c.Status), cmp.Or(c.Detail, d.Finding)})
	}
	_ = term.Table(w, fitTable([]string{"RUN", ">STEP", "WHEN", "STATUS", "FINDING"}, rows, nil, width, 0), rows) // Flush reports a failed write.
	fmt.Fprintln(w)
	printNext(w, compare, suggest("show", ref(d.Cases[0]), "--step", fmt.Sprint(d.Cases[0].StepIndex)))
}

// printNext prints commands, each whole on a line so that it can be copied.
func printNext(w io.Writer, commands ...string) {
	for _, command := range commands {
		if command != "" {
			fmt.Fprintln(w, "Next: "+term.Line(command, 2000))
		}
	}
}

// suggest writes a command on the same database. It quotes for a POSIX shell, since a run's id or a version is its sender's text.
func (a *app) suggest(cmd *cobra.Command, words ...string) string {
	if cmd.Flags().Changed("db") {
		words = append(words, "--db", a.db)
	}
	for i, word := range words {
		if word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.=_-/:") != "" {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return "agentcol " + strings.Join(words, " ")
}
