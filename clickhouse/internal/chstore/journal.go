package chstore

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"
)

// journal is this process's row of agentcol_writers.
type journal struct {
	id uint64

	// mu is held while the row is written, so that versions and lists go together.
	mu sync.Mutex
	// version rises by two with each write. Whoever settles the row for another adds one.
	version uint64
	changed map[uint64]change
	// unsaved is set while changed has news that the database lacks.
	unsaved bool
}

// change is a bundle that is yet to be settled.
type change struct {
	// first and last are the versions of the row that listed its first and last unsettled change.
	first, last uint64
}

// touch lists bundles as changed. They are settled in the end even if it fails.
func (s *Store) touch(ctx context.Context, bundles iter.Seq[uint64]) error {
	j := &s.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	for id := range bundles {
		j.changed[id], j.unsaved = change{cmp.Or(j.changed[id].first, j.version+2), j.version + 2}, true
	}
	return s.saveJournal(ctx)
}

// saveJournal needs journal.mu.
func (s *Store) saveJournal(ctx context.Context) error {
	j := &s.journal
	if !j.unsaved {
		return nil
	}
	j.version += 2
	oldest := j.version
	for _, c := range j.changed {
		oldest = min(oldest, c.first)
	}
	err := s.saveWriter(ctx, backlog{j.id, j.version, oldest, s.writer.now(), slices.AppendSeq([]uint64{}, maps.Keys(j.changed))})
	j.unsaved = err != nil
	return err
}

// pending gives the changed bundles, all of which the database has been told of by the version given.
func (s *Store) pending(ctx context.Context) (bundles []uint64, version uint64, err error) {
	j := &s.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	err = s.saveJournal(ctx)
	return slices.Collect(maps.Keys(j.changed)), j.version, err
}

// settled takes bundles off the list, but for those that have changed since a version.
func (s *Store) settled(ctx context.Context, bundles []uint64, version uint64) error {
	j := &s.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, id := range bundles {
		if c := j.changed[id]; c.last <= version {
			delete(j.changed, id)
		} else {
			j.changed[id] = change{version + 2, c.last}
		}
		j.unsaved = true
	}
	return s.saveJournal(ctx)
}

// backlog is a row of agentcol_writers.
type backlog struct {
	writer, version uint64
	// oldest is the version that first listed the oldest of its changes.
	oldest  uint64
	at      int64
	bundles []uint64
}

func (s *Store) saveWriter(ctx context.Context, b backlog) error {
	return s.insert(ctx, "agentcol_writers", "id, version, oldest, at_ns, bundles", 1, func(int) []any { return []any{b.writer, b.version, b.oldest, b.at, b.bundles} })
}

// clock is what a commit needs to know of the database.
type clock struct {
	// now is ClickHouse's time in Unix nanoseconds, which all processes go by.
	now int64
	// epoch changes before any piece is removed.
	epoch uint64
	// anyDeleted is false while nothing has been deleted on request.
	anyDeleted bool
}

var clockSQL = `toUnixTimestamp64Nano(now64(9)), assumeNotNull((SELECT max(version) FROM agentcol_notes WHERE owner = ` + text(engineOwner) + ` AND key = 'epoch')),
	toBool(assumeNotNull((SELECT count() FROM agentcol_deleted)) > 0)`

func (s *Store) readClock(ctx context.Context) (c clock, err error) {
	err = s.catchUp(ctx, "agentcol_notes", "agentcol_deleted")
	if err == nil {
		_, err = s.one(ctx, `SELECT `+clockSQL, &c.now, &c.epoch, &c.anyDeleted)
	}
	if err == nil {
		s.writer.skew.Store(c.now - time.Now().UnixNano())
	}
	return c, err
}

// state is the database at one moment.
type state struct {
	clock
	// version rises with every change to what runs are made from.
	version  uint64
	backlogs []backlog
}

// readState gives a state of which later reads see at least everything.
func (s *Store) readState(ctx context.Context) (st state, err error) {
	if err := s.catchUp(ctx, "agentcol_writers", "agentcol_notes", "agentcol_deleted"); err != nil {
		return st, err
	}
	var writers, versions, oldest []uint64
	var at []int64
	var bundles [][]uint64
	_, err = s.one(ctx, `WITH notEmpty(bundles) AS behind SELECT `+clockSQL+`, sum(version), groupArrayIf(id, behind), groupArrayIf(version, behind),
		groupArrayIf(oldest, behind), groupArrayIf(at_ns, behind), groupArrayIf(bundles, behind) FROM agentcol_writers FINAL`,
		&st.now, &st.epoch, &st.anyDeleted, &st.version, &writers, &versions, &oldest, &at, &bundles)
	if err != nil {
		return st, err
	}
	s.writer.skew.Store(st.now - time.Now().UnixNano())
	for i, writer := range writers {
		if writer != s.journal.id {
			st.backlogs = append(st.backlogs, backlog{writer, versions[i], oldest[i], at[i], bundles[i]})
		}
	}
	return st, s.catchUp(ctx, "agentcol_ties", "agentcol_pieces", "agentcol_records", "agentcol_runs")
}

// Revision implements query.Reader.
func (s *Store) Revision(ctx context.Context) (revision int64, err error) {
	_, err = s.one(ctx, `SELECT toInt64(sum(version) + assumeNotNull((SELECT max(version) FROM agentcol_notes
		WHERE NOT has(`+texts([]string{engineOwner, dutyOwner})+`, owner)))) FROM agentcol_writers FINAL`, &revision)
	return revision, err
}
