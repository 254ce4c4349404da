package agentlogconnector

import (
	lru "github.com/hashicorp/golang-lru/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/dialect"
)

const knownSessions = 4096

type turn struct {
	start pcommon.Timestamp
	trace pcommon.TraceID
	root  pcommon.SpanID
}

// turns remembers the latest turn of recent sessions, so that a trace backend
// sees one trace per turn. The store relies on none of it: it knows a span by
// its attr.Key and places it by its attr.Turn.
type turns struct{ latest *lru.Cache[uint64, turn] }

func newTurns() *turns {
	latest, _ := lru.New[uint64, turn](knownSessions) // Fails only for a size below 1.
	return &turns{latest}
}

func (t *turns) open(session string, next turn) {
	if current, _ := t.latest.Get(dialect.Hash(session)); next.start >= current.start {
		t.latest.Add(dialect.Hash(session), next)
	}
}

// at gives the turn that was under way, or else a trace for the whole session.
func (t *turns) at(session string, when pcommon.Timestamp) turn {
	if current, ok := t.latest.Get(dialect.Hash(session)); ok && when >= current.start {
		return current
	}
	return turn{trace: dialect.TraceID(session)}
}
