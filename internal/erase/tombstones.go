package erase

import (
	"github.com/cespare/xxhash/v2"

	"github.com/agentcol/agentcol/internal/drops"
	"github.com/agentcol/agentcol/internal/record"
)

// What was deleted on request leaves only hashes: a scope and a key for each record,
// and for each run, whose own covers all that happened in it up to then. A run
// that goes on, or whose id is used again, is stored from there.

// WholeRun is the key of a run's own tombstone.
const WholeRun = 0

// ScopeNamed is the scope of a run's own tombstone. It is never 0.
func ScopeNamed(name string) int64 { return int64(xxhash.Sum64String(name) | 1) }

// ScopeOf does not depend on where other records place f. pinnedTo is its run, if it names one.
func ScopeOf(f *record.Facts, pinnedTo string) int64 {
	if f.Has(record.Pinned) {
		return ScopeNamed(pinnedTo)
	}
	return ScopeNamed(f.Trace.String())
}

// Tombstones reports whether there is one, and for a WholeRun, when it was made in Unix nanoseconds.
type Tombstones func(scope, key int64) (at int64, found bool, err error)

// Cover reports whether a record for the named run must not be stored.
func (t Tombstones) Cover(f *record.Facts, run string) (gone bool, err error) {
	if at, _, err := t(ScopeNamed(run), WholeRun); f.End < at || err != nil {
		return err == nil, err
	}
	_, gone, err = t(ScopeOf(f, run), f.Key)
	return gone, err
}

// CountRefused counts a record that was not stored, unless agentcol made it itself.
func CountRefused(f *record.Facts) {
	if f.Role != record.RoleRoot {
		drops.Add("deleted", 1)
	}
}
