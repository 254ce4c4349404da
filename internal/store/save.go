package store

import (
	"slices"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/record"
)

// saveRun brings a changed run's row up to date, or removes it with its last record.
func (t *txn) saveRun(r *run) error {
	r.changed = false
	switch {
	case r.records == 0:
		return t.removeRun(r)
	case !r.Listed:
		if err := t.withdraw(r); err != nil {
			return err
		}
		r.settled = r.Revision
	case r.settled < r.Revision && r.records <= maxInlineRecords:
		if err := t.loadFacts(r); err != nil {
			return err
		}
		result, err := r.Assemble(factsOf(r.facts), t.policy)
		if err != nil {
			return err
		}
		if err := t.apply(r, result, r.facts); err != nil {
			return err
		}
		r.settled = r.Revision
	}
	if r.Listed {
		r.Unrecognised = ""
	}
	var err error
	if fields := values(r.allFields()); r.inserted {
		_, err = t.exec(updateRollup, append(fields[2:], r.id)...)
	} else {
		_, err = t.exec(insertRollup, fields...)
	}
	r.inserted = true
	if r.records > maxInlineRecords {
		r.facts, r.loaded = nil, false
	}
	if r.session != 0 && r.Open == "" {
		t.forget(r) // A run that is over seldom gets more.
	} else {
		t.remember(r)
	}
	return err
}

// apply puts an assembly of facts into the run's rollup, and into all that derives from it.
func (t *txn) apply(r *run, result *assemble.Result, facts []stored) error {
	if err := t.withdrawActivity(r); err != nil {
		return err
	}
	before := r.SessionID
	buckets, err := r.Apply(result, t.policy, t.now, t.wholeRecords)
	if err != nil {
		return err
	}
	t.addActivity(r.Agent, buckets, 1)
	if err := t.joinSession(r, before); err != nil {
		return err
	}
	return t.markSteps(result, facts)
}

// wholeRecords is readRecords, with no query for records of this transaction.
func (t *txn) wholeRecords(facts []*record.Facts) ([]record.Record, error) {
	records := make([]record.Record, len(facts))
	for i, f := range facts {
		n := len(t.added) - 1 - int(t.lastSeq-f.Seq)
		if n < 0 || n >= len(t.added) || t.added[n].Facts != f {
			return readRecords(t, facts)
		}
		records[i] = *t.added[n]
	}
	return records, nil
}

// markSteps makes is_step true of exactly one record of each step. facts are in any order.
func (t *txn) markSteps(result *assemble.Result, facts []stored) error {
	steps := make([]int64, 0, len(result.Steps))
	for _, s := range result.Steps {
		if len(s.Parts) > 0 {
			steps = append(steps, s.Parts[0].Seq)
		}
	}
	slices.Sort(steps)
	for i, rec := range facts {
		if _, isStep := slices.BinarySearch(steps, rec.Seq); isStep != rec.isStep {
			if _, err := t.exec(`UPDATE records SET is_step = ? WHERE seq = ? AND key = ?`, isStep, rec.Seq, rec.Key); err != nil {
				return err
			}
			facts[i].isStep = isStep
		}
	}
	return nil
}

// withdraw takes a run's figures out of its session and the activity table.
func (t *txn) withdraw(r *run) error {
	if r.session == 0 {
		return nil
	}
	err := t.withdrawActivity(r)
	t.leaveSession(r)
	r.Clear()
	return err
}

func (t *txn) removeRun(r *run) error {
	t.forget(r)
	if err := t.withdraw(r); err != nil {
		return err
	}
	for _, query := range []string{
		`DELETE FROM run_rollups WHERE id = ?`, `DELETE FROM anchors WHERE run = ?`, `DELETE FROM turns WHERE run = ?`, `DELETE FROM verdicts WHERE run = ?`,
	} {
		if _, err := t.exec(query, r.id); err != nil {
			return err
		}
	}
	return nil
}
