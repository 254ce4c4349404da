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
		agent, name, _ = strings.Cut(full, ".")
		if agent == ClaudeCode || agent == Codex || agent == GeminiCLI {
			return agent, name
		}
	}
	if strings.Contains(scope, ClaudeCode) || Get(resource.Attributes(), attr.ServiceName).Str() == "claude-code" {
		return ClaudeCode, cmp.Or(short, record.EventName())
	}
	return "", ""
}

// owners are the attributes that name each coding agent's session and user. The
// user is never an email address, which would outlive its masking under another name.
var owners = map[string]struct{ session, user []string }{
	ClaudeCode: {[]string{"session.id"}, []string{"user.id", "user.account_uuid"}},
	Codex:      {[]string{"conversation.id"}, []string{"user.account_id"}},
	GeminiCLI:  {[]string{"session.id"}, []string{"installation.id"}},
}

// Owner gives the session and user of a coding agent's log record.
func Owner(agent string, resource pcommon.Resource, attrs pcommon.Map) (session, user string) {
	names := owners[agent]
	return cmp.Or(Shown(Get(attrs, names.session...)), Text(Get(resource.Attributes(), names.session...))), Shown(Get(attrs, names.user...))
}

// writeOwner lets a raw log record be found, and deleted, with its session or user.
func (r *Reader) writeOwner(agent string) {
	session, user := Owner(agent, r.resource, r.attrs)
	r.offer(fSession, session)
	r.offer(fUser, user)
	r.writeIdentity()
}

// readLoggedStep adds to a span that agent_log built. What is done here, and not there, also reaches stored runs.
func (r *Reader) readLoggedStep() {
	r.nameMCPTool()
	if r.span.Name() == "assistant_response" {
		r.holdsReply = true
		r.offer(fResponseID, Text(Get(r.attrs, "request_id")))
	}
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
	word = strings.ToLower(word)
	if strings.HasPrefix(word, "approved") || strings.HasSuffix(word, "accept") || word == "modify" {
		return model.StatusApproved
	}
	return model.StatusRejected
}
