package agentspanprocessor

import (
	"sync"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/record"
)

// maxUnreadScopes bounds the log's lines, and the memory, if a client makes up a scope for each span.
const maxUnreadScopes = 100

// unreadScopes warns once of each scope whose spans look like an agent's, but are not read.
type unreadScopes struct {
	logger *zap.Logger
	mu     sync.Mutex
	warned map[uint64]bool
}

func (u *unreadScopes) report(items []item) {
	var read map[pcommon.TraceID]bool
	for i := range items {
		it := &items[i]
		if it.Unrecognised == "" {
			continue
		}
		if read == nil {
			read = tracesWithSteps(items)
		}
		scope := dialect.Get(it.span.Attributes(), attr.UnrecognisedScope).Str()
		// Beside steps that are read, the span more likely repeats them. If not, its run has advice.
		if !read[it.span.TraceID()] && u.isNew(scope) {
			u.logger.Warn("Spans look like an agent's, but no dialect reads them; map their attributes in agent_span",
				zap.String("scope", record.Clip(scope, maxName)), zap.String("attributes", attr.Mapping(it.Unrecognised)))
		}
	}
}

func tracesWithSteps(items []item) map[pcommon.TraceID]bool {
	traces := map[pcommon.TraceID]bool{}
	for i := range items {
		if items[i].Kind != "" {
			traces[items[i].span.TraceID()] = true
		}
	}
	return traces
}

func (u *unreadScopes) isNew(scope string) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.warned == nil {
		u.warned = map[uint64]bool{}
	}
	hash := dialect.Hash(scope)
	if u.warned[hash] || len(u.warned) >= maxUnreadScopes {
		return false
	}
	u.warned[hash] = true
	return true
}
