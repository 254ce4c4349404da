// Package event reads agents' JSON events and turns them into spans in
// attr.EventScope. It checks and times them; what they mean is agent_span's job.
package event

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Limits on one event.
const (
	// MaxSize is the most bytes in an event's JSON.
	MaxSize = 16 << 20
	// MaxDepth is the deepest nesting of objects and arrays.
	MaxDepth = 200
	// MaxFields is the most top-level fields.
	MaxFields = 10_000
)

// Event is one checked event.
type Event struct {
	// Line and Offset are where the event starts in its input.
	Line   int
	Offset int64

	typ, runID string
	fields     []field
	// end is in nanoseconds since the epoch, or 0 if unknown.
	end, latency int64
	index        int64
	hasIndex     bool
	hasID        bool
	// joinsTrace says that the event has its own traceparent.
	joinsTrace bool
	// identified says that agent_span can recognise a resend.
	identified bool
}

// RunID is empty for an event that names no run.
func (e *Event) RunID() string { return e.runID }

// Type is the event's "type".
func (e *Event) Type() string { return e.typ }

// Has reports whether the event has any of these fields.
func (e *Event) Has(keys ...string) bool {
	return slices.ContainsFunc(e.fields, func(f field) bool { return slices.Contains(keys, f.key) })
}

// Fields is the number of fields besides the type.
func (e *Event) Fields() int { return len(e.fields) }

// EndAt supplies a time known from outside the event, which is therefore no
// part of its identity. The event's own timestamp wins.
func (e *Event) EndAt(timestamp string) {
	if e.end == 0 {
		e.end, _ = parseTimestamp(field{kind: kindString, text: timestamp}) // If unreadable, the event stays untimed.
	}
}

// Identified reports whether a resend of the event would be recognised.
func (e *Event) Identified() bool { return e.identified }

// Identify gives an event that could not be told from its resend an event_id.
func (e *Event) Identify(parts ...uint64) {
	if e.identified {
		return
	}
	id := binary.LittleEndian.AppendUint64(nil, e.Hash())
	for _, part := range parts {
		id = binary.LittleEndian.AppendUint64(id, part)
	}
	e.fields = append(e.fields, field{key: "event_id", kind: kindString, text: fmt.Sprintf("auto-%016x", xxhash.Sum64(id))})
	e.identified = true
}

// Hash covers the event's content, whatever the order of its fields.
func (e *Event) Hash() uint64 {
	sum := xxhash.Sum64String(e.typ)
	var digest xxhash.Digest
	for _, f := range e.fields {
		digest.ResetWithSeed(uint64(f.n))
		_, _ = digest.WriteString(f.key)
		_, _ = digest.Write([]byte{byte(f.kind)})
		_, _ = digest.WriteString(f.text)
		sum += digest.Sum64()
	}
	return sum
}

type kind uint8

const (
	kindNull kind = iota
	kindString
	// kindInt and kindBool are held in n.
	kindInt
	kindBool
	// kindNumber is any other number, as it was written.
	kindNumber
	// kindJSON is an object or array, as compact JSON.
	kindJSON
)

type field struct {
	key  string
	text string
	n    int64
	kind kind
	rule rule
}
