package record

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/history"
)

// maxToolRefs bounds the tool calls noted for one model call.
const maxToolRefs = 128

// Truncated reports whether a finish reason says that the model was cut off.
func Truncated(finish string) bool {
	switch strings.ToLower(finish) {
	case "length", "max_tokens", "maxtokens", "max_output_tokens", "model_context_window_exceeded":
		return true
	}
	return false
}

// AsksTools reports whether a finish reason says that the model wants tools to be run.
func AsksTools(finish string) bool {
	switch strings.ToLower(finish) {
	case "tool_calls", "tool_call", "tool-calls", "tool_use", "tooluse", "function_call":
		return true
	}
	return false
}

// eachPart visits the parts of one type in a message.
func eachPart(message gjson.Result, partType string, visit func(part gjson.Result)) {
	message.Get("parts").ForEach(func(_, part gjson.Result) bool {
		if part.Get("type").Str == partType {
			visit(part)
		}
		return true
	})
}

// toolAsks lists the tool calls in a model's first answer; other choices are not run.
func toolAsks(messages string) (asks []ToolRef) {
	if !strings.Contains(messages, `_call"`) {
		return nil
	}
	eachPart(gjson.Get(messages, "0"), "tool_call", func(part gjson.Result) {
		if len(asks) < maxToolRefs {
			asks = append(asks, ToolRef{hashText(part.Get("id").Str), Clip(part.Get("name").Str, maxLabel)})
		}
	})
	return asks
}

// SinceLastAnswer gives the messages that follow the model's last turn, as a list. It reads
// backwards, so it costs what is new in a history, not all of it.
func SinceLastAnswer(messages string) string {
	depth, end := 0, 0
	for i := len(messages) - 1; i >= 0; i-- {
		switch messages[i] {
		case '"':
			i = stringStart(messages, i)
		case '}', ']':
			depth++
			if depth == 2 {
				end = i + 1
			}
		case '{', '[':
			depth--
			if depth == 1 && gjson.Get(messages[i:end], "role").Str == "assistant" {
				return "[" + strings.TrimLeft(messages[end:], ", \t\r\n")
			}
		}
	}
	return messages
}

// stringStart gives the opening quote of the JSON string that ends at end, or -1.
// A quote within a string follows a backslash, and an opening one never does.
func stringStart(text string, end int) int {
	for {
		end = strings.LastIndexByte(text[:end], '"')
		if end <= 0 || text[end-1] != '\\' {
			return end
		}
	}
}

// toolReplies lists the tool results that follow the model's last turn. Earlier ones are replayed history.
func toolReplies(messages string) (replies []ToolRef) {
	latest := messages
	if len(messages) >= history.Worthwhile || strings.Contains(messages, `_response"`) {
		latest = SinceLastAnswer(messages)
	}
	if !strings.Contains(latest, `_response"`) {
		return nil
	}
	for _, message := range gjson.Parse(latest).Array() {
		eachPart(message, "tool_call_response", func(part gjson.Result) {
			response := part.Get("response")
			if !response.Exists() {
				response = part.Get("result")
			}
			if len(replies) < maxToolRefs {
				replies = append(replies, ToolRef{hashText(part.Get("id").Str), errorIn(response.String())})
			}
		})
	}
	return replies
}
