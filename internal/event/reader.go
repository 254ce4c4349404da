package event

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Position is a place between events, from which reading can be resumed.
type Position struct {
	Offset int64 `json:"offset"`
	// Lines counts the line ends before Offset.
	Lines int `json:"lines"`
	// Item counts the items so far of the array that is open, plus one; it is 0 outside an array.
	Item int `json:"item,omitempty"`
	// Anchor hashes the last event that has an identity, Distance events ago.
	Anchor   uint64 `json:"anchor,omitempty"`
	Distance uint64 `json:"distance,omitempty"`
}

// Reader reads events from objects, arrays of objects and JSON Lines, in any
// mix. Its memory follows the largest event, not the input.
type Reader struct {
	// MaxOTLPSize, if above MaxSize, is the limit for OTLP requests in the input.
	MaxOTLPSize int

	window
	parser  parser
	growing bool
	item    int
	// rejectedLine is the last line rejected, and cutOff says that it ran to the end of the input.
	rejectedLine int
	cutOff       bool
	// settled is the position after the last complete piece of input.
	settled Position

	// event and anchor swap roles, so that the anchor is hashed only if needed.
	event, anchor *Event
	anchorHash    uint64
	distance      uint64
}

// NewReader reads a whole input: UTF-8 or, with a byte order mark, UTF-16.
func NewReader(r io.Reader) *Reader {
	buffered := bufio.NewReader(r)
	if start, _ := buffered.Peek(2); isUTF16(start) { // Next meets any error again.
		return Resume(transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), Position{}, false)
	}
	return Resume(buffered, Position{}, false)
}

// NewBytesReader is NewReader for an input that is in memory, which it does not copy.
func NewBytesReader(input []byte) *Reader {
	if isUTF16(input) {
		return NewReader(bytes.NewReader(input))
	}
	r := Resume(nil, Position{}, false)
	r.buf, r.err = input, io.EOF
	return r
}

func isUTF16(start []byte) bool {
	return bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
}

// Resume reads UTF-8 from r, which is at a Position of its input. If the input
// is growing, an unfinished last event is left for a later Reader.
func Resume(r io.Reader, at Position, growing bool) *Reader {
	return &Reader{
		window:  window{src: r, offset: at.Offset, lines: at.Lines},
		growing: growing, item: at.Item, settled: at,
		event: &Event{}, anchor: &Event{}, anchorHash: at.Anchor, distance: at.Distance,
	}
}

// Continue makes r, once at its end, read on in src as in a separate document
// that starts on the given line.
func (r *Reader) Continue(src io.Reader, line int) {
	r.window = window{src: src, buf: r.buf[:0], offset: r.offset, lines: line - 1}
	r.item, r.cutOff = 0, false
}

// Position is the place after the last event or rejection.
func (r *Reader) Position() Position {
	at := r.settled
	at.Anchor, at.Distance = r.hashAnchor(), r.distance
	return at
}

// Next gives the next event, which is valid until the following call. The error
// is a *Rejection for input that was skipped, io.EOF at the end, or the source's.
func (r *Reader) Next() (*Event, error) {
	for {
		if !r.skipToValue() {
			return nil, r.end()
		}
		rejection := r.read()
		if rejection != nil && r.starved && (r.growing || !errors.Is(r.err, io.EOF)) {
			// What looks bad may be only the part that has arrived.
			return nil, r.err
		}
		r.settled = Position{Offset: r.offset, Lines: r.lines, Item: r.item}
		if rejection == nil {
			return r.identify(), nil
		}
		r.cutOff = r.starved
		// A line of text can look like several bad values, and is named once.
		if r.item > 0 || rejection.Line != r.rejectedLine || rejection.Cause != CauseInvalidJSON {
			r.rejectedLine = rejection.Line
			return nil, rejection
		}
	}
}

func (r *Reader) end() error {
	if errors.Is(r.err, io.EOF) && r.item > 0 && !r.growing && !r.cutOff {
		r.item = 0
		return &Rejection{Line: r.settled.Lines + 1, Cause: CauseInvalidJSON, Message: "the array is cut off: its closing ']' is missing"}
	}
	return r.err
}

