package assemble

import (
	"slices"

	"github.com/agentcol/agentcol/internal/cause"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// Sighting is all that a run has of one issue.
type Sighting struct {
	// Issue is the issue's id, and Finding its code.
	Issue, Finding string
	// Subject is the tool, model or check that the finding is about, if any, and Pattern its text's cause.Pattern.
	Subject, Pattern string
	// Step is the Key of the first of the Count steps. First and Last are their ends, in Unix nanoseconds.
	Step, Count, First, Last int64
}

// maxSightings bounds the issues of one run. Its further findings belong to none.
const maxSightings = 200

// evidence is what one finding has in common with others of its cause.
type evidence struct{ subject, text string }

// findSightings gives each finding its issue.
func (r *Result) findSightings() {
	var patterns []cause.Pattern
	known := map[[3]string]int{}
	// A run's failure mostly repeats a step's, and comes second in order to find that.
	for _, consequences := range [...]bool{false, true} {
		for _, s := range r.Steps {
			for n := range s.Findings {
				f, e := &s.Findings[n], s.evidence[n]
				if consequences != (f.Code == "run_error" || f.Code == "tool_result_missing") {
					continue
				}
				i, ok := known[[3]string{f.Code, e.subject, e.text}]
				if !ok {
					pattern := cause.Of(e.text, s.echoes())
					i = r.sightingOf(f.Code, e.subject, pattern, patterns, s)
					if i == len(patterns) {
						patterns = append(patterns, pattern)
					}
					known[[3]string{f.Code, e.subject, e.text}] = i
				}
				if i >= 0 {
					r.note(&r.Traits.Sightings[i], f, s)
				}
			}
		}
	}
}

// sightingOf gives the index of a finding's sighting, which it adds if need be, or -1. patterns are those of the sightings so far.
func (r *Result) sightingOf(code, subject string, pattern cause.Pattern, patterns []cause.Pattern, s *Step) int {
	for i, earlier := range slices.Backward(r.Traits.Sightings) {
		isError := model.Severities[earlier.Finding] == model.SeverityError
		switch {
		case earlier.Finding == code:
		case code == "tool_result_missing" && earlier.Subject == subject && pattern.Repeats(patterns[i]),
			code == "run_error" && (isError || earlier.Finding == "tool_hidden_error") && pattern.Repeats(patterns[i]),
			code == "run_error" && pattern.IsEmpty() && isError && slices.ContainsFunc(s.Findings, func(f model.Finding) bool { return f.Issue == earlier.Issue }):
			return i
		}
	}
	id := pattern.ID(code, r.Run.Agent, subject)
	i := slices.IndexFunc(r.Traits.Sightings, func(other Sighting) bool { return other.Issue == id })
	if i < 0 && len(r.Traits.Sightings) < maxSightings {
		r.Traits.Sightings = append(r.Traits.Sightings, Sighting{Issue: id, Finding: code, Subject: subject, Pattern: pattern.Text, Step: s.Key})
		return len(r.Traits.Sightings) - 1
	}
	return i
}

func (r *Result) note(sighting *Sighting, f *model.Finding, s *Step) {
	f.Issue = sighting.Issue
	if f.Code != sighting.Finding {
		return
	}
	at := s.End
	if s.Has(record.Estimated) {
		at = r.end // The step was laid out backwards from its arrival, which is all that is known.
	}
	if sighting.Count == 0 || at < sighting.First {
		sighting.First = at
	}
	sighting.Count, sighting.Last = sighting.Count+1, max(sighting.Last, at)
}

func (s *Step) echoes() string {
	for _, part := range s.Parts {
		if part.Echoes != "" {
			return part.Echoes
		}
	}
	return ""
}
