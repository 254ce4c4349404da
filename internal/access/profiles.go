package access

import (
	"context"
	"fmt"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/tally"
	"github.com/agentcol/agentcol/internal/trait"
)

// isBareLabel reports whether a label's value is a score or an outcome. Any other text may be content.
func isBareLabel(name, value string) bool {
	_, isNumber := trait.Number(value)
	return isNumber || name == model.Outcome && (value == model.Good || value == model.Bad)
}

func bareLabels(labels map[string]any) map[string]any {
	bare := map[string]any{}
	for name, value := range labels {
		if isBareLabel(name, fmt.Sprint(value)) {
			bare[name] = value
		}
	}
	return bare
}

// checkWhere refuses a condition on what is hidden: whether it matches would give that away.
func checkWhere(where []query.Condition) error {
	for _, c := range where {
		if c.Field == query.Attribute || c.Field == query.Label && !isBareLabel(c.Name, c.Value) {
			return query.ErrWithheld
		}
	}
	return nil
}

// Profiles gives runs without their attributes, notes, prompts' hashes and the texts of their issues.
func (w Withheld) Profiles(ctx context.Context, f query.Filter, parts query.Parts, visit func(*query.Profile)) error {
	if parts&query.NeedingContent != 0 {
		return query.ErrWithheld
	}
	if err := checkWhere(f.Where); err != nil {
		return err
	}
	var bare query.Profile
	return w.store.Profiles(ctx, f, parts, func(p *query.Profile) {
		bare = query.Profile{
			Ref: p.Ref, Agent: p.Agent, User: p.User, Session: p.Session, Status: p.Status, Findings: p.Findings, Start: p.Start, End: p.End,
			Buckets: p.Buckets, Timings: p.Timings, Traits: assemble.Traits{Labels: bare.Labels[:0], Sightings: bare.Sightings[:0]},
		}
		for _, l := range p.Labels {
			if isBareLabel(l.Name, l.Value) {
				bare.Labels = append(bare.Labels, trait.Label{Name: l.Name, Value: l.Value, IsNumber: l.IsNumber, At: l.At})
			}
		}
		for _, s := range p.Sightings {
			bare.Sightings = append(bare.Sightings, assemble.Sighting{
				Issue: s.Issue, Finding: s.Finding, Subject: s.Subject, Step: s.Step, Count: s.Count, First: s.First, Last: s.Last,
			})
		}
		visit(&bare)
	})
}

// Tallies adds up only what Profiles gives.
func (w Withheld) Tallies(ctx context.Context, g query.Grouping) ([]*query.Group, *tally.Tally, error) {
	return query.TallyProfiles(ctx, w, g)
}

// Decisions hold only ids and times.
func (w Withheld) Decisions(ctx context.Context) (map[string]query.Decision, error) {
	return w.store.Decisions(ctx)
}
