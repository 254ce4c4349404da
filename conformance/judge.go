package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/conformance/scripted"
	"github.com/agentcol/agentcol/internal/model"
)

// judge lists every way in which what agentcol shows departs from the bill.
func judge(bill scripted.Bill, gaps []gap, sent []evidence, v view) error {
	var faults []error
	for i, turn := range bill {
		elsewhere := func(r model.RunDetail) bool { return bill.TurnAt(r.StartedAt, r.EndedAt) != i }
		runs := slices.DeleteFunc(slices.Clone(v.runs), elsewhere)
		if found := try(turn, gaps, sent[i], runs); len(found) > 0 {
			faults = append(faults, fmt.Errorf("%s: %s", turn.Name, strings.Join(found, "; ")))
		}
	}
	if len(faults) > 0 {
		return errors.Join(faults...)
	}
	if len(v.sessions) != 1 {
		return fmt.Errorf("%d sessions are listed, want 1", len(v.sessions))
	}
	session := v.sessions[0]
	if got, want := figures(session.Totals), figures(sum(v.runs)); got != want || session.Runs != int64(len(v.runs)) {
		return fmt.Errorf("the session has %d runs and %s, want %d and %s", session.Runs, got, len(v.runs), want)
	}
	return nil
}

// sameFigures checks a replay against the first view, which is stricter than the bill where a gap allows a range.
func sameFigures(first, again view) error {
	describe := func(v view) (lines []string) {
		for _, r := range v.runs {
			lines = append(lines, fmt.Sprintf("%s %s, %d steps, %s", r.Ref, r.Status, r.Steps, figures(r.Totals)))
		}
		return lines
	}
	if got, want := describe(again), describe(first); !slices.Equal(got, want) {
		return fmt.Errorf("the runs are\n%s\nbut were at first\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return nil
}

func sum(runs []model.RunDetail) (total model.Totals) {
	for _, r := range runs {
		total.Add(r.Totals)
	}
	return total
}

func figures(t model.Totals) string {
	cost := nanodollars(t)
	t.CostUSD = nil
	return fmt.Sprintf("%+v at %d nanodollars", t, cost)
}
