package record

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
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
	latest := SinceLastAnswer(messages)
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

const traceback = "Traceback (most recent call last)"

// exitLine is how shells and coding agents report a command's status, on a line of its own.
var exitLine = regexp.MustCompile(`(?im)^[\[(<]?(?:(?:process|command) )?(?:exited with (?:exit )?(?:code|status)|failed with exit (?:code|status)|exit[ _](?:code|status))[:= ]+(-?\d+)`)

// errorIn gives the evidence if a tool's result is an error object, an error
// message or a non-zero exit. It reads only the result's outer fields, start
// and end, where a tool speaks for itself: the rest may be a file it read.
func errorIn(result string) string {
	result = strings.TrimSpace(result)
	switch {
	case strings.HasPrefix(result, "{"):
		if isErrorObject(gjson.Parse(result)) {
			return Clip(result, maxNote)
		}
		return ""
	case strings.HasPrefix(result, "Error:"), strings.HasPrefix(result, traceback):
		return note(result)
	}
	const edge = 200
	tail := result[max(0, len(result)-edge):]
	if len(tail) < len(result) {
		_, tail, _ = strings.Cut(tail, "\n")
	}
	for _, part := range [...]string{result[:min(len(result), edge)], tail} {
		if !strings.Contains(part, "xit") {
			continue
		}
		match := exitLine.FindStringSubmatchIndex(part)
		if match == nil {
			continue
		}
		if part[match[2]:match[3]] == "0" {
			return ""
		}
		return Clip(result[strings.Index(result, part)+match[0]:], maxNote)
	}
	return ""
}

func isErrorObject(object gjson.Result) (failed bool) {
	object.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "error", "errors":
			failed = value.Type == gjson.True || (value.Type == gjson.String && value.Str != "") ||
				(value.Type == gjson.JSON && strings.Trim(value.Raw, "{}[] \n") != "")
		case "is_error", "isError":
			failed = value.Type == gjson.True
		case "ok", "success":
			failed = value.Type == gjson.False
		case "exit_code", "exitCode", "returncode", "return_code", "exit_status":
			failed = value.Int() != 0
		case "status":
			failed = value.Str == "error"
		case "metadata":
			failed = value.Get("exit_code").Int() != 0
		}
		return !failed
	})
	return failed
}
