package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/policy"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newDeleteCommand) }

func newDeleteCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete [--session | --user] ID",
		Short: "Delete a run, a session or all of a user's runs, for good",
		Long: "ID is the whole id, as `agentcol show` prints it; a user's is as its sender knows it. A prefix is refused, since\n" +
			"this cannot be undone. Sending or importing the same records again does not bring them back.",
		Args:        oneRef,
		Annotations: showsNoFigures,
	}
	session := cmd.Flags().Bool("session", false, "ID names a session")
	user := cmd.Flags().Bool("user", false, "ID names a user")
	cmd.MarkFlagsMutuallyExclusive("session", "user")
	source := addConfigFlags(cmd)
	cmd.RunE = a.withStore(func(cmd *cobra.Command, args []string, s query.Database) error {
		ctx, id := cmd.Context(), args[0]
		target := query.Target{Run: id}
		switch {
		case *session:
			target = query.Target{Session: id}
		case *user:
			chain, err := source.chain(ctx, s)
			if err != nil {
				return err
			}
			forms, err := policy.StoredForms(ctx, chain, id)
			if err != nil {
				return err
			}
			target = query.Target{User: forms}
		}
		runs, err := s.Delete(ctx, target)
		if errors.Is(err, query.ErrNotFound) && target.Run != "" {
			if run, missing := s.Run(ctx, id); missing == nil {
				return fmt.Errorf("delete needs the whole id, which is %s", run.Ref)
			}
		}
		if err != nil {
			return err
		}
		text := "Deleted run " + id + "."
		if *session {
			text = "Deleted session " + id + " with its " + term.Count(runs, "run") + "."
		} else if *user {
			text = "Deleted that user's " + term.Count(runs, "run") + "."
		}
		return a.report(cmd, map[string]int64{"deleted_runs": runs}, text)
	})
	return cmd
}
