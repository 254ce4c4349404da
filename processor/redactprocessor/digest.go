package redactprocessor

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
)

// renewDigest takes an event's digest again, from its masked fields. The one from before would confirm a guess at a secret.
func renewDigest(attrs pcommon.Map) {
	digest, ok := attrs.Get(attr.Digest)
	if !ok {
		return
	}
	// What agent_span has added need not be the same in a resend, and all of it has dotted names.
	fields := pcommon.NewMap()
	attrs.CopyTo(fields)
	fields.RemoveIf(func(name string, _ pcommon.Value) bool { return strings.Contains(name, ".") })
	eventType := dialect.Text(dialect.Get(attrs, attr.EventType))
	digest.SetInt(int64(uint32(dialect.Fingerprint(eventType, fields, "timestamp")) | 1))
}
