package httpguard

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// Limits on one OTLP request. The Collector's decoders have only the first, and
// only for protobuf: they recurse as deep as JSON goes, and turn two bytes into
// a span of several hundred.
const (
	maxOTLPDepth   = 100
	maxOTLPRecords = 200_000
	maxOTLPParts   = 2_500_000
	// recordLevel is the depth of spans, log records and metrics, below resources and scopes.
	recordLevel = 3
)

var (
	errOTLPDepth   = fmt.Errorf("the OTLP request is nested more than %d deep", maxOTLPDepth)
	errOTLPRecords = fmt.Errorf("the OTLP request has more than %d records: send smaller batches", maxOTLPRecords)
	errOTLPParts   = fmt.Errorf("the OTLP request has more than %d attributes and other parts: send smaller batches", maxOTLPParts)
)

func (l *Load) add(level int) {
	if level <= recordLevel {
		l.Records++
	} else {
		l.Parts++
	}
}

func (l *Load) err() error {
	switch {
	case l.Records > maxOTLPRecords:
		return errOTLPRecords
	case l.Parts > maxOTLPParts:
		return errOTLPParts
	}
	return nil
}

// CheckOTLPJSON weighs a request, and refuses one that would take too much
// memory to decode. It leaves syntax to the decoder.
func CheckOTLPJSON(body []byte) (Load, error) {
	load := Load{Bytes: len(body)}
	depth := 0
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case '"':
			for i++; i < len(body) && body[i] != '"'; i++ {
				if body[i] == '\\' {
					i++
				}
			}
		case '{':
			load.add(depth)
			if depth == 0 {
				load.Documents++
			}
			depth++
			if depth > maxOTLPDepth {
				return load, errOTLPDepth
			}
		case '}':
			depth = max(depth-1, 0)
		}
	}
	return load, load.err()
}

// CheckOTLPProto is CheckOTLPJSON for protobuf.
func CheckOTLPProto(body []byte) (Load, error) {
	load := Load{Bytes: len(body)}
	load.walk(body, 1)
	return load, load.err()
}

// walk needs no schema. It stops two levels below a record, where metrics keep
// their data points and above any attribute's text.
func (l *Load) walk(message []byte, level int) {
	for len(message) > 0 {
		number, kind, n := protowire.ConsumeTag(message)
		if n < 0 {
			return
		}
		message = message[n:]
		if kind == protowire.BytesType {
			var value []byte
			value, n = protowire.ConsumeBytes(message)
			l.add(level)
			if level < recordLevel+2 {
				l.walk(value, level+1)
			}
		} else {
			n = protowire.ConsumeFieldValue(number, kind, message)
		}
		if n < 0 {
			return
		}
		message = message[n:]
	}
}
