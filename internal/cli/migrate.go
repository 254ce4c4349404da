package cli

import (
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/term"
)

// newMigrateCommand is one of the commands only in the ClickHouse build.
func newMigrateCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "migrate FILE",
		Short: "Copy a SQLite database into ClickHouse",
		Long: "Migrate copies all that FILE holds to the ClickHouse that --db names: runs, labels, diagnoses, tokens, and what was deleted.\n" +
			"FILE may be in use. Running it again goes on after an interruption, and adds what is new in FILE.",
		Example: "  agentcol-clickhouse migrate agentcol.db --db clickhouse://USER@HOST:9000/agentcol",
		Args:    oneRef,
		RunE: func(cmd *cobra.Command, args []string) error {
			progress, end := showProgress(cmd.ErrOrStderr(), "copying")
			runs, err := engine.Copy(cmd.Context(), args[0], a.db, progress)
			end()
			if err != nil {
				return err
			}
			return a.report(cmd, map[string]int64{"runs": runs}, "Copied "+term.Count(runs, "run")+" to "+term.Text(a.db)+".")
		},
	}
}
