package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestMCP(t *testing.T) {
	check(t,
		spanCase{
			about: "a call", name: "tools/call find", attrs: kv{"mcp.method.name": "tools/call", attr.ErrorType: "tool_error", "mcp.session.id": "x"},
			want: kv{attr.Kind: "tool", attr.ToolName: "find", "@error": "", attr.SessionID: nil},
		},
		spanCase{about: "a listing", name: "tools/list", attrs: kv{"mcp.method.name": "tools/list"}, want: kv{attr.Kind: nil}},
	)
}
