package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"github.com/agentcol/agentcol/internal/store"
	"github.com/agentcol/agentcol/internal/term"
)

const firstRunHint = "Start `agentcol` and send it a run, load a file with `agentcol import`, or look around with `agentcol demo`."

// storeCommand is the body of a command that works on the database.
type storeCommand func(cmd *cobra.Command, args []string, s *store.Store) error

// withStore runs body on the database, which must exist.
func (a *app) withStore(body storeCommand) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := a.openStore()
		if err != nil {
			return err
		}
		return errors.Join(body(cmd, args, s), s.Close())
	}
}

// withStoreOrEmpty is withStore for reports, to which a missing database is an empty one.
func (a *app) withStoreOrEmpty(body storeCommand) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := store.OpenExisting(a.db)
		if errors.Is(err, store.ErrNoDatabase) {
			cmd.PrintErrf("There is no database at %s; --db names another.\n", term.Text(a.db))
			s, err = store.Open(store.Memory)
		}
		if err != nil {
			return err
		}
		return errors.Join(body(cmd, args, s), s.Close())
	}
}

// listing is the result of a command that lists things.
type listing[T any] struct {
	items []T
	// more is set when the limit left some out.
	more   bool
	plural string
	header []string
	// row gives an item's cells. The last is cut to fit the terminal.
	row func(T) []string
}

func (l listing[T]) print(a *app, cmd *cobra.Command, s *store.Store) error {
	w := cmd.OutOrStdout()
	if a.json {
		return printJSON(w, append([]T{}, l.items...))
	}
	if len(l.items) == 0 {
		runs, _, err := s.Runs(cmd.Context(), store.Filter{Limit: 1})
		if err != nil {
			return err
		}
		text := "No " + l.plural + " match."
		if len(runs) == 0 {
			text = "No runs yet. " + firstRunHint
		}
		_, err = fmt.Fprintln(w, text)
		return err
	}
	rows := make([][]string, len(l.items))
	for i, item := range l.items {
		rows[i] = l.row(item)
	}
	if !strings.HasPrefix(l.header[len(l.header)-1], ">") {
		fitLastColumn(l.header, rows, terminalWidth(w))
	}
	err := term.Table(w, l.header, rows)
	if err == nil && l.more {
		_, err = fmt.Fprintf(w, "\nThese are the first %d; --limit N shows more %s, and --limit 0 all.\n", len(rows), l.plural)
	}
	return err
}

func fitLastColumn(header []string, rows [][]string, width int) {
	last := len(header) - 1
	for i, heading := range header[:last] {
		widest := len(strings.TrimPrefix(heading, ">"))
		for _, row := range rows {
			widest = max(widest, runewidth.StringWidth(term.Line(row[i], width)))
		}
		width = max(width-widest-2, 16)
	}
	for _, row := range rows {
		row[last] = term.Line(row[last], width)
	}
}

// terminalWidth is the width of w if it is a terminal, else $COLUMNS, else a wide default.
func terminalWidth(w io.Writer) int {
	if f, ok := w.(*os.File); ok {
		if width, _, err := xterm.GetSize(int(f.Fd())); err == nil && width > 0 {
			return width
		}
	}
	if width, _ := strconv.Atoi(os.Getenv("COLUMNS")); width > 0 {
		return min(width, 1000)
	}
	return 140
}

// shortRef cuts a long random id to a prefix that commands accept in its place.
// Ids that start with a time, such as UUIDv7, differ within the 13 characters kept.
func shortRef(ref string) string {
	if len(ref) >= 32 && strings.Trim(ref, "0123456789abcdef-") == "" {
		return ref[:13]
	}
	return ref
}

// shortRefs gives each ref's short form, or the whole of it where two would look alike.
func shortRefs[T any](items []T, refOf func(T) string) func(T) string {
	owners := map[string]string{}
	for _, item := range items {
		ref := refOf(item)
		if owner, taken := owners[shortRef(ref)]; taken && owner != ref {
			ref = ""
		}
		owners[shortRef(refOf(item))] = ref
	}
	return func(item T) string {
		if ref := refOf(item); owners[shortRef(ref)] != ref {
			return ref
		}
		return shortRef(refOf(item))
	}
}

// ago is short, to leave a table room for the prompt.
func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < -time.Minute || age >= 30*24*time.Hour:
		return t.UTC().Format(time.DateOnly)
	case age < time.Minute:
		return fmt.Sprintf("%ds ago", max(age, 0)/time.Second)
	case age < time.Hour:
		return fmt.Sprintf("%dm ago", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%dh ago", age/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", age/(24*time.Hour))
	}
}

// blankZero leaves a count of 0 out of a table, so that the others stand out.
func blankZero(n int64) string {
	if n == 0 {
		return ""
	}
	return humanize.Comma(n)
}

// printFields prints label and value pairs, one a line, leaving out empty values.
func printFields(w io.Writer, width int, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			printWrapped(w, fmt.Sprintf("%-9s", pairs[i]), pairs[i+1], width)
		}
	}
}

// printWrapped prints untrusted text after a label, in a few lines of the given width.
func printWrapped(w io.Writer, label, text string, width int) {
	indent := runewidth.StringWidth(label)
	room := max(width-indent, 16)
	for text = term.Line(text, 5*room); text != ""; label = strings.Repeat(" ", indent) {
		line := runewidth.Truncate(text, room, "")
		if space := strings.LastIndexByte(line, ' '); len(line) < len(text) && space > len(line)/2 {
			line = line[:space]
		} else if line == "" {
			line = text
		}
		fmt.Fprintln(w, label+line)
		text = strings.TrimLeft(text[len(line):], " ")
	}
}
