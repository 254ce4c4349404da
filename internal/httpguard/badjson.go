package httpguard

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

var otlpDecoders = map[string]func(body []byte) error{
	"traces": func(body []byte) error {
		_, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces(body)
		return err
	},
	"logs": func(body []byte) error {
		_, err := (&plog.JSONUnmarshaler{}).UnmarshalLogs(body)
		return err
	},
	"metrics": func(body []byte) error {
		_, err := (&pmetric.JSONUnmarshaler{}).UnmarshalMetrics(body)
		return err
	},
}

// ExplainOTLPJSON says where a request that passed CheckOTLPJSON is not valid,
// or gives "" if it is. The Collector's own message gives no place, and quotes
// the input, which may hold a secret. This one quotes no value.
func ExplainOTLPJSON(signal string, body []byte) string {
	if offset, problem := syntaxError(body); problem != "" {
		line := bytes.Count(body[:offset], []byte("\n")) + 1
		column := offset - bytes.LastIndexByte(body[:offset], '\n')
		return fmt.Sprintf("not valid JSON at line %d, column %d: %s", line, column, problem)
	}
	decode := otlpDecoders[signal]
	if decode == nil || decode(body) == nil {
		return ""
	}
	doc := gjson.ParseBytes(body)
	if !doc.IsObject() {
		return "not valid OTLP JSON: a request is one object"
	}
	path := badPath(doc, decode)
	problem := "has a value of the wrong type or form"
	switch path[strings.LastIndexByte(path, '.')+1:] {
	case "traceId", "trace_id":
		problem = "must be 32 hex digits, not base64"
	case "spanId", "span_id", "parentSpanId", "parent_span_id":
		problem = "must be 16 hex digits, not base64"
	}
	return fmt.Sprintf("not valid OTLP JSON: %s %s", strings.TrimPrefix(path, "."), problem)
}

func syntaxError(body []byte) (offset int, problem string) {
	if bytes.HasPrefix(body, []byte("\xef\xbb\xbf")) {
		return 0, "it starts with a byte order mark"
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err := decoder.SkipValue()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return len(body), "it ends too soon"
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return int(syntax.ByteOffset), "unexpected character"
	}
	if rest := bytes.TrimLeft(body[decoder.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return len(body) - len(rest), "more follows the request; send one at a time"
	}
	return 0, ""
}

// badPath needs no schema: at each level it finds the first member or item that
// the decoder refuses when the request holds nothing else.
func badPath(doc gjson.Result, decode func([]byte) error) (path string) {
	// An attribute's value is at the tenth level. Each level decodes the request at most once more.
	const maxLevels = 14
	var before, after string
	for level := 0; level < maxLevels && doc.Type == gjson.JSON; level++ {
		open, end := doc.Raw[:1], doc.Raw[len(doc.Raw)-1:]
		if level == 0 {
			end = "}" // The whole document's Raw keeps trailing space.
		}
		if decode([]byte(before+open+end+after)) != nil {
			return path // No object or list belongs here.
		}
		var bad gjson.Result
		doc.ForEach(func(key, value gjson.Result) bool {
			step, start := fmt.Sprintf("[%d]", key.Int()), open
			if doc.IsObject() {
				step, start = "."+key.Str, open+key.Raw+":"
			}
			if decode([]byte(before+start+value.Raw+end+after)) == nil {
				return true
			}
			bad, path, before, after = value, path+step, before+start, end+after
			return false
		})
		doc = bad
	}
	return path
}
