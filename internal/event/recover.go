package event

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
)

var (
	errNotObject = errors.New("an event must be a JSON object")
	errSize      = fmt.Errorf("the event is larger than %d MiB", MaxSize>>20)
	otlpStart    = regexp.MustCompile(`^\{\s*"resource_?([sS]pans|[lL]ogs|[mM]etrics)"`)
)

// skipBad consumes the value that failed with err, and as little else as it can.
// Its brackets cannot be trusted, so lines and their indentation say where it ends.
func (r *Reader) skipBad(err error) *Rejection {
	rejection := &Rejection{Cause: CauseInvalidJSON, Message: err.Error()}
	if errors.Is(err, errSize) || errors.Is(err, errDepth) || errors.Is(err, errFields) {
		rejection.Cause = CauseTooLarge
	}
	start, first, indent := r.offset, r.lines, r.indent
	r.starved = errors.Is(err, errShort)
	var parsed []byte
	if r.starved {
		parsed = r.rest()
	} else if !errors.Is(err, errNotObject) {
		parsed = r.rest()[:min(r.parser.pos+1, len(r.rest()))]
	}
	// An object is taken to be indented if it broke on a later line.
	line, after, _ := bytes.Cut(parsed, []byte{'\n'})
	indented := len(after) > 0
	if startsEvent(after) && len(bytes.TrimSpace(line)) > 1 {
		// The next event of JSON Lines was read as the rest of this one.
		rejection.Cause, rejection.Message = CauseInvalidJSON, errShort.Error()
		r.skipLine()
		r.starved = false
		return rejection
	}
	if r.item > 0 {
		if r.skipItem() {
			return rejection
		}
		if !indented && r.offset-start > int64(len(parsed)) && !r.starved {
			rejection.Message += " (the rest of the line is skipped)"
		}
	}
	r.skipLine()
	last := r.lines
	for indented {
		c, ok := r.skipSpace()
		if !ok || (r.indent <= indent && c != '}' && c != '"') {
			break
		}
		last = r.lines
		if r.indent <= indent && c == '}' {
			r.advance(1)
			break
		}
		r.skipLine()
	}
	if last > first {
		rejection.Message += fmt.Sprintf(" (the event runs to line %d)", last+1)
	}
	return rejection
}

func startsEvent(lines []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(lines, "\r\n"), []byte{'{'})
}

// skipItem consumes one item of an array, if it ends on its first line, and reports whether it did.
func (r *Reader) skipItem() bool {
	depth, inString, escaping := 0, false, false
	for r.has(1) {
		for i, c := range r.rest() {
			switch {
			case c == '\n':
				r.advance(i)
				return false
			case escaping:
				escaping = false
			case inString:
				inString, escaping = c != '"', c == '\\'
			case c == '"':
				inString = true
			case c == '{' || c == '[':
				depth++
			case depth == 0 && (c == ',' || c == ']'):
				r.advance(i)
				return true
			case c == '}' || c == ']':
				depth = max(depth-1, 0)
			}
		}
		r.advance(len(r.rest()))
	}
	return false
}
