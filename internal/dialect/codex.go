package dialect

import "strings"

// Codex traces its own internals, in hundreds of spans that repeat the usage
// in its log events. agent_log builds the run from those, so none is a step.

var rustTarget = own("target")

var codex = dialect{
	matches: func(r *Reader) bool { return strings.HasPrefix(r.text(rustTarget), "codex_") },
	read:    func(r *Reader) { r.plain = true },
}
