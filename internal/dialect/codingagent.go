package dialect

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/model"
)

// What the coding agents' spans and log events must agree on, to be paired.
const (
	// PermissionName is the name, and the attr.CallKey, of a wait for the user's permission.
	PermissionName = "permission"
	// FailedCallKey is the attr.CallKey of a model request that got no reply.
	FailedCallKey = "failed"
)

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
