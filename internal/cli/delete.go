package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newDeleteCommand) }

func newDeleteCommand(a *app) *cobra.Command {
	var session bool
	cmd := &cobra.Command{
		Use:   "delete [--session] ID",
		Short: "Delete a run, or a session with its runs",
		Long:  "ID is the whole id, as `agentcol show` prints it. A prefix is refused, since this cannot be undone.",
		Args:  oneRef,
		RunE: a.withStore(func(cmd *cobra.Command, args []string, s query.Database) error {
			ctx, ref := cmd.Context(), args[0]
			if session {
				found, err := s.Session(ctx, ref)
				if err == nil {
					err = s.DeleteSession(ctx, ref)
				}
				if err != nil {
					return err
				}
				return a.report(cmd, map[string]int64{"deleted_runs": found.Runs}, "Deleted session "+ref+" with its "+term.Count(found.Runs, "run")+".")
			}
			run, err := s.Run(ctx, ref)
			if err != nil {
				return err
			}
			if run.Ref != ref {
				return fmt.Errorf("delete needs the whole id, which is %s", run.Ref)
			}
			if err := s.DeleteRun(ctx, ref); err != nil {
				return err
			}
			return a.report(cmd, map[string]int64{"deleted_runs": 1}, "Deleted run "+ref+".")
		}),
	}
	cmd.Flags().BoolVar(&session, "session", false, "ID names a session")
	return cmd
}
