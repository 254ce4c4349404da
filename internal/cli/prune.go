package cli

import (
	"errors"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newPruneCommand) }

func newPruneCommand(a *app) *cobra.Command {
	var keep query.Retention
	cmd := &cobra.Command{
		Use:         "prune",
		Short:       "Delete the oldest runs, by age or to fit a size",
		Example:     "  agentcol prune --older-than 30d\n  agentcol prune --max-size 2GB",
		Args:        cobra.NoArgs,
		Annotations: showsNoFigures,
		RunE: a.withStore(func(cmd *cobra.Command, _ []string, s query.Database) error {
			runs, err := s.Prune(cmd.Context(), keep)
			if err != nil {
				return err
			}
			return a.report(cmd, map[string]int64{"deleted_runs": runs}, "Deleted "+term.Count(runs, "run")+".")
		}),
	}
	cmd.Flags().Var(parsedFlag{"age", func(text string) (err error) {
		keep.MaxAge, err = term.ParseAge(text)
		return err
	}}, "older-than", "delete runs older than this: 12h, 30d, 2w")
	cmd.Flags().Var(sizeFlag(&keep.MaxBytes), "max-size", "delete the oldest runs until the database fits this: 500MB, 2GiB")
	cmd.MarkFlagsOneRequired("older-than", "max-size")
	return cmd
}

// sizeFlag wants a unit and no comma: 500 meant as megabytes, or 1,5GB, must not be misread.
func sizeFlag(target *int64) parsedFlag {
	return parsedFlag{"size", func(text string) error {
		size, err := humanize.ParseBytes(text)
		if err != nil || size == 0 || size > math.MaxInt64 || strings.Contains(text, ",") || strings.Trim(text, "0123456789. ") == "" {
			return errors.New("want a size above zero with its unit, such as 500MB or 1.5GiB")
		}
		*target = int64(size)
		return nil
	}}
}
