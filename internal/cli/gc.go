package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// Ingest keeps little and allocates much, so at Go's default pace a sixth of its
// CPU goes to garbage collection. A higher GOGC would mend that, but would
// multiply the memory of an idle process and of one with a large request.
const (
	// busyHeap is more live heap than an idle process has.
	busyHeap = 10 << 20
	// heapHeadroom is the least that a busy process allocates between collections.
	heapHeadroom = 56 << 20
	// maxPercent keeps a heap that grows suddenly from overshooting before the next adjustment.
	maxPercent = 300
	// softLimit is the memory past which collecting more often is better than
	// doubling the heap. It gives way to a job that keeps more than that alive.
	softLimit = 420 << 20
	// importLimit takes its place in an import, which has only a few batches under way.
	importLimit = 200 << 20
)

var importing atomic.Bool

// paceGC sets the pace after each collection from now on, unless the user has set GOGC.
func paceGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	percent, live := 100, int64(sample[0].Value.Uint64())
	if live > busyHeap {
		percent = min(max(percent, int(100*heapHeadroom/live)), maxPercent)
	}
	debug.SetGCPercent(percent)
	if os.Getenv("GOMEMLIMIT") == "" {
		limit := int64(softLimit)
		if importing.Load() {
			limit = importLimit
		}
		debug.SetMemoryLimit(max(limit, live+heapHeadroom, 2*live-limit))
	}
	runtime.AddCleanup(new(*int), func(struct{}) { paceGC() }, struct{}{})
}
