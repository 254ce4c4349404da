package record

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// Content is what went into and came out of a step.
type Content struct{ Input, Output, System model.Payload }

// ContentOf reads the content of a step's records: the first record that has
// a value gives it, and otherwise those with RoleContent give it together.
func ContentOf(records []Record) Content {
	var whole Content
	var inputs, outputs []string
	for _, r := range records {
		c := r.content()
		if r.Role == RoleContent {
			inputs, outputs = appendItems(inputs, c.Input), appendItems(outputs, c.Output)
			c.Input, c.Output = "", ""
		}
		whole = Content{cmp.Or(whole.Input, c.Input), cmp.Or(whole.Output, c.Output), cmp.Or(whole.System, c.System)}
	}
	return Content{cmp.Or(whole.Input, joinItems(inputs)), cmp.Or(whole.Output, joinItems(outputs)), whole.System}
}

func appendItems(items []string, list model.Payload) []string {
	for _, item := range gjson.Parse(string(list)).Array() {
		items = append(items, item.Raw)
	}
	return items
}

func joinItems(items []string) model.Payload {
	if len(items) == 0 {
		return ""
	}
	return model.Payload("[" + strings.Join(items, ",") + "]")
}

func (r Record) content() Content {
	var inputMessages, args, input, outputMessages, result, output, system model.Payload
	eachMember(gjson.Parse(r.Attrs.String()), func(key, value gjson.Result) {
		switch key.Str {
		case attr.InputMessages:
			inputMessages = payload(value)
		case attr.ToolArguments:
			args = payload(value)
		case attr.Input:
			input = payload(value)
		case attr.OutputMessages:
			outputMessages = payload(value)
		case attr.ToolResult:
			result = payload(value)
		case attr.Output:
			output = payload(value)
		case attr.SystemInstructions:
			system = payload(value)
		}
	})
	if r.Kind == model.KindTool {
		return Content{cmp.Or(args, inputMessages, input), cmp.Or(result, outputMessages, output), system}
	}
	return Content{cmp.Or(inputMessages, args, input), cmp.Or(outputMessages, result, output), system}
}

func payload(value gjson.Result) model.Payload {
	switch {
	case value.Type == gjson.Null:
		return ""
	case value.Type == gjson.JSON && !isMarked(value.Raw):
		return model.Payload(value.Raw)
	}
	return model.Payload(plainJSON(nil, value))
}

// Failure is the whole text of which Note may be the start.
func (r Record) Failure() string {
	if r.Rest.Template != "" && !r.Has(Log) {
		if span, err := r.restSpan(); err == nil {
			return cmp.Or(failureText(span), r.Note)
		}
	}
	return r.Note
}

// AttributesOf joins the attributes of a step's records into one JSON object.
// Where they disagree the first record wins. Span events go under "span.events".
func AttributesOf(records []Record) model.Payload {
	out := []byte{'{'}
	seen := map[string]bool{}
	add := func(key, value gjson.Result) {
		if !seen[key.Str] {
			if len(seen) > 0 {
				out = append(out, ',')
			}
			seen[key.Str] = true
			out = plainJSON(append(append(out, key.Raw...), ':'), value)
		}
	}
	for _, r := range records {
		if r.Role != RoleContent {
			eachMember(gjson.Parse(r.Attrs.String()), add)
			eachMember(gjson.ParseBytes(r.envelopeJSON()), add)
		}
	}
	return model.Payload(append(out, '}'))
}

// envelopeJSON gives, in the form of stored attributes, what a person may want of the span itself.
func (r Record) envelopeJSON() []byte {
	if r.Has(Log) {
		return nil
	}
	trace, id := r.Trace, spanID(r.Span)
	events := []byte(listMark)
	if span, err := r.restSpan(); err == nil {
		trace, id = span.TraceID(), span.SpanID()
		for i, event := range span.Events().All() {
			if i > 0 {
				events = append(events, ',')
			}
			events = appendString(append(events, `{"$map":{"name":`...), event.Name())
			events = append(appendMap(append(events, `,"attributes":{"$map":`...), event.Attributes()), "}}}"...)
		}
	}
	out := appendString([]byte(`{"trace_id":"`+trace.String()+`","span_id":"`+id.String()+`","span.name":`), r.SpanName)
	if len(events) > len(listMark) {
		out = append(append(append(out, `,"span.events":`...), events...), ']')
	}
	return append(out, '}')
}

// Prompt finds what the user said in a step's input: plain text, the last user
// message of a conversation, or either one inside a framework's wrapper.
func Prompt(input model.Payload) string {
	return strings.TrimSpace(promptIn(gjson.Parse(string(input)), 0))
}

func promptIn(value gjson.Result, depth int) string {
	const maxDepth = 8
	switch {
	case value.Type == gjson.String && strings.HasPrefix(value.Str, `"`) && gjson.Valid(value.Str):
		return gjson.Parse(value.Str).Str
	case value.Type != gjson.JSON || depth > maxDepth:
		return value.Str
	case value.IsArray():
		items := value.Array()
		for i := len(items) - 1; i >= 0; i-- {
			if text := promptIn(items[i], depth+1); text != "" {
				return text
			}
		}
		return ""
	}
	var role, form string
	var fields [len(promptKeys)]gjson.Result
	value.ForEach(func(key, field gjson.Result) bool {
		if i := slices.Index(promptKeys[:], key.Str); i >= 0 {
			fields[i] = field
		} else if key.Str == "role" {
			role = field.Str
		} else if key.Str == "type" {
			form = field.Str
		}
		return true
	})
	switch cmp.Or(role, form) {
	case "", "user", "human", "text", "input_text":
		for _, field := range fields {
			if text := promptIn(field, depth+1); text != "" {
				return text
			}
		}
	}
	return ""
}

// promptKeys are where messages and wrappers keep their text, the likeliest first.
var promptKeys = [...]string{"parts", "content", "text", "messages", "prompt", "input", "query", "question", "message", "task", "args", "kwargs"}
