package store

import (
	"github.com/agentcol/agentcol/internal/erase"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// requests is the scope of the deletions under way.
const requests = 0

func (t *txn) bury(scope, key int64) error {
	_, err := t.exec(`INSERT OR REPLACE INTO deleted VALUES (?, ?, ?)`, scope, key, t.now.UnixNano()*count(key == erase.WholeRun))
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
		[]any{scope, erase.WholeRun}, &stone.any, &stone.until)
	p.deleted[scope] = stone
	return stone, err
}

// findTombstone is an erase.Tombstones.
func (p *placement) findTombstone(scope, key int64) (at int64, found bool, err error) {
	stone, err := p.tombstone(scope)
	if key == erase.WholeRun || !stone.any || err != nil {
		return stone.until, stone.until != 0, err
	}
	found, err = one(p, `SELECT 1 FROM deleted WHERE scope = ? AND key = ?`, []any{scope, key}, new(int))
	return 0, found, err
}

// wasDeleted reports whether a record for the named run must not be stored, and if so counts it.
func (p *placement) wasDeleted(f *record.Facts, run string) (gone bool, err error) {
	if !p.hasDeleted || p.restoring {
		return false, nil
	}
	gone, err = erase.Tombstones(p.findTombstone).Cover(f, run)
	if gone {
		p.countDeleted(f)
	}
	return gone, err
}

func (p *placement) countDeleted(f *record.Facts) {
	p.receipt.Count("", f, query.Deleted)
	p.committed = append(p.committed, func() { erase.CountRefused(f) })
}
