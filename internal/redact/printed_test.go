package redact

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

// exchange gives a command and its output in each form of record that has both.
func exchange(command, output string) map[string]map[string]any {
	arguments := `{"command":` + encode(command, 1) + `}`
	filler := strings.Repeat(`{"role":"user","content":"`+prose+`"},`, 40)
	flattened := map[string]any{"llm.input_messages.40.message.tool_calls.0.tool_call.function.arguments": arguments, "llm.input_messages.41.message.content": output}
	for i := range 40 {
		flattened[fmt.Sprintf("llm.input_messages.%d.message.content", i)] = prose
	}
	return map[string]map[string]any{
		"tool call": {attr.ToolArguments: arguments, attr.ToolResult: output},
		"terminal":  {attr.ToolResult: "$ " + command + "\n" + output},
		"history": {attr.InputMessages: `[` + filler + `{"role":"assistant","tool_calls":[{"arguments":` + encode(arguments, 1) + `}]},` +
			`{"role":"tool","content":` + encode(output, 1) + `}]`},
		"flattened history": flattened,
	}
}

func TestPrinted_IsMaskedOnlyIfASecretWasAskedFor(t *testing.T) {
	const digest = "9484e4d6f4b08e83ada2a857bd0fa5ccaade50d5"
	r := defaults(t) // One for all, so that a result remembered from another record would show.
	for _, c := range []struct {
		command, output string
		masked          bool
	}{
		{"git rev-parse HEAD", digest + "\n", false},
		{"gh auth token", digest + "\n", true},
		{"git rev-parse origin/fix-token-refresh", digest + "\n", false},
		{"cat /run/secrets/db", digest, true},
		{"cat api_key.txt", digest + "\r\n", true},
		{"echo $DB_PASSWORD", "Walnut12heron", true},
		{"heroku auth:token", "3371e720-39d4-42d3-8cae-ac6205baac57\n", true},
		{"openssl rand -hex 20", digest, true},
		{"cat src/token.go", digest, false},
		{"sha1sum < api_key.txt", digest, false},
		{"cat /run/secrets/db", "Permission denied", false},
	} {
		for form, attrs := range exchange(c.command, c.output) {
			for range 2 {
				got, _ := cleanAttrs(t, r, attrs)
				if shown := strings.Contains(fmt.Sprint(got), strings.TrimSpace(c.output)); shown == c.masked {
					t.Errorf("%s, in a %s: its output is shown: %v", c.command, form, shown)
				}
			}
		}
	}
}

func TestPrinted_KeepsIDs(t *testing.T) {
	const id = "4bf92f3577b34da6a3ce929d0e0e4736"
	in := `{"command":"gh auth token","id":"` + id + `","tool_call_id":"Xk82mQp1Lw9z","stdout":"%s"}`
	equal(t, defaults(t).String(fmt.Sprintf(in, id[1:]+"a")), fmt.Sprintf(in, Mask))
}
