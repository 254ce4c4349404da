package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestLangSmith(t *testing.T) {
	check(t, spanCase{
		about: "a chain that names a model",
		attrs: kv{"langsmith.span.kind": "chain", attr.RequestModel: "m", "gen_ai.prompt": []byte(`{"input":"hi"}`), "langsmith.metadata.thread_id": "s"},
		want:  kv{attr.Kind: "node", attr.Input: "hi", attr.SessionID: "s"},
	})
}
