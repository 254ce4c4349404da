package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"github.com/agentcol/agentcol/internal/model"
)

// reviewedRun works for 4 s, waits an hour for a person, and works for 4 s more.
func reviewedRun() *model.RunDetail {
	const hour = 3_600_000
	usage := &model.Usage{TotalTokens: 1200}
	return &model.RunDetail{
		Run:   model.Run{DurationMS: hour + 8000, ActiveMS: 8000, ReviewMS: hour, Estimated: true},
		Waits: []model.Wait{{StartMS: 4000, DurationMS: hour}},
		Timeline: []model.Step{
			{Index: 0, Kind: "agent", Name: "planner", Status: "success", DurationMS: 4000, Usage: usage, Counted: model.CountedBelow},
			{Index: 1, Parent: new(0), Kind: "node", Name: "RunnableSequence", Status: "success", DurationMS: 4000, Noise: true},
			{Index: 2, Parent: new(1), Kind: "llm", Name: "gpt-4o", Status: "success", DurationMS: 2000, Usage: usage, Counted: model.CountedYes},
			{Index: 3, Parent: new(1), Kind: "tool", Name: strings.Repeat("查询天气", 5), Status: "error", StartMS: 2000, DurationMS: 2000,
				Findings: []model.Finding{{Code: "tool_error", Severity: model.SeverityError, Detail: "timed\nout"}}},
			{Index: 4, Kind: "review", Name: "approve", Status: "approved", StartMS: 4000, DurationMS: hour},
			{Index: 5, Kind: "llm", Name: "local", Status: "success", StartMS: hour + 4000, DurationMS: 4000, Estimated: true, Counted: model.CountedMissing},
			{Index: 6, Kind: "memory", Name: "save", Status: "success", StartMS: hour + 8000},
		},
	}
}

func TestWaterfall(t *testing.T) {
	var out strings.Builder
	printWaterfall(&out, 90, reviewedRun(), false)
	const want = `
#  KIND    STEP                            STATUS     TIME   TOKENS  0               1h 0m
0  agent   planner                         ok         4.0s  (1,200)  █████████
2  llm       gpt-4o                        ok         2.0s    1,200  █████
3  tool      查询天气查询天气查询天气查…   error      2.0s                ████
   ✗ tool_error: timed out
4  review  approve                         approved  1h 0m                    ░░░
5  llm     local                           ok        ~4.0s  missing              ▒▒▒▒▒▒▒▒▒
6  memory  save                            ok          0ms                               ▏

~ and ▒ mark estimated times: the client sent no timestamps.
░ is a wait for a person, drawn shorter than it was.
Tokens in brackets repeat those of the steps below, and count once.
1 framework step folded; --all shows them.
`
	if out.String() != want[1:] {
		t.Errorf("got\n%s", out.String())
	}
	out.Reset()
	printWaterfall(&out, 90, reviewedRun(), true)
	if !strings.Contains(out.String(), "  RunnableSequence") || strings.Contains(out.String(), "folded") {
		t.Errorf("with all steps:\n%s", out.String())
	}
}

func TestWaterfall_FitsTheTerminal(t *testing.T) {
	for width := 1; width <= 220; width++ {
		var out strings.Builder
		printRun(&out, width, reviewedRun(), false)
		for line := range strings.Lines(out.String()) {
			// The columns themselves take 52.
			if got := runewidth.StringWidth(line); got > max(width, 52) {
				t.Fatalf("at width %d, a line takes %d: %s", width, got, line)
			}
		}
	}
}

func BenchmarkWaterfall(b *testing.B) {
	run := &model.RunDetail{Run: model.Run{DurationMS: 50_000}, Timeline: make([]model.Step, 50_000)}
	for i := range run.Timeline {
		run.Timeline[i] = model.Step{Index: i, Kind: "tool", Name: "search", Status: "success", StartMS: float64(i), DurationMS: 1}
		if i > 0 {
			run.Timeline[i].Parent = new(min(i, 5000) - 1)
		}
	}
	for b.Loop() {
		printWaterfall(io.Discard, 120, run, false)
	}
}
