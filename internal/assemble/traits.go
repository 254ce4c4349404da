package assemble

import (
	"cmp"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/trait"
)

// Traits are what a run is selected, grouped and compared by, besides its figures.
type Traits struct {
	// Attributes are in the order of their keys, and Labels in that of their names.
	Attributes []trait.Attribute
	Labels     []trait.Label
	Sightings  []Sighting
	Setups     []Setup
}

// Setup is a system prompt and a set of tools that some model calls of a run were given.
type Setup struct {
	// Agent is the agent that made the calls, where the client names one.
	Agent string
	// Prompt and Tools are hashes, 0 where the calls do not show them.
	Prompt, Tools uint32
	// Step is the Key of the first such call.
	Step int64
}

// maxSetups is far above the agents in a run, unless its prompt changes from call to call.
const maxSetups = 16

// Pack writes the traits, or reads them into the memory that they have. The order is part of the file format: add only at the end.
func (t *Traits) Pack(p *record.Packer) {
	for i := range record.PackList(p, &t.Attributes) {
		p.Strings(&t.Attributes[i].Key, &t.Attributes[i].Value)
	}
	record.PackLabels(p, &t.Labels)
	for i := range record.PackList(p, &t.Sightings) {
		s := &t.Sightings[i]
		p.Strings(&s.Issue, &s.Finding, &s.Subject, &s.Pattern)
		p.Ints(&s.Step, &s.Count, &s.First, &s.Last)
	}
	for i := range record.PackList(p, &t.Setups) {
		s := &t.Setups[i]
		p.Strings(&s.Agent)
		p.Hashes(&s.Prompt, &s.Tools)
		p.Ints(&s.Step)
	}
}

// Attribute gives "" if the run has none of that key.
func (t *Traits) Attribute(key string) string {
	for i := range t.Attributes {
		if t.Attributes[i].Key == key {
			return t.Attributes[i].Value
		}
	}
	return ""
}

// Label gives the zero Label if the run has none of that name.
func (t *Traits) Label(name string) trait.Label {
	for i := range t.Labels {
		if t.Labels[i].Name == name {
			return t.Labels[i]
		}
	}
	return trait.Label{}
}

// Describe puts the traits into a run as users see it.
func (t *Traits) Describe(run *model.Run) {
	run.Attributes, run.Labels, run.LabelDetails, run.Issues = map[string]string{}, map[string]any{}, nil, []string{}
	for _, a := range t.Attributes {
		run.Attributes[a.Key] = a.Value
	}
	for _, l := range t.Labels {
		label := model.Label{Name: l.Name, Value: l.Value, Note: l.Note, Source: l.Source, At: time.Unix(0, l.At).UTC()}
		if number, _ := trait.Number(l.Value); l.IsNumber {
			label.Value = number
		}
		run.Labels[l.Name], run.LabelDetails = label.Value, append(run.LabelDetails, label)
	}
	for _, s := range t.Sightings {
		run.Issues = append(run.Issues, s.Issue)
	}
}

// withoutAnnotations leaves out the records that only say something about the run, and are no part of it.
func withoutAnnotations(records []*record.Facts) []*record.Facts {
	isAnnotation := func(f *record.Facts) bool { return f.Role == record.RoleAnnotation }
	if !slices.ContainsFunc(records, isAnnotation) {
		return records
	}
	return slices.DeleteFunc(slices.Clone(records), isAnnotation)
}

// findTraits takes all of the run's records, its annotations too.
func (r *Result) findTraits(records []*record.Facts) {
	r.Traits.Attributes, r.Traits.Labels = r.attributes(records), latestLabels(records)
	for _, s := range r.Steps {
		if !s.isCall(model.KindLLM) || len(r.Traits.Setups) == maxSetups {
			continue
		}
		setup := Setup{Agent: s.performer()}
		for _, part := range s.Parts {
			setup.Prompt, setup.Tools = cmp.Or(setup.Prompt, part.Prompt), cmp.Or(setup.Tools, part.Tools)
		}
		known := slices.ContainsFunc(r.Traits.Setups, func(other Setup) bool { other.Step = 0; return other == setup })
		if setup.Prompt|setup.Tools != 0 && !known {
			setup.Step = s.Key
			r.Traits.Setups = append(r.Traits.Setups, setup)
		}
	}
}