// skipToValue passes what lies between events, and reports whether one follows.
func (r *Reader) skipToValue() bool {
	for {
		c, ok := r.skipSpace()
		switch {
		case !ok:
			return false
		case c == '[' && (r.item == 0 || r.atLineStart && r.indent == 0):
			r.item = 1
		case c == ']' && r.item > 0:
			r.item = 0
		case c == byteOrderMark[0] && r.has(len(byteOrderMark)) && bytes.HasPrefix(r.rest(), byteOrderMark):
			r.advance(len(byteOrderMark) - 1)
		// NULs are what a crash or a truncated log leaves; 0x1e starts a record of application/json-seq.
		case c != ',' && c != 0 && c != 0x1e:
			return true
		}
		r.advance(1)
	}
}

var byteOrderMark = []byte("\ufeff")

// read consumes one value, into r.event unless it is rejected.
func (r *Reader) read() *Rejection {
	e := r.event
	*e = Event{Line: r.lines + 1, Offset: r.offset, fields: e.fields[:0]}
	r.starved = false
	item := r.item
	if item > 0 {
		r.item++
	}
	rejection := r.readObject(e)
	if rejection != nil {
		rejection.Line = e.Line
		if item > 0 {
			rejection.Message = fmt.Sprintf("item %d: %s", item, rejection.Message)
		}
	}
	return rejection
}

func (r *Reader) readObject(e *Event) *Rejection {
	if r.rest()[0] != '{' {
		return r.skipBad(errNotObject)
	}
	if err := r.parse(e); err != nil {
		return r.skipBad(err)
	}
	size := r.parser.pos
	valid := utf8.Valid(r.rest()[:size])
	r.advance(size)
	r.starved = false
	if !valid {
		if err := mendFields(e.fields); err != nil {
			return &Rejection{Cause: CauseInvalidJSON, Message: err.Error()}
		}
	}
	err := e.check()
	if errors.Is(err, errNoType) {
		if request := otlp(e.fields); request != nil {
			return &Rejection{Cause: CauseInvalidEvent, OTLP: request, Message: "this is OTLP, not an event: send it to the OTLP port, or use agentcol import"}
		}
	}
	switch {
	case size > MaxSize:
		return &Rejection{Cause: CauseTooLarge, Message: errSize.Error()}
	case err != nil:
		return &Rejection{Cause: CauseInvalidEvent, Message: err.Error()}
	}
	return nil
}

// parse tries again with twice the input until the object fits, which keeps its time linear.
func (r *Reader) parse(e *Event) (err error) {
	for {
		e.fields, err = r.parser.object(r.rest(), e.fields[:0])
		if !errors.Is(err, errShort) {
			return err
		}
		have, limit := len(r.rest()), MaxSize
		if have > limit && r.MaxOTLPSize > limit && otlpStart.Match(r.rest()[:64]) {
			limit, err = r.MaxOTLPSize, fmt.Errorf("the OTLP request is larger than %d MiB: write one smaller request a line", r.MaxOTLPSize>>20)
		} else {
			err = errSize
		}
		if have > limit {
			return err
		}
		if !r.has(min(2*have, limit+1)) && len(r.rest()) == have {
			return errShort
		}
	}
}

func mendFields(fields []field) (err error) {
	for i := range fields {
		f := &fields[i]
		f.key, err = mendSurrogates(f.key)
		if err != nil {
			return err
		}
		f.text, err = mendSurrogates(f.text)
		if err != nil {
			return err
		}
	}
	return nil
}

// identify ties an event that has neither a run nor an identity to the last one
// before it that has an identity, so that reading the input twice adds nothing.
func (r *Reader) identify() *Event {
	e := r.event
	if e.identified {
		r.event, r.anchor, r.anchorHash, r.distance = r.anchor, e, 0, 0
		return e
	}
	r.distance++
	if e.runID == "" && r.hashAnchor() != 0 {
		e.Identify(r.anchorHash, r.distance)
	}
	return e
}

func (r *Reader) hashAnchor() uint64 {
	if r.anchorHash == 0 && r.anchor.typ != "" {
		r.anchorHash = r.anchor.Hash()
	}
	return r.anchorHash
}
