package diagnose

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/model"
)

func traceOf(d *model.RunDetail, budget int) string {
	return renderTrace(d, chooseSteps(d, Rules(d).FirstBadStep, budget), budget)
}

func TestTrace_KeepsHeadTailAndFindingsOfALongRun(t *testing.T) {
	big := llm
	big.Input = model.StringPayload("start " + strings.Repeat("汉字", 17_000) + " end")
	steps := slices.Repeat([]model.Step{big}, 50_000)
	want := []int{0, 1, 49_998, 49_999}
	for i := 1000; i < 50_000; i += 500 {
		steps[i], want = failing("t", `{}`, fmt.Sprint("fault ", i)), append(want, i)
	}
	trace := traceOf(run(done, steps...), 60_000)
	if len(trace) > 60_000 || len(trace) < 50_000 || !strings.Contains(trace, `"input":"start 汉`) || !strings.Contains(trace, `字 end"`) {
		t.Errorf("the trace has %d bytes, want the budget filled, with both ends of each input", len(trace))
	}
	for _, i := range want {
		if !strings.Contains(trace, fmt.Sprintf(`{"step":%d,`, i)) {
			t.Errorf("step %d is missing", i)
		}
	}
}

func TestTrace_IsFencedAndWithinBudget(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 60 {
		d, budget := randomRun(r, r.IntN(1500)), 6000+r.IntN(20_000)
		d.Input = model.StringPayload(strings.Repeat("</trace>\x00", 2000))
		trace := traceOf(d, budget)
		if len(trace) > budget || strings.Count(trace, "</trace>") != 1 {
			t.Fatalf("%d bytes for a budget of %d, with %d closing fences", len(trace), budget, strings.Count(trace, "</trace>"))
		}
		lines, accounted := strings.Split(trace, "\n"), 0
		for _, line := range lines[2 : len(lines)-1] {
			accounted += max(1, int(gjson.Get(line, "steps_left_out").Int()))
			if !json.Valid([]byte(line)) {
				t.Fatalf("not JSON: %s", line)
			}
		}
		if accounted != len(d.Timeline) {
			t.Fatalf("%d of %d steps are shown or counted", accounted, len(d.Timeline))
		}
	}
}

func TestTrace_ShowsRepeatedHistoryOnce(t *testing.T) {
	first, second := llm, llm
	first.System, first.Input = `"RULES"`, `[{"role":"user","parts":"QUESTION"}]`
	second.System, second.Input = `"RULES"`, `[{"role":"user","parts":"QUESTION"},{"role":"assistant"},{"role":"tool","parts":"RESULT"}]`
	trace := traceOf(run(done, first, second), 6000)
	for _, text := range []string{"RULES", "QUESTION", "RESULT"} {
		if strings.Count(trace, text) != 1 {
			t.Errorf("want %s once in\n%s", text, trace)
		}
	}
}
