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
	// SmallOTLP is the size up to which protobuf needs no check.
	SmallOTLP = 1 << 20
	// recordLevel is the depth of spans, log records and metrics, below resources and scopes.
	recordLevel = 3
)

var (
	errOTLPDepth   = fmt.Errorf("the OTLP request is nested more than %d deep", maxOTLPDepth)
	errOTLPRecords = fmt.Errorf("the OTLP request has more than %d records: send smaller batches", maxOTLPRecords)
	errOTLPParts   = fmt.Errorf("the OTLP request has more than %d attributes and other parts: send smaller batches", maxOTLPParts)
)

type otlpCount struct{ records, parts int }

func (c *otlpCount) add(level int) {
	if level <= recordLevel {
		c.records++
	} else {
		c.parts++
	}
}

func (c *otlpCount) err() error {
	switch {
	case c.records > maxOTLPRecords:
		return errOTLPRecords
	case c.parts > maxOTLPParts:
		return errOTLPParts
	}
	return nil
}

// CheckOTLPJSON refuses a request that would take far more memory to decode than
// its size. It leaves syntax to the decoder.
func CheckOTLPJSON(body []byte) error {
	var count otlpCount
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
			count.add(depth)
			if depth++; depth > maxOTLPDepth {
				return errOTLPDepth
			}
		case '}':
			depth = max(depth-1, 0)
		}
	}
	return count.err()
}

// CheckOTLPProto is CheckOTLPJSON for protobuf.
func CheckOTLPProto(body []byte) error {
	var count otlpCount
	if len(body) > SmallOTLP {
		count.walk(body, 1)
	}
	return count.err()
}

// walk needs no schema. It stops two levels below a record, where metrics keep
// their data points and above any attribute's text.
func (c *otlpCount) walk(message []byte, level int) {
	for len(message) > 0 {
		number, kind, tagLen := protowire.ConsumeTag(message)
		if tagLen < 0 {
			return
		}
		message = message[tagLen:]
		valueLen := protowire.ConsumeFieldValue(number, kind, message)
		if valueLen < 0 {
			return
		}
		if kind == protowire.BytesType {
			c.add(level)
			if level < recordLevel+2 {
				value, _ := protowire.ConsumeBytes(message)
				c.walk(value, level+1)
			}
		}
		message = message[valueLen:]
	}
}
