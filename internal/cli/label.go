package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
	"github.com/agentcol/agentcol/internal/trait"
)

func init() { commands = append(commands, newLabelCommand) }

func newLabelCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "label RUN NAME=VALUE...",
		Short: "Judge or score a run",
		Long: "The latest label of a name holds, and NAME= takes it away. outcome=good and outcome=bad say how the run\n" +
			"turned out, which diagnose and check go by. Secrets in a label are masked as in the Collector.",
		Example:     "  agentcol label 3f2a outcome=bad --note 'refunded the wrong order'\n  agentcol label 3f2a helpfulness=0.8",
		Annotations: showsNoFigures,
	}
	source := addConfigFlags(cmd)
	note := cmd.Flags().String("note", "", "a `text` to keep with the labels")
	cmd.RunE = a.withStore(func(cmd *cobra.Command, args []string, s query.Database) error {
		if len(args) < 2 || args[0] == "" {
			return errors.New("usage: " + cmd.UseLine())
		}
		labels, err := parseLabels(args[1:], *note)
		if err != nil {
			return err
		}
		chain, err := source.chain(cmd.Context(), s)
		if err != nil {
			return err
		}
		im, err := importer.Open(cmd.Context(), s, a.db, chain, importer.Options{})
		if err != nil {
			return err
		}
		run, err := im.Label(cmd.Context(), args[0], labels...)
		if err != nil {
			return err
		}
		if len(run.Labels) == 0 {
			return a.report(cmd, run, fmt.Sprintf("Run %s has no labels.", run.Ref))
		}
		return a.report(cmd, run, fmt.Sprintf("Run %s has %s", run.Ref, term.Pairs(run.Labels)))
	})
	return cmd
}

func parseLabels(pairs []string, note string) (labels []model.Label, _ error) {
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("write the label %q as NAME=VALUE", pair)
		}
		label := model.Label{Name: name, Value: value, Note: note, Source: "command"}
		if number, ok := trait.Number(value); ok {
			label.Value = number
		}
		labels = append(labels, label)
	}
	return labels, nil
}
