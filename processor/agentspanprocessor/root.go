package agentspanprocessor

import (
	"cmp"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

// appendRoots adds the root span of each run to a batch.
func appendRoots(td ptrace.Traces, runs []*run) {
	type owner struct {
		resource pcommon.Resource
		service  string
	}
	groups := map[owner]ptrace.SpanSlice{}
	for _, r := range runs {
		o := owner{resource: r.resource}
		if r.received {
			o.service = r.agent
		}
		if _, exists := groups[o]; !exists {
			groups[o] = appendGroup(td.ResourceSpans(), o.resource, o.service)
		}
		r.describe(groups[o].AppendEmpty())
	}
}

// describe fills in a root. It has no token totals, which a late step would make wrong.
func (r *run) describe(root ptrace.Span) {
	root.SetTraceID(r.trace)
	root.SetSpanID(dialect.RootID(r.id))
	if r.upstream.trace == r.trace {
		root.SetParentSpanID(r.upstream.span)
	} else if !r.upstream.span.IsEmpty() {
		r.upstream.linkFrom(root)
	}
	root.SetName(cmp.Or(r.agent, "run"))
	root.SetKind(ptrace.SpanKindInternal)
	root.SetStartTimestamp(r.start)
	root.SetEndTimestamp(r.end)
	if r.outcome == model.RunFailed {
		root.Status().SetCode(ptrace.StatusCodeError)
	}
	for _, pair := range [...][2]string{
		{attr.RunID, r.id}, {attr.Role, attr.RoleRoot}, {attr.Kind, string(model.KindAgent)}, {attr.Operation, "invoke_agent"},
		{attr.SessionID, r.session}, {attr.UserID, r.user}, {attr.Deployment, r.agent}, {attr.Status, string(r.outcome)},
	} {
		if pair[1] != "" {
			root.Attributes().PutStr(pair[0], pair[1])
		}
	}
}
