// Package backend shapes labelled, redacted spans for a trace backend, which
// shows each span as it comes and knows only the GenAI conventions. There a run
// is one root that holds the prompt and the answer, and one span for each step.
//
// What the store assembles from all of a run's records, a Shaper must do as they
// pass. So it holds some spans back, in memory. It has no part in any stored figure.
package backend

import (
	"iter"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/dialect"
)

// TempoMaxTraceBytes is the default of Tempo's max_bytes_per_trace, past which it discards a trace's spans.
const TempoMaxTraceBytes = 5_000_000

// Bounds on a Shaper's memory. Past the first two, the spans held longest go out as they are.
const (
	maxRuns      = 40_000
	maxHeldBytes = 64 << 20
	maxFolded    = 100_000
)

// Shaper is safe for concurrent use.
type Shaper struct {
	labeler       *dialect.Labeler
	maxTraceBytes int

	mu        sync.Mutex
	runs      *simplelru.LRU[spanRef, *run]
	heldBytes int
	// folded holds the spans whose content has gone out, so that a resend is no extra span.
	folded *simplelru.LRU[spanRef, struct{}]
	// traceBytes is how much of each recent trace has gone out.
	traceBytes *simplelru.LRU[pcommon.TraceID, int]
}

type spanRef struct {
	trace pcommon.TraceID
	span  pcommon.SpanID
}

// NewShaper makes a Shaper that keeps each trace under maxTraceBytes, unless that is 0.
func NewShaper(maxTraceBytes int) *Shaper {
	s := &Shaper{labeler: dialect.NewLabeler(dialect.Mapping{}, nil), maxTraceBytes: maxTraceBytes}
	// These fail only for a size below 1. The limit of runs is never reached, since evict comes first.
	s.runs, _ = simplelru.NewLRU[spanRef, *run](1<<31-1, nil)
	s.folded, _ = simplelru.NewLRU[spanRef, struct{}](maxFolded, nil)
	s.traceBytes, _ = simplelru.NewLRU[pcommon.TraceID, int](maxRuns, nil)
	return s
}

// Shape changes a batch in place. It may leave it empty, or add spans held back from earlier ones.
func (s *Shaper) Shape(td ptrace.Traces) {
	reader := s.labeler.NewReader()
	for _, rs := range td.ResourceSpans().All() {
		for _, ss := range rs.ScopeSpans().All() {
			reader.Enter(rs.Resource(), ss.Scope())
			for _, span := range ss.Spans().All() {
				reader.DropCopies(span)
				standardise(span)
			}
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	released := ptrace.NewTraces()
	s.holdMarkers(td, released)
	for span := range spansOf(td) {
		s.noteCall(span)
	}
	for span := range spansOf(td) {
		s.completeRoot(span, released)
	}
	for s.runs.Len() > maxRuns || s.heldBytes > maxHeldBytes {
		s.evict(released)
	}
	released.ResourceSpans().MoveAndAppendTo(td.ResourceSpans())
	if s.maxTraceBytes > 0 {
		for span := range spansOf(td) {
			s.fit(span)
		}
	}
}

// Flush gives up all the spans that are held.
func (s *Shaper) Flush() ptrace.Traces {
	s.mu.Lock()
	defer s.mu.Unlock()
	released := ptrace.NewTraces()
	for s.runs.Len() > 0 {
		s.evict(released)
	}
	return released
}

func spansOf(td ptrace.Traces) iter.Seq[ptrace.Span] {
	return func(yield func(ptrace.Span) bool) {
		for _, rs := range td.ResourceSpans().All() {
			for _, ss := range rs.ScopeSpans().All() {
				for _, span := range ss.Spans().All() {
					if !yield(span) {
						return
					}
				}
			}
		}
	}
}

func text(span ptrace.Span, name string) string {
	return dialect.Text(dialect.Get(span.Attributes(), name))
}

var sizer ptrace.ProtoMarshaler
