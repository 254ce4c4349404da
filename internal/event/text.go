package event

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	errOpenString = errors.New("invalid JSON: the line ends inside a string")
	errEscape     = errors.New("invalid JSON: a backslash that starts no known escape")
	errEncoding   = errors.New("the text is not UTF-8: save or send it as UTF-8")
)

// unescaped maps the letter after a backslash to its byte, and escaped back.
var (
	unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
	escaped   = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}
)

// text appends the string at pos to out: decoded or, if quoted, as JSON with
// only the escapes that JSON needs, so that a search finds any language in it.
func (p *parser) text(quoted bool) error {
	in, out := p.in, p.out
	if quoted {
		out = append(out, '"')
	}
	for i := p.pos + 1; ; {
		plain := i
		i = nextSpecial(in, i)
		out = append(out, in[plain:i]...)
		p.pos = i
		if i == len(in) {
			return errShort
		}
		r, size := rune(in[i]), 1
		switch r {
		case '"':
			if quoted {
				out = append(out, '"')
			}
			p.pos, p.out = i+1, out
			return nil
		case '\n':
			return errOpenString
		case '\\':
			var err error
			r, size, err = escape(in[i:])
			if err != nil {
				return err
			}
		}
		i += size
		switch {
		case quoted && r < utf8.RuneSelf && escaped[r] != 0:
			out = append(out, '\\', escaped[r])
		case quoted && r < ' ':
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
}

// nextSpecial finds the next quote, backslash or control character, eight bytes at a time.
func nextSpecial(in []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(in); i += 8 {
		w := binary.LittleEndian.Uint64(in[i:])
		// Subtracting sets the high bit of an ASCII byte only if it borrows.
		if found := ((w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) &^ w & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(in) && in[i] >= ' ' && in[i] != '"' && in[i] != '\\' {
		i++
	}
	return i
}

// escape decodes the escape that starts in. A lone surrogate is U+FFFD.
func escape(in []byte) (r rune, size int, err error) {
	switch {
	case len(in) < 2 || (in[1] == 'u' && len(in) < 6):
		return 0, 0, errShort
	case unescaped[in[1]] != 0:
		return rune(unescaped[in[1]]), 2, nil
	}
	r, ok := codeUnit(in)
	if !ok {
		return 0, 0, errEscape
	}
	if !utf16.IsSurrogate(r) {
		return r, 6, nil
	}
	low, _ := codeUnit(in[6:])
	r = utf16.DecodeRune(r, low)
	if r == utf8.RuneError {
		return r, 6, nil
	}
	return r, 12, nil
}

func codeUnit(in []byte) (rune, bool) {
	if len(in) < 6 || in[0] != '\\' || in[1] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(string(in[2:6]), 16, 16)
	return rune(n), err == nil
}

// mendSurrogates replaces lone surrogates that were written as bytes, as
// Python's surrogatepass does. Any other invalid byte means another encoding,
// which cannot be guessed.
func mendSurrogates(s string) (string, error) {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			size = 3
			if len(s) < 3 || s[0] != 0xed || s[1]&0xe0 != 0xa0 || s[2]&0xc0 != 0x80 {
				return "", errEncoding
			}
		}
		out.WriteRune(r)
		s = s[size:]
	}
	return out.String(), nil
}
