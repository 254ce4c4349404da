package baseline

import (
	"context"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/redact"
)

const (
	taskAttribute = "task"
	// maxSearched is how many good runs, the newest, are searched for one run's prompt.
	maxSearched = 2000
)

var isGood = query.Condition{Key: query.Key{Field: query.Label, Name: model.Outcome}, Op: query.Is, Value: model.Good}

// Task gives a run's attribute task, or "" if it has none or that was masked.
func Task(run *model.Run) string {
	if task := run.Attributes[taskAttribute]; !redact.Incomplete(task, true) {
		return task
	}
	return ""
}

// Label gives a run's label outcome, or "".
func Label(run *model.Run) string {
	outcome, _ := run.Labels[model.Outcome].(string)
	return outcome
}

// Labelled lists the runs labelled outcome=good, newest first.
func Labelled(ctx context.Context, db query.Reader) ([]model.Run, error) {
	runs, _, err := db.Runs(ctx, query.Filter{Where: []query.Condition{isGood}})
	return runs, err
}

// LabelledLike lists, newest first, those of them that may be of the same task as run.
func LabelledLike(ctx context.Context, db query.Reader, run *model.Run) (runs []model.Run, err error) {
	if task := Task(run); task != "" {
		sameTask := query.Condition{Key: query.Key{Field: query.Attribute, Name: taskAttribute}, Op: query.Is, Value: task}
		runs, _, err = db.Runs(ctx, query.Filter{Where: []query.Condition{isGood, sameTask}, Limit: maxSearched})
	}
	if err == nil && len(runs) == 0 && run.Prompt != "" {
		runs, _, err = db.Runs(ctx, query.Filter{Where: []query.Condition{isGood}, Limit: maxSearched})
	}
	return runs, err
}
