package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/tally"
)

// IssuesQuery asks for the issues of some runs.
type IssuesQuery struct {
	// Filter selects the runs, and all that an Issue counts is of those. Its Limit of 0 is MaxRows, and it has no Sort.
	query.Filter
	// States are those to list; none is all.
	States []State
}

// ParseStates reads states between commas.
func ParseStates(text string) (states []State, _ error) {
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		if !slices.Contains(States, State(name)) {
			return nil, fmt.Errorf("%w: an issue's state is one of %v", query.ErrInvalid, States)
		}
		states = append(states, State(name))
	}
	return states, nil
}

// Issues lists issues, those with the most runs first, and reports whether there are more.
// A filter by finding or issue also leaves out the other issues of the runs that it selects.
func Issues(ctx context.Context, db query.Reader, q IssuesQuery) (issues []Issue, more bool, err error) {
	states, err := readStates(ctx, db)
	if err != nil {
		return nil, false, err
	}
	f, aboutIssues := q.Filter, []query.Condition{}
	if f.Finding != "" {
		aboutIssues = append(aboutIssues, query.Condition{Key: query.Key{Field: query.Finding}, Op: query.Is, Value: f.Finding})
	}
	// The runs without the issue stay selected, as what its share of each version is measured against.
	f.Finding, f.Where = "", slices.DeleteFunc(slices.Clone(f.Where), func(c query.Condition) bool {
		about := (c.Field == query.Finding || c.Field == query.Issue) && c.Value != ""
		if about {
			aboutIssues = append(aboutIssues, c)
		}
		return about
	})
	return listIssues(ctx, db, f, states, func(s *assemble.Sighting) bool {
		return (len(q.States) == 0 || slices.Contains(q.States, states.of(s.Issue))) && !slices.ContainsFunc(aboutIssues, func(c query.Condition) bool { return !holds(c, s) })
	})
}

func holds(c query.Condition, s *assemble.Sighting) bool {
	return (c.Value == s.Issue || c.Value == s.Finding || c.Value == string(model.Severities[s.Finding])) == (c.Op == query.Is)
}

func listIssues(ctx context.Context, db query.Reader, f query.Filter, states states, wanted func(*assemble.Sighting) bool) (issues []Issue, more bool, err error) {
	over, err := periodOf(ctx, db, f)
	if err != nil {
		return nil, false, err
	}
	var versions releases
	groups, more, err := tally.Gathering[query.Profile, issueTally]{
		Scan: func(visit func(*query.Profile)) error {
			versions = releases{}
			return db.Profiles(ctx, f, 0, func(p *query.Profile) { versions.add(p); visit(p) })
		},
		Keys: func(ids []string, p *query.Profile) []string {
			for i := range p.Sightings {
				if wanted(&p.Sightings[i]) {
					ids = append(ids, p.Sightings[i].Issue)
				}
			}
			return ids
		},
		Weight: one,
		Add:    func(t *issueTally, p *query.Profile, id string) { t.add(p, id, over) },
	}.Top(min(cmp.Or(f.Limit, MaxRows), MaxRows))
	issues = make([]Issue, len(groups))
	ofAgent := map[string][]Version{}
	for i, g := range groups {
		if _, known := ofAgent[g.Value.agent]; !known {
			ofAgent[g.Value.agent] = versions.of(g.Value.agent)
		}
		issues[i] = states.apply(g.Value.issue(over, ofAgent[g.Value.agent]))
	}
	return issues, more, err
}

func one(*query.Profile, string) int64 { return 1 }

// periodOf gives the filter's period, with the first or last activity for a bound that it lacks.
func periodOf(ctx context.Context, db query.Reader, f query.Filter) (period, error) {
	o, err := db.Overview(ctx, query.Period{Since: f.Since, Until: f.Until})
	return newPeriod(o.From.Unix(), o.To.Unix()), err
}

// FindIssue gives the issue whose id starts with prefix, as it shows in the runs that the filter selects.
func FindIssue(ctx context.Context, db query.Reader, prefix string, f query.Filter) (Issue, error) {
	states, err := readStates(ctx, db)
	if err != nil {
		return Issue{}, err
	}
	f.Limit = 2
	found, _, err := listIssues(ctx, db, f, states, func(s *assemble.Sighting) bool { return prefix != "" && strings.HasPrefix(s.Issue, prefix) })
	switch {
	case err != nil:
		return Issue{}, err
	case len(found) == 0:
		return Issue{}, fmt.Errorf("issue %q: %w", prefix, query.ErrNotFound)
	case len(found) > 1:
		return Issue{}, fmt.Errorf("issue %q is %w: it could be %s or %s", prefix, query.ErrAmbiguous, found[0].ID, found[1].ID)
	}
	return found[0], nil
}

// Decide makes an issue Resolved, Ignored or Open, and gives it.
func Decide(ctx context.Context, db query.Database, prefix string, state State) (Issue, error) {
	issue, err := FindIssue(ctx, db, prefix, query.Filter{})
	if err != nil {
		return issue, err
	}
	var d query.Decision
	switch state {
	case Open:
	case Resolved, Ignored:
		d = query.Decision{State: string(state), At: time.Now().UTC()}
		if issue.LastSeen.After(d.At) { // Its sender's clock is ahead.
			d.At = issue.LastSeen
		}
	default:
		return issue, fmt.Errorf("%w: an issue can be made open, resolved or ignored", query.ErrInvalid)
	}
	issue.State, issue.DecidedAt = state, d.At
	return issue, db.Decide(ctx, issue.ID, d)
}

// states holds the decisions, with Regressed in place of each Resolved that no longer holds.
type states map[string]query.Decision

// readStates looks at all runs, so that a state does not depend on any filter.
func readStates(ctx context.Context, db query.Reader) (states, error) {
	decisions, err := db.Decisions(ctx)
	var since time.Time
	for _, d := range decisions {
		if State(d.State) == Resolved && (since.IsZero() || d.At.Before(since)) {
			since = d.At
		}
	}
	if since.IsZero() || err != nil {
		return decisions, err
	}
	return decisions, db.Profiles(ctx, query.Filter{Since: since, Where: withIssues}, 0, func(p *query.Profile) {
		for _, s := range p.Sightings {
			if d := decisions[s.Issue]; State(d.State) == Resolved && s.Last > d.At.UnixNano() {
				decisions[s.Issue] = query.Decision{State: string(Regressed), At: d.At}
			}
		}
	})
}

var withIssues = []query.Condition{{Key: query.Key{Field: query.Finding}, Op: query.IsNot}}

func (s states) of(id string) State { return cmp.Or(State(s[id].State), Open) }

func (s states) apply(issue Issue) Issue {
	issue.State, issue.DecidedAt = s.of(issue.ID), s[issue.ID].At
	return issue
}

// Caveat says what an answer from the database may lack, or is empty.
func Caveat(ctx context.Context, db query.Reader) (string, error) {
	if outdated, err := db.Outdated(ctx); !outdated {
		return "", err
	}
	return "Older rules made some runs, whose issues, attributes and prompts may be missing; agentcol rebuild applies today's.", nil
}
