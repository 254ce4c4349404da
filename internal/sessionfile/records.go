package sessionfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agentcol/agentcol/internal/event"
)

// MaxRecord bounds one line, or one indented document.
const MaxRecord = 256 << 20

const byteOrderMark = "\xef\xbb\xbf"

// records cuts a file into JSON values: one a line, or indented over many.
type records struct {
	source *bufio.Reader
	// at is the place after the last whole record.
	at event.Position
	// unfinished says that the input ended within a record.
	unfinished bool

	// text is the record in hand, unless that is over MaxRecord. It has size bytes and this many line ends.
	text        []byte
	size, lines int
}

// next gives a valid value, a *event.Rejection, io.EOF, or the source's error.
func (r *records) next() (value, error) {
	for {
		r.text, r.size, r.lines = r.text[:0], 0, 0
		err := r.addLine()
		valid := jsontext.Value(r.trimmed()).IsValid(lenient...)
		if !valid && err == nil && r.opensDocument() {
			err = r.addDocument()
			valid = jsontext.Value(r.trimmed()).IsValid(lenient...)
		}
		text := r.trimmed()
		if !valid && (bytes.Contains(text, []byte("NaN")) || bytes.Contains(text, []byte("Infinity"))) {
			text = withoutNaN(text)
			valid = jsontext.Value(text).IsValid(lenient...)
		}
		if err != nil && (!valid || !errors.Is(err, io.EOF)) {
			r.unfinished = len(text) > 0
			return "", err
		}
		line := r.at.Lines + 1
		r.at.Offset, r.at.Lines = r.at.Offset+int64(r.size), r.at.Lines+r.lines
		switch {
		case r.size > MaxRecord:
			return "", &event.Rejection{Line: line, Cause: event.CauseTooLarge, Message: fmt.Sprintf("the record is larger than %d MiB", MaxRecord>>20)}
		case len(text) == 0:
		case !utf8.Valid(text):
			return "", &event.Rejection{Line: line, Cause: event.CauseInvalidJSON, Message: "the text is not UTF-8: save it as UTF-8"}
		case !valid:
			return "", invalid(line, text)
		default:
			return value(text), nil
		}
	}
}

// trimmed leaves out space, and the NULs with which a crash can pad a file.
func (r *records) trimmed() []byte {
	return bytes.Trim(bytes.TrimPrefix(r.text, []byte(byteOrderMark)), " \t\r\n\x00")
}

func (r *records) addLine() error {
	for {
		part, err := r.source.ReadSlice('\n')
		r.size += len(part)
		if r.size <= MaxRecord {
			r.text = append(r.text, part...)
		}
		if err == nil {
			r.lines++
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// opensDocument tells the first line of an indented value from a line that was cut short.
func (r *records) opensDocument() bool {
	text := r.trimmed()
	if bytes.HasPrefix(text, []byte("[")) {
		return r.at.Offset == 0
	}
	// With nothing after it yet, it may be either, and is left unfinished.
	next, err := r.source.Peek(1) // An error comes again with the next read.
	return bytes.HasPrefix(text, []byte("{")) && (bytes.ContainsAny(next, " \t\"") || err != nil && len(text) == 1)
}

// addDocument reads on to the line that closes the first bracket.
func (r *records) addDocument() error {
	for depth, from := 0, 0; ; {
		depth += nesting(r.text[from:])
		from = len(r.text)
		if depth <= 0 || r.size > MaxRecord {
			return nil
		}
		if err := r.addLine(); err != nil {
			return err
		}
	}
}

// nesting counts the brackets that a line opens, less those that it closes.
func nesting(line []byte) (depth int) {
	inString := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth
}

var stringOrNaN = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?Infinity|NaN`)

// withoutNaN puts null for what Python writes in JSON, as for a token's log probability.
func withoutNaN(text []byte) []byte {
	return stringOrNaN.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return []byte("null")
	})
}

// invalid names the line at fault, and quotes none of it.
func invalid(line int, text []byte) *event.Rejection {
	_, err := jsontext.AppendFormat(nil, text, lenient...)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line += bytes.Count(text[:min(int(syntax.ByteOffset), len(text))], []byte{'\n'})
	}
	message := "the record is not valid JSON"
	if errors.Is(err, io.ErrUnexpectedEOF) {
		message = "the record is cut off"
	}
	return &event.Rejection{Line: line, Cause: event.CauseInvalidJSON, Message: message}
}
