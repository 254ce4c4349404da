package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newStatsCommand) }

func newStatsCommand(a *app) *cobra.Command {
	var q insight.StatsQuery
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Count runs, failures, times, tokens and cost by any key",
		Long: "By tool or model, the failures and times are those of the calls. A model's tokens and cost are those of\n" +
			"its calls, and a tool's those of the runs that called it.",
		Example: "  agentcol stats --by version --since 7d\n  agentcol stats --by customer --sort cost\n  agentcol stats --by tool --where version=1.4",
		Args:    cobra.NoArgs,
		RunE: a.withStoreOrEmpty(func(cmd *cobra.Command, _ []string, s query.Database) error {
			if q.By == insight.Day && !cmd.Flags().Changed("limit") {
				q.Limit = 0
			}
			stats, err := insight.Stats(cmd.Context(), s, q)
			if err != nil {
				return err
			}
			if err := statsListing(q.By, stats).print(a, cmd, s); err != nil || a.json {
				return err
			}
			switch last := len(stats) - 1; {
			case last == 0 && stats[0].Key == "":
				err = hintAtKeys(cmd, s, q.By)
			case last > 0 && stats[last].Key == model.Others:
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "\n%s adds up the rest; --limit N lists more, up to %d.\n", model.Others, insight.MaxRows)
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&q.By, "by", "agent", "the `KEY` to group by: any that --where takes, or day")
	flags.Var(choice(&q.Sort, insight.StatSorts...), "sort", "the order, greatest first (default runs, but days in order)")
	addSelectionFlags(cmd, &q.Filter, func(p query.Period) { q.Zone = p.Zone })
	addLimitFlag(cmd, &q.Limit)
	return cmd
}

func statsListing(by string, stats []insight.Stat) listing[insight.Stat] {
	const maxScores = 3
	ofCalls := slices.ContainsFunc(stats, func(s insight.Stat) bool { return s.Calls != nil })
	judged := slices.ContainsFunc(stats, func(s insight.Stat) bool { return s.Good+s.Bad > 0 })
	known := map[string]insight.Score{}
	for _, s := range stats {
		maps.Copy(known, s.Scores)
	}
	scores := slices.Sorted(maps.Keys(known))[:min(len(known), maxScores)]
	l := listing[insight.Stat]{items: stats, plural: "groups", header: []string{"BY " + strings.ToUpper(term.Line(by, 40)), ">RUNS"}, spare: []string{">CACHED", ">TOKENS", ">P95"}}
	if ofCalls {
		l.header = append(l.header, ">CALLS")
	}
	l.header = append(l.header, ">FAILED", ">RATE", ">P50", ">P95", ">TOKENS", ">CACHED", ">COST")
	if judged {
		l.header = append(l.header, ">GOOD", ">BAD")
	}
	for _, name := range scores {
		l.header = append(l.header, ">"+term.Line(name, 16))
	}
	l.row = func(s insight.Stat) []string {
		row := []string{term.Line(cmp.Or(s.Key, "(none)"), 48), humanize.Comma(s.Runs)}
		if ofCalls {
			row = append(row, humanize.Comma(*s.Calls))
		}
		row = append(row, blankZero(s.Failed), orBlank(s.FailureRate, term.Share), orBlank(s.P50MS, term.Duration), orBlank(s.P95MS, term.Duration),
			term.Tokens(s.Totals, s.TotalTokens), orBlank(s.CacheRate, term.Share), term.TotalCost(s.Totals))
		if judged {
			row = append(row, blankZero(s.Good), blankZero(s.Bad))
		}
		for _, name := range scores {
			row = append(row, "")
			if score, ok := s.Scores[name]; ok {
				row[len(row)-1] = term.Number(score.Mean)
			}
		}
		return row
	}
	return l
}

func orBlank(value *float64, format func(float64) string) string {
	if value == nil {
		return ""
	}
	return format(*value)
}

// hintAtKeys follows a result that a misspelt attribute or label would explain.
func hintAtKeys(cmd *cobra.Command, s query.Reader, used ...string) error {
	keys, err := insight.Keys(cmd.Context(), s)
	for _, text := range used {
		if key, _ := query.ParseKey(text); key.Name != "" && text != insight.Day && err == nil && !slices.Contains(keys, key.String()) {
			cmd.PrintErrln(term.Line(fmt.Sprintf("No recent run has %s. They have: %s.", key, cmp.Or(strings.Join(keys, ", "), "no attributes or labels")), 600))
		}
	}
	return err
}
