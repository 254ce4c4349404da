package tokenuse

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
)

const (
	// maxTools and maxSavings bound a report's lists. The other tools' results are one share.
	maxTools, maxSavings = 20, 10
	// worthwhile is the least share of the input's tokens that a saving must concern.
	worthwhile = 0.02
)

// saving is a Saving while it is added up.
type saving struct {
	Saving
	amount
	// largest is the size of the case that What describes, and lastRun the latest run with a case.
	largest float64
	lastRun string
}

// merge adds a run's tally to the analysis.
func (a *analysis) merge(t *tally, calls []*call) {
	for s, spent := range t.sources {
		a.sources.add(s, spent)
	}
	maps.Copy(a.called, t.called)
	for _, r := range t.order {
		if f, found := r.finding(); found {
			t.findings = append(t.findings, f)
		}
	}
	for _, f := range t.findings {
		if a.savings[f.topic] == nil {
			a.savings[f.topic] = &saving{}
		}
		a.savings[f.topic].take(t.run.Ref, f)
	}
	at := slices.IndexFunc(calls, func(c *call) bool { return len(c.blocks) > 0 && c.blocks[0].part == Definitions })
	if at >= 0 {
		a.offer.take(t.run.Ref, finding{topic: topic{kind: UnusedTools}, step: calls[at].Step})
	}
	a.bareTools = a.bareTools || (at < 0 && len(t.called) > 0 && slices.ContainsFunc(calls, func(c *call) bool { return len(c.blocks) > 0 }))
}

func (s *saving) take(run string, f finding) {
	if s.Runs == 0 || f.tokens > s.largest {
		s.largest = f.tokens
		s.Kind, s.Subject, s.What, s.Fix = f.kind, f.subject, f.what, fixes[f.kind]
		s.RunRef, s.Step, s.StepID = run, f.step.Index, f.step.ID
	}
	if s.lastRun != run {
		s.Runs, s.lastRun = s.Runs+1, run
	}
	s.add(f.amount)
}

func (a amount) dollars() *float64 {
	if !a.priced {
		return nil
	}
	return new(math.Round(a.usd*1e9) / 1e9)
}

func (a *analysis) report() Report {
	r := a.Report
	r.Estimated, r.CostIsBound = true, a.usageMissing+a.unpriced+a.stepless > 0
	r.Shares, r.InputCostUSD = a.shares()
	r.Savings, r.Notes = a.bestSavings(), a.notes(r.Shares)
	return r
}

// largestFirst orders sources by their tokens, and then so that sums come out the same each time.
func largestFirst(sources ledger) []source {
	return slices.SortedFunc(maps.Keys(sources), func(x, y source) int {
		return cmp.Or(cmp.Compare(sources[y].tokens, sources[x].tokens), cmp.Compare(x.part, y.part), cmp.Compare(x.tool, y.tool))
	})
}

func (a *analysis) shares() (shares []Share, usd *float64) {
	merged := ledger{}
	var total amount
	tools := 0
	for _, s := range largestFirst(a.sources) {
		spent := a.sources[s]
		switch {
		case s.part == Definitions:
			s.tool = ""
		case s.part == Results && tools == maxTools:
			s.tool = model.Others
		case s.part == Results:
			tools++
		}
		merged.add(s, spent)
		total.add(spent)
	}
	order := largestFirst(merged)
	values := make([]float64, len(order))
	for i, s := range order {
		values[i] = merged[s].tokens
	}
	for i, n := range apportion(values, a.InputTokens) {
		if s := order[i]; n > 0 {
			shares = append(shares, Share{s.part, s.tool, n, math.Round(float64(n)/float64(a.InputTokens)*1e4) / 1e4, merged[s].dollars()})
		}
	}
	return shares, total.dollars()
}

func (a *analysis) bestSavings() (best []Saving) {
	for _, s := range append(slices.Collect(maps.Values(a.savings)), a.unusedTools()) {
		// A cache's premium for writing can outweigh what it saves.
		if s.tokens > 0 && s.tokens >= worthwhile*float64(a.InputTokens) && (!s.priced || s.usd > 0) {
			s.Tokens, s.CostUSD = int64(math.Round(s.tokens)), s.dollars()
			best = append(best, s.Saving)
		}
	}
	slices.SortFunc(best, func(x, y Saving) int {
		return cmp.Or(cmp.Compare(*cmp.Or(y.CostUSD, new(0.0)), *cmp.Or(x.CostUSD, new(0.0))), cmp.Compare(y.Tokens, x.Tokens), cmp.Compare(x.What, y.What))
	})
	return best[:min(len(best), maxSavings)]
}

// unusedTools concerns the tools that were offered, and that no run called.
func (a *analysis) unusedTools() *saving {
	const named, least = 5, 500
	s := a.offer
	var names []string
	for _, offered := range largestFirst(a.sources) {
		if offered.part == Definitions && !a.called[offered.tool] {
			names = append(names, term.Line(offered.tool, 60))
			s.add(a.sources[offered])
		}
	}
	if s.tokens < least*float64(a.Calls) {
		return &saving{}
	}
	list := strings.Join(names[:min(len(names), named)], ", ")
	if len(names) > named {
		list += fmt.Sprintf(" and %d more", len(names)-named)
	}
	s.What = fmt.Sprintf("Offered and never called: %s. Their definitions add %s to a call.", list, about(s.tokens/float64(a.Calls)))
	return &s
}

func (a *analysis) notes(shares []Share) (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	uncaptured := slices.ContainsFunc(shares, func(s Share) bool { return s.Part == NotCaptured })
	note(a.MoreRuns, "The figures are those of %s, and more match.", term.Count(a.Runs, "run"))
	note(a.InputTokens == 0 && a.Runs > 0, "No model call reported its tokens.")
	note(a.Calls > 0 && a.usageMissing > 0, "The figures are too low, as there is no full usage for %s.", term.Count(a.usageMissing, "call"))
	note(a.CallsWithoutContent > 0, "The content of %d of %s was not captured, or is withheld, so their input cannot be split. Turn on content capture in the client.",
		a.CallsWithoutContent, term.Count(a.Calls, "call"))
	note(uncaptured && a.bareTools, "A client that does not report its tools' definitions with its model calls accounts for some of what is not captured.")
	note(uncaptured && !a.bareTools && a.CallsWithoutContent == 0, "More was billed than the recorded text accounts for: images, files, or parts of the prompt that the client leaves out.")
	note(a.stepless > 0, "Some calls left no step. Their %s are counted as not captured, and have no dollars.", term.Count(a.stepless, "input token"))
	note(a.unpriced > 0, "The dollars are too low, as there is no full price for %s.", term.Count(a.unpriced, "call"))
	return notes
}
