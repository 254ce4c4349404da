package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
	"github.com/agentcol/agentcol/internal/tokenuse"
)

func init() { commands = append(commands, newTokensCommand) }

const (
	// growthRows is the most calls shown without --all.
	growthRows = 12
	barWidth   = 24
)

func newTokensCommand(a *app) *cobra.Command {
	var (
		filter query.Filter
		all    bool
	)
	cmd := &cobra.Command{
		Use:   "tokens [RUN]",
		Short: "Say where the input tokens go, in one run or over many, and what would save most",
		Long: "Split the input of a run, or of the newest runs that match, into system prompt, tool definitions, history\n" +
			"and each tool's results. The shares are estimates from the recorded text, scaled to the reported counts.",
		Example: "  agentcol tokens 6bf1\n  agentcol tokens --agent support --since 7d\n  agentcol tokens --sort cost --limit 20",
		Args:    cobra.MaximumNArgs(1),
	}
	addFilterFlags(cmd, &filter)
	cmd.Flags().Var(choice(&filter.Sort, "recent", "duration", "tokens", "cost"), "sort", "which runs are read first (default recent)")
	cmd.Flags().Var(countFlag(&filter.Limit), "limit", fmt.Sprintf("read at most this many runs (default %d)", tokenuse.DefaultRuns))
	cmd.Flags().BoolVar(&all, "all", false, "show every call")
	cmd.RunE = a.withStore(func(cmd *cobra.Command, args []string, s query.Database) (err error) {
		var report tokenuse.Report
		switch {
		case len(args) == 0:
			report, err = tokenuse.OfRuns(cmd.Context(), s, filter)
		case !filter.IsZero():
			err = errors.New("name a run or give a filter, not both")
		default:
			report, err = tokenuse.OfRun(cmd.Context(), s, args[0])
		}
		if err != nil {
			return err
		}
		if a.json {
			return printJSON(cmd.OutOrStdout(), report)
		}
		if !all {
			report.Thin(growthRows)
		}
		return printTokens(cmd.OutOrStdout(), &report)
	})
	return cmd
}

func printTokens(w io.Writer, r *tokenuse.Report) error {
	subject := term.Count(r.Runs, "run")
	if r.RunRef != "" {
		subject = "Run " + term.Line(r.RunRef, 80)
	}
	var err error
	if r.Calls == 0 {
		fmt.Fprintf(w, "%s.\n", subject)
	} else {
		cost := "at an unknown price"
		if r.InputCostUSD != nil {
			cost = "for " + map[bool]string{true: "≥"}[r.CostIsBound] + term.Cost(r.InputCostUSD)
		}
		fmt.Fprintf(w, "%s: %s, with %s input tokens (%s from the cache) %s, and %s output tokens.\n\n",
			subject, term.Count(r.Calls, "call"), humanize.Comma(r.InputTokens), humanize.Comma(r.CacheReadTokens), cost, humanize.Comma(r.OutputTokens))
		err = cmp.Or(printShares(w, r), printGrowth(w, r))
		printSavings(w, r)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(w, "Note:", note)
	}
	return err
}

func bar(share float64) string { return strings.Repeat("█", int(share*barWidth+0.5)) }

func printShares(w io.Writer, r *tokenuse.Report) error {
	var rows [][]string
	for _, s := range r.Shares {
		name := s.Part.Title()
		if s.Tool != "" {
			name = "Results of " + term.Line(s.Tool, 40)
		}
		rows = append(rows, []string{name, humanize.Comma(s.Tokens), fmt.Sprintf("%.1f%%", 100*s.Share), term.Cost(s.CostUSD), bar(s.Share)})
	}
	return term.Table(w, []string{"INPUT (ESTIMATED)", ">TOKENS", ">SHARE", ">COST", ""}, rows)
}

func printGrowth(w io.Writer, r *tokenuse.Report) error {
	header := []string{">CALL", ">STEP", ">INPUT", ">CACHED", ">~TOOLS", ">~SYSTEM", ">~HISTORY", ">~RESULTS", ">NOT CAPTURED", ""}
	if r.RunRef == "" {
		header[1], header[2] = ">RUNS", ">MEAN INPUT"
	}
	most := int64(1)
	for _, p := range r.Growth {
		most = max(most, p.InputTokens)
	}
	var rows [][]string
	for _, p := range r.Growth {
		row := []string{strconv.Itoa(p.Call), strconv.Itoa(*cmp.Or(p.Step, &p.Runs)), humanize.Comma(p.InputTokens), humanize.Comma(p.CacheReadTokens)}
		for _, part := range tokenuse.Parts {
			row = append(row, humanize.Comma(p.Parts[part]))
		}
		rows = append(rows, append(row, bar(float64(p.InputTokens)/float64(most))))
	}
	fmt.Fprintln(w)
	return term.Table(w, header, rows)
}

func printSavings(w io.Writer, r *tokenuse.Report) {
	if len(r.Savings) == 0 {
		fmt.Fprintln(w, "\nNo large saving shows.")
		return
	}
	fmt.Fprintln(w, "\nWhat would save most (estimates, which overlap):")
	for i, s := range r.Savings {
		size, where := humanize.Comma(s.Tokens)+" tokens", fmt.Sprint("step ", s.Step)
		if s.CostUSD != nil {
			size = term.Cost(s.CostUSD) + ", on " + size
		}
		if r.RunRef == "" {
			size += " in " + term.Count(s.Runs, "run")
			where = "run " + term.Line(s.RunRef, 80) + ", " + where
		}
		fmt.Fprintf(w, "%2d. Up to %s. The largest case is at %s:\n    %s\n    %s\n", i+1, size, where, term.Text(s.What), s.Fix)
	}
}
