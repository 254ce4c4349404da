package query

import (
	"context"
	"slices"
	"sync"

	"github.com/agentcol/agentcol/internal/record"
)

// Import travels through a pipeline in a context. It tells the database that
// the records are history, whose runs are over at once, and gathers what became of them.
type Import struct {
	// Restore lets the records bring back what was deleted.
	Restore bool
	// EveryRun lifts the bound on the runs that the receipt lists.
	EveryRun bool

	mu    sync.Mutex
	total Receipt
}

type importKey struct{}

// WithImport marks what is sent with the context as part of im.
func WithImport(ctx context.Context, im *Import) context.Context {
	return context.WithValue(ctx, importKey{}, im)
}

// ImportOf gives nil for records that are live.
func ImportOf(ctx context.Context) *Import {
	im, _ := ctx.Value(importKey{}).(*Import)
	return im
}

// Add takes in the receipt of one commit.
func (im *Import) Add(r *Receipt) {
	im.mu.Lock()
	defer im.mu.Unlock()
	for outcome, n := range r.Counts {
		im.total.Counts[outcome] += n
	}
	for _, ref := range r.Runs {
		if im.EveryRun || len(im.total.Runs) < maxReceiptRuns {
			im.total.Meet(ref)
		}
	}
}

// Receipt gives the sum of all commits so far.
func (im *Import) Receipt() Receipt {
	im.mu.Lock()
	defer im.mu.Unlock()
	return Receipt{Counts: im.total.Counts, Runs: slices.Clone(im.total.Runs)}
}

// Outcome is what became of a record.
type Outcome int

// The outcomes.
const (
	New Outcome = iota
	Known
	Deleted
	outcomes
)

// maxReceiptRuns bounds the Runs of a whole import.
const maxReceiptRuns = 1000

// Receipt says what became of some records. A nil Receipt notes nothing.
type Receipt struct {
	Counts [outcomes]int
	// Runs are the first that the records were put in. Not all are listed, and some may be gone again.
	Runs []string
	met  map[string]bool
}

// Count notes a record's outcome, unless agentcol made the record itself.
func (r *Receipt) Count(ref string, f *record.Facts, outcome Outcome) {
	r.Meet(ref)
	if r != nil && f.Role != record.RoleRoot && !f.Has(record.BuiltFromLogs) {
		r.Counts[outcome]++
	}
}

// Meet notes a run.
func (r *Receipt) Meet(ref string) {
	if r == nil || ref == "" || r.met[ref] {
		return
	}
	if r.met == nil {
		r.met = map[string]bool{}
	}
	r.met[ref], r.Runs = true, append(r.Runs, ref)
}
