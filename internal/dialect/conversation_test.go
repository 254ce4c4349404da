package dialect

import (
	"strings"
	"testing"
)

func TestMessages(t *testing.T) {
	const userReply = `[{"role":"user","parts":[{"type":"tool_call_response","id":"c1","response":"found"}]}]`
	for _, c := range []struct{ in, want string }{
		{userHi, userHi},
		{`{"role":"user","content":"hi"}`, userHi},
		{`[{"role":"user","content":[{"type":"input_text","text":"hi"}]}]`, userHi},
		{`[["human","hi"]]`, userHi},
		{`[{"type":"human","data":{"content":"hi"}}]`, userHi},
		{`[[{"lc":1,"type":"constructor","id":["langchain_core","HumanMessage"],"kwargs":{"content":"hi"}}]]`, userHi},
		{`[{"role":"model","parts":[{"text":"bye"}]}]`, assistantBye},
		{`[{"role":"assistant","content":null,"tool_calls":[{"id":"c1","type":"function","function":{"name":"find","arguments":"{\"q\":1}"}}]}]`, assistantAsk},
		{`[{"type":"function_call","id":"fc_1","call_id":"c1","name":"find","arguments":"{\"q\":1}"}]`, assistantAsk},
		{`[{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"find","input":{"q":1}}]}]`, assistantAsk},
		{`[{"role":"assistant","content":[{"toolUse":{"toolUseId":"c1","name":"find","input":{"q":1}}}]}]`, assistantAsk},
		{`[{"role":"assistant","content":[{"type":"toolUse","toolUseId":"c1","name":"find","input":{"q":1}}]}]`, assistantAsk},
		{`[{"role":"model","parts":[{"functionCall":{"id":"c1","name":"find","args":{"q":1}}}]}]`, assistantAsk},
		{`[{"role":"assistant","content":[{"type":"tool-call","toolCallId":"c1","toolName":"find","input":{"q":1}}]}]`, assistantAsk},
		{`[{"type":"ai","content":[{"type":"tool_use","id":"c1","name":"find","input":{"q":1}}],"tool_calls":[{"id":"c1","name":"find","args":{"q":1}}]}]`, assistantAsk},
		{`[{"role":"tool","tool_call_id":"c1","content":"found"}]`, toolReply},
		{`[{"type":"function_call_output","call_id":"c1","output":"found"}]`, toolReply},
		{`[{"role":"tool","content":[{"type":"tool-result","toolCallId":"c1","output":{"type":"text","value":"found"}}]}]`, toolReply},
		{`[{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":"found"}]}]`, userReply},
		{`[{"role":"user","parts":[{"type":"tool_call_response","id":"c1","result":"found"}]}]`, userReply},
		{`[{"role":"user","content":[{"type":"image","n":9007199254740993}]}]`, `[{"role":"user","parts":[{"type":"image","n":9007199254740993}]}]`},
		// Not messages.
		{`[{"role":"user","content":"cut o`, ""},
		{`[{"content":"a document"}]`, ""},
		{`{"name":"Ada","role":"admin"}`, ""},
		{`["user","hi"]`, ""},
		{`[]`, ""},
		{strings.Repeat("[", 1<<20), ""},
	} {
		if got := Messages(c.in); got != c.want {
			t.Errorf("Messages(%.200s)\n got %s\nwant %s", c.in, got, c.want)
		}
	}
}
