package tokenuse

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/querytest"
)

// words gives a text of about n tokens, in lines.
func words(word string, n int) string {
	return strings.Repeat(strings.Repeat(word+" ", 19)+word+"\n", n/20)
}

type message = map[string]any

// agent plays a conversation whose true counts are known: a word is a token, and a message four more.
type agent struct {
	system func(call int) string
	// tools are offered, with 1,000 tokens each. hidden is the tokens that the client does not capture.
	tools  []string
	hidden int
	// cached says that the provider reads from its cache all that the last call sent, and window keeps only so many turns.
	cached bool
	window int
	// onlyNew has each call after the first record just the result that it adds.
	onlyNew bool
	// results holds what the tool gives at each turn, by the tool's name.
	result func(turn int) (tool, text string)
}

func plainAgent() agent {
	return agent{
		system: func(int) string { return words("rule", 2000) },
		result: func(turn int) (string, string) {
			if turn == 0 {
				return "search", words("page", 4000)
			}
			return "get_time", words(fmt.Sprint("now", strings.Repeat("w", turn%3)), 20)
		},
		cached: true,
	}
}

func (a agent) play(run string, calls int) string {
	var events []string
	var turns [][]message
	last := 0
	for turn := range calls {
		messages := []message{{"role": "system", "content": a.system(turn)}, {"role": "user", "content": words("help", 20)}}
		kept := turns
		if a.window > 0 {
			kept = turns[max(0, len(turns)-a.window):]
		}
		messages = append(messages, slices.Concat(kept...)...)
		input := a.hidden + 1000*len(a.tools)
		for _, m := range messages {
			input += 4 + len(strings.Fields(m["content"].(string)))
		}
		if a.onlyNew && turn > 0 {
			messages = messages[len(messages)-1:]
		}
		usage := message{"input_tokens": input, "output_tokens": 10, "cache_read_tokens": 0}
		if a.cached {
			usage["cache_read_tokens"] = last
		}
		call := message{"type": "llm_call", "model": "gpt-4o", "input": messages, "usage": usage}
		var definitions []message
		for _, name := range a.tools {
			definitions = append(definitions, message{"name": name, "description": strings.Repeat("does ", 1000)})
		}
		if definitions != nil {
			call["tools"] = definitions
		}
		fields, _ := json.Marshal(call)
		tool, text := a.result(turn)
		events = append(events, string(fields[1:len(fields)-1]), querytest.Tool(tool, `{}`, `"…"`))
		id := fmt.Sprint("c", turn)
		turns = append(turns, []message{
			{"role": "assistant", "content": "", "tool_calls": []message{{"id": id, "function": message{"name": tool, "arguments": "{}"}}}},
			{"role": "tool", "tool_call_id": id, "content": text},
		})
		last = input
	}
	return querytest.Events(run, events...)
}
