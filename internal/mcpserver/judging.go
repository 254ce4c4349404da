package mcpserver

import (
	"context"
	"errors"
	"time"

	"github.com/agentcol/agentcol/internal/check"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/tokenuse"
)

const (
	// maxChecked bounds the runs of one check.
	maxChecked = 2000
	// growthPoints is enough to show the shape of a run's growth.
	growthPoints = 40
)

type checkArgs struct {
	selectionArgs
	ID         string   `json:"id,omitempty" jsonschema:"only runs whose ids start with this"`
	Tools      []string `json:"tools,omitempty" jsonschema:"the tools whose calls must be a good run's; * matches any text (default: those that may change something)"`
	IgnoreArgs []string `json:"ignore_args,omitempty" jsonschema:"the names of arguments that may differ"`
	MaxCost    *float64 `json:"max_cost,omitempty" jsonschema:"the most US dollars that a run may cost"`
	MaxTokens  *int64   `json:"max_tokens,omitempty" jsonschema:"the most tokens that a run may use"`
	MaxSeconds int32    `json:"max_seconds,omitempty" jsonschema:"the longest that a run may be active"`
	NoFinding  []string `json:"no_finding,omitempty" jsonschema:"finding codes, or error or warn, that fail a run"`
	Strict     bool     `json:"strict,omitempty" jsonschema:"fail a run that cannot be judged in full"`
	paging
}

func checkRuns(ctx context.Context, s query.Reader, in checkArgs) (any, error) {
	f, err := in.filter()
	if err != nil {
		return nil, err
	}
	f.ID, f.Limit = in.ID, maxChecked
	report, err := check.Stored(ctx, s, f, check.Options{
		Tools: in.Tools, IgnoreArgs: in.IgnoreArgs, MaxCost: in.MaxCost, MaxTokens: in.MaxTokens,
		MaxDuration: time.Duration(in.MaxSeconds) * time.Second, NoFindings: in.NoFinding, Strict: in.Strict,
	})
	if err != nil {
		return nil, err
	}
	runs, err := pageIn(in.paging, report.Runs, itself)
	// Runs hides the Report's own.
	return struct {
		check.Report
		Runs page[check.Result] `json:"runs"`
	}{report, runs}, err
}

type tokenUseArgs struct {
	Run string `json:"run,omitempty" jsonschema:"one run's ref or a unique prefix (default: the first 200 runs that match)"`
	selectionArgs
	Sort string `json:"sort,omitempty" jsonschema:"which runs come first: recent (default), duration, tokens or cost"`
}

func getTokenUse(ctx context.Context, s query.Reader, in tokenUseArgs) (any, error) {
	var report tokenuse.Report
	f, err := in.filter()
	f.Sort = in.Sort
	switch {
	case err != nil:
	case in.Run == "":
		report, err = tokenuse.OfRuns(ctx, s, f)
	case !f.IsZero():
		err = errors.New("give a run or a filter, not both")
	default:
		report, err = tokenuse.OfRun(ctx, s, in.Run)
	}
	report.Thin(growthPoints)
	return report, err
}
