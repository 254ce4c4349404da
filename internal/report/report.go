// Package report makes the summary, the groups and the overview from the activity
// that an engine adds up: each run's assemble.Buckets, with its agent.
package report

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/rollup"
)

// The widths of periods, in seconds.
const (
	Minute = 60
	Hour   = 60 * Minute
	Day    = 24 * Hour
)

// Key says whose activity some sums are.
type Key struct {
	Agent string
	assemble.BucketKey
}

// A Pass is one way of adding up activity: over all but the parts of a Key that By names,
// which are at, agent, type, grp and name. Visit may be given one Key more than once.
type Pass struct {
	// Width is that of the longest period whose start may stand for the minutes in it.
	Width int64
	By    []string
	Visit func(Key, *assemble.Sums)
}

// Fields gives a pointer into key for each of By.
func (p Pass) Fields(key *Key) (fields []any) {
	parts := map[string]any{"at": &key.Minute, "agent": &key.Agent, "type": &key.Type, "grp": &key.Group, "name": &key.Name}
	for _, name := range p.By {
		fields = append(fields, parts[name])
	}
	return fields
}

// Source is what an engine adds up.
type Source interface {
	// AddUp makes each pass over a window's activity, of the runs that meet the conditions.
	AddUp(ctx context.Context, within Window, where []query.Condition, passes ...Pass) error
	// Extent gives the first and last minute with any activity, if there is any.
	Extent(ctx context.Context) (first, last int64, found bool, err error)
	// Started visits the runs that start in a window, with at least their Name, SessionID, Final, Active and Sums.
	Started(ctx context.Context, within Window, where []query.Condition, visit func(*rollup.Run)) error
	// Census gives what a summary has besides activity.
	Census(ctx context.Context) (Census, error)
}

// Census is the part of a summary that is no activity.
type Census struct {
	// Sessions leaves out the pages of events with no run id.
	Sessions int64
	Dropped  map[string]int64
	// Unrecognised counts the runs of each scope, under the longest of their rollup.Run's Unrecognised.
	Unrecognised map[string]int64
}

// Reporter has the methods of a query.Reader that add up many runs.
type Reporter struct{ Source }

// Summary implements query.Reader.
func (r Reporter) Summary(ctx context.Context) (model.Summary, error) {
	summary := model.Summary{ByType: map[string]int64{}, UnrecognisedScopes: []model.Unrecognised{}}
	var steps assemble.Sums
	err := r.AddUp(ctx, Always, nil, Pass{Day, []string{"type"}, func(key Key, sums *assemble.Sums) {
		summary.Runs += sums.Runs
		if key.Type != "" {
			steps.Add(sums, 1)
		}
		if sums.Steps > 0 {
			summary.ByType[key.Type] += sums.Steps
		}
	}})
	if err != nil {
		return summary, err
	}
	summary.Events, summary.Totals, summary.TotalLatencyMS = steps.Steps, steps.Totals(), float64(steps.Micros)/1e3

	census, err := r.Census(ctx)
	summary.Sessions, summary.Dropped = census.Sessions, census.Dropped
	const maxScopes = 20
	commonest := func(a, b string) int {
		return cmp.Or(cmp.Compare(census.Unrecognised[b], census.Unrecognised[a]), cmp.Compare(a, b))
	}
	for _, mark := range slices.SortedFunc(maps.Keys(census.Unrecognised), commonest) {
		u := model.Unrecognised{Traces: census.Unrecognised[mark]}
		u.Scope, u.Mapping, _ = strings.Cut(mark, "\n")
		summary.UnrecognisedTraces += u.Traces
		if len(summary.UnrecognisedScopes) < maxScopes {
			summary.UnrecognisedScopes = append(summary.UnrecognisedScopes, u)
		}
	}
	return summary, err
}
