package event

import (
	"bytes"
	"io"
)

// readAhead is the buffer's size while no event needs more. It starts smaller,
// for the many requests that hold one event.
const readAhead = 256 << 10

// window is the buffered part of an input, and where it is in that input.
type window struct {
	src io.Reader
	// err ended the source.
	err error
	// starved is set when more input was wanted and there was none.
	starved bool
	buf     []byte
	pos     int

	offset int64
	lines  int
	// indent is the white space that starts the current line, and atLineStart
	// says that nothing else of the line has been read.
	indent      int
	atLineStart bool
}

func (w *window) rest() []byte { return w.buf[w.pos:] }

// has reads until rest holds n bytes, and reports whether it does.
func (w *window) has(n int) bool {
	if len(w.rest()) < n && w.err == nil {
		buf := w.buf
		if size := max(n, min(4*cap(buf), readAhead), 4<<10); size > cap(buf) {
			buf = make([]byte, size)
		}
		buf = buf[:cap(buf)]
		filled := copy(buf, w.rest())
		// Filling it all spares parsing each event that straddles a short read twice.
		for filled < len(buf) && w.err == nil {
			var got int
			got, w.err = w.src.Read(buf[filled:])
			filled += got
		}
		w.buf, w.pos = buf[:filled], 0
	}
	if len(w.rest()) < n {
		w.starved = true
		return false
	}
	return true
}

// advance consumes n bytes that are not the white space between values.
func (w *window) advance(n int) {
	w.lines += bytes.Count(w.rest()[:n], []byte{'\n'})
	w.pos += n
	w.offset += int64(n)
	w.atLineStart = false
}

// skipSpace gives the next byte that is not white space, without consuming it.
func (w *window) skipSpace() (byte, bool) {
	for w.has(1) {
		switch c := w.buf[w.pos]; c {
		case '\n':
			w.lines++
			w.indent, w.atLineStart = 0, true
		case ' ', '\t':
			if w.atLineStart {
				w.indent++
			}
		case '\r':
		default:
			return c, true
		}
		w.pos++
		w.offset++
	}
	return 0, false
}

// skipLine consumes up to the next line end.
func (w *window) skipLine() {
	for w.has(1) {
		if i := bytes.IndexByte(w.rest(), '\n'); i >= 0 {
			w.advance(i)
			return
		}
		w.advance(len(w.rest()))
	}
}
