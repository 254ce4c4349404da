package trait

import (
	"cmp"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/history"
	"github.com/agentcol/agentcol/internal/model"
)

// A model call's set-up is its system prompt and its tools. A record keeps only
// a hash of each, which is 0 for none; the texts are read from a step that has that hash.

func shorten(hash uint64) uint32 {
	if hash == 0 {
		return 0
	}
	return uint32(hash>>32) | 1
}

// PromptHash stands for the system prompt in a call's instructions and input messages.
func PromptHash(instructions, messages string) uint32 {
	if prompt := cmp.Or(instructions, systemMessages(messages)); prompt != "" {
		return shorten(xxhash.Sum64String(prompt))
	}
	return 0
}

// systemMessages gives the start of a list of messages, up to the first that is not the system's.
func systemMessages(messages string) string {
	end := 0
	for strings.HasPrefix(messages, "[") {
		start := history.NextItem(messages, end)
		if role := gjson.Get(messages[start:], "role").Str; role != "system" && role != "developer" {
			break
		}
		end = start + history.ValueLen(messages[start:])
	}
	return messages[:end]
}

// Prompt gives the text that PromptHash stands for, from a step with its content.
func Prompt(step *model.Step) string {
	var texts []string
	add := func(parts gjson.Result) {
		for _, part := range parts.Array() {
			texts = append(texts, cmp.Or(part.Str, part.Get("content").Str, part.Get("text").Str, part.Raw))
		}
	}
	add(gjson.Parse(string(step.System)))
	if len(texts) == 0 {
		for _, message := range gjson.Parse(systemMessages(string(step.Input)) + "]").Array() {
			add(message.Get("parts"))
		}
	}
	return strings.Join(texts, "\n")
}

// definesTools reports whether an attribute holds some or all of the tools that a model was offered.
func definesTools(key string) bool {
	switch key {
	case "gen_ai.tool.definitions", "ai.prompt.tools", "mlflow.chat.tools", "llm.tools", "tools":
		return true
	}
	return strings.HasPrefix(key, "llm.tools.") && strings.HasSuffix(key, ".tool.json_schema")
}

// copiesRequest reports whether an attribute is a copy of a call's whole request, which is where some clients have its tools.
func copiesRequest(key string) bool {
	switch key {
	case "langfuse.observation.input", "gen_ai.prompt", "genkit:input", "gcp.vertex.agent.llm_request", "mlflow.spanInputs", "llm.invocation_parameters":
		return true
	}
	return false
}

// toolsIn gives the list of tools in a request, or nothing if it has none or was cut within it.
func toolsIn(request string) gjson.Result {
	if !strings.HasPrefix(request, "{") {
		return gjson.Result{}
	}
	for key, value := range gjson.Parse(request).ForEach {
		if key.Str == "config" {
			value = value.Get("tools")
		} else if key.Str != "tools" {
			continue
		}
		if value.IsArray() && gjson.Valid(value.Raw) {
			return value
		}
	}
	return gjson.Result{}
}

// ToolsHash stands for the tools in a call's attributes or, failing those, in a copy of its request.
func ToolsHash(attrs pcommon.Map) uint32 {
	var sum uint64
	var requests []pcommon.Value
	for key, value := range attrs.All() {
		switch {
		case copiesRequest(key):
			requests = append(requests, value)
		case !definesTools(key):
		case value.Type() == pcommon.ValueTypeSlice:
			for _, item := range value.Slice().All() {
				sum += xxhash.Sum64String(item.AsString())
			}
		default:
			sum += xxhash.Sum64String(value.AsString())
		}
	}
	for i := 0; i < len(requests) && sum == 0; i++ {
		if tools := toolsIn(requests[i].AsString()); tools.Exists() {
			sum = xxhash.Sum64String(tools.Raw)
		}
	}
	return shorten(sum)
}

// Tools gives the definition of each tool that ToolsHash stands for, by its name, from a step with its attributes.
func Tools(step *model.Step) map[string]string {
	tools := map[string]string{}
	var requests []string
	for key, value := range gjson.Parse(string(step.Attributes)).ForEach {
		if definesTools(key.Str) {
			addTools(tools, value)
		} else if copiesRequest(key.Str) {
			requests = append(requests, value.String())
		}
	}
	for i := 0; i < len(requests) && len(tools) == 0; i++ {
		addTools(tools, toolsIn(requests[i]))
	}
	return tools
}

func addTools(tools map[string]string, value gjson.Result) {
	switch inner := value.Get("[function,functionDeclarations,function_declarations].0"); {
	case value.IsArray():
		for _, item := range value.Array() {
			addTools(tools, item)
		}
	case value.Type == gjson.String: // Some clients give only the names.
		for name := range strings.SplitSeq(value.Str, ",") {
			tools[strings.TrimSpace(name)] = ""
		}
	case inner.Type == gjson.JSON:
		addTools(tools, inner)
	case value.IsObject():
		// A provider's own tool may have a type and no name.
		tools[cmp.Or(value.Get("name").Str, value.Get("type").Str)] = value.Get(`@pretty:{"sortKeys":true}`).Raw
	}
	delete(tools, "")
}
