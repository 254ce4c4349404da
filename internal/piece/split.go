package piece

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agentcol/agentcol/internal/history"
)

// minText is the length from which a value is worth a piece, which costs about 50 bytes.
const minText = 128

// Shape says how much of a document's structure is worth following.
type Shape int

// The shapes.
const (
	// Attributes is an object that may hold histories, as lists or as flattened members.
	Attributes Shape = iota
	// Values is an object whose values are sent again whole if at all, as a tool's result is.
	Values
	// Strings is a document in which only the strings repeat.
	Strings

	// A message's strings are cut out, and so are its tool calls' arguments and results.
	message
	// A state is an item so large that it may hold a history of its own.
	state
)

// Split cuts the pieces out of valid JSON. The Text shares no memory with doc, unless it has no Parts.
func Split(doc string, shape Shape) Text {
	s := splitter{doc: doc, shape: shape}
	s.split()
	if len(s.parts) == 0 {
		return Text{Template: doc}
	}
	return Text{string(append(s.template, doc[s.copied:]...)), s.parts}
}

type splitter struct {
	doc   string
	shape Shape
	// template and parts stand for doc[:copied].
	template []byte
	parts    []*Piece
	copied   int
}

// replace puts t in the place of doc[start:end].
func (s *splitter) replace(start, end int, t Text) {
	s.template = append(append(s.template, s.doc[s.copied:start]...), t.Template...)
	s.parts, s.copied = append(s.parts, t.Parts...), end
}

func (s *splitter) split() {
	// key is the last member's name, and before the last byte that was not white space.
	var key string
	var before byte
	depth := 0
	for at, n := 0, 0; at < len(s.doc); at += n {
		n = 1
		switch c := s.doc[at]; c {
		case ' ', '\n', '\r', '\t':
			continue
		case '"':
			n = history.StringLen(s.doc[at:])
			key = s.doc[at : at+n]
			if s.shape == Attributes && depth <= 1 && before != ':' && flatPrefix(key) != "" {
				n = s.cutList(at, flatItems)
			} else {
				s.cutString(at, at+n)
			}
		case '{', '[':
			switch {
			case before == ':' && s.keepsWhole(key):
				n = history.ValueLen(s.doc[at:])
				s.cutValue(at, at+n)
			case c == '{' && (before == '[' || before == ',') && s.shape == Attributes && history.StartsHistory(s.doc[at:]):
				n = s.cutList(at, cachedItems)
			case c == '{' && (before == '[' || before == ',') && s.shape == state && history.StartsHistory(s.doc[at:]):
				n = s.cutList(at, innerItems)
			default:
				depth++
			}
		case '}', ']':
			depth--
		}
		before = s.doc[at+n-1]
	}
}

// keepsWhole reports whether an object or list under this name is one piece, with none inside it.
func (s *splitter) keepsWhole(key string) bool {
	if s.shape == message || s.shape == state {
		return key == `"response"` || key == `"result"` || key == `"arguments"`
	}
	return s.shape == Values
}

func (s *splitter) cutValue(start, end int) {
	if end-start >= minText {
		s.replace(start, end, Text{mark, []*Piece{newPiece(Text{Template: strings.Clone(s.doc[start:end])})}})
	}
}

// cutString cuts out a string's characters, or the string as it is spelt where quoting them again would spell it otherwise.
func (s *splitter) cutString(start, end int) {
	if end-start < minText {
		return
	}
	quoted := s.doc[start:end]
	text, err := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	// Only these two escapes give a character a second spelling.
	if err != nil || ((strings.Contains(quoted, `\u`) || strings.Contains(quoted, `\/`)) && !spells(text, quoted)) {
		s.cutValue(start, end)
		return
	}
	s.replace(start, end, Text{quotedMark, []*Piece{newPiece(Text{Template: string(text)})}})
}

// spells reports whether text can stand for quoted. SQL cannot read past a NUL.
func spells(text []byte, quoted string) bool {
	again, _ := jsontext.AppendQuote(make([]byte, 0, len(quoted)), text)
	return string(again) == quoted && !strings.ContainsAny(string(text), "\x00"+mark)
}
