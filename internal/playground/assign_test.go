package playground

import (
	"fmt"
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/model"
)

func TestChat_AssignsEachRunToItsMessage(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(int64(1_000_000+second), 0) }
	type arrival struct {
		ref, prompt string
		start, end  int
		// sentBefore is the number of messages that had been sent when it came.
		sentBefore int
	}
	for want, arrivals := range map[string][]arrival{
		"[] [[late] [own] []]":            {{"late", "", 1, 4, 2}, {"own", "", 11, 14, 2}},
		"[] [[] [own] []]":                {{"own", "", 11, 14, 2}},
		"[] [[main sub] [] []]":           {{"sub", "look it up", 1, 2, 1}, {"main", "again", 2, 4, 3}},
		"[] [[] [trace1 other] []]":       {{"other", "two", 11, 12, 2}, {"trace1", "", 900, 901, 0}},
		"[old] [[] [] []]":                {{"old", "again", 1, 2, 0}},
		"[] [[] [] [third]]":              {{"third", "again", 21, 22, 3}},
		"[] [[slow1] [] [slow3]]":         {{"slow1", "again", -900, -899, 3}, {"slow3", "again", -880, -879, 3}},
		"[] [[] [skewed] []]":             {{"skewed", "two", 21, 22, 3}},
		"[] [[] [nothing else known] []]": {{"nothing else known", "", -900, -899, 2}},
	} {
		h := &chat{arrivals: map[string]int{}}
		for i, prompt := range []string{"again", "two", "again"} {
			h.turns = append(h.turns, &exchange{traceID: fmt.Sprint("trace", i), prompt: prompt, sent: at(10 * i)})
		}
		var runs []model.Run
		for _, a := range arrivals {
			runs, h.arrivals[a.ref] = append(runs, model.Run{Ref: a.ref, Prompt: a.prompt, StartedAt: at(a.start), EndedAt: at(a.end)}), a.sentBefore
		}
		history, own := h.assign(runs)
		if got := fmt.Sprint(refs(history), [][]string{refs(own[0]), refs(own[1]), refs(own[2])}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func refs(runs []model.Run) (out []string) {
	for _, run := range runs {
		out = append(out, run.Ref)
	}
	return out
}
