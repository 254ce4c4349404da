package term_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
)

func TestEscapeJSON(t *testing.T) {
	if got, want := string(term.EscapeJSON([]byte("{\n\"é\u009b\":\"\u202e\x7f北\"}"))), "{\n"+`"é\u009b":"\u202e\u007f北"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestContent(t *testing.T) {
	deep := strings.Repeat("[", 400) + strings.Repeat("]", 400)
	for payload, want := range map[string]string{
		``:                       "",
		`"a\n\u001bb"`:           "a\n\ufffdb",
		`{"n":9007199254740993}`: "{\n  \"n\": 9007199254740993\n}",
		deep:                     deep,
		`[{"role":"user","parts":[{"type":"text","content":"Hi"},{"type":"uri","uri":"x"}]},
		  {"role":"assistant","parts":[{"type":"tool_call","name":"f","arguments":{"a":1}}]},
		  {"role":"tool","parts":[{"type":"tool_call_response","response":"ok"}]}]`: "[user]\nHi\n" + `{"type":"uri","uri":"x"}` + "\n\n[assistant]\n→ f({\"a\":1})\n\n[tool]\n← ok",
	} {
		if got := term.Content(model.Payload(payload)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzJSON(f *testing.F) {
	f.Add("[{\"role\":\"\u009b\",\"parts\":[{\"type\":\"text\",\"content\":\"\\u001b\u202e\"},7]},1]")
	f.Fuzz(func(t *testing.T, doc string) {
		var before, after any
		if !utf8.ValidString(doc) || json.Unmarshal([]byte(doc), &before) != nil {
			return
		}
		escaped := term.EscapeJSON([]byte(doc))
		if err := json.Unmarshal(escaped, &after); err != nil || !reflect.DeepEqual(before, after) {
			t.Errorf("escaping changed the value to %s: %v", escaped, err)
		}
		for _, text := range []string{strings.ReplaceAll(string(escaped), "\r", ""), term.Content(model.Payload(doc))} {
			if term.Text(text) != text {
				t.Errorf("not safe to print: %q", text)
			}
		}
	})
}
