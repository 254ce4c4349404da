package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newCompareCommand) }

func newCompareCommand(a *app) *cobra.Command {
	var q insight.CompareQuery
	var at string
	var zone *time.Location
	cmd := &cobra.Command{
		Use:   "compare [--by KEY [A B] | --at TIME]",
		Short: "Compare two versions, or the runs before and after a time",
		Long: "It gives rates, times and cost, says which differences are within noise, lists new and gone issues, and shows\n" +
			"what changed in the system prompt, the tools and the model. With no A and B it takes the two values that came last,\n" +
			"and with no --by, the runs' version. To compare two single runs, use diff.",
		Example: "  agentcol compare --by version 1.3 1.4\n  agentcol compare --at 2027-01-31T14:00:00Z --since 7d --where agent=support",
		RunE: a.withStore(func(cmd *cobra.Command, args []string, s query.Database) (err error) {
			switch {
			case len(args) == 2 && args[0] != args[1]:
				q.A, q.B = args[0], args[1]
			case len(args) > 0:
				return errors.New("compare takes two different values, as in: agentcol compare --by version 1.3 1.4")
			}
			q.At, err = term.ParseTime(at, time.Now(), cmp.Or(zone, time.UTC))
			if err != nil {
				return fmt.Errorf("--at: %w", err)
			}
			contrast, err := insight.Compare(cmd.Context(), s, q)
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(cmd.OutOrStdout(), contrast)
			}
			w := bufio.NewWriter(cmd.OutOrStdout())
			printContrast(w, terminalWidth(cmd.OutOrStdout()), contrast)
			return w.Flush()
		}),
	}
	cmd.Flags().StringVar(&q.By, "by", "", "the `KEY` of which A and B are values: any that --where takes")
	cmd.Flags().StringVar(&at, "at", "", "compare the runs that started before this `time` with those from it on")
	addSelectionFlags(cmd, &q.Filter, func(p query.Period) { zone = p.Zone })
	return cmd
}

var unitFormats = map[string]func(float64) string{
	"share": term.Share, "ms": term.Duration, "number": term.Number, "usd": func(usd float64) string { return term.Cost(&usd) },
}

// printContrast leaves the errors of w to its Flush.
func printContrast(w io.Writer, width int, c insight.Contrast) {
	nameA, nameB := term.Line(cmp.Or(c.A.Key, "(none)"), 24), term.Line(cmp.Or(c.B.Key, "(none)"), 24)
	rows := [][]string{{"Runs", term.Number(float64(c.A.Runs)), term.Number(float64(c.B.Runs)), "", ""}}
	for _, d := range c.Differences {
		verdict := "within noise"
		if !d.WithinNoise {
			verdict = fmt.Sprintf("%s (p %s)", cmp.Or(d.Direction, "differs"), chance(d.PValue))
		}
		rows = append(rows, []string{d.Title, unitFormats[d.Unit](d.A), unitFormats[d.Unit](d.B), fmt.Sprintf("%d; %d", d.OfA, d.OfB), verdict})
	}
	_ = term.Table(w, []string{" " + cmp.Or(c.By, c.At.Format(time.RFC3339)), ">" + nameA, ">" + nameB, ">OUT OF", "DIFFERENCE"}, rows)

	for _, list := range []struct {
		heading string
		issues  []insight.IssueChange
	}{{"NEW ISSUE", c.NewIssues}, {"GONE ISSUE", c.GoneIssues}, {"CHANGED RATE", c.ChangedIssues}} {
		rows = nil
		for _, i := range list.issues[:min(len(list.issues), tableRows)] {
			title := i.Title
			if i.WithinNoise {
				title = "(within noise) " + title
			}
			rows = append(rows, []string{i.ID, fmt.Sprint(i.RunsA), fmt.Sprint(i.RunsB), title})
		}
		if more := len(list.issues) - len(rows); more > 0 {
			rows = append(rows, []string{"", "", "", fmt.Sprintf("and %d more, with --json", more)})
		}
		if len(rows) > 0 {
			fmt.Fprintln(w)
			_ = term.Table(w, fitTable([]string{list.heading, ">" + nameA, ">" + nameB, "TITLE"}, rows, nil, width, 0), rows)
		}
	}
	for _, change := range c.PromptChanges {
		fmt.Fprintf(w, "\n%s.\n", term.Line(change.Summary, 400))
		for _, line := range change.Diff {
			printWrapped(w, "  "+line.Op+" ", line.Text, width)
		}
	}
	if len(c.PromptChanges) == 0 {
		fmt.Fprintln(w, "\nNo change shows in the system prompt, the tools or the model.")
	}
	for _, note := range c.Notes {
		printWrapped(w, "Note: ", note, width)
	}
}

func chance(p float64) string {
	if p < 0.001 {
		return "< 0.001"
	}
	return fmt.Sprintf("= %.2g", p)
}
