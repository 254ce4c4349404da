package cli

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/policy"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newCostCommand) }

func newCostCommand(a *app) *cobra.Command {
	by := "model"
	var period query.Period
	var asCSV bool
	cmd := &cobra.Command{
		Use:     "cost",
		Short:   "Total tokens and cost by model, agent, session or day",
		Example: "  agentcol cost --by day --since 30d --tz local\n  agentcol cost --by agent --csv > cost.csv",
		Args:    cobra.NoArgs,
		RunE: a.withStoreOrEmpty(func(cmd *cobra.Command, _ []string, s query.Database) error {
			if asCSV && a.json {
				return errors.New("choose one of --csv and --json")
			}
			groups, err := s.Groups(cmd.Context(), by, period)
			if err != nil {
				return err
			}
			sortGroups(groups, by)
			if asCSV {
				return writeCostCSV(cmd.OutOrStdout(), by, groups)
			}
			total := sumGroups(groups)
			if !a.json && len(groups) > 1 {
				groups = append(groups, model.Group{Name: "TOTAL", Totals: total})
			}
			err = listing[model.Group]{
				items: groups, plural: "model calls",
				header: []string{strings.ToUpper(by), ">CALLS", ">INPUT", ">CACHED", ">OUTPUT", ">TOKENS", ">COST"},
				row: func(g model.Group) []string {
					return []string{cmp.Or(g.Name, "(none)"), humanize.Comma(g.LLMCalls), term.Tokens(g.Totals, g.InputTokens), blankZero(g.CacheReadTokens),
						term.Tokens(g.Totals, g.OutputTokens), term.Tokens(g.Totals, g.TotalTokens), term.TotalCost(g.Totals)}
				},
			}.print(a, cmd, s)
			if err != nil || a.json || len(groups) == 0 {
				return err
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), costNotes(total, policy.Prices(cmd.Context(), s)))
			return err
		}),
	}
	cmd.Flags().Var(choice(&by, "model", "agent", "session", "day"), "by", "what to group by; --tz says where days begin (default model)")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV instead of a table")
	addPeriodFlags(cmd, func(p query.Period) { period = p })
	return cmd
}

// costNotes says what a total leaves out, and how old the prices are.
func costNotes(total model.Totals, prices string) string {
	notes := "\n"
	if total.UsageMissing+total.Unpriced > 0 {
		notes += fmt.Sprintf("The cost is a lower bound: %s without usage and %s without a full price.\n",
			term.Count(total.UsageMissing, "call"), term.Count(total.Unpriced, "call"))
	}
	return notes + "Prices: " + prices + "\n"
}

// sortGroups puts days in order, and anything else dearest first.
func sortGroups(groups []model.Group, by string) {
	cost := func(g model.Group) float64 { return *cmp.Or(g.CostUSD, new(-1.0)) }
	slices.SortFunc(groups, func(a, b model.Group) int {
		if by == "day" {
			return cmp.Compare(a.Name, b.Name)
		}
		return cmp.Or(cmp.Compare(cost(b), cost(a)), cmp.Compare(b.TotalTokens, a.TotalTokens), cmp.Compare(a.Name, b.Name))
	})
}

func sumGroups(groups []model.Group) (t model.Totals) {
	for _, g := range groups {
		t.Add(g.Totals)
	}
	return t
}

// writeCostCSV leaves a cell empty where the figure is unknown.
func writeCostCSV(w io.Writer, by string, groups []model.Group) error {
	rows := [][]string{{by, "llm_calls", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "total_tokens", "cost_usd", "usage_missing", "unpriced_calls"}}
	for _, g := range groups {
		row := []string{spreadsheetText(g.Name), fmt.Sprint(g.LLMCalls)}
		for _, n := range []int64{g.InputTokens, g.CacheReadTokens, g.CacheWriteTokens, g.OutputTokens, g.TotalTokens} {
			row = append(row, "")
			if g.TotalTokens > 0 || g.UsageMissing == 0 {
				row[len(row)-1] = fmt.Sprint(n)
			}
		}
		cost := ""
		if g.CostUSD != nil {
			cost = strconv.FormatFloat(*g.CostUSD, 'f', 8, 64)
		}
		rows = append(rows, append(row, cost, fmt.Sprint(g.UsageMissing), fmt.Sprint(g.Unpriced)))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// formulaStart also matches after a semicolon, where a spreadsheet set up for
// another locale would begin a new cell.
var formulaStart = regexp.MustCompile(`(^|;)([\s"]*[=+\-@＝＋－＠])`)

// spreadsheetText keeps a name from being run as a formula.
func spreadsheetText(name string) string {
	return formulaStart.ReplaceAllString(term.Line(name, len(name)), "$1'$2")
}
