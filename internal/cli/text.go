package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	xterm "golang.org/x/term"

	"github.com/agentcol/agentcol/internal/term"
)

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
