package cli

import (
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newRunsCommand) }

func newRunsCommand(a *app) *cobra.Command {
	var filter query.Filter
	cmd := &cobra.Command{
		Use:     "runs",
		Short:   "List runs, newest first",
		Example: "  agentcol runs --finding error --since 24h\n  agentcol runs --sort cost --limit 10",
		Args:    cobra.NoArgs,
		RunE: a.withStoreOrEmpty(func(cmd *cobra.Command, _ []string, s query.Database) error {
			runs, more, err := s.Runs(cmd.Context(), filter)
			if err != nil {
				return err
			}
			ref := shortRefs(runs, func(r model.Run) string { return r.Ref })
			return listing[model.Run]{
				items: runs, more: more, plural: "runs",
				header: []string{"RUN", "LAST", "AGENT", "STATUS", ">STEPS", ">ACTIVE", ">TOKENS", ">COST", ">ERR", ">WARN", "PROMPT"},
				spare:  []string{">STEPS", "AGENT", ">ACTIVE", ">TOKENS"},
				row: func(r model.Run) []string {
					return []string{ref(r), ago(r.EndedAt), term.Line(r.Agent, 20), string(r.Status), humanize.Comma(r.Steps), roughly(r.Estimated, r.ActiveMS),
						term.Tokens(r.Totals, r.TotalTokens), term.TotalCost(r.Totals), blankZero(r.Errors), blankZero(r.Warnings), r.Prompt}
				},
			}.print(a, cmd, s)
		}),
	}
	addListFlags(cmd, &filter)
	cmd.Flags().StringVar(&filter.Session, "session", "", "only the runs of this `session`")
	return cmd
}

// roughly writes a duration, marked if it was estimated.
func roughly(estimated bool, ms float64) string {
	if estimated {
		return "~" + term.Duration(ms)
	}
	return term.Duration(ms)
}
