package insight

import (
	"cmp"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/tally"
)

// VersionKeys are the attributes that say which version of an agent made a run. The first that a run has counts.
var VersionKeys = []string{"release", "version", "agent.version", "agent_version", "app.version", "app_version", "service.version", "revision_id"}

func versionOf(p *query.Profile) (key, value string) {
	if len(p.Attributes) == 0 {
		return "", ""
	}
	for _, key := range VersionKeys {
		if value := p.Attribute(key); value != "" {
			return key, value
		}
	}
	return "", ""
}

// Version is how often an issue shows in one version of its agent.
type Version struct {
	// Key is the attribute that has the Value.
	Key   string `json:"key"`
	Value string `json:"value"`
	// Runs have the issue, among the version's OfRuns.
	Runs     int64     `json:"runs"`
	OfRuns   int64     `json:"of_runs"`
	FirstRun time.Time `json:"first_run"`
}

// Rise names the version with which an issue came, or became commoner by more than noise, and the one before it.
type Rise struct {
	Version  Version `json:"version"`
	Previous Version `json:"previous"`
}

// maxVersions is how many an issue lists.
const maxVersions = 20

// releases counts the runs of each version of each agent.
type releases struct {
	agents tally.Capped[tally.Capped[release]]
}

type release struct {
	key         string
	runs, first int64
}

func (r *releases) add(p *query.Profile) {
	if key, value := versionOf(p); value != "" {
		v := r.agents.Of(p.Agent).Of(value)
		v.key, v.runs, v.first = min(cmp.Or(v.key, key), key), v.runs+1, min(cmp.Or(v.first, p.Start), p.Start)
	}
}

// of gives an agent's versions in the order in which they first ran.
func (r *releases) of(agent string) (versions []Version) {
	if known := r.agents.All()[agent]; known != nil {
		for value, v := range known.All() {
			versions = append(versions, Version{Key: v.key, Value: value, OfRuns: v.runs, FirstRun: timeOf(v.first)})
		}
	}
	slices.SortFunc(versions, func(a, b Version) int { return cmp.Or(a.FirstRun.Compare(b.FirstRun), cmp.Compare(a.Value, b.Value)) })
	return versions
}

// history gives the latest versions from the last before an issue showed, and the latest Rise.
func history(all []Version, runs map[string]*int64) (versions []Version, rise *Rise) {
	if len(runs) == 0 {
		return []Version{}, nil
	}
	versions = slices.Clone(all)
	for i := range versions {
		v := &versions[i]
		v.Runs = *cmp.Or(runs[v.Value], new(int64))
		if i == 0 {
			continue
		}
		previous := versions[i-1]
		if v.Key == previous.Key && v.Runs*previous.OfRuns > previous.Runs*v.OfRuns && fisher(previous.Runs, previous.OfRuns, v.Runs, v.OfRuns) < noiseOfFailures {
			rise = &Rise{*v, previous}
		}
	}
	first := slices.IndexFunc(versions, func(v Version) bool { return v.Runs > 0 })
	return slices.Clone(versions[max(0, first-1, len(versions)-maxVersions):]), rise
}
