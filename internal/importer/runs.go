package importer

import (
	"context"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/model"
)

// MaxRuns is the most runs that a Result names.
const MaxRuns = 100

// runSet gathers the names that records suggest for their runs. The store has
// the last word, since it may place a record by its ancestors or its session.
type runSet struct {
	refs []string
	seen map[string]bool
}

func (s *runSet) full() bool { return len(s.refs) >= 10*MaxRuns }

func (s *runSet) addTraces(traces ptrace.Traces) {
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				s.addRecord(span.Attributes(), span.TraceID())
			}
		}
	}
}

func (s *runSet) addLogs(logs plog.Logs) {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				s.addRecord(record.Attributes(), record.TraceID())
			}
		}
	}
}

func (s *runSet) addRecord(attributes pcommon.Map, trace pcommon.TraceID) {
	if s.full() {
		return
	}
	id, named := attributes.Get(attr.RunID)
	if _, inferred := attributes.Get(attr.RunInferred); named && !inferred {
		s.add(id.AsString())
		return
	}
	s.add(trace.String())
	if _, flat := attributes.Get(attr.EventType); flat {
		s.add(model.NoRun)
	}
	if session, ok := attributes.Get(attr.SessionID); ok {
		s.add(session.AsString())
	}
}

func (s *runSet) add(ref string) {
	if s.seen == nil {
		s.seen = map[string]bool{"": true}
	}
	if !s.seen[ref] {
		s.seen[ref], s.refs = true, append(s.refs, ref)
	}
}

// stored gives the names that are runs in the database.
func (s *runSet) stored(ctx context.Context, dbPath string) []string {
	refs := []string{}
	if len(s.refs) == 0 {
		return refs
	}
	db, err := engine.Open(dbPath)
	if err != nil {
		return refs // The commits have reported it.
	}
	defer db.Close()
	for _, ref := range s.refs {
		if run, err := db.Run(ctx, ref); err == nil && run.Ref == ref && len(refs) < MaxRuns {
			refs = append(refs, ref)
		}
	}
	return refs
}
