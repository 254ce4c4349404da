package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/compare"
	"github.com/agentcol/agentcol/internal/diagnose"
	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

const (
	// searchTimeout bounds a search, which reads the whole database if it finds little.
	searchTimeout = 20 * time.Second
	// The room for a run's prompt or answer, for each field of a step, and for one field read alone.
	runTextBytes, fieldBytes, soleFieldBytes = 3000, 6000, 24_000
)

type runArg struct {
	Run string `json:"run,omitempty" jsonschema:"the run's ref or a unique prefix (default: the latest run)"`
}

// selectionArgs choose runs.
type selectionArgs struct {
	Where []string `json:"where,omitempty" jsonschema:"conditions that must all hold, each KEY=VALUE or KEY!=VALUE. KEY is a run attribute such as version, label.NAME, agent, user, session, status, model, tool, finding or issue"`
	Since string   `json:"since,omitempty" jsonschema:"only runs from this time on: an age such as 30m, 24h or 7d, a date, or RFC 3339"`
	Until string   `json:"until,omitempty" jsonschema:"only runs before this time"`
}

func (a selectionArgs) filter() (query.Filter, error) {
	period, err := term.ParsePeriod(a.Since, a.Until, "", time.Now())
	if err != nil {
		return query.Filter{}, err
	}
	where, err := query.ParseWhere(a.Where...)
	return query.Filter{Where: where, Since: period.Since, Until: period.Until}, err
}

type listArgs struct {
	Status  string `json:"status,omitempty" jsonschema:"running, waiting, completed, failed, blocked, stopping, stopped or abandoned"`
	Finding string `json:"finding,omitempty" jsonschema:"a finding code, such as tool_error or tool_loop, or a severity: error or warn"`
	Agent   string `json:"agent,omitempty" jsonschema:"the agent's name"`
	Session string `json:"session,omitempty" jsonschema:"a session_ref"`
	Sort    string `json:"sort,omitempty" jsonschema:"recent (default), duration, tokens or cost"`
	selectionArgs
	paging
}

func listRuns(ctx context.Context, s query.Reader, in listArgs) (any, error) {
	limit, err := in.limit()
	if err != nil {
		return nil, err
	}
	f, err := in.filter()
	if err != nil {
		return nil, err
	}
	f.Status, f.Finding, f.Agent, f.Session, f.Sort, f.Offset, f.Limit = model.RunStatus(in.Status), in.Finding, in.Agent, in.Session, in.Sort, in.Offset, limit+1
	runs, _, err := s.Runs(ctx, f)
	if err != nil {
		return nil, err
	}
	return pageOf(in.paging, runs, briefOfRun)
}

type searchArgs struct {
	Query string `json:"query" jsonschema:"the text to find, as it is: no pattern"`
	selectionArgs
	paging
}

func searchRuns(ctx context.Context, s query.Reader, in searchArgs) (any, error) {
	limit, err := in.limit()
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(in.Query) == "" {
		return nil, errors.New("query must not be empty")
	}
	f, err := in.filter()
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	var hits []model.Hit
	skip := in.Offset
	err = insight.Search(limited, s, in.Query, f, func(hit model.Hit) bool {
		skip--
		if skip < 0 {
			hits = append(hits, hit)
		}
		return len(hits) <= limit
	})
	timedOut := errors.Is(limited.Err(), context.DeadlineExceeded)
	if err != nil && !timedOut {
		return nil, err
	}
	found, err := pageOf(in.paging, hits, itself)
	return struct {
		page[model.Hit]
		TimedOut bool `json:"timed_out,omitempty"`
	}{found, timedOut}, err
}

type pagedRunArgs struct {
	runArg
	paging
}

func getRun(ctx context.Context, s query.Reader, in pagedRunArgs) (any, error) {
	d, err := s.Detail(ctx, in.Run, query.NoContent)
	if err != nil {
		return nil, err
	}
	steps, err := pageIn(in.paging, d.Timeline, briefOfStep)
	return struct {
		model.Run
		Input    *piece          `json:"input,omitempty"`
		Output   *piece          `json:"output,omitempty"`
		Error    *piece          `json:"error,omitempty"`
		Advice   []model.Advice  `json:"advice,omitempty"`
		Timeline page[stepBrief] `json:"timeline"`
	}{d.Run, pieceOf(d.Input.Text(), 0, runTextBytes), pieceOf(d.Output.Text(), 0, runTextBytes), pieceOf(d.Error, 0, runTextBytes), d.Advice, steps}, err
}

