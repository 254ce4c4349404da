package store

import (
	"strconv"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

// Events with no run id are listed together. That group never ends, so it is
// kept in pages: each can be assembled in bounded memory, and expire. The first
// is the run named "", and the later ones have names that start with pagePrefix.
const pagePrefix = model.NoRun + ":"

// runlessSQL is isRunless for a column run_id. Both of its parts use the index.
const runlessSQL = `(run_id = '' OR (run_id > '` + pagePrefix + `' AND run_id < '` + model.NoRun + `;'))`

// recordsPerPage is a variable only so that a test can fill a page.
var recordsPerPage int64 = 50_000

func isRunless(name string) bool { return name == "" || strings.HasPrefix(name, pagePrefix) }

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
	name := ""
	for i, id := range p.pages {
		r, err := p.runByID(id)
		if err != nil || (i == len(p.pages)-1 && r.records < recordsPerPage) {
			return r, err
		}
		if found, err := one(p, `SELECT 1 FROM records WHERE run = ? AND key = ?`, []any{id, key}, new(int)); found || err != nil {
			return r, err
		}
		name = pagePrefix + strconv.FormatInt(p.lastID+1, 10)
	}
	r, err := p.needRun(name)
	if err == nil {
		p.pages = append(p.pages, r.id)
	}
	return r, err
}
