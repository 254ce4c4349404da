package redact

import (
	"iter"
	"strings"
)

// aligned stands for the delimiter of a table whose columns are set apart by two spaces or more.
const aligned = "  "

var delimiters = []string{"|", "│", "\t", ",", ";", aligned}

// maxNamesInRow bounds how often one row is taken apart.
const maxNamesInRow = 8

// cellPadding is what surrounds the text of a cell.
const cellPadding = " \"'`*"

// table masks the column under a cell that holds a secret's name, which ends at end, or else the next cell in its row.
func (sc *scanner) table(s string, end int, n name) bool {
	delimiter := delimiterAround(s, n.start, end)
	if delimiter == "" {
		return false
	}
	if end > sc.row.end || n.start < sc.row.start {
		sc.row, sc.namesInRow = lineAround(s, n.start), 0
	}
	sc.namesInRow++
	if sc.namesInRow > maxNamesInRow {
		return false
	}
	row := sc.row
	numbered := row.margin > row.start && row.margin <= n.start
	column, count, filled, heading := -1, 0, 0, true
	var next span
	for cell := range cells(s, row, numbered, delimiter) {
		text := s[cell.start:cell.end]
		if cell.start <= n.start && end <= cell.end && strings.Count(text, " ") < 4 && !hasExtension(text) && !strings.Contains(text, `:"`) {
			column = count
		} else if column >= 0 && column == count-1 {
			next = cell
		}
		text, _, _ = strings.Cut(text, " [")
		heading = heading && len(text) <= maxGap && !strings.ContainsAny(text, "={}[]:") && (text == "" || lookOf(text) < scrambled)
		count, filled = count+1, filled+min(len(text), 1)
	}
	if column < 0 || filled < 2 || end > row.end {
		return false
	}
	first := isFirstRow(s, row, numbered, delimiter, count)
	if first && heading && (end > sc.tableEnd || row.start == sc.headingStart) {
		sc.column(s, row, numbered, delimiter, column, count, n.class)
	} else if heading && filled > 2 && isExported(delimiter) && end > sc.tableEnd { // perhaps the second row of a heading
		sc.column(s, row, numbered, delimiter, column, count, n.class.weaker())
	}
	if delimiter == "," && is(s, next.start-1, blank|quote) || strings.ContainsAny(s[next.start:next.end], "=()[]{}") || inProgram(s, end) {
		return sc.judge(s, next.start, next.end, min(n.class.weaker(), vague)) // more likely a list in code
	}
	if !first && sc.headsValues(s, row, numbered, delimiter, column+1, count) {
		return sc.judge(s, next.start, next.end, n.class)
	}
	// With only a name and one word in it, a row is a setting, unless it heads the rows below.
	below, more := row.next(s)
	heads := first && (delimiter != "|" || more && (isRule(s, below) || continuesTable(s, below, numbered, delimiter, count)))
	if filled == 2 && !heads && delimiter != aligned && n.class >= certain && only(s[next.start:next.end], lower) && !proseWords.has(s[next.start:next.end]) {
		return sc.judge(s, next.start, next.end, n.class)
	}
	return sc.judge(s, next.start, next.end, n.class.weaker())
}

// delimiterAround returns the delimiter that follows s[start:end] or, at the end of a line, that precedes its cell.
func delimiterAround(s string, start, end int) string {
	after := skipAny(s, noteEnd(s, end), cellPadding)
	last := after == len(s) || is(s, after, newline)
	before := s[max(start-maxGap, 0):start]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	found, at := "", -1
	for _, d := range delimiters {
		if strings.HasPrefix(s[after:], d) || d == aligned && strings.HasPrefix(s[end:], d) && !last {
			return d
		}
		if i := strings.LastIndex(before, d); last && i > at && (d != aligned || found == "" || found == "\t") {
			found, at = d, i
		}
	}
	return found
}

// noteEnd passes a note in brackets after a column's name, as in "Password (initial)".
func noteEnd(s string, i int) int {
	if end := skip(clip(s, i, maxGap), i+len(" ("), letter|blank); hasAnyPrefix(s[i:], " (", " [") && among(s, end, ")]") {
		return end + 1
	}
	return i
}

