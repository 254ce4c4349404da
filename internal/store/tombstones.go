package store

import (
	"github.com/cespare/xxhash/v2"

	"github.com/agentcol/agentcol/internal/drops"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// What was deleted on request leaves only hashes: one for each record, and one
// for each run, which covers all that happened in it up to then. A run that goes on, or
// whose id is used again, is stored from there.

// wholeRun is the key of a run's own hash.
const wholeRun = 0

// requests is the scope of the deletions under way.
const requests = 0

func scopeNamed(name string) int64 { return int64(xxhash.Sum64String(name) | 1) }

// scopeOf does not depend on where other records place f. pinnedTo is its run, if it names one.
func scopeOf(f *record.Facts, pinnedTo string) int64 {
	if f.Has(record.Pinned) {
		return scopeNamed(pinnedTo)
	}
	return scopeNamed(f.Trace.String())
}

func (t *txn) bury(scope, key int64) error {
	_, err := t.exec(`INSERT OR REPLACE INTO deleted VALUES (?, ?, ?)`, scope, key, t.now.UnixNano()*count(key == wholeRun))
	return err
}

// tombstone is what the database has of one scope.
type tombstone struct {
	// any is set if something in the scope was deleted, and until if a run of that name was.
	any   bool
	until int64
}

func (p *placement) tombstone(scope int64) (tombstone, error) {
	stone, known := p.deleted[scope]
	if known {
		return stone, nil
	}
	if p.deleted == nil {
		p.deleted = map[int64]tombstone{}
	}
	_, err := one(p, `SELECT EXISTS (SELECT 1 FROM deleted WHERE scope = ?1), coalesce((SELECT until_ns FROM deleted WHERE scope = ?1 AND key = ?2), 0)`,
		[]any{scope, wholeRun}, &stone.any, &stone.until)
	p.deleted[scope] = stone
	return stone, err
}

// wasDeleted reports whether a record for the named run must not be stored, and if so counts it.
func (p *placement) wasDeleted(f *record.Facts, run string) (gone bool, err error) {
	if !p.hasDeleted || p.restoring {
		return false, nil
	}
	ofRun, err := p.tombstone(scopeNamed(run))
	if err != nil {
		return false, err
	}
	scope := scopeOf(f, run)
	own, err := p.tombstone(scope)
	gone = f.End < ofRun.until
	if !gone && own.any && err == nil {
		gone, err = one(p, `SELECT 1 FROM deleted WHERE scope = ? AND key = ?`, []any{scope, f.Key}, new(int))
	}
	if gone {
		p.countDeleted(f)
	}
	return gone, err
}

func (p *placement) countDeleted(f *record.Facts) {
	p.receipt.Count("", f, query.Deleted)
	if f.Role != record.RoleRoot {
		p.committed = append(p.committed, func() { drops.Add("deleted", 1) })
	}
}
