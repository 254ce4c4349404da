package rollup

import (
	"cmp"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/place"
)

// Member is what a session needs of a run.
type Member struct {
	// ID puts runs that end at one time in the order in which they first came.
	ID      int64
	Details []byte
	Figures
}

// ActivePeriods are those of the run, less its waits for a review.
func (m *Member) ActivePeriods() ([]assemble.Interval, error) {
	whole := []assemble.Interval{{Start: m.Start, End: m.End}}
	if m.Active >= m.End-m.Start {
		return whole, nil
	}
	d, err := readDetails(m.Details)
	return assemble.Subtract(whole, d.waits), err
}

// SumRuns gives a session's figures and the ID of its latest run.
func SumRuns(runs []Member) (total Figures, latest int64, err error) {
	slices.SortFunc(runs, func(a, b Member) int { return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.ID, b.ID)) })
	var active []assemble.Interval
	titledAt := int64(0)
	total.Start = runs[0].Start
	for i := range runs {
		r := &runs[i]
		whole, err := r.ActivePeriods()
		if err != nil {
			return total, 0, err
		}
		active = append(active, whole...)
		if r.Prompt != "" && (total.Prompt == "" || r.Start < titledAt) {
			total.Prompt, titledAt = r.Prompt, r.Start
		}
		total.SessionID, total.Agent, total.User = r.SessionID, cmp.Or(r.Agent, total.Agent), cmp.Or(r.User, total.User)
		total.Start, total.End, latest = min(total.Start, r.Start), r.End, r.ID
		total.Errors, total.Warnings = total.Errors+r.Errors, total.Warnings+r.Warnings
		total.Recalls, total.Saves = total.Recalls+r.Recalls, total.Saves+r.Saves
		total.Sums.Add(&r.Sums, 1)
	}
	total.Active = assemble.Length(assemble.Union(active))
	return total, latest, nil
}

// Session gives a session's figures as users see them, but for its Agents and Statuses. It takes the name and status of its latest run.
func (f *Figures) Session(name string, status model.RunStatus) model.Session {
	return model.Session{
		SessionID: optional(f.SessionID), Ref: cmp.Or(f.SessionID, OwnSession+place.Ref(name)), Title: f.Prompt, Runs: f.Sums.Runs, Agent: f.Agent, UserID: f.User,
		Totals: f.Sums.Totals(), MemoryRecalls: f.Recalls, MemorySaves: f.Saves, Errors: f.Errors, Warnings: f.Warnings,
		ActiveMS: model.Millis(f.Active), StartedAt: time.Unix(0, f.Start).UTC(), LastActivity: time.Unix(0, f.End).UTC(), LastStatus: status,
	}
}
