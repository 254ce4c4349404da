package dialect

import (
	"strings"

	"github.com/tidwall/gjson"
)

// parseMessage reads one message of any provider or framework, and reports whether v is one.
func parseMessage(v gjson.Result) (m message, ok bool) {
	if v.IsArray() {
		// LangChain's shorthand is a pair of role and text.
		m.role = roles[v.Get("0").Str]
		m.body(v.Get("1"), "")
		return m, m.role != "" && v.Get("#").Int() == 2
	}
	if !v.IsObject() {
		return m, false
	}
	f := readMembers(v)
	kind := f.kind
	switch kind {
	case "constructor":
		class := v.Get("id").Array()
		if len(class) == 0 {
			return m, false
		}
		kind, f = class[len(class)-1].Str, readMembers(v.Get("kwargs"))
	case "function_call", "reasoning", "function_call_output", "function_call_result":
		// OpenAI's Responses API lists these beside its messages.
		m.role = "assistant"
		if strings.HasPrefix(kind, "function_call_") {
			m.role = "tool"
		}
		m.anyPart(v)
		return m, true
	default:
		if roles[kind] != "" && f.data.IsObject() {
			f = readMembers(f.data)
		}
	}
	m.setRole(roles[kind])
	m.setRole(f.role)
	m.name, m.finish = f.name, f.finish
	m.body(f.body, f.callID)
	// LangChain repeats the calls that are in an Anthropic message's content.
	if !f.body.IsArray() || !strings.Contains(f.body.Raw, `"tool_use"`) {
		m.calls(f.calls)
	}
	return m, m.role != "" && (f.body.Exists() || f.calls.Exists() || roles[f.role] != "")
}

type members struct {
	kind, role, name, finish, callID string
	body, calls, data                gjson.Result
}

// readMembers takes what a message may hold in one pass, since each look-up would cross its long text again.
func readMembers(object gjson.Result) (f members) {
	object.ForEach(func(key, v gjson.Result) bool {
		if v.Type == gjson.Null {
			return true
		}
		switch key.Str {
		case "type":
			f.kind = v.Str
		case "role":
			f.role = v.Str
		case "name":
			f.name = v.Str
		case "finish_reason":
			f.finish = v.Str
		case "tool_call_id":
			f.callID = v.Str
		case "parts", "content":
			f.body = v
		case "tool_calls", "toolCalls":
			f.calls = v
		case "data":
			f.data = v
		}
		return true
	})
	return f
}

func (m *message) calls(list gjson.Result) {
	if list.IsArray() {
		m.body(list, "")
	}
}

// parseMessages reads a message or a list of them, or gives nil.
func parseMessages(doc gjson.Result) []message {
	items := knownList(doc.Raw)
	if items == nil {
		return parseEach(doc)
	}
	list := make([]message, len(items))
	for i, item := range items {
		if item.message == nil {
			return nil
		}
		list[i] = *item.message
	}
	return list
}

func parseEach(doc gjson.Result) []message {
	items := doc.Array()
	if len(items) == 1 && items[0].IsArray() && items[0].Get("0").IsObject() {
		return parseMessages(items[0]) // LangChain wraps a prompt in a batch of one.
	}
	var list []message
	for _, item := range items {
		m, ok := parseMessage(item)
		if !ok {
			return nil
		}
		list = append(list, m)
	}
	return list
}

// Messages converts any provider's messages to our form, or gives "".
func Messages(document string) string { return encode(parseMessages(parse(document))...) }

// inOurForm tells messages in the GenAI form by their first part, which saves
// parsing the long prompts of the clients that follow the convention.
func inOurForm(document string) bool {
	_, rest, _ := strings.Cut(document, `"parts"`)
	rest = strings.TrimLeft(rest, ":[{ \t\r\n")
	return strings.HasPrefix(rest, `"type"`) || strings.HasPrefix(rest, `"content"`)
}
