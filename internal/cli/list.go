package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

const firstRunHint = "Start `agentcol` and send it a run, load a file with `agentcol import`, or look around with `agentcol demo`."

// listing is the result of a command that lists things.
type listing[T any] struct {
	items []T
	// more is set when the limit left some out.
	more   bool
	plural string
	header []string
	// spare lists the headings that a narrow terminal does without, in the order they go.
	spare []string
	// textWidth is the room that they make for the last column; 0 is a few words.
	textWidth int
	// row gives an item's cells. The last is cut to fit the terminal.
	row func(T) []string
}

func (l listing[T]) print(a *app, cmd *cobra.Command, s query.Database) error {
	w := cmd.OutOrStdout()
	if a.json {
		return printJSON(w, append([]T{}, l.items...))
	}
	if len(l.items) == 0 {
		runs, _, err := s.Runs(cmd.Context(), query.Filter{Limit: 1})
		if err != nil {
			return err
		}
		text := "No " + l.plural + " match."
		if len(runs) == 0 {
			text = "No runs yet. " + firstRunHint
		}
		fmt.Fprintln(w, text)
		sum, err := s.Summary(cmd.Context())
		printUnrecognised(w, sum)
		if len(runs) == 0 || err != nil {
			return err
		}
		return hintAtKeys(cmd, s, whereKeys(cmd)...)
	}
	rows := make([][]string, len(l.items))
	for i, item := range l.items {
		rows[i] = l.row(item)
	}
	err := term.Table(w, fitTable(l.header, rows, l.spare, terminalWidth(w), l.textWidth), rows)
	if err == nil && l.more {
		_, err = fmt.Fprintf(w, "\nThese are the first %d; --limit N shows more %s, and --limit 0 all.\n", len(rows), l.plural)
	}
	return err
}

// whereKeys gives the keys of the command's --where, if it has one.
func whereKeys(cmd *cobra.Command) (keys []string) {
	texts, _ := cmd.Flags().GetStringArray("where")
	where, _ := query.ParseWhere(texts...) // It has been checked.
	for _, c := range where {
		keys = append(keys, c.Key.String())
	}
	return keys
}

// fitTable drops spare columns from a table that is too wide, and cuts the text in its last to fit.
func fitTable(header []string, rows [][]string, spare []string, width, textWidth int) []string {
	last := len(header) - 1
	widths := map[string]int{}
	for i, heading := range header {
		widths[heading] = len(strings.TrimPrefix(heading, ">"))
		for _, row := range rows {
			widths[heading] = max(widths[heading], runewidth.StringWidth(term.Line(row[i], 200)))
		}
		width -= widths[heading] + 2
	}
	minText := min(widths[header[last]], 16)
	wanted := max(minText, min(widths[header[last]], textWidth))
	width += widths[header[last]] + 2
	for ; width < wanted && len(spare) > 0; spare = spare[1:] {
		i := slices.Index(header, spare[0])
		header, width, last = slices.Delete(header, i, i+1), width+widths[spare[0]]+2, last-1
		for n := range rows {
			rows[n] = slices.Delete(rows[n], i, i+1)
		}
	}
	for _, row := range rows {
		row[last] = term.Line(row[last], max(width, minText))
	}
	return header
}
