package cli

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/compare"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newDiffCommand) }

const (
	// diffContext is how many equal rows are shown on each side of a difference.
	diffContext = 3
	// diffRows is the most rows shown without --all.
	diffRows = 200
)

func newDiffCommand(a *app) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare two runs: the differences that matter, and the change in time, tokens and cost",
		Long:  "Align the steps of runs A and B, each an id or a unique prefix. Changes are B's figures less A's.",
		Args:  cobra.ExactArgs(2),
		RunE: a.withStore(func(cmd *cobra.Command, args []string, s query.Database) error {
			result, err := compare.Stored(cmd.Context(), s, args[0], args[1])
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(cmd.OutOrStdout(), result)
			}
			return printDiff(cmd.OutOrStdout(), &result, all)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "show every step, not only those near a difference")
	return cmd
}

func printDiff(w io.Writer, r *compare.Result, all bool) error {
	if err := term.Table(w, []string{"", ">A", ">B", ">CHANGE"}, diffTotals(r)); err != nil {
		return err
	}
	fmt.Fprintln(w)
	fmt.Fprintln(w, r.Summary)
	printDifferences(w, r, all)
	if r.Approximate {
		fmt.Fprintln(w, "The runs are far apart, so the alignment is approximate.")
	}
	if r.ContentSkipped > 0 {
		fmt.Fprintf(w, "The inputs and outputs of the last %d pairs of calls were not compared.\n", r.ContentSkipped)
	}
	fmt.Fprintln(w)
	return term.Table(w, []string{"", ">A", "STEP", ">TIME", ">TOKENS", ">B", "STEP", ">TIME", ">TOKENS", "DIFFERS"}, diffSteps(r.Rows, all))
}

// printDifferences lists what matters, and a few of the rest.
func printDifferences(w io.Writer, r *compare.Result, all bool) {
	const minorShown = 5
	minor, hidden := 0, r.MoreDifferences
	for _, d := range r.Differences {
		if strings.Contains(r.Summary, d.Reason) {
			continue
		}
		mark := "!"
		if !d.Matters {
			mark, minor = "·", minor+1
		}
		if minor > minorShown && !all {
			hidden++
			continue
		}
		fmt.Fprintf(w, "  %s %s%s\n", mark, d.Reason, d.Place())
	}
	if hidden > 0 {
		fmt.Fprintf(w, "  and %d more\n", hidden)
	}
}

func diffTotals(r *compare.Result) [][]string {
	signed := func(change float64, format func(float64) string) string {
		switch {
		case change > 0:
			return "+" + format(change)
		case change < 0:
			return "-" + format(-change)
		}
		return ""
	}
	count := func(name string, a, b int64) []string {
		return []string{name, humanize.Comma(a), humanize.Comma(b), signed(float64(b-a), humanize.Commaf)}
	}
	a, b := &r.A, &r.B
	cost, tokens := "unknown", "unknown"
	if r.Changes.TotalTokens != nil {
		tokens = signed(float64(*r.Changes.TotalTokens), humanize.Commaf)
	}
	if r.Changes.CostUSD != nil {
		cost = signed(*r.Changes.CostUSD, func(usd float64) string { return term.Cost(&usd) })
	}
	rows := [][]string{
		{"Run", term.Line(a.Ref, 36), term.Line(b.Ref, 36), ""},
		{"Status", string(a.Status), string(b.Status), ""},
		{"Duration", term.Duration(a.DurationMS), term.Duration(b.DurationMS), signed(r.Changes.DurationMS, term.Duration)},
		{"Active", term.Duration(a.ActiveMS), term.Duration(b.ActiveMS), signed(r.Changes.ActiveMS, term.Duration)},
		count("Model calls", a.LLMCalls, b.LLMCalls), count("Tool calls", a.ToolCalls, b.ToolCalls),
		{"Tokens", term.Tokens(a.Totals, a.TotalTokens), term.Tokens(b.Totals, b.TotalTokens), tokens},
		{"Cost", term.TotalCost(a.Totals), term.TotalCost(b.Totals), cost},
		count("Errors", a.Errors, b.Errors), count("Warnings", a.Warnings, b.Warnings),
	}
	// These make tokens and cost lower bounds, and so their change unknown.
	if a.UsageMissing+b.UsageMissing > 0 {
		rows = append(rows, count("Calls without usage", a.UsageMissing, b.UsageMissing))
	}
	if a.Unpriced+b.Unpriced > 0 {
		rows = append(rows, count("Calls without a full price", a.Unpriced, b.Unpriced))
	}
	return rows
}

func diffSteps(rows []compare.Row, all bool) [][]string {
	marks := map[compare.State]string{compare.Changed: "~", compare.OnlyA: "-", compare.OnlyB: "+", compare.Unknown: "?"}
	cells := func(s *compare.Side) []string {
		if s == nil {
			return make([]string, 4)
		}
		name, tokens := string(s.Kind)+" "+term.Line(s.Name, 28), ""
		if len(s.Findings) > 0 {
			name += " [" + strings.Join(s.Findings, ", ") + "]"
		}
		if s.TotalTokens != nil {
			tokens = humanize.Comma(*s.TotalTokens)
		}
		return []string{strconv.Itoa(s.Index), name, term.Duration(s.DurationMS), tokens}
	}
	var table [][]string
	fold := func(n int, what string) {
		if n > 0 {
			table = append(table, []string{"", "", fmt.Sprintf("… %d %s", n, what)})
		}
	}
	next := 0
	for i, row := range rows {
		if !all && len(rows) > diffRows/5 && !compare.NearChange(rows, i, diffContext) {
			continue
		}
		if !all && len(table) >= diffRows {
			fold(len(rows)-next, "more (--all shows them)")
			return table
		}
		fold(i-next, "alike")
		next = i + 1
		mark := marks[row.State]
		if row.Matters {
			mark += "!"
		}
		line := append(append([]string{mark}, cells(row.A)...), cells(row.B)...)
		table = append(table, append(line, strings.Join(row.Differs, ", ")))
	}
	fold(len(rows)-next, "alike")
	return table
}
