package insight

import (
	"context"
	"errors"
	"slices"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// IssueDetail is an issue with what takes further reading.
type IssueDetail struct {
	Issue
	// TopUsers are those with the most runs that have it.
	TopUsers []UserCount `json:"top_users"`
	// Cases are the examples that still exist.
	Cases []Case `json:"cases"`
}

// UserCount is how many of a user's runs have an issue.
type UserCount struct {
	User string `json:"user_id"`
	Runs int64  `json:"runs"`
}

// Case is an Example with its run's prompt, and its finding as it was.
type Case struct {
	Example
	StepIndex  int             `json:"step_index"`
	SessionRef string          `json:"session_ref"`
	Status     model.RunStatus `json:"status"`
	Prompt     string          `json:"prompt"`
	Detail     string          `json:"detail"`
}

const maxTopUsers = 5

// Describe is FindIssue, with the detail.
func Describe(ctx context.Context, db query.Reader, prefix string, f query.Filter) (IssueDetail, error) {
	issue, err := FindIssue(ctx, db, prefix, f)
	if err != nil {
		return IssueDetail{}, err
	}
	d := IssueDetail{Issue: issue, TopUsers: []UserCount{}, Cases: []Case{}}
	for _, e := range issue.ExampleSteps {
		run, err := db.Detail(ctx, e.RunRef, query.NoContent)
		if errors.Is(err, query.ErrNotFound) {
			continue
		} else if err != nil {
			return d, err
		}
		for _, step := range run.Timeline {
			if i := slices.IndexFunc(step.Findings, func(f model.Finding) bool { return f.Issue == issue.ID }); i >= 0 && step.ID == e.StepID {
				d.Cases = append(d.Cases, Case{e, step.Index, run.SessionRef, run.Status, run.Prompt, step.Findings[i].Detail})
			}
		}
	}
	if issue.Users == 0 {
		return d, nil
	}
	f.Limit, f.Where = maxTopUsers, append(slices.Clip(f.Where),
		query.Condition{Key: query.Key{Field: query.Issue}, Op: query.Is, Value: issue.ID}, query.Condition{Key: query.Key{Field: query.User}, Op: query.IsNot})
	users, err := Stats(ctx, db, StatsQuery{Filter: f, By: string(query.User)})
	for _, user := range users[:min(len(users), maxTopUsers)] {
		d.TopUsers = append(d.TopUsers, UserCount{user.Key, user.Runs})
	}
	return d, err
}
