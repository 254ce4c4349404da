// Package term formats text and figures for a terminal.
package term

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// Text makes untrusted text safe to print: control characters other than
// newline and tab, and those that reorder text, become U+FFFD.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Line is Text on one line, cut to at most width columns.
func Line(s string, width int) string {
	// No column takes more than a few characters, so the rest need not be read.
	s = s[:min(len(s), 64*(width+1))]
	return runewidth.Truncate(strings.Join(strings.Fields(Text(s)), " "), width, "…")
}

// maxCell is the widest that Table lets a cell be.
const maxCell = 200

// Table prints rows in aligned columns under a header. A heading that starts
// with ">" aligns its column to the right. Every cell passes through Line.
func Table(w io.Writer, header []string, rows [][]string) error {
	lines := make([][]string, 0, len(rows)+1)
	widths := make([]int, len(header))
	for n, row := range append([][]string{header}, rows...) {
		line := make([]string, len(row))
		for i, cell := range row {
			if n == 0 {
				cell = strings.TrimPrefix(cell, ">")
			}
			line[i] = Line(cell, maxCell)
			widths[i] = max(widths[i], runewidth.StringWidth(line[i]))
		}
		lines = append(lines, line)
	}
	var out strings.Builder
	for _, line := range lines {
		for i, cell := range line {
			line[i] = runewidth.FillRight(cell, widths[i])
			if strings.HasPrefix(header[i], ">") {
				line[i] = runewidth.FillLeft(cell, widths[i])
			}
		}
		out.WriteString(strings.TrimRight(strings.Join(line, "  "), " "))
		out.WriteByte('\n')
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Duration writes milliseconds as people say them: 640ms, 2.4s, 2m 3s, 1h 30m.
func Duration(ms float64) string {
	d := time.Duration(ms * float64(time.Millisecond))
	switch {
	case d > 0 && d < time.Millisecond:
		return "<1ms"
	case d.Round(time.Millisecond) < time.Second:
		return fmt.Sprintf("%.0fms", ms)
	case d.Round(100*time.Millisecond) < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d.Round(time.Second) < time.Hour:
		d = d.Round(time.Second)
		return fmt.Sprintf("%dm %ds", d/time.Minute, d%time.Minute/time.Second)
	}
	d = d.Round(time.Minute)
	return fmt.Sprintf("%dh %dm", d/time.Hour, d%time.Hour/time.Minute)
}

// Cost writes US dollars with enough digits to tell small costs apart.
func Cost(usd *float64) string {
	switch {
	case usd == nil:
		return "unknown"
	case *usd == 0 || *usd >= 1:
		return "$" + strconv.FormatFloat(*usd, 'f', 2, 64)
	case *usd >= 0.01:
		return "$" + strconv.FormatFloat(*usd, 'f', 4, 64)
	}
	return "$" + strconv.FormatFloat(*usd, 'f', 6, 64)
}