// cells yields the text of each cell of a row.
func cells(s string, row line, numbered bool, delimiter string) iter.Seq[span] {
	return func(yield func(span) bool) {
		s, i := s[:min(row.end, row.start+2*maxLine)], row.start
		if numbered {
			i = row.margin
		}
		i = skipAny(s, skipAny(clip(s, i, 1), i, "+-"), " ") // a diff's sign
		for i <= len(s) {
			from := i
			if open := skipAny(s, i, " "); byteAt(s, open) == '"' {
				from, _ = quotedEnd(s, open+1, '"', 0)
			}
			end := len(s)
			if n := strings.Index(s[from:], delimiter); n >= 0 {
				end = from + n
			}
			start := skipAny(s[:end], i, cellPadding)
			if !yield(span{start: start, end: max(start, backAny(s, end, cellPadding))}) {
				return
			}
			i = end + len(delimiter)
			if delimiter == aligned {
				i = skip(s, i, blank)
			}
		}
	}
}

// continuesTable reports whether a row has so many cells, and more in them than a title.
func continuesTable(s string, row line, numbered bool, delimiter string, count int) bool {
	filled := 0
	for cell := range cells(s, row, numbered, delimiter) {
		count, filled = count-1, filled+min(cell.end-cell.start, 1)
	}
	return count == 0 && filled > 1
}

// isRule reports whether a row is only a line drawn across the table.
func isRule(s string, row line) bool {
	text := s[row.margin:row.end]
	return len(text) > 2 && strings.Trim(text, "-=+|: \t─┼├┤┬┴┌┐└┘") == ""
}

// isUnderlined reports whether only dashes stand below a row.
func isUnderlined(s string, row line) bool {
	below, more := row.next(s)
	return more && isRule(s, below) && !strings.ContainsAny(s[below.margin:below.end][1:], "+|")
}

func isFirstRow(s string, row line, numbered bool, delimiter string, count int) bool {
	above, ok := row.previous(s)
	if ok && isRule(s, above) {
		above, ok = above.previous(s)
	}
	return !ok || !continuesTable(s, above, numbered, delimiter, count)
}

// headsValues reports whether a column above a row is headed "value", as in a table of settings.
func (sc *scanner) headsValues(s string, row line, numbered bool, delimiter string, column, count int) (found bool) {
	const maxRows = 64
	defer func(end int) { sc.settingEnd, sc.inSettings = end, found }(row.end)
	for range maxRows {
		if row.end == sc.settingEnd {
			return sc.inSettings
		}
		above, ok := row.previous(s)
		if !ok || !isRule(s, above) && !continuesTable(s, above, numbered, delimiter, count) {
			return false
		}
		row = above
		n := 0
		for cell := range cells(s, row, numbered, delimiter) {
			if n == column && strings.EqualFold(lastWord(s[cell.start:cell.end]), "value") {
				return true
			}
			n++
		}
	}
	return false
}

// isExported reports whether a delimiter is that of a spreadsheet's file, and not of a table drawn for reading.
func isExported(delimiter string) bool {
	return delimiter == "," || delimiter == ";" || delimiter == "\t"
}

// column masks one cell in each row below a heading, for as long as the rows have as many cells.
func (sc *scanner) column(s string, heading line, numbered bool, delimiter string, column, count int, cl class) {
	text := strings.TrimSpace(s[heading.margin:heading.end])
	// A list of arguments or names in code is much like a heading, and aligned text need be no table.
	indented := is(s, heading.margin, blank)
	if isExported(delimiter) && (strings.Count(text, "(") > strings.Count(text, " (") && delimiter != "\t" || indented && strings.HasSuffix(text, delimiter)) {
		return
	}
	if delimiter == aligned && !isUnderlined(s, heading) || strings.Contains(text, "--") || isExported(delimiter) && indented ||
		strings.Contains(text, ", ") && inProgram(s, heading.body) {
		cl = cl.weaker()
	}
	sc.headingStart = heading.start
	const maxStrays = 2 // an empty row, or the two parts of one with a line break in a cell
	strays := 0
	for row, ok := heading.next(s); ok; row, ok = row.next(s) {
		if isRule(s, row) {
			continue
		}
		var found span
		n := 0
		for cell := range cells(s, row, numbered, delimiter) {
			if n == column {
				found = cell
			}
			n++
		}
		if n == count {
			strays, sc.tableEnd = 0, row.end
			sc.judge(s, found.start, found.end, cl)
			continue
		}
		strays++
		if strays > maxStrays || !isExported(delimiter) || row.body < row.end && strings.Count(s[row.body:row.end], `"`)%2 == 0 {
			return
		}
	}
}
