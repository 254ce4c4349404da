package query

import (
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/trait"
)

// Profile is the little that a question about many runs needs of each.
type Profile struct {
	// Session is the session's id, or empty.
	Ref, Agent, User, Session string
	Status                    model.RunStatus
	Findings                  []string
	// Start and End are in Unix nanoseconds.
	Start, End int64
	assemble.Traits
	// Buckets hold the run's figures. They are loaded with WithFigures.
	Buckets []assemble.Bucket
	// Timings are loaded with WithTimings.
	Timings []assemble.Timing
}

// Parts says which of the larger parts of a Profile are loaded.
type Parts int

// The parts.
const (
	WithFigures Parts = 1 << iota
	WithTimings
	// NeedingContent says that the answer would be wrong without the attributes and labels, which support access lacks.
	NeedingContent
)

// AppendValues appends the run's values of a key, each once. Models and tools need the Buckets.
func (p *Profile) AppendValues(values []string, key Key) []string {
	start := len(values)
	add := func(value string) {
		if value != "" && !slices.Contains(values[start:], value) {
			values = append(values, value)
		}
	}
	switch key.Field {
	case Agent:
		add(p.Agent)
	case User:
		add(p.User)
	case Session:
		add(p.Session)
	case Status:
		add(string(p.Status))
	case Finding:
		values = append(values, p.Findings...)
	case Model, Tool:
		for i := range p.Buckets {
			if b := &p.Buckets[i]; b.Group == string(key.Field) && b.Name != "" {
				values = append(values, b.Name)
			}
		}
		slices.Sort(values[start:])
		values = values[:start+len(slices.Compact(values[start:]))]
	case Issue:
		for i := range p.Sightings {
			values = append(values, p.Sightings[i].Issue)
		}
	case Label:
		add(labelText(p.Label(key.Name).Value))
	case Attribute:
		if key.Name != trait.Tags {
			add(p.Attribute(key.Name))
			break
		}
		for tag := range strings.SplitSeq(p.Attribute(key.Name), ",") {
			add(strings.TrimSpace(tag))
		}
	}
	return values
}

// Terms calls visit with each model, tool, issue, label and attribute that an Is
// condition finds the run by, and with an empty value for each of these keys that it has.
func (p *Profile) Terms(visit func(key Key, value string)) {
	values := make([]string, 0, 16)
	each := func(key Key) {
		values = p.AppendValues(values[:0], key)
		if len(values) > 0 {
			visit(key, "")
		}
		for _, value := range values {
			visit(key, value)
		}
	}
	for _, field := range [...]Field{Model, Tool, Issue} {
		each(Key{Field: field})
	}
	for _, label := range p.Labels {
		each(Key{Label, label.Name})
	}
	for _, a := range p.Attributes {
		each(Key{Attribute, a.Key})
		if len(values) > 1 {
			visit(Key{Attribute, a.Key}, a.Value) // All the tags, as a run lists them.
		}
	}
}

// Decision is what a person has said of an issue. The zero Decision leaves it open.
type Decision struct {
	// State is resolved or ignored.
	State string `json:"state"`
	// At is the time after which a sighting makes a resolved issue a regressed one.
	At time.Time `json:"at"`
}
