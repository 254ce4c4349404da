package dialect

import "strings"

// Microsoft Agent Framework follows the GenAI conventions.

var agentFramework = dialect{
	matches: inScope("agent_framework"),
	read: func(r *Reader) {
		// Its Anthropic client passed on the provider's own input count until the release that needs 1.24.
		r.cacheOutside = strings.Contains(r.text(fProvider), "anthropic") && !r.scopeFrom(1, 24)
	},
}
