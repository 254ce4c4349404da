package dialect

import (
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
)

// Strands follows the GenAI conventions.

var strands = dialect{
	matches: func(r *Reader) bool { return strings.HasPrefix(r.scope, "strands.") },
	read: func(r *Reader) {
		// An agent's counts run on from one invocation to the next.
		if r.text(fOperation) == "invoke_agent" {
			r.offer(fTally, attr.TallyRepeated)
			// After an interrupt, an agent takes nothing but the answers to it.
			r.offer(fTurn, attr.TurnResume)
		}
	},
}
