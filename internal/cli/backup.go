package cli

import (
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/query"
)

func init() { commands = append(commands, newBackupCommand) }

func newBackupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:         "backup FILE",
		Short:       "Copy the database to a new file, even while it is in use",
		Args:        oneRef,
		Annotations: showsNoFigures,
		RunE: a.withStore(func(cmd *cobra.Command, args []string, s query.Database) error {
			path := args[0]
			if err := s.Backup(cmd.Context(), path); err != nil {
				return err
			}
			info, err := os.Stat(path)
			if err != nil {
				return err
			}
			return a.report(cmd, map[string]any{"path": path, "bytes": info.Size()}, "Wrote "+path+" ("+humanize.Bytes(uint64(info.Size()))+").")
		}),
	}
}
