package cli

import (
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/policy"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newRebuildCommand) }

func newRebuildCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rebuild",
		Short: "Apply today's dialects, findings and prices to the stored runs",
		Long: "Rebuild reads every stored record again, as a new one would be read now. Costs that a client reported,\n" +
			"and your own prices, are kept. The collector may be running, and an interrupted rebuild can be run again.",
		Args:        cobra.NoArgs,
		Annotations: showsNoFigures,
	}
	source := addConfigFlags(cmd)
	cmd.RunE = a.withStore(func(cmd *cobra.Command, _ []string, s query.Database) error {
		chain, err := source.chain(cmd.Context(), s)
		if err != nil {
			return err
		}
		relabel, err := policy.Relabeler(chain)
		if err != nil {
			return err
		}
		progress, end := showProgress(cmd.ErrOrStderr(), "rebuilding")
		changed, err := s.Rebuild(cmd.Context(), relabel, progress)
		end()
		if err != nil {
			return err
		}
		return a.report(cmd, map[string]int64{"changed_runs": changed}, "Rebuilt the database: "+term.Count(changed, "run")+" changed.")
	})
	return cmd
}
