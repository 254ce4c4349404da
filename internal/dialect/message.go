package dialect

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A message is one entry of attr.InputMessages or attr.OutputMessages.
type message struct {
	role, name, finish string
	// parts holds JSON objects separated by commas.
	parts []byte
}

// roles translates the words of Gemini and LangChain.
var roles = map[string]string{
	"model": "assistant", "ai": "assistant", "human": "user", "function": "tool",
	"AIMessage": "assistant", "AIMessageChunk": "assistant", "HumanMessage": "user",
	"SystemMessage": "system", "ToolMessage": "tool", "FunctionMessage": "tool",
	"assistant": "assistant", "user": "user", "system": "system", "developer": "developer", "tool": "tool",
}

func (m *message) setRole(word string) {
	if role := roles[word]; role != "" {
		m.role = role
	} else if word != "" {
		m.role = word
	}
}

func appendMember(dst []byte, key, value string) []byte {
	if value == "" {
		return dst
	}
	return appendQuoted(append(appendQuoted(comma(dst), key), ':'), value)
}

// part adds a part from pairs of a key and its text.
func (m *message) part(kind string, pairs ...string) {
	size := 64
	for _, text := range pairs {
		size += len(text) + len(text)/8
	}
	m.parts = slices.Grow(m.parts, size)
	m.parts = appendMember(append(comma(m.parts), '{'), "type", kind)
	for i := 0; i < len(pairs); i += 2 {
		m.parts = appendMember(m.parts, pairs[i], pairs[i+1])
	}
	m.parts = append(m.parts, '}')
}

// attach adds a document to the last part: as JSON if it is JSON, else as a string.
func (m *message) attach(key, document string) {
	m.parts = m.parts[:len(m.parts)-1]
	if doc := parse(document); doc.Type == gjson.JSON {
		m.parts = append(append(appendQuoted(comma(m.parts), key), ':'), doc.Raw...)
	} else {
		m.parts = appendMember(m.parts, key, document)
	}
	m.parts = append(m.parts, '}')
}

func (m *message) text(kind, text string) {
	if text != "" {
		m.part(kind, "content", text)
	}
}

func (m *message) toolCall(id, name, arguments string) {
	m.part("tool_call", "id", id, "name", name)
	m.attach("arguments", arguments)
}

func (m *message) toolResponse(id, name, response string) {
	m.part("tool_call_response", "id", id, "name", name)
	m.attach("response", response)
}

// body adds a message's content: text, or a list of any provider's parts.
func (m *message) body(v gjson.Result, callID string) {
	switch {
	case v.Type == gjson.Null:
	case m.role == "tool" && (callID != "" || !v.IsArray()):
		m.toolResponse(callID, m.name, content(v))
	case v.IsArray():
		m.addParts(v)
	default:
		m.text("text", content(v))
	}
}

// addParts joins the pieces in which Gemini, Bedrock and Genkit leave a streamed answer.
func (m *message) addParts(list gjson.Result) {
	var pieces []string
	flush := func() {
		m.text("text", strings.Join(pieces, ""))
		pieces = pieces[:0]
	}
	list.ForEach(func(_, p gjson.Result) bool {
		text, plain := onlyText(p)
		if plain {
			pieces = append(pieces, text)
		}
		if !plain || m.role != "assistant" {
			flush()
		}
		if !plain {
			m.anyPart(p)
		}
		return true
	})
	flush()
}

// onlyText reads a part that has its text and nothing else.
func onlyText(p gjson.Result) (text string, ok bool) {
	if !strings.HasPrefix(p.Raw, `{"text"`) {
		return "", false
	}
	_, only := sole(p)
	return only.Str, only.Type == gjson.String
}

// anyPart adds a part in the form of OpenAI, Anthropic, Bedrock, Gemini, the AI
// SDK or LangChain. A part that it does not know stays as it is.
func (m *message) anyPart(p gjson.Result) {
	if !p.IsObject() {
		m.text("text", content(p))
		return
	}
	kind := p.Get("type").Str
	if kind == "" {
		kind, p = untypedPart(p)
	}
	id := func() string {
		return pick(p, "call_id", "toolCallId", "callId", "tool_use_id", "toolUseId", "ref", "id").String()
	}
	name := func() string { return pick(p, "name", "toolName", "function.name").Str }
	switch kind {
	case "text", "input_text", "output_text":
		m.text("text", content(pick(p, "content", "text")))
	case "reasoning", "thinking":
		m.text("reasoning", content(pick(p, "content", "text", "thinking", "reasoning", "summary.0.text")))
	case "tool_call", "tool-call", "tool_use", "toolUse", "function", "function_call":
		m.toolCall(id(), name(), content(pick(p, "arguments", "args", "input", "function.arguments")))
	case "tool_call_response", "tool-result", "tool_result", "toolResult", "function_call_output", "function_call_result":
		m.toolResponse(id(), name(), content(pick(p, "response", "result", "output.value", "output", "content")))
	default:
		m.parts = append(comma(m.parts), p.Raw...)
	}
}

// untypedPart tells a part by its keys, as Gemini, Bedrock and Genkit do, and gives the object that holds its fields.
func untypedPart(p gjson.Result) (kind string, fields gjson.Result) {
	if call := pick(p, "functionCall", "function_call", "toolUse", "toolRequest"); call.Exists() {
		return "tool_call", call
	}
	if reply := pick(p, "functionResponse", "function_response", "toolResult", "toolResponse"); reply.Exists() {
		return "tool_result", reply
	}
	switch {
	case p.Get("thought").Bool() || p.Get("reasoning").Type == gjson.String:
		kind = "reasoning"
	case p.Get("text").Type == gjson.String:
		kind = "text"
	case pick(p, "function", "toolName", "args").Exists():
		kind = "tool_call"
	}
	return kind, p
}

// encode gives the JSON of the messages, or "" if there are none.
func encode(list ...message) string {
	if len(list) == 0 {
		return ""
	}
	size := 0
	for _, m := range list {
		size += len(m.parts) + 64
	}
	out := append(make([]byte, 0, size), '[')
	for _, m := range list {
		out = appendMember(append(comma(out), '{'), "role", m.role)
		out = append(append(append(comma(out), `"parts":[`...), m.parts...), ']')
		out = appendMember(appendMember(out, "name", m.name), "finish_reason", m.finish)
		out = append(out, '}')
	}
	return string(append(out, ']'))
}

// instructions puts a system prompt in the form of attr.SystemInstructions.
func instructions(prompt string) string {
	if prompt == "" {
		return ""
	}
	var m message
	m.text("text", prompt)
	return "[" + string(m.parts) + "]"
}
