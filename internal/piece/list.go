package piece

import (
	"strings"

	"github.com/agentcol/agentcol/internal/history"
)

const (
	// meanGroup is how many items a group has on average.
	meanGroup = 6
	// maxGroup ends a group in which no hash does, as when one item is repeated.
	maxGroup = 32
	// stateItem is the length from which an item is searched for a history.
	stateItem = 16 << 10
)

// An item is one object of a list, or the flattened members that stand for one.
type item struct {
	*Piece
	// valid is set for an object that is JSON of modest depth.
	valid bool
}

// items is set in init, because working out an item leads back to it.
var items *history.Cache[item]

func init() {
	items = history.New(history.DefaultBytes, func(text string) (item, int) {
		switch {
		case text[0] == '"':
			return item{Piece: newPiece(Split(text, Values))}, len(text)
		case !isDocument(text, maxDepth/2):
			return item{Piece: newPiece(Text{Template: text})}, 0
		case len(text) >= stateItem:
			return item{newPiece(Split(text, state)), true}, len(text)
		}
		return item{newPiece(Split(text, message)), true}, len(text)
	})
}

// A listReader gives the length and piece of the item that text starts with, or 0 if it starts with none.
type listReader func(text string) (int, *Piece)

func cachedItems() listReader {
	cursor := items.Cursor()
	return func(text string) (int, *Piece) {
		if text[0] != '{' {
			return 0, nil
		}
		n, it := cursor.Next(text, history.ValueLen)
		return n, it.Piece
	}
}

// innerItems reads a list inside an item, and looks for no further list inside that.
func innerItems() listReader {
	return func(text string) (int, *Piece) {
		if text[0] != '{' {
			return 0, nil
		}
		n := history.ValueLen(text)
		return n, newPiece(Split(text[:n], message))
	}
}

func flatItems() listReader {
	cursor := items.Cursor()
	return func(text string) (int, *Piece) {
		if flatPrefix(text) == "" {
			return 0, nil
		}
		n, it := cursor.Next(text, flatLen)
		// The item that came next last time may end inside a number.
		if n < len(text) && text[n] != ',' && text[n] != '}' {
			n = flatLen(text)
			it = items.Get(text[:n])
		}
		return n, it.Piece
	}
}

// flatPrefix gives "llm.input_messages.3. of text that starts with the name "llm.input_messages.3.message.role", or else "".
func flatPrefix(text string) string {
	if !strings.HasPrefix(text, `"`) {
		return ""
	}
	digits := 0
	for i := 1; i < len(text) && text[i] != '"'; i++ {
		switch c := text[i]; {
		case c == '.' && digits > 0:
			return text[:i+1]
		case '0' <= c && c <= '9' && (digits > 0 || text[i-1] == '.'):
			digits++
		default:
			digits = 0
		}
	}
	return ""
}

// flatLen gives the length of the members at the start of text that have one flatPrefix.
func flatLen(text string) (end int) {
	prefix := flatPrefix(text)
	for at := 0; at < len(text) && strings.HasPrefix(text[at:], prefix); at = end + len(",") {
		value := min(len(text), at+history.StringLen(text[at:])+len(":"))
		end = value + history.ValueLen(text[value:])
	}
	return end
}

// A link is an item or a group in a list, with what stands between it and the one before.
type link struct {
	gap string
	*Piece
}

// cutList cuts out the items that follow each other from start on, and gives their length.
func (s *splitter) cutList(start int, newReader func() listReader) int {
	var list []link
	read, end := newReader(), start
	for at := start; at < len(s.doc); {
		n, item := read(s.doc[at:])
		if n == 0 {
			break
		}
		list = append(list, link{s.doc[end:at], item})
		end = at + n
		at = len(s.doc) - len(strings.TrimLeft(s.doc[end:], ", \n\r\t"))
	}
	s.replace(start, end, join(group(list)))
	return end - start
}

// group replaces all but the last few links with groups of them, and those likewise.
func group(list []link) []link {
	var groups []link
	start := 0
	for i, l := range list {
		if size := i + 1 - start; size == maxGroup || (size > 1 && l.Hash[0]%(meanGroup-1) == 0) {
			groups = append(groups, link{list[start].gap, newPiece(join(list[start : i+1]))})
			start = i + 1
		}
	}
	if len(groups) == 0 {
		return list
	}
	return append(group(groups), list[start:]...)
}

func join(list []link) Text {
	var template strings.Builder
	parts := make([]*Piece, len(list))
	for i, l := range list {
		if i > 0 {
			template.WriteString(l.gap)
		}
		template.WriteString(mark)
		parts[i] = l.Piece
	}
	return Text{template.String(), parts}
}
