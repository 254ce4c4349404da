package dialect

import (
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

// Of the Model Context Protocol's spans, a tool call is a step. The rest, such
// as initialize and tools/list, stay plain.

var mcpMethod = own("mcp.method.name")

var mcp = dialect{
	matches: func(r *Reader) bool { return r.text(mcpMethod) == "tools/call" },
	read: func(r *Reader) {
		r.classify(model.KindTool)
		if target, ok := strings.CutPrefix(r.span.Name(), "tools/call "); ok {
			r.offer(fTool, target)
		}
	},
}
