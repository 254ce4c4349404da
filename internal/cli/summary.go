package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newSummaryCommand) }

func newSummaryCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "summary",
		Short: "Total what the database holds, and what was dropped",
		Args:  cobra.NoArgs,
		RunE: a.withStoreOrEmpty(func(cmd *cobra.Command, _ []string, s query.Database) error {
			sum, err := s.Summary(cmd.Context())
			if err != nil {
				return err
			}
			w := cmd.OutOrStdout()
			if a.json {
				return printJSON(w, sum)
			}
			if sum.Events+sum.Runs == 0 {
				fmt.Fprintln(w, "No runs yet.", firstRunHint)
			} else {
				printFields(w, terminalWidth(w),
					"Stored", term.Count(sum.Sessions, "session")+" · "+term.Count(sum.Runs, "run")+" · "+term.Count(sum.Events, "step"),
					"Calls", term.Count(sum.LLMCalls, "model call")+" · "+term.Count(sum.ToolCalls, "tool call"),
					"Usage", term.Usage(sum.Totals),
					"Latency", term.Duration(sum.TotalLatencyMS)+" over all steps")
			}
			if err := printCounts(w, "TYPE", ">STEPS", sum.ByType); err != nil {
				return err
			}
			printUnrecognised(w, sum)
			return printCounts(w, "DROPPED", ">COUNT", sum.Dropped)
		}),
	}
}

// printCounts prints a table, largest count first, unless there are none.
func printCounts(w io.Writer, keyHeading, countHeading string, counts map[string]int64) error {
	if len(counts) == 0 {
		return nil
	}
	var rows [][]string
	for _, key := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) }) {
		rows = append(rows, []string{key, humanize.Comma(counts[key])})
	}
	fmt.Fprintln(w)
	return term.Table(w, []string{keyHeading, countHeading}, rows)
}

// printUnrecognised tells of the traces that are stored but in no run, and how to change that.
func printUnrecognised(w io.Writer, sum model.Summary) {
	if sum.UnrecognisedTraces == 0 {
		return
	}
	fmt.Fprintf(w, "\nNot listed: %s with attributes like an agent's, in a form that agentcol does not know.\n", term.Count(sum.UnrecognisedTraces, "trace"))
	for _, u := range sum.UnrecognisedScopes {
		fmt.Fprintf(w, "  %s, %s. Try: processors.agent_span.attributes: %s\n", term.Line(cmp.Or(u.Scope, "(no scope)"), 120), term.Count(u.Traces, "trace"), term.Line(u.Mapping, 600))
	}
	fmt.Fprintln(w, "Once the collector runs with that mapping, `agentcol rebuild` reads them.")
}
