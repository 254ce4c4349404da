package cli

import (
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newSessionsCommand) }

func newSessionsCommand(a *app) *cobra.Command {
	var filter query.Filter
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List sessions, most recently active first",
		Args:  cobra.NoArgs,
		RunE: a.withStoreOrEmpty(func(cmd *cobra.Command, _ []string, s query.Database) error {
			sessions, more, err := s.Sessions(cmd.Context(), filter)
			if err != nil {
				return err
			}
			return listing[model.Session]{
				items: sessions, more: more, plural: "sessions",
				header: []string{"SESSION", "LAST", "AGENT", "STATUS", ">RUNS", ">ACTIVE", ">TOKENS", ">COST", "TITLE"},
				spare:  []string{"AGENT", ">ACTIVE", ">TOKENS"},
				row: func(x model.Session) []string {
					return []string{x.Ref, ago(x.LastActivity), term.Line(x.Agent, 20), string(x.LastStatus), humanize.Comma(x.Runs), term.Duration(x.ActiveMS),
						term.Tokens(x.Totals, x.TotalTokens), term.TotalCost(x.Totals), x.Title}
				},
			}.print(a, cmd, s)
		}),
	}
	addListFlags(cmd, &filter, "runs")
	return cmd
}
