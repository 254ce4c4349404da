package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// maxPrompt is about how many bytes of its prompt a run's row holds.
const maxPrompt = 200

// saveRun brings a changed run's row up to date, or removes it with its last record.
func (t *txn) saveRun(r *run) error {
	r.changed = false
	switch {
	case r.records == 0:
		return t.removeRun(r)
	case !r.listed:
		if err := t.withdraw(r); err != nil {
			return err
		}
		r.settled = r.revision
	case r.settled < r.revision && r.records <= maxInlineRecords:
		if err := t.loadFacts(r); err != nil {
			return err
		}
		result, err := t.store.assemble(&r.rollup, r.facts)
		if err != nil {
			return err
		}
		if err := t.apply(r, result, r.facts); err != nil {
			return err
		}
		r.settled = r.revision
	}
	var err error
	if fields := values(r.allFields()); r.inserted {
		_, err = t.exec(updateRollup, append(fields[2:], r.id)...)
	} else {
		_, err = t.exec(insertRollup, fields...)
	}
	if r.inserted = true; r.records > maxInlineRecords {
		r.facts, r.loaded = nil, false
	}
	if r.session != 0 && r.open == "" {
		t.forget(r) // A run that is over seldom gets more.
	} else {
		t.remember(r)
	}
	return err
}

// assemble uses the configured budgets, or in a process that has none, those that the run last had.
func (s *Store) assemble(r *rollup, facts []stored) (*assemble.Result, error) {
	opts, err := r.options()
	if policy := s.policy.Load(); policy != nil {
		opts.Budgets = policy.Budgets
	}
	if isRunless(r.name) {
		opts.Budgets = nil
	}
	return assemble.Run(factsOf(facts), opts), err
}

// apply puts an assembly of facts into the run's rollup, and into all that derives from it.
func (t *txn) apply(r *run, result *assemble.Result, facts []stored) error {
	promptFrom, err := t.readPrompt(r, result)
	if err != nil {
		return err
	}
	if err := t.withdrawActivity(r); err != nil {
		return err
	}
	before := r.sessionID
	if err := r.take(result, promptFrom); err != nil {
		return err
	}
	buckets := result.Buckets(!isRunless(r.name))
	p := record.NewPacker(make([]byte, 0, 64*len(buckets)))
	packBuckets(&p, &buckets)
	r.buckets = p.Bytes()
	t.addActivity(r.agent, buckets, 1)

	r.endsMS = t.store.endTime(&r.rollup, result, t.now)
	if err := t.joinSession(r, before); err != nil {
		return err
	}
	return t.markSteps(result, facts)
}

// endTime gives rollup.endsMS.
func (s *Store) endTime(r *rollup, result *assemble.Result, now time.Time) int64 {
	policy := cmp.Or(s.policy.Load(), &Policy{})
	switch {
	case result.Open == model.RunWaiting:
		return math.MaxInt64
	case r.touchedMS == 0:
		return 0
	case result.Open == "":
		return now.UnixMilli()
	case result.Announced:
		return r.touchedMS + cmp.Or(policy.AbandonAfter, model.DefaultAbandonAfter).Milliseconds()
	}
	return r.touchedMS + cmp.Or(policy.IdleTimeout, model.DefaultIdleTimeout).Milliseconds()
}

// readPrompt updates the run's prompt if other records now hold it, and gives what stands for those.
func (t *txn) readPrompt(r *run, result *assemble.Result) (from int64, err error) {
	inputs := result.Inputs()
	for _, s := range inputs {
		for _, part := range s.Parts {
			from += part.Seq
		}
	}
	d, err := readDetails(r.details)
	if err != nil || d.promptFrom == from {
		return from, err
	}
	_, prompt, err := runInput(t.wholeRecords, inputs)
	r.prompt = strings.Clone(record.Clip(prompt, maxPrompt)) // prompt may be in a batch's buffer.
	return from, err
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

// runInput gives the first input in which a user's words can be found, or else the first.
func runInput(read func([]*record.Facts) ([]record.Record, error), inputs []*assemble.Step) (input model.Payload, prompt string, err error) {
	for _, s := range inputs {
		records, err := read(s.Parts)
		if err != nil {
			return "", "", err
		}
		candidate := record.ContentOf(records).Input
		if prompt := record.Prompt(candidate); prompt != "" {
			return candidate, prompt, nil
		}
		if s.Kind != model.KindLLM {
			input = cmp.Or(input, candidate)
		}
	}
	return input, input.Text(), nil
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
	r.figures, r.codes, r.details, r.buckets = figures{end: r.end}, "", nil, nil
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

// settle brings the pending rollups up to date. It reads and assembles each
// run outside the writer, which only has to save the result.
func (s *Store) settle(ctx context.Context) error {
	s.settling.Lock()
	defer s.settling.Unlock()
	// Runs come first, since settling one changes its session.
	err := s.settleEach(ctx, `SELECT id FROM run_rollups WHERE revision > settled`, s.settleRun)
	if err == nil {
		err = s.settleEach(ctx, `SELECT id FROM session_rollups WHERE pending`, s.settleSession)
	}
	return err
}

func (s *Store) settleEach(ctx context.Context, pending string, settle func(context.Context, int64) error) error {
	var ids []int64
	err := s.read(ctx, func(q querier) (err error) { ids, err = column[int64](q, pending); return err })
	for _, id := range ids {
		if err == nil {
			err = settle(ctx, id)
		}
	}
	return err
}

func (s *Store) settleRun(ctx context.Context, id int64) error {
	var seen rollup
	var facts []stored
	err := s.read(ctx, func(q querier) error {
		found, err := one(q, selectRollupByID, []any{id}, seen.allFields()...)
		if found {
			facts, err = readFacts(q, &seen)
		}
		return err
	})
	if err != nil || len(facts) == 0 {
		return err
	}
	result, err := s.assemble(&seen, facts)
	if err != nil {
		return err
	}
	return s.write(ctx, func(t *txn) error {
		r, err := t.runByID(id)
		if r == nil || r.settled >= seen.revision {
			return err
		}
		revision := r.revision
		t.change(r)
		r.revision, r.settled = revision, seen.revision
		return t.apply(r, result, facts)
	})
}
