package dialect

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Stored records are recognised by the values that this file computes. A
// change to any of them makes a resend of older data count twice.

// Hash combines strings, in order.
func Hash(parts ...string) uint64 {
	var d xxhash.Digest
	d.Reset()
	for _, part := range parts {
		var length [8]byte
		binary.LittleEndian.PutUint64(length[:], uint64(len(part)))
		_, _ = d.Write(length[:]) // A Digest never fails.
		_, _ = d.WriteString(part)
	}
	return d.Sum64()
}

// Fingerprint hashes what a client said in a record. It ignores what differs
// between two deliveries of it: the order of keys, null values, the type of a
// scalar, the layout of JSON, a request's traceparent, and our own attributes.
func Fingerprint(name string, attrs pcommon.Map, except ...string) uint64 {
	sum := Hash(name)
	for key, value := range attrs.All() {
		if value.Type() == pcommon.ValueTypeEmpty || key == "traceparent" || strings.HasPrefix(key, "agentcol.") || slices.Contains(except, key) {
			continue
		}
		text := Text(value)
		content, ok := uint64(0), false
		if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
			content, ok = hashDocument(text)
		}
		if !ok {
			content = xxhash.Sum64String(text)
		}
		sum += chain(xxhash.Sum64String(key), content)
	}
	return sum
}

// chain combines two hashes, in order.
func chain(a, b uint64) uint64 {
	var both [16]byte
	binary.LittleEndian.PutUint64(both[:], a)
	binary.LittleEndian.PutUint64(both[8:], b)
	return xxhash.Sum64(both[:])
}

// A jsonHasher hashes JSON by its meaning, in one pass.
type jsonHasher struct {
	dec              jsontext.Decoder
	in               bytes.Buffer
	unquoted, quoted []byte
}

var jsonHashers = sync.Pool{New: func() any { return new(jsonHasher) }}

// hashDocument reports false if text is not one JSON value.
func hashDocument(text string) (hash uint64, ok bool) {
	items := knownList(text)
	if items == nil {
		return hashWhole(text)
	}
	hash = '['
	for _, item := range items {
		hash = chain(hash, item.hash)
	}
	return hash, true
}

func hashWhole(text string) (hash uint64, ok bool) {
	h := jsonHashers.Get().(*jsonHasher)
	defer jsonHashers.Put(h)
	h.in.Reset()
	h.in.WriteString(text)
	h.dec.Reset(&h.in, lenient...)
	hash, err := h.value()
	return hash, err == nil && strings.TrimSpace(text[h.dec.InputOffset():]) == ""
}

// value recurses no deeper than the decoder's own limit.
func (h *jsonHasher) value() (hash uint64, err error) {
	open := h.dec.PeekKind()
	if open != '{' && open != '[' {
		return h.scalar()
	}
	if _, err := h.dec.ReadToken(); err != nil {
		return 0, err
	}
	for hash = uint64(open); h.dec.PeekKind() != open+2; { // '}' and ']' are two past their openers.
		item, err := h.value()
		if err != nil {
			return 0, err
		}
		if open == '[' {
			hash = chain(hash, item)
			continue
		}
		member, err := h.value()
		if err != nil {
			return 0, err
		}
		hash += chain(item, member) // A sum, since members have no order.
	}
	_, err = h.dec.ReadToken()
	return hash, err
}

func (h *jsonHasher) scalar() (uint64, error) {
	raw, err := h.dec.ReadValue()
	if err != nil {
		return 0, err
	}
	// Only these two escapes give a string a second spelling.
	if bytes.Contains(raw, []byte(`\u`)) || bytes.Contains(raw, []byte(`\/`)) {
		h.unquoted, _ = jsontext.AppendUnquote(h.unquoted[:0], raw) // A lone surrogate becomes U+FFFD.
		h.quoted, _ = jsontext.AppendQuote(h.quoted[:0], h.unquoted)
		raw = h.quoted
	}
	return xxhash.Sum64(raw), nil
}

// TraceID gives the trace that holds a run.
func TraceID(runID string) pcommon.TraceID {
	sum := sha256.Sum256([]byte(runID))
	return pcommon.TraceID(sum[:16])
}

// RootID gives the id of a run's root span.
func RootID(runID string) pcommon.SpanID { return SpanID(Hash("root", runID)) }

// SpanID makes a span id, never the empty one, of a hash.
func SpanID(hash uint64) (id pcommon.SpanID) {
	binary.BigEndian.PutUint64(id[:], max(hash, 1))
	return id
}
