package dialect

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// The coding agents, by the prefix of their events' names.
const (
	ClaudeCode = "claude_code"
	Codex      = "codex"
	GeminiCLI  = "gemini_cli"
)

// What the coding agents' spans and log events must agree on, to be paired.
const (
	// PermissionName is the name, and the attr.CallKey, of a wait for the user's permission.
	PermissionName = "permission"
	// FailedCallKey is the attr.CallKey of a model request that got no reply.
	FailedCallKey = "failed"
)

// CodingAgentEvent gives the coding agent that logged a record, or "", and the
// event's name without that prefix.
func CodingAgentEvent(resource pcommon.Resource, scope string, record plog.LogRecord) (agent, name string) {
	// Codex has a source location in the record's own name, and Claude Code the prefix only in the body.
	short := Get(record.Attributes(), "event.name").Str()
	for _, full := range [...]string{short, record.EventName(), record.Body().Str()} {
		if agent, name, _ = strings.Cut(full, "."); agent == ClaudeCode || agent == Codex || agent == GeminiCLI {
			return agent, name
		}
	}
	if strings.Contains(scope, ClaudeCode) || Get(resource.Attributes(), attr.ServiceName).Str() == "claude-code" {
		return ClaudeCode, cmp.Or(short, record.EventName())
	}
	return "", ""
}

// LogKey identifies a coding agent's event by its content before any masking.
// agent_span leaves it on the record, so that a gateway or an import builds the
// same steps from the masked record as the first collector did from the original.
func LogKey(name string, record plog.LogRecord) uint64 {
	if key := Get(record.Attributes(), attr.Key); key.Type() == pcommon.ValueTypeInt {
		return uint64(key.Int())
	}
	return Fingerprint(name, record.Attributes()) + uint64(LogTime(record))
}

// joinTurn has the store place a span by its session and time.
func (r *Reader) joinTurn(turn string) {
	if r.has(fSession) || r.resourceSession != "" {
		r.offer(fTurn, turn)
	}
}

// Shown gives a value's text, or "" for the mark that stands for content the client withholds.
func Shown(v pcommon.Value) string {
	if text := Text(v); text != "<REDACTED>" && text != "[REDACTED]" {
		return text
	}
	return ""
}

// ByPerson tells a person's decision on a permission from that of a setting or a hook.
func ByPerson(source string) bool { return strings.HasPrefix(strings.ToLower(source), "user") }

// Decision translates a decision on a permission.
func Decision(word string) model.Status {
	if word = strings.ToLower(word); strings.HasPrefix(word, "approved") || strings.HasSuffix(word, "accept") || word == "modify" {
		return model.StatusApproved
	}
	return model.StatusRejected
}
