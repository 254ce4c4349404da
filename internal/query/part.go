package query

import (
	"iter"
	"slices"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/tally"
	"github.com/agentcol/agentcol/internal/trait"
)

// OfCalls reports whether the field's groups are of calls, not of whole runs.
func (f Field) OfCalls() bool { return f == Model || f == Tool }

// Part is what one run adds to the group of one value of a key.
type Part struct {
	Value string
	tally.Share
	run *Profile
	// A part of calls is timed by those, and any other by the run's active time.
	ofCalls      bool
	calls        assemble.Timing
	activeMicros int64
}

// Whole gives the run's part in any group but a model's or a tool's. It needs the Buckets.
func (p *Profile) Whole() Part {
	part := Part{run: p}
	for i := range p.Buckets {
		if b := &p.Buckets[i]; b.Group == "run" {
			part.Runs, part.activeMicros = 1, b.Micros
		} else {
			part.Sums.Add(&b.Sums, 1)
		}
	}
	if p.Status == model.RunFailed {
		part.Failed = 1
	}
	if slices.ContainsFunc(p.Findings, func(code string) bool { return model.Severities[code] == model.SeverityError }) {
		part.WithErrors = part.Runs
	}
	switch p.Label(model.Outcome).Value {
	case model.Good:
		part.Good = 1
	case model.Bad:
		part.Bad = 1
	}
	return part
}

// AppendParts appends the run's part in each of its groups of a key, with an empty Value if it has none.
func (p *Profile) AppendParts(parts []Part, key Key) []Part {
	if key.Field.OfCalls() {
		return p.appendCalls(parts, key.Field)
	}
	part, values := p.Whole(), p.AppendValues(make([]string, 0, 16), key)
	if len(values) == 0 {
		return append(parts, part)
	}
	for _, part.Value = range values {
		parts = append(parts, part)
	}
	return parts
}

// beforeCalls is a part of calls that has none yet. A model's has only the sums of its calls, and a tool's those of the run.
func (p *Profile) beforeCalls(field Field) Part {
	part := p.Whole()
	part.ofCalls, part.Failed = true, 0
	if field == Model {
		part.Sums = assemble.Sums{}
	}
	return part
}

// appendCalls gives nothing for a run with no such calls. Those with no name are part of the bill, and so have a group.
func (p *Profile) appendCalls(parts []Part, field Field) []Part {
	names := make([]string, 0, 32)
	for i := range p.Buckets {
		if b := &p.Buckets[i]; b.Group == string(field) {
			names = append(names, b.Name)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	first, blank := len(parts), p.beforeCalls(field)
	for _, blank.Value = range names {
		parts = append(parts, blank)
	}
	for i := range p.Buckets {
		b := &p.Buckets[i]
		if b.Group != string(field) {
			continue
		}
		n, _ := slices.BinarySearch(names, b.Name)
		part := &parts[first+n]
		if calls := b.LLMCalls + b.ToolCalls; calls > 0 {
			part.Calls, part.Failed = part.Calls+calls, part.Failed+b.Failures
		}
		if field == Model {
			part.Sums.Add(&b.Sums, 1)
		}
	}
	for _, timing := range p.Timings {
		if n, found := slices.BinarySearch(names, timing.Name); found && timing.Group == string(field) {
			parts[first+n].calls = timing
		}
	}
	return parts
}

// Part gives the run's part in the group of one value.
func (p *Profile) Part(field Field, value string) Part {
	if !field.OfCalls() {
		return p.Whole()
	}
	for _, part := range p.appendCalls(make([]Part, 0, 8), field) {
		if part.Value == value {
			return part
		}
	}
	return p.beforeCalls(field)
}

// Micros gives what the part adds to a tally.Tally's. Those of calls need the Timings.
func (part *Part) Micros(yield func(int64) bool) {
	if part.ofCalls {
		part.calls.Micros()(yield)
	} else if part.Runs > 0 {
		yield(part.activeMicros)
	}
}

// Scores gives the run's labels that are numbers.
func (p *Profile) Scores() iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for _, l := range p.Labels {
			if score, _ := trait.Number(l.Value); l.IsNumber && !yield(l.Name, score) {
				return
			}
		}
	}
}

// AddTo adds the part to all of a group's figures but its Series.
func (part *Part) AddTo(t *tally.Tally) {
	t.Add(&part.Share)
	t.Cover(part.run.Start, part.run.Start)
	for micros := range part.Micros {
		t.Micros.Add(micros)
	}
	for name, score := range part.run.Scores() {
		t.Scores.Of(name).Add(score)
	}
}
