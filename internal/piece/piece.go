// Package piece cuts out of a record's JSON what agents send again and again,
// so that a database can keep it once. Putting the pieces back gives the same bytes.
//
// There are three sorts of piece, all of them text:
//
//   - A long string without its quotes and escapes, or a tool's result. The
//     client's copy of a message, ours and the flattened one share it.
//   - A message, with marks where those were.
//   - A group of messages, or of groups. The messages' hashes decide where a
//     group ends, so a history shares its groups with the one before it, even
//     if that has lost its start or changed in the middle. A record names about
//     twenty pieces for a history of a thousand messages.
package piece

import (
	"crypto/sha256"
	"errors"
	"iter"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A mark stands for a piece as it is, or with a minus sign, for the piece as a
// JSON string. In a stored text the piece's id follows. JSON never holds this
// byte, and no piece does except as a mark. This is part of the file format.
const (
	mark       = "\x01"
	quotedMark = mark + "-"
)

// Text is JSON, less the pieces that were cut out of it. It is never changed.
type Text struct {
	// Template has one mark for each of Parts.
	Template string
	Parts    []*Piece
}

// Piece is a Text that many may share.
type Piece struct {
	Text
	// Hash is 0 in a piece that was read back.
	Hash Hash
	size int
}

// Hash identifies a piece by its content.
type Hash [16]byte

func newPiece(t Text) *Piece {
	h := sha256.New()
	for _, part := range t.Parts {
		h.Write(part.Hash[:])
	}
	h.Write([]byte(t.Template))
	var sum [sha256.Size]byte
	return &Piece{Text: t, Hash: Hash(h.Sum(sum[:0])), size: t.Len()}
}

// Len is the length of String, but for the escapes in its pieces.
func (t Text) Len() int {
	n := len(t.Template)
	for _, part := range t.Parts {
		n += part.size
	}
	return n
}

// String gives the whole text.
func (t Text) String() string {
	if len(t.Parts) == 0 {
		return t.Template
	}
	size := t.Len()
	return string(t.appendTo(make([]byte, 0, size+size/8)))
}

func (t Text) appendTo(dst []byte) []byte {
	rest := t.Template
	for _, part := range t.Parts {
		before, after, _ := strings.Cut(rest, mark)
		dst = append(dst, before...)
		var quoted bool
		rest, quoted = strings.CutPrefix(after, "-")
		if quoted {
			dst, _ = jsontext.AppendQuote(dst, part.Template) // It was valid when it was cut.
		} else {
			dst = part.appendTo(dst)
		}
	}
	return append(dst, rest...)
}

// Link gives the stored form of t, in which each mark has the id of its piece.
func (t Text) Link(id func(*Piece) int64) string {
	if len(t.Parts) == 0 {
		return t.Template
	}
	stored, rest := make([]byte, 0, len(t.Template)+8*len(t.Parts)), t.Template
	for _, part := range t.Parts {
		end := strings.Index(rest, mark) + len(mark)
		if strings.HasPrefix(rest[end:], "-") {
			end++
		}
		stored, rest = strconv.AppendInt(append(stored, rest[:end]...), id(part), 10), rest[end:]
	}
	return string(append(stored, rest...))
}

// nextID splits a stored text around the digits of its first mark.
func nextID(stored string) (before string, id int64, after string, found bool) {
	start := strings.Index(stored, mark)
	if start < 0 {
		return stored, 0, "", false
	}
	digits := strings.TrimPrefix(stored[start+len(mark):], "-")
	after = strings.TrimLeft(digits, "0123456789")
	id, _ = strconv.ParseInt(digits[:len(digits)-len(after)], 10, 64) // A damaged mark names piece 0, which is none.
	return stored[:len(stored)-len(digits)], id, after, true
}

// IDs lists the pieces that a stored text names, once for each mark.
func IDs(stored string) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for {
			_, id, after, found := nextID(stored)
			if !found || !yield(id) {
				return
			}
			stored = after
		}
	}
}

// ErrMissing is the error for a stored text that names a piece which is not there.
var ErrMissing = errors.New("a stored record is damaged: part of its content is missing")

// Unlink is the inverse of Link. get gives nil for an unknown id.
func Unlink(stored string, get func(id int64) *Piece) (*Piece, error) {
	var t Text
	var template strings.Builder
	for {
		before, id, after, found := nextID(stored)
		if !found {
			break
		}
		part := get(id)
		if part == nil {
			return nil, ErrMissing
		}
		template.WriteString(before)
		t.Parts, stored = append(t.Parts, part), after
	}
	t.Template = template.String() + stored
	return &Piece{Text: t, size: t.Len()}, nil
}
