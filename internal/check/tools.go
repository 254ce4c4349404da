package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/baseline"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/toolcall"
)

// chooseTools decides which calls are compared, and notes them in the report.
func (r *Report) chooseTools(ctx context.Context, opts Options, sources ...Source) (baseline.Rule, error) {
	called, err := toolsOf(ctx, sources)
	if err != nil {
		return baseline.Rule{}, err
	}
	chosen := func(tool string) bool {
		return slices.ContainsFunc(opts.Tools, func(pattern string) bool { return matches(pattern, tool) })
	}
	if len(opts.Tools) == 0 {
		chosen = toolcall.MayChange
		// An agent that only looks things up would otherwise always pass.
		if !slices.ContainsFunc(called, chosen) {
			chosen = func(tool string) bool { return toolcall.EffectOf(tool) != toolcall.Talks }
		}
	}
	for _, pattern := range opts.Tools {
		if slices.ContainsFunc(called, func(tool string) bool { return matches(pattern, tool) }) {
			continue
		}
		if at := slices.IndexFunc(called, func(tool string) bool { return !chosen(tool) && misspells(pattern, tool) }); at >= 0 {
			return baseline.Rule{}, invalid("no run calls the tool %q; did you mean %q?", pattern, called[at])
		}
		r.Notes = append(r.Notes, fmt.Sprintf("no run calls the tool %q, in the baseline or out of it", pattern))
	}
	if len(called) == 0 {
		r.Notes = append(r.Notes, "no run calls a tool, so the baseline can only tell whether a run finished")
	}
	r.Tools = slices.DeleteFunc(called, func(tool string) bool { return !chosen(tool) })
	ignored := func(a toolcall.Argument) bool { return slices.ContainsFunc(opts.IgnoreArgs, a.Under) }
	return baseline.Rule{Tool: chosen, Narrow: func(c toolcall.Call) (toolcall.Call, bool) { return c.Without(ignored), true }}, nil
}

// matches lets * stand for slashes too, which path.Match would not.
func matches(pattern, tool string) bool {
	ok, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(tool, "/", "\x00")) // Validate has seen the pattern.
	return ok || pattern == tool
}

// misspells reports whether two names differ only in case, punctuation, or one
// spot after their start: cancel_ordr is cancel_order, but set_user is not get_user.
func misspells(typed, tool string) bool {
	const slip = 2
	a, b := strings.Join(toolcall.Words(typed), ""), strings.Join(toolcall.Words(tool), "")
	start := 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for len(a) > start && len(b) > start && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return start >= slip && max(len(a), len(b))-start <= slip
}

// toolsOf lists, in order, the tools that some run called.
func toolsOf(ctx context.Context, sources []Source) ([]string, error) {
	called := map[string]bool{}
	note := func(tool string) bool {
		called[tool] = true
		return false
	}
	for _, source := range sources {
		for i := range source.Runs {
			if err := noteTools(ctx, source.DB, &source.Runs[i], note); err != nil && !errors.Is(err, query.ErrNotFound) {
				return nil, err
			}
		}
	}
	return slices.Sorted(maps.Keys(called)), nil
}

// noteTools reads no tool's content, since note keeps none.
func noteTools(ctx context.Context, db query.Reader, run *model.Run, note func(string) bool) error {
	d, err := db.Detail(ctx, run.Ref, query.NoContent)
	if err == nil {
		_, err = toolcall.Read(ctx, db, d, note)
	}
	return err
}
