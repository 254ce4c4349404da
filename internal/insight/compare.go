package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/tally"
)

// CompareQuery names two sets of runs: those with the values A and B of the key By, or those that started before and from At.
type CompareQuery struct {
	query.Filter
	// With no A and B, they are the two values that came last. With no By either, those of the runs' version.
	By, A, B string
	At       time.Time
}

// Contrast is how the runs B differ from the runs A.
type Contrast struct {
	// By is empty for a comparison At a time.
	By          string       `json:"by"`
	At          time.Time    `json:"at,omitzero"`
	A           Stat         `json:"a"`
	B           Stat         `json:"b"`
	Differences []Difference `json:"differences"`
	// NewIssues are only in B, and GoneIssues only in A. ChangedIssues are in both, at rates that differ by more than noise.
	NewIssues     []IssueChange `json:"new_issues"`
	GoneIssues    []IssueChange `json:"gone_issues"`
	ChangedIssues []IssueChange `json:"changed_issues"`
	// PromptChanges are those of the system prompts, the tools and the models.
	PromptChanges []Change `json:"prompt_changes"`
	// Notes say what could not be compared.
	Notes []string `json:"notes"`
}

// IssueChange is an issue as it shows in both sets together, with its runs in each.
type IssueChange struct {
	Issue
	RunsA       int64   `json:"runs_a"`
	RunsB       int64   `json:"runs_b"`
	PValue      float64 `json:"p_value"`
	WithinNoise bool    `json:"within_noise"`
}

// side is one of the two sets.
type side struct {
	filter query.Filter
	// from is the earliest start that belongs to it.
	from int64
	// value is its key's, or "before" or "after".
	value, where string
	sample
}

// sample is what is gathered of a side.
type sample struct {
	tally.Tally
	perRun perRun
	setups setups
}

const maxComparedIssues = 200

// Compare gives query.ErrNotFound if either set has no run.
func Compare(ctx context.Context, db query.Reader, q CompareQuery) (Contrast, error) {
	key, sides, err := chooseSides(ctx, db, q)
	if err != nil {
		return Contrast{}, err
	}
	over, err := periodOf(ctx, db, q.Filter)
	if err != nil {
		return Contrast{}, err
	}
	type inBoth struct {
		issueTally
		runs [2]int64
	}
	var current int
	issues, more, err := tally.Gathering[query.Profile, inBoth]{
		Scan: func(visit func(*query.Profile)) error {
			for i, s := range sides {
				current = i
				if err := s.scan(ctx, db, key, visit); err != nil {
					return err
				}
			}
			return nil
		},
		Keys: func(ids []string, p *query.Profile) []string {
			return p.AppendValues(ids, query.Key{Field: query.Issue})
		},
		Weight: one,
		Add:    func(t *inBoth, p *query.Profile, id string) { t.add(p, id, over); t.runs[current]++ },
	}.Top(maxComparedIssues)
	if err != nil {
		return Contrast{}, err
	}
	a, b := sides[0], sides[1]
	c := Contrast{
		By: key.String(), At: q.At, A: statOf(&a.Tally, key.Field, a.value), B: statOf(&b.Tally, key.Field, b.value), Differences: differences(key.Field, &a.sample, &b.sample),
		NewIssues: []IssueChange{}, GoneIssues: []IssueChange{}, ChangedIssues: []IssueChange{}, Notes: []string{},
	}
	c.A.Where, c.B.Where = a.where, b.where
	if more {
		c.Notes = append(c.Notes, fmt.Sprintf("Only the %d issues with the most runs were compared.", maxComparedIssues))
	}
	caveat, caveatErr := Caveat(ctx, db)
	states, err := readStates(ctx, db)
	if err := cmp.Or(caveatErr, err); err != nil {
		return c, err
	}
	if caveat != "" {
		c.Notes = append(c.Notes, caveat)
	}
	for _, g := range issues {
		c.addIssue(states.apply(g.Value.issue(over, nil)), g.Value.runs[0], g.Value.runs[1])
	}
	return c, c.addChanges(ctx, db, &a.setups, &b.setups)
}

