package agentspanprocessor

import (
	"hash/maphash"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/dialect"
)

const (
	knownSpans   = 1 << 14
	knownParents = 1 << 16
)

type spanRef struct {
	trace pcommon.TraceID
	span  pcommon.SpanID
}

func (it *item) ref() spanRef    { return spanRef{it.span.TraceID(), it.span.SpanID()} }
func (it *item) parent() spanRef { return spanRef{it.span.TraceID(), it.span.ParentSpanID()} }

// ancestors remembers a little of recent traces. It only improves what other
// backends see: the store places spans from their full ancestry.
type ancestors struct {
	// runs holds the run of recent spans that have one by the client's word.
	runs *lru.Cache[spanRef, string]
	// parents holds hashes of spans that have been named as a parent. A new
	// hash overwrites an old one, which keeps locks off the path of every span.
	parents [knownParents]atomic.Uint64
	seed    maphash.Seed
}

func newAncestors() *ancestors {
	a := &ancestors{seed: maphash.MakeSeed()}
	a.runs, _ = lru.New[spanRef, string](knownSpans) // Fails only for a size below 1.
	return a
}

func (a *ancestors) parentSlot(ref spanRef) (*atomic.Uint64, uint64) {
	hash := maphash.Comparable(a.seed, ref)
	return &a.parents[hash%knownParents], hash
}

// isParent reports whether a child of the span has been seen.
func (a *ancestors) isParent(it *item) bool {
	slot, hash := a.parentSlot(it.ref())
	return it.hasChildren || slot.Load() == hash
}

// guessRuns gives each step that names no run its nearest known ancestor's, or else its trace id.
func (a *ancestors) guessRuns(items []item) {
	named := a.runs.Len() > 0
	for i := range items {
		it := &items[i]
		if it.received() {
			continue
		}
		named = named || it.RunID != ""
		if !it.span.ParentSpanID().IsEmpty() {
			slot, hash := a.parentSlot(it.parent())
			slot.Store(hash)
		}
	}
	var inherited []string
	if named {
		inherited = a.inherit(items)
	}
	var trace pcommon.TraceID
	var traceName string
	for i := range items {
		it := &items[i]
		switch {
		case it.Kind == "" || it.RunID != "" || it.Guessed || it.received():
		case named && inherited[i] != "":
			dialect.GuessRun(it.span.Attributes(), inherited[i])
		case it.Event == nil || !it.span.ParentSpanID().IsEmpty():
			if id := it.span.TraceID(); id != trace {
				trace, traceName = id, id.String()
			}
			dialect.GuessRun(it.span.Attributes(), traceName)
		}
	}
}

// inherit gives, for each item, the run that it or its nearest ancestor names, or "".
func (a *ancestors) inherit(items []item) []string {
	runs := make([]string, len(items))
	index := map[spanRef]int{}
	for i := range items {
		if !items[i].received() {
			index[items[i].ref()] = i
		}
	}
	visited := make([]bool, len(items))
	var path []int
	for i := range items {
		if items[i].received() {
			continue
		}
		if parent, ok := index[items[i].parent()]; ok {
			items[parent].hasChildren = true
		}
		// Each span is walked once, so chains are linear and cycles end.
		runID, at := "", i
		for path = path[:0]; ; {
			if visited[at] {
				runID = runs[at]
				break
			}
			it := &items[at]
			visited[at], path = true, append(path, at)
			runID = it.RunID
			if runID != "" || it.span.ParentSpanID().IsEmpty() {
				break
			}
			parent, inBatch := index[it.parent()]
			if !inBatch {
				runID, _ = a.runs.Get(it.parent())
				break
			}
			at = parent
		}
		for _, on := range path {
			runs[on] = runID
			if runID != "" && len(runID) <= maxName && items[on].Event == nil {
				a.runs.Add(items[on].ref(), runID)
			}
		}
	}
	return runs
}
