package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newSearchCommand) }

func newSearchCommand(a *app) *cobra.Command {
	var limit int
	var filter query.Filter
	cmd := &cobra.Command{
		Use:   "search TEXT...",
		Short: "Find text in prompts, results and errors, newest first",
		Long:  "The words are one phrase, matched in any case and inside words.",
		Args:  cobra.MinimumNArgs(1),
		RunE: a.withStoreOrEmpty(func(cmd *cobra.Command, args []string, s query.Database) error {
			query := strings.Join(args, " ")
			if strings.TrimSpace(query) == "" {
				return errors.New("search: give some text to look for")
			}
			var hits []model.Hit
			more := false
			err := insight.Search(cmd.Context(), s, query, filter, func(hit model.Hit) bool {
				more = limit > 0 && len(hits) == limit
				if !more {
					hits = append(hits, hit)
				}
				return !more
			})
			if err != nil {
				return err
			}
			ref := shortRefs(hits, func(h model.Hit) string { return h.RunRef })
			return listing[model.Hit]{
				items: hits, more: more, plural: "steps",
				header: []string{"RUN", "WHEN", "STEP", "IN", "TEXT"},
				row: func(h model.Hit) []string {
					// Little of what comes before, so that a narrow terminal still shows the match.
					before := runewidth.TruncatePrefix(term.Text(h.Before), 14, "…")
					return []string{ref(h), ago(h.At), term.Line(cmp.Or(h.Name, "(run)"), 24), h.Field, before + "«" + h.Match + "»" + h.After}
				},
			}.print(a, cmd, s)
		}),
	}
	addFilterFlags(cmd, &filter)
	addLimitFlag(cmd, &limit)
	return cmd
}
