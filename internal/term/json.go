package term

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/model"
)

// EscapeJSON spells out the control characters that JSON allows in a string
// but a terminal would obey. The document's value stays the same.
func EscapeJSON(doc []byte) []byte {
	var out []byte
	for {
		i := bytes.IndexFunc(doc, func(r rune) bool {
			return r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
		})
		if i < 0 && out == nil {
			return doc
		} else if i < 0 {
			return append(out, doc...)
		}
		r, size := utf8.DecodeRune(doc[i:])
		out, doc = fmt.Appendf(append(out, doc[:i]...), `\u%04x`, r), doc[i+size:]
	}
}

// Content writes a step's input or output for reading: messages as a
// conversation, other documents indented, and text as it is. It is safe to print.
func Content(p model.Payload) string {
	doc := gjson.Parse(string(p))
	if !doc.IsArray() || !doc.Get("0.parts").IsArray() {
		// Indentation grows with the square of the depth, so a deep document stays on one line.
		value := jsontext.Value(p)
		if (doc.IsObject() || doc.IsArray()) && depth(value) <= 32 && value.Indent(jsontext.WithIndent("  ")) == nil {
			return Text(string(value))
		}
		return Text(p.Text())
	}
	var turns []string
	for _, message := range doc.Array() {
		if !message.Get("parts").IsArray() {
			turns = append(turns, message.Raw)
			continue
		}
		lines := []string{"[" + message.Get("role").String() + "]"}
		for _, part := range message.Get("parts").Array() {
			lines = append(lines, partText(part))
		}
		turns = append(turns, strings.Join(lines, "\n"))
	}
	return Text(strings.Join(turns, "\n\n"))
}

func partText(part gjson.Result) string {
	field := func(name string) string { return model.Payload(part.Get(name).Raw).Text() }
	switch field("type") {
	case "text":
		return field("content")
	case "tool_call":
		return "→ " + field("name") + "(" + field("arguments") + ")"
	case "tool_call_response":
		return "← " + field("response")
	}
	return part.Raw
}

func depth(value jsontext.Value) (deepest int) {
	for dec := jsontext.NewDecoder(bytes.NewBuffer(value)); ; deepest = max(deepest, dec.StackDepth()) {
		if _, err := dec.ReadToken(); err != nil {
			return deepest
		}
	}
}
