package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/agentcol/agentcol/internal/term"
)

// Report writes the verdict for a terminal, wrapped at width columns or, for a
// width of 0, one line a part. No text from the run or a model can move the
// cursor or start a line of its own.
func (r *Result) Report(width int) string {
	state := "went wrong"
	if r.Healthy {
		state = "shows no fault"
	} else if r.FirstBadStep != nil {
		state = fmt.Sprintf("first went wrong at step %d", *r.FirstBadStep)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Run %s %s (%s, %s confidence)\n", term.Line(r.RunRef, 80), state, term.Line(r.Source, 60), r.Confidence)
	for _, part := range [][2]string{{"What went wrong", r.WhatWentWrong}, {"Root cause", r.RootCause}, {"Suggested fix", r.SuggestedFix}} {
		row := fmt.Sprintf("  %-16s", part[0]+":")
		margin := len(row)
		for _, word := range strings.Fields(term.Text(cmp.Or(part[1], "-"))) {
			if width > 0 && len(row) > margin && runewidth.StringWidth(row+" "+word) > width {
				b.WriteString(row + "\n")
				row = strings.Repeat(" ", margin)
			}
			row += " " + word
		}
		b.WriteString(row + "\n")
	}
	return b.String()
}
