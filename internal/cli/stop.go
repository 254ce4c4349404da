package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newStopCommand) }

func newStopCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:         "stop RUN",
		Short:       "Ask a running run to stop",
		Long:        "The agent hears the request in the reply to its next event, or when it asks, and ends the run itself.",
		Args:        oneRef,
		Annotations: showsNoFigures,
		RunE: a.withStore(func(cmd *cobra.Command, args []string, s query.Database) error {
			run, err := s.RequestStop(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return a.report(cmd, run, fmt.Sprintf("Asked run %s to stop. It shows as stopping until its agent ends it.", run.Ref))
		}),
	}
}

// oneRef refuses an empty argument, as from an unset shell variable: to the store it means the latest run.
func oneRef(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return errors.New("usage: " + cmd.UseLine())
	}
	return nil
}

// report prints the outcome of a command that changes something.
func (a *app) report(cmd *cobra.Command, result any, sentence string) error {
	if a.json {
		return printJSON(cmd.OutOrStdout(), result)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), term.Text(sentence))
	return err
}
