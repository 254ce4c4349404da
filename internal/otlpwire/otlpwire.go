// Package otlpwire cuts OTLP requests in their protobuf encoding, which serves
// every signal and decodes no record.
package otlpwire

import "google.golang.org/protobuf/encoding/protowire"

// pathToRecords holds field numbers: a request's resources, their scopes, and theirs.
var pathToRecords = []protowire.Number{1, 2, 2}

// Count gives the number of spans, log records or metrics in a request.
func Count(request []byte) int {
	var c cutter
	c.cut(request, pathToRecords)
	return c.seen
}

// Slice gives a request with the records from up to to, and their resources and scopes.
func Slice(request []byte, from, to int) []byte {
	c := cutter{from: from, to: to}
	return c.cut(request, pathToRecords)
}

type cutter struct{ from, to, seen int }

// cut gives a message with only the wanted records beneath it, or nil if it has none.
func (c *cutter) cut(message []byte, path []protowire.Number) []byte {
	var kept, others []byte
	for len(message) > 0 {
		number, _, tagLen := protowire.ConsumeTag(message)
		_, _, fieldLen := protowire.ConsumeField(message)
		if fieldLen < 0 {
			break
		}
		field := message[:fieldLen]
		message = message[fieldLen:]
		switch {
		case number != path[0]:
			others = append(others, field...)
		case len(path) > 1:
			child, _ := protowire.ConsumeBytes(field[tagLen:])
			if part := c.cut(child, path[1:]); part != nil {
				kept = protowire.AppendBytes(append(kept, field[:tagLen]...), part)
			}
		default:
			if c.from <= c.seen && c.seen < c.to {
				kept = append(kept, field...)
			}
			c.seen++
		}
	}
	if kept == nil {
		return nil
	}
	return append(others, kept...)
}
