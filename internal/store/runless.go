package store

import (
	"strconv"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/place"
)

// runlessSQL is place.IsRunless for a column run_id. It uses the index.
const runlessSQL = `(run_id >= CAST(x'ff' AS TEXT) || '` + model.NoRun + `')`

// freePageName gives the first page's name, or if that is taken, one with the number.
func (t *txn) freePageName(first bool, number int64) (string, error) {
	for zeros := ""; ; zeros += "0" {
		name := place.FirstPage
		if !first || zeros != "" {
			name += ":" + zeros + strconv.FormatInt(number, 10)
		}
		if taken, err := t.findRun(place.Ref(name)); taken == nil {
			return name, err
		}
	}
}

// clearRef renames the page, if any, whose Ref a client has chosen as its run_id.
func (t *txn) clearRef(runID string) error {
	if !place.IsRunless(place.OwnName + runID) {
		return nil
	}
	page, err := t.findRun(place.OwnName + runID)
	if page == nil {
		return err
	}
	name, err := t.freePageName(false, t.newID())
	if err != nil {
		return err
	}
	t.forget(page)
	page.Name, page.weight = name, 0
	t.remember(page)
	_, err = t.exec(`UPDATE run_rollups SET run_id = ? WHERE id = ?`, name, page.id)
	return err
}

// runlessPage gives the page that holds the record with this key, or else the one to add it to.
func (p *placement) runlessPage(key int64) (*run, error) {
	if p.pages == nil {
		var err error
		p.pages, err = column[int64](p, `SELECT id FROM run_rollups WHERE `+runlessSQL+` ORDER BY +id`)
		if err != nil {
			return nil, err
		}
		for _, r := range p.changed {
			if !r.inserted && place.IsRunless(r.Name) {
				p.pages = append(p.pages, r.id)
			}
		}
	}
	for i, id := range p.pages {
		r, err := p.runByID(id)
		if err != nil || (i == len(p.pages)-1 && r.records < place.RecordsPerPage) {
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
