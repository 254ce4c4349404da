package dialect

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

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

var canonical = slices.Concat(lenient, []jsontext.Options{jsontext.CanonicalizeRawInts(false)})

// Fingerprint hashes what a client said in a record. It ignores what differs
// between two deliveries of it: the order of keys, null values, the type of a
// scalar, the layout of JSON, a request's traceparent, and our own attributes.
func Fingerprint(name string, attrs pcommon.Map) uint64 {
	sum := Hash(name)
	for key, value := range attrs.All() {
		if value.Type() == pcommon.ValueTypeEmpty || key == "traceparent" || strings.HasPrefix(key, "agentcol.") {
			continue
		}
		text := Text(value)
		if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
			if doc := jsontext.Value(text); doc.Canonicalize(canonical...) == nil {
				text = string(doc)
			}
		}
		sum += Hash(key, text)
	}
	return sum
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
