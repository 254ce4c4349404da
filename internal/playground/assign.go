package playground

import (
	"cmp"
	"slices"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// maxPrompt is how much of its prompt a run's row holds.
const maxPrompt = 200

func (h *chat) noteArrivals(runs []model.Run) {
	for _, run := range runs {
		if _, seen := h.arrivals[run.Ref]; !seen {
			h.arrivals[run.Ref] = len(h.turns)
		}
	}
}

// hasHistory reports whether the session had runs before its first message from here.
func (h *chat) hasHistory() bool {
	for _, sentBefore := range h.arrivals {
		if sentBefore == 0 {
			return true
		}
	}
	return false
}

// The signs that a run is a message's, the surest first.
const (
	byTrace = iota
	byPromptAndTime
	byPrompt
	byTime
	byArrival
	noSign
)

// assign gives each message its runs, the surest first. Arrival alone is the last resort: agents
// export in batches, so a run often comes after the next message has been sent.
func (h *chat) assign(runs []model.Run) (history []model.Run, own [][]model.Run) {
	own = make([][]model.Run, len(h.turns))
	signs := map[string]int{}
	for _, run := range runs {
		best, sign := 0, noSign
		for i := range h.turns {
			// Among equals, the first message takes it that has no run yet, and did not fail.
			if s := h.sign(i, run); s < sign || (s == sign && (len(own[best]) > 0 || h.turns[best].failure != "")) {
				best, sign = i, s
			}
		}
		if sign == noSign {
			history = append(history, run)
			continue
		}
		own[best], signs[run.Ref] = append(own[best], run), sign
	}
	for _, runs := range own {
		slices.SortStableFunc(runs, func(a, b model.Run) int { return cmp.Compare(signs[a.Ref], signs[b.Ref]) })
	}
	return history, own
}

func (h *chat) sign(turn int, run model.Run) int {
	e, sentBefore := h.turns[turn], h.arrivals[run.Ref]
	prompted := run.Prompt == record.Clip(e.prompt, maxPrompt)
	// Work may go on after the reply, so a message's time lasts until the next one.
	during := !run.EndedAt.Before(e.sent) && (turn == len(h.turns)-1 || run.StartedAt.Before(h.turns[turn+1].sent))
	switch {
	case run.Ref == e.traceID:
		return byTrace
	case turn >= sentBefore:
		return noSign
	case prompted && during:
		return byPromptAndTime
	case prompted:
		return byPrompt
	case during:
		return byTime
	case turn == sentBefore-1:
		return byArrival
	}
	return noSign
}
