package baseline

import (
	"context"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// The values of the label outcome that have a meaning.
const (
	Good = "good"
	Bad  = "bad"
)

// Task gives a run's attribute task, or "".
func Task(*model.Run) string { return "" }

// Label gives a run's label outcome, or "".
func Label(*model.Run) string { return "" }

// Labelled lists the runs labelled outcome=good, newest first.
func Labelled(context.Context, query.Reader) ([]model.Run, error) { return nil, nil }

// LabelledLike lists, newest first, the runs labelled outcome=good that may be of the same task as run.
func LabelledLike(context.Context, query.Reader, *model.Run) ([]model.Run, error) { return nil, nil }
