package store

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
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
		result, err := r.assemble(r.facts, t.policy)
		if err != nil {
			return err
		}
		if err := t.apply(r, result, r.facts); err != nil {
			return err
		}
		r.settled = r.revision
	}
	if r.listed {
		r.unrecognised = ""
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
	if r.session != 0 && r.open == "" {
		t.forget(r) // A run that is over seldom gets more.
	} else {
		t.remember(r)
	}
	return err
}

func (r *rollup) assemble(facts []stored, policy *query.Policy) (*assemble.Result, error) {
	opts, err := r.options(policy)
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
	// An annotation does not end a run again.
	before, stillOver := r.sessionID, r.open == "" && result.Open == "" && r.touchedMS != 0 && r.touchedMS <= r.endsMS
	if err := r.take(result, promptFrom); err != nil {
		return err
	}
	buckets := result.Buckets(!isRunless(r.name))
	p := record.NewPacker(make([]byte, 0, 64*len(buckets)))
	packBuckets(&p, &buckets)
	r.buckets, r.profileColumns = p.Bytes(), profileColumnsOf(result, buckets)
	t.addActivity(r.agent, buckets, 1)

	if !stillOver {
		r.endsMS = r.endTime(result, t.policy, t.now)
	}
	if err := t.joinSession(r, before); err != nil {
		return err
	}
	return t.markSteps(result, facts)
}

// endTime gives rollup.endsMS.
func (r *rollup) endTime(result *assemble.Result, policy *query.Policy, now time.Time) int64 {
	policy = cmp.Or(policy, &query.Policy{})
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
	r.traits, r.profileColumns = nil, profileColumns{}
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
