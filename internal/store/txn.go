package store

import (
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/rollup"
)

const (
	// maxInlineRecords is the size up to which a run's rollup is redone with every write.
	maxInlineRecords = 256
	// maxCachedRecords bounds the writer's memory of open runs, each counted as at least runWeight records.
	maxCachedRecords = 20_000
	runWeight        = 4
)

// cache spares the writer from reading what it has just written. It is
// dropped after a rollback, after a write by another process, and when full.
type cache struct {
	dataVersion   int64
	byName        map[string]*run
	byID          map[int64]*run
	origins       map[int64]int64
	sessionByName map[string]*session
	sessionByID   map[int64]*session
	weight        int
}

// run is a run as the writer sees it.
type run struct {
	runRow
	// facts are all of the run's records if loaded is set.
	facts  []stored
	loaded bool
	// inserted is set once the run has a row; changed, while it is in txn.changed.
	inserted, changed bool
	// weight is the run's share of cache.weight.
	weight int
}

// stored is a record with its one column that assembly changes.
type stored struct {
	*record.Facts
	isStep bool
}

// txn is one transaction of the writer. It gathers changes to rollups and writes each once, in flush.
type txn struct {
	*writer
	now                                  time.Time
	revision, lastID, lastSeq, lastPiece int64
	// policy is nil if no collector has ever run on the database.
	policy *query.Policy
	// hasAnchors is false while no trace has spans outside its own run.
	hasAnchors bool
	// hasDeleted is false while nothing has been deleted on request.
	hasDeleted bool
	// unwatched marks a transaction that deletes or redoes runs, which is no news to watchers.
	unwatched bool
	// freedBytes is about how much it has deleted.
	freedBytes int

	// committed is what to do if it commits.
	committed []func()
	// added are the records that it inserted, the last with lastSeq.
	added      []*record.Record
	changed    []*run
	sessions   map[int64]*session
	activity   map[activityKey]*assemble.Sums
	originRefs map[int64]int64
	pieceRefs  map[int64]int64
	newPieces  []newPiece
}

func (w *writer) begin() (*txn, error) {
	t := &txn{
		writer: w, now: time.Now(), sessions: map[int64]*session{},
		activity: map[activityKey]*assemble.Sums{}, originRefs: map[int64]int64{}, pieceRefs: map[int64]int64{},
	}
	var dataVersion int64
	if _, err := one(w, `PRAGMA data_version`, nil, &dataVersion); err != nil {
		return nil, err
	}
	if w.cache.byName == nil || w.cache.dataVersion != dataVersion || w.cache.weight+len(w.cache.origins) > maxCachedRecords {
		w.cache = cache{
			dataVersion: dataVersion, byName: map[string]*run{}, byID: map[int64]*run{}, origins: map[int64]int64{},
			sessionByName: map[string]*session{}, sessionByID: map[int64]*session{},
		}
	}
	var freedPieces int64
	_, err := one(w, `SELECT revision + 1, last_id, last_piece, freed_pieces, (SELECT coalesce(max(seq), 0) FROM records),
		EXISTS (SELECT 1 FROM anchors), EXISTS (SELECT 1 FROM deleted) FROM counters`,
		nil, &t.revision, &t.lastID, &t.lastPiece, &freedPieces, &t.lastSeq, &t.hasAnchors, &t.hasDeleted)
	if w.pieces.freed != freedPieces {
		w.pieces = pieceIndex{freed: freedPieces}
	}
	if err == nil {
		t.policy, err = w.store.policyIn(w)
	}
	return t, err
}

func (t *txn) newID() int64 {
	t.lastID++
	return t.lastID
}

// findRun gives nil if there is no run of that name.
func (t *txn) findRun(name string) (*run, error) {
	if r := t.cache.byName[name]; r != nil {
		return r, nil
	}
	// Most names that are not in the cache are new, and this asks less of SQLite than a whole row does.
	var id int64
	if found, err := one(t, `SELECT id FROM run_rollups WHERE run_id = ?`, []any{name}, &id); !found {
		return nil, err
	}
	return t.runByID(id)
}

// runByID gives nil if there is no such run.
func (t *txn) runByID(id int64) (*run, error) {
	if r := t.cache.byID[id]; r != nil {
		return r, nil
	}
	r := &run{inserted: true}
	if found, err := one(t, selectRollupByID, []any{id}, r.allFields()...); !found {
		return nil, err
	}
	t.remember(r)
	return r, nil
}

// needRun gives the run of that name, a new one if need be.
func (t *txn) needRun(name string) (*run, error) {
	r, err := t.findRun(name)
	if r == nil && err == nil {
		err = t.clearRef(name)
		r = &run{runRow: runRow{id: t.newID(), Run: rollup.Run{Name: name}}, loaded: true}
		t.remember(r)
		t.change(r)
	}
	return r, err
}

func (t *txn) remember(r *run) {
	t.cache.byName[r.Name], t.cache.byID[r.id] = r, r
	t.cache.weight += runWeight + len(r.facts) - r.weight
	r.weight = runWeight + len(r.facts)
}

func (t *txn) forget(r *run) {
	delete(t.cache.byName, r.Name)
	delete(t.cache.byID, r.id)
	t.cache.weight -= r.weight
}

// change notes that the run's rollup is out of date.
func (t *txn) change(r *run) {
	r.Revision = t.revision
	t.save(r)
}

// save has the run's row written, at the revision that it has.
func (t *txn) save(r *run) {
	if !r.changed {
		r.changed, t.changed = true, append(t.changed, r)
	}
}

// loadFacts makes r.facts complete.
func (t *txn) loadFacts(r *run) (err error) {
	if !r.loaded {
		r.facts, err = readFacts(t, &r.runRow)
		r.loaded = err == nil
		t.remember(r)
	}
	return err
}

// flush writes what the transaction's jobs left to do.
func (t *txn) flush() error {
	if err := t.savePieces(); err != nil { // First, since saving a run may read its prompt.
		return err
	}
	for _, r := range t.changed {
		if err := t.saveRun(r); err != nil {
			return err
		}
	}
	for _, flush := range []func() error{t.saveSessions, t.saveActivity, t.saveOriginRefs} {
		if err := flush(); err != nil {
			return err
		}
	}
	_, err := t.exec(`UPDATE counters SET revision = ?, last_id = ?, last_piece = ?, freed_pieces = ?`, t.revision, t.lastID, t.lastPiece, t.pieces.freed)
	return err
}