// performer is the agent that the step names, or else one of the few above it.
func (s *Step) performer() string {
	for range 8 {
		if s.Agent != "" || s.parent == nil {
			break
		}
		s = s.parent
	}
	return s.Agent
}

// attributes gives each key the value of the highest rank. Within a rank, the
// outermost span's holds, or of what was said of the run itself, the latest.
func (r *Result) attributes(records []*record.Facts) []trait.Attribute {
	var program, described *record.Facts
	var said []*record.Facts
	for _, f := range records {
		if f.Program != "" && f.IsAgent() && (f.Service == r.Run.Agent || f.EventType != "") && (program == nil || compareRecords(f, program) < 0) {
			program = f
		}
		if f.Attributes == "" {
			continue
		}
		said = append(said, f)
		if f.Attributes.Has(trait.OfMetadata) && (described == nil || compareRecords(f, described) < 0) {
			described = f
		}
	}
	var found []trait.Attribute
	if program != nil {
		found = slices.AppendSeq(found, program.Program.All())
	}
	if len(said) > 0 {
		slices.SortFunc(said, compareRecords)
		outermost := r.outermost()
		for _, f := range said {
			for a := range f.Attributes.All() {
				if a.Rank < trait.OfRun && (outermost[f.Key] || f == described && a.Rank == trait.OfMetadata) {
					found = append(found, a)
				}
			}
		}
		for _, f := range slices.Backward(said) {
			for a := range f.Attributes.All() {
				if a.Rank >= trait.OfRun {
					found = append(found, a)
				}
			}
		}
	}
	byKey := func(a, b trait.Attribute) int { return cmp.Compare(a.Key, b.Key) }
	byRank := func(a, b trait.Attribute) int { return cmp.Compare(b.Rank, a.Rank) }
	slices.SortStableFunc(found, func(a, b trait.Attribute) int { return cmp.Or(byKey(a, b), byRank(a, b)) })
	found = slices.CompactFunc(found, func(a, b trait.Attribute) bool { return a.Key == b.Key })
	if len(found) > trait.MaxPerRun {
		// The program's few, such as its version, must not give way to a flood of others.
		slices.SortStableFunc(found, func(a, b trait.Attribute) int {
			return cmp.Or(cmp.Compare(min(a.Rank, trait.OfSpan), min(b.Rank, trait.OfSpan)), byRank(a, b))
		})
		found = found[:trait.MaxPerRun]
		slices.SortFunc(found, byKey)
	}
	return found
}

// outermost gives the keys of the records of the run's roots, and of the agents that only plain spans contain.
func (r *Result) outermost() map[int64]bool {
	keys := map[int64]bool{}
	add := func(s *Step) {
		for _, part := range s.Parts {
			keys[part.Key] = true
		}
	}
	for _, s := range r.Roots {
		add(s)
	}
	// Steps are in the order of the tree, so those deeper than inside lie within a step of some kind.
	inside := len(r.Steps)
	for _, s := range r.Steps {
		if s.Depth > inside {
			continue
		}
		inside = len(r.Steps)
		if s.Kind != "" {
			inside = s.Depth
		}
		underAgent := s.parent != nil && s.parent.Kind == model.KindAgent
		if s.Kind == model.KindAgent && !underAgent || s.parent == nil && len(r.Roots) == 0 {
			add(s)
		}
	}
	return keys
}

// latestLabels gives the latest label of each name. Of two set at one instant, that is the last to arrive.
func latestLabels(records []*record.Facts) []trait.Label {
	type setting struct {
		trait.Label
		seq int64
	}
	var settings []setting
	for _, f := range records {
		for _, l := range slices.Backward(f.Labels) {
			l.At = cmp.Or(l.At, f.End)
			settings = append(settings, setting{l, f.Seq})
		}
	}
	slices.SortStableFunc(settings, func(a, b setting) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.At, a.At), cmp.Compare(b.seq, a.seq))
	})
	var labels []trait.Label
	for _, s := range slices.CompactFunc(settings, func(a, b setting) bool { return a.Name == b.Name }) {
		if s.Value != "" && (len(labels) < trait.MaxPerRun || s.Name == model.Outcome) {
			labels = append(labels, s.Label)
		}
	}
	return labels
}
