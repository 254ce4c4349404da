package store

import (
	"strconv"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

// ownName starts the name of a group of records that is no client's run. No
// run_id has this byte, which is not UTF-8. The rest of the name is the group's Ref.
const ownName = "\xff"

// Events with no run id are listed together. That group never ends, so it is
// kept in pages: each can be assembled in bounded memory, and expire.
const (
	firstPage = ownName + model.NoRun
	// runlessSQL is isRunless for a column run_id. It uses the index.
	runlessSQL = `(run_id >= CAST(x'ff' AS TEXT) || '` + model.NoRun + `')`
)

// recordsPerPage is a variable only so that a test can fill a page.
var recordsPerPage int64 = 50_000

func isRunless(name string) bool { return strings.HasPrefix(name, firstPage) }

// freePageName gives the first page's name, or if that is taken, one with the number.
func (t *txn) freePageName(first bool, number int64) (string, error) {
	for zeros := ""; ; zeros += "0" {
		name := firstPage
		if !first || zeros != "" {
			name += ":" + zeros + strconv.FormatInt(number, 10)
		}
		if taken, err := t.findRun(strings.TrimPrefix(name, ownName)); taken == nil {
			return name, err
		}
	}
}

// clearRef renames the page, if any, whose Ref a client has chosen as its run_id.
func (t *txn) clearRef(runID string) error {
	if !isRunless(ownName + runID) {
		return nil
	}
	page, err := t.findRun(ownName + runID)
	if page == nil {
		return err
	}
	name, err := t.freePageName(false, t.newID())
	if err != nil {
		return err
	}
	t.forget(page)
	page.name, page.weight = name, 0
	t.remember(page)
	_, err = t.exec(`UPDATE run_rollups SET run_id = ? WHERE id = ?`, name, page.id)
	return err
}

// runlessPage gives the page that holds the record with this key, or else the one to add it to.
func (p *placement) runlessPage(key int64) (*run, error) {
	if p.pages == nil {
		var err error
		if p.pages, err = column[int64](p, `SELECT id FROM run_rollups WHERE `+runlessSQL+` ORDER BY +id`); err != nil {
			return nil, err
		}
		for _, r := range p.changed {
			if !r.inserted && isRunless(r.name) {
				p.pages = append(p.pages, r.id)
			}
		}
	}
	for i, id := range p.pages {
		r, err := p.runByID(id)
		if err != nil || (i == len(p.pages)-1 && r.records < recordsPerPage) {
			return r, err
		}
		if found, err := one(p, `SELECT 1 FROM records WHERE run = ? AND key = ?`, []any{id, key}, new(int)); found || err != nil {
			return r, err
		}
	}
	name, err := p.freePageName(len(p.pages) == 0, p.lastID+1)
	if err != nil {
		return nil, err
	}
	r, err := p.needRun(name)
	if err == nil {
		p.pages = append(p.pages, r.id)
	}
	return r, err
}