type stepArgs struct {
	runArg
	Index  *int   `json:"index,omitempty" jsonschema:"the step's index, from 0"`
	StepID string `json:"step_id,omitempty" jsonschema:"in place of index: the step_id of a search hit or a verdict"`
	Field  string `json:"field,omitempty" jsonschema:"read this field alone, at greater length: input, output, system, error or attributes"`
	Offset int    `json:"offset,omitempty" jsonschema:"with field: the byte to start at, the next_offset of the previous reply"`
}

func getStep(ctx context.Context, s query.Reader, in stepArgs) (any, error) {
	if (in.Index == nil) == (in.StepID == "") {
		return nil, errors.New("give either index or step_id")
	}
	if in.Offset < 0 || (in.Offset > 0 && in.Field == "") {
		return nil, errors.New("offset needs a field, and must not be negative")
	}
	run, err := s.Run(ctx, in.Run)
	if err != nil {
		return nil, err
	}
	if in.Index != nil {
		d, err := s.Detail(ctx, run.Ref, query.NoContent)
		if err != nil {
			return nil, err
		}
		if *in.Index < 0 || *in.Index >= len(d.Timeline) {
			return nil, fmt.Errorf("the run has %d steps, which count from 0", len(d.Timeline))
		}
		in.StepID = d.Timeline[*in.Index].ID
	}
	steps, err := s.Steps(ctx, run.Ref, in.StepID)
	if err != nil {
		return nil, err
	}
	if len(steps) == 0 {
		return nil, errors.New("the run has no step with that step_id")
	}
	step := &steps[0]
	texts := map[string]string{"input": step.Input.Text(), "output": step.Output.Text(), "system": step.System.Text(), "error": cmp.Or(step.ErrorText, step.Error), "attributes": step.Attributes.Text()}
	fields := map[string]*piece{}
	for name, text := range texts {
		if name == in.Field {
			fields[name] = pieceOf(text, in.Offset, soleFieldBytes)
		} else if in.Field == "" && name != "attributes" && text != "" {
			fields[name] = pieceOf(text, 0, fieldBytes)
		}
	}
	if in.Field != "" && len(fields) == 0 {
		return nil, errors.New("field must be input, output, system, error or attributes")
	}
	return struct {
		Run string `json:"run_ref"`
		stepBrief
		FinishReason string            `json:"finish_reason,omitempty"`
		Usage        *model.Usage      `json:"usage,omitempty"`
		Findings     []model.Finding   `json:"findings,omitempty"`
		Content      map[string]*piece `json:"content"`
	}{run.Ref, briefOfStep(step), step.FinishReason, step.Usage, step.Findings, fields}, nil
}

func getFindings(ctx context.Context, s query.Reader, in pagedRunArgs) (any, error) {
	d, err := s.Detail(ctx, in.Run, query.NoContent)
	if err != nil {
		return nil, err
	}
	type finding struct {
		Index int    `json:"index"`
		Name  string `json:"name"`
		model.Finding
	}
	var all []finding
	counts := map[string]int{}
	for i := range d.Timeline {
		for _, f := range d.Timeline[i].Findings {
			all = append(all, finding{i, d.Timeline[i].Name, f})
			counts[f.Code]++
		}
	}
	found, err := pageIn(in.paging, all, itself)
	return struct {
		Run    string         `json:"run_ref"`
		Counts map[string]int `json:"counts"`
		page[finding]
	}{d.Ref, counts, found}, err
}

func diagnoseRun(ctx context.Context, s query.Reader, in runArg) (any, error) {
	_, result, err := diagnose.Inspect(ctx, s, in.Run)
	return result, err
}

type compareArgs struct {
	A string `json:"a" jsonschema:"the run to measure from, usually the good one: its ref or a unique prefix"`
	B string `json:"b" jsonschema:"the run to measure"`
	paging
}

func compareRuns(ctx context.Context, s query.Reader, in compareArgs) (any, error) {
	r, err := compare.Stored(ctx, s, in.A, in.B)
	if err != nil {
		return nil, err
	}
	total := len(r.Rows)
	differing := slices.DeleteFunc(slices.Clone(r.Rows), func(row compare.Row) bool { return row.State == compare.Same })
	rows, err := pageIn(in.paging, differing, itself)
	// A, B and Rows hide the Result's own.
	return struct {
		A runBrief `json:"a"`
		B runBrief `json:"b"`
		compare.Result
		SameRows int               `json:"same_rows"`
		Rows     page[compare.Row] `json:"rows"`
	}{briefOfRun(&r.A), briefOfRun(&r.B), r, total - len(differing), rows}, err
}
