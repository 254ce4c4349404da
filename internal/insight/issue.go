package insight

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/diagnose"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/tally"
)

// State is where an issue stands.
type State string

// The states. An issue is Regressed if it has been seen since it was resolved.
const (
	Open      State = "open"
	Regressed State = "regressed"
	Resolved  State = "resolved"
	Ignored   State = "ignored"
)

// States lists them all.
var States = []State{Open, Regressed, Resolved, Ignored}

// Issue is the findings of one agent that have one cause.
type Issue struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Finding is their code, and Subject the tool, model or check that they are about, if any.
	Finding  string         `json:"finding"`
	Severity model.Severity `json:"severity"`
	Agent    string         `json:"agent"`
	Subject  string         `json:"subject"`
	State    State          `json:"state"`
	// DecidedAt is when it was resolved or ignored.
	DecidedAt time.Time `json:"decided_at,omitzero"`
	// Runs have the issue, on Steps steps in all. FailedRuns of them failed.
	Runs       int64     `json:"runs"`
	Steps      int64     `json:"steps"`
	FailedRuns int64     `json:"failed_runs"`
	Users      int64     `json:"users"`
	FirstSeen  time.Time `json:"first_seen"`
	LastSeen   time.Time `json:"last_seen"`
	Trend      Trend     `json:"trend"`
	Versions   []Version `json:"versions"`
	BroughtBy  *Rise     `json:"brought_by"`
	// Examples are the runs of ExampleSteps, the latest first.
	Examples     []string  `json:"examples"`
	ExampleSteps []Example `json:"example_steps"`
	LikelyCause  string    `json:"likely_cause"`
	SuggestedFix string    `json:"suggested_fix"`
}

// Example is a step that has an issue.
type Example struct {
	RunRef string    `json:"run_ref"`
	StepID string    `json:"step_id"`
	At     time.Time `json:"at"`
}

// Trend counts an issue's runs in equal parts of a period.
type Trend struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	Runs []int64   `json:"runs"`
}

const (
	maxTrendParts = 31
	maxExamples   = 5
)

// period is that of a Trend: so many parts of a width, in Unix seconds.
type period struct{ from, width, parts int64 }

// newPeriod covers a time with parts of a round width.
func newPeriod(from, to int64) period {
	const minute, hour, day = 60, 3600, 86400
	widths := []int64{minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day}
	for i := 0; ; i++ {
		width := widths[min(i, len(widths)-1)] << max(0, i+1-len(widths))
		p := period{from: from / width * width, width: width}
		p.parts = max(1, (to-p.from+width-1)/width)
		if p.parts <= maxTrendParts {
			return p
		}
	}
}

func (p period) part(nanos int64) int64 {
	return min(max(0, (nanos/int64(time.Second)-p.from)/p.width), p.parts-1)
}

// issueTally adds up an Issue.
type issueTally struct {
	agent                            string
	runs, steps, failed, first, last int64
	trend                            [maxTrendParts]int64
	// users holds their hashes, some more than once.
	users    []uint64
	versions tally.Capped[int64]
	// examples are the latest, latest first.
	examples []example
}

type example struct {
	run string
	assemble.Sighting
}

func sightingOf(p *query.Profile, id string) *assemble.Sighting {
	return &p.Sightings[slices.IndexFunc(p.Sightings, func(s assemble.Sighting) bool { return s.Issue == id })]
}

func (t *issueTally) add(p *query.Profile, id string, over period) {
	s := sightingOf(p, id)
	t.agent, t.runs, t.steps = p.Agent, t.runs+1, t.steps+s.Count
	t.first, t.last = min(cmp.Or(t.first, s.First), s.First), max(t.last, s.Last)
	t.trend[over.part(s.First)]++
	if p.Status == model.RunFailed {
		t.failed++
	}
	if p.User != "" {
		if len(t.users) == cap(t.users) {
			t.countUsers()
			t.users = slices.Grow(t.users, len(t.users))
		}
		t.users = append(t.users, xxhash.Sum64String(p.User))
	}
	if _, version := versionOf(p); version != "" {
		*t.versions.Of(version)++
	}
	e := example{p.Ref, *s}
	at, _ := slices.BinarySearchFunc(t.examples, e, func(a, b example) int { return cmp.Or(cmp.Compare(b.First, a.First), cmp.Compare(a.run, b.run)) })
	if at < maxExamples {
		t.examples = slices.Insert(t.examples[:min(len(t.examples), maxExamples-1)], at, e)
	}
}

func (t *issueTally) countUsers() int64 {
	slices.Sort(t.users)
	t.users = slices.Compact(t.users)
	return int64(len(t.users))
}

// issue leaves the state open. versions are all of its agent's.
func (t *issueTally) issue(over period, versions []Version) Issue {
	latest := t.examples[0].Sighting
	issue := Issue{
		ID: latest.Issue, Title: title(latest), Finding: latest.Finding, Severity: model.Severities[latest.Finding], Agent: t.agent, Subject: latest.Subject, State: Open,
		Runs: t.runs, Steps: t.steps, FailedRuns: t.failed, Users: t.countUsers(), FirstSeen: timeOf(t.first), LastSeen: timeOf(t.last),
		Trend: Trend{time.Unix(over.from, 0).UTC(), time.Unix(over.from+over.parts*over.width, 0).UTC(), slices.Clone(t.trend[:over.parts])},
	}
	issue.Versions, issue.BroughtBy = history(versions, t.versions.All())
	issue.LikelyCause, issue.SuggestedFix = diagnose.Advise(model.Finding{Code: issue.Finding, Severity: issue.Severity, Detail: issue.Title})
	for _, e := range t.examples {
		issue.Examples, issue.ExampleSteps = append(issue.Examples, e.run), append(issue.ExampleSteps, Example{e.run, assemble.StepID(e.Step), timeOf(e.First)})
	}
	return issue
}

// headings say what each finding is, of a subject @.
var headings = map[string]string{
	"tool_error":          "@ failed",
	"tool_hidden_error":   "@ returned an error",
	"tool_blocked":        "@ was not allowed to run",
	"tool_partial":        "@ gave a partial result",
	"tool_loop":           "@ was called again and again with the same result",
	"tool_result_missing": "@ was asked for and gave no result",
	"llm_error":           "The request to @ failed",
	"llm_truncated":       "The answer of @ was cut off",
	"run_error":           "The run failed",
	"budget_exceeded":     "The run passed its budget (@)",
	"guardrail_blocked":   "@ blocked the run",
	"empty_retrieval":     "@ found nothing",
	"secret_exposed":      "A secret (@) was sent to a model",
	"compaction_degraded": "Summarising the history failed",
	"rag_degraded":        "A step of retrieval failed (@)",
	"index_sync_pending":  "The index is behind its store",
	"index_not_converged": "The index is still behind after a reconcile",
	"unknown_event":       "The event type @ is unknown",
}

func title(s assemble.Sighting) string {
	heading := strings.Replace(cmp.Or(headings[s.Finding], s.Finding+" in @"), "@", cmp.Or(s.Subject, "a tool"), 1)
	if s.Pattern == "" {
		return heading
	}
	return heading + ": " + s.Pattern
}