func (s *side) scan(ctx context.Context, db query.Reader, key query.Key, visit func(*query.Profile)) error {
	s.sample = sample{}
	err := db.Profiles(ctx, s.filter, query.PartsFor(key), func(p *query.Profile) {
		// Events with no run id are of no one version or time.
		if p.Start < s.from || !slices.ContainsFunc(p.Buckets, func(b assemble.Bucket) bool { return b.Group == "run" }) {
			return
		}
		own := p.Part(key.Field, s.value)
		own.AddTo(&s.Tally)
		s.perRun.add(p, &own.Share)
		s.setups.add(p)
		visit(p)
	})
	if s.Runs == 0 && err == nil {
		err = fmt.Errorf("%w: no run has %s", query.ErrNotFound, cmp.Or(s.where, "started "+s.value+" that time"))
	}
	return err
}

func (c *Contrast) addIssue(issue Issue, inA, inB int64) {
	p := fisher(inA, c.A.Runs, inB, c.B.Runs)
	change := IssueChange{issue, inA, inB, tally.Digits(p, 3), p >= noiseOfFailures}
	switch {
	case inA == 0:
		c.NewIssues = append(c.NewIssues, change)
	case inB == 0:
		c.GoneIssues = append(c.GoneIssues, change)
	case p < noiseOfOthers:
		c.ChangedIssues = append(c.ChangedIssues, change)
	}
}

func chooseSides(ctx context.Context, db query.Reader, q CompareQuery) (key query.Key, sides [2]*side, err error) {
	switch {
	case !q.At.IsZero() && q.By+q.A+q.B != "":
		return key, sides, fmt.Errorf("%w: compare by a key or at a time, not both", query.ErrInvalid)
	case !q.At.IsZero():
		before, after := &side{filter: q.Filter, value: "before"}, &side{filter: q.Filter, value: "after", from: int64(q.At.Sub(time.Unix(0, 0)))}
		if q.Until.IsZero() || q.At.Before(q.Until) {
			before.filter.Until = q.At
		}
		if q.At.After(q.Since) {
			after.filter.Since = q.At
		}
		return key, [2]*side{before, after}, nil
	case q.By == Day:
		return key, sides, fmt.Errorf("%w: to compare days, give a time in place of a key", query.ErrInvalid)
	case q.A == q.B && q.A != "":
		return key, sides, fmt.Errorf("%w: give two different values", query.ErrInvalid)
	case q.By == "":
		q.By, err = versionKey(ctx, db, q.Filter)
		if err != nil {
			return key, sides, err
		}
	}
	key, err = query.ParseKey(q.By)
	if err != nil {
		return key, sides, err
	}
	if q.A+q.B == "" {
		q.A, q.B, err = latestTwo(ctx, db, key, q.Filter)
		if err != nil {
			return key, sides, err
		}
	}
	for i, value := range []string{q.A, q.B} {
		c, err := query.NewCondition(key, query.Is, value)
		if err != nil {
			return key, sides, err
		}
		sides[i] = &side{filter: q.Filter, value: c.Value, where: c.String()}
		sides[i].filter.Where = append(slices.Clip(q.Where), c)
	}
	return key, sides, nil
}

// versionKey is the one that the latest runs have.
func versionKey(ctx context.Context, db query.Reader, f query.Filter) (string, error) {
	f.Limit, f.Offset, f.Sort = 200, 0, ""
	runs, _, err := db.Runs(ctx, f)
	for _, run := range runs {
		if i := slices.IndexFunc(VersionKeys, func(key string) bool { return run.Attributes[key] != "" }); i >= 0 {
			return VersionKeys[i], nil
		}
	}
	return "", cmp.Or(err, fmt.Errorf("%w: the latest runs show no attribute such as version or service.version: name a key, or a time", query.ErrInvalid))
}

func latestTwo(ctx context.Context, db query.Reader, key query.Key, f query.Filter) (a, b string, err error) {
	f.Limit, f.Sort = 0, ""
	stats, err := Stats(ctx, db, StatsQuery{Filter: f, By: key.String()})
	stats = slices.DeleteFunc(stats, func(s Stat) bool { return s.Key == "" || s.Key == model.Others })
	if len(stats) < 2 || err != nil {
		return "", "", cmp.Or(err, fmt.Errorf("%w: the runs have fewer than two values of %s", query.ErrNotFound, key))
	}
	slices.SortFunc(stats, func(x, y Stat) int { return cmp.Or(y.FirstRun.Compare(x.FirstRun), cmp.Compare(y.Key, x.Key)) })
	return stats[1].Key, stats[0].Key, nil
}
