package insight_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/querytest"
	"github.com/agentcol/agentcol/internal/tally"
)

var epoch = time.Date(2026, 3, 1, 23, 0, 0, 0, time.UTC)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// run writes a run that starts so many minutes after the epoch, with these attributes. All its steps end a second later.
func run(id string, minute int, attributes string, steps ...string) string {
	start := epoch.Add(time.Duration(minute) * time.Minute).UnixMilli()
	lines := fmt.Sprintf(`{"run_id":%q,"timestamp":%d,"type":"run_start","agent":"shop","attributes":{%s}}`+"\n", id, start, attributes)
	if !slices.ContainsFunc(steps, func(s string) bool { return strings.Contains(s, `"run_e`) }) {
		steps = append(slices.Clip(steps), `"type":"run_end"`)
	}
	for i, fields := range steps {
		lines += fmt.Sprintf(`{"run_id":%q,"timestamp":%d,"step_index":%d,%s}`+"\n", id, start+1000, i, fields)
	}
	return lines
}

const failedEnd = `"type":"run_end","status":"failed"`

func call(model string, ms, input, cached int) string {
	return fmt.Sprintf(`"type":"llm_call","model":%q,"latency_ms":%d,"cost_usd":0.01,"usage":{"prompt_tokens":%d,"completion_tokens":10,"prompt_tokens_details":{"cached_tokens":%d}}`, model, ms, input, cached)
}

func failing(tool, message string) string {
	return fmt.Sprintf(`"type":"tool_call","tool":%q,"latency_ms":300,"error":%q`, tool, message)
}

func label(name, value string) string {
	return fmt.Sprintf(`"type":"label","name":%q,"value":%s`, name, value)
}

func where(conditions ...string) query.Filter {
	return query.Filter{Where: must(query.ParseWhere(conditions...))}
}

func brief(stats []insight.Stat) (rows []string) {
	for _, s := range stats {
		row := fmt.Sprintf("%s: %d runs, %d failed, p50 %v, p95 %v, %d tokens", s.Key, s.Runs, s.Failed, *s.P50MS, *s.P95MS, s.TotalTokens)
		if s.Calls != nil {
			row += fmt.Sprintf(", %d calls", *s.Calls)
		}
		rows = append(rows, row)
	}
	return rows
}

func TestStats_ByEachKindOfKey(t *testing.T) {
	db := querytest.Load(t,
		run("a", 0, `"v":1,"tags":["x","y"]`, call("big", 100, 90, 45), call("small", 20, 40, 0), label("score", "0.25"), label("outcome", `"good"`)),
		run("b", 30, `"v":1,"tags":["x"]`, call("big", 900, 190, 0), failing("pay", "declined"), `"type":"tool_call","tool":"pay","latency_ms":7`, failedEnd, label("score", "0.5")),
		run("c", 90, ``, call("big", 3000, 290, 0)))
	for by, want := range map[string][]string{
		"v":             {"1: 2 runs, 1 failed, p50 1000, p95 1000, 350 tokens", ": 1 runs, 0 failed, p50 3000, p95 3000, 300 tokens"},
		"tags":          {"x: 2 runs, 1 failed, p50 1000, p95 1000, 350 tokens", ": 1 runs, 0 failed, p50 3000, p95 3000, 300 tokens", "y: 1 runs, 0 failed, p50 1000, p95 1000, 150 tokens"},
		"model":         {"big: 3 runs, 0 failed, p50 900, p95 3000, 600 tokens, 3 calls", "small: 1 runs, 0 failed, p50 20, p95 20, 50 tokens, 1 calls"},
		"tool":          {"pay: 1 runs, 1 failed, p50 7, p95 300, 200 tokens, 2 calls"},
		"day":           {"2026-03-01: 2 runs, 1 failed, p50 1000, p95 1000, 350 tokens", "2026-03-02: 1 runs, 0 failed, p50 3000, p95 3000, 300 tokens"},
		"label.outcome": {": 2 runs, 1 failed, p50 1000, p95 3000, 500 tokens", "good: 1 runs, 0 failed, p50 1000, p95 1000, 150 tokens"},
	} {
		stats := must(insight.Stats(t.Context(), db, insight.StatsQuery{By: by}))
		if diff := cmp.Diff(want, brief(stats)); diff != "" {
			t.Errorf("by %s: %s", by, diff)
		}
		for _, s := range stats {
			if by == insight.Day {
				break
			}
			if runs, _, err := db.Runs(t.Context(), where(s.Where)); err != nil || int64(len(runs)) != s.Runs {
				t.Errorf("%s selects %d runs, not the %d of its row: %v", s.Where, len(runs), s.Runs, err)
			}
		}
	}
	s := must(insight.Stats(t.Context(), db, insight.StatsQuery{By: "agent", Filter: where("v=1"), Edges: []time.Time{epoch, epoch.Add(time.Minute), epoch.Add(time.Hour)}}))[0]
	if got := fmt.Sprint(*s.FailureRate, *s.CacheRate, *s.CostUSD, s.Good, s.Scores, s.Series); got != "0.5 0.140625 0.03 1 map[score:{0.375 2}] [{1 0 150 0.02} {1 1 200 0.01} {0 0 0 0}]" {
		t.Error(got)
	}
	if days := must(insight.Stats(t.Context(), db, insight.StatsQuery{By: "day", Zone: time.FixedZone("east", 3600)})); len(days) != 1 {
		t.Errorf("got %v", brief(days))
	}
}

// shuffled gives its runs in another order each time, as another engine may.
type shuffled struct {
	query.Reader
	random *rand.Rand
}

func (s shuffled) Profiles(ctx context.Context, f query.Filter, parts query.Parts, visit func(*query.Profile)) error {
	var refs []string
	err := s.Reader.Profiles(ctx, f, parts, func(p *query.Profile) { refs = append(refs, p.Ref) })
	for _, i := range s.random.Perm(len(refs)) {
		f.ID = refs[i]
		if err == nil {
			err = s.Reader.Profiles(ctx, f, parts, visit)
		}
	}
	return err
}

func (s shuffled) Tallies(ctx context.Context, g query.Grouping) ([]*query.Group, *tally.Tally, error) {
	return query.TallyProfiles(ctx, s, g)
}

func TestAnswers_DependOnNeitherOrderNorRoom(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	var runs []string
	for i := range 90 {
		// The first few customers and tools have more runs, each another number of them.
		n := i
		if i < 45 {
			n = len(slices.DeleteFunc([]int{20, 33, 41}, func(edge int) bool { return edge > i }))
		}
		runs = append(runs, run(fmt.Sprintf("r%03d", i), random.IntN(500), fmt.Sprintf(`"customer":"c%d","version":%d`, n, i%2),
			call("m", random.IntN(900), random.IntN(900), 0)+fmt.Sprintf(`,"user_id":"u%d","system":"Rule %d."`, i%7, i%2), failing(fmt.Sprint("tool", n), "broken"), label("score", fmt.Sprint(random.Float64()))))
	}
	db := querytest.Load(t, runs...)
	answers := func(db query.Reader) []any {
		issues, more, err := insight.Issues(t.Context(), db, insight.IssuesQuery{Filter: query.Filter{Limit: 3}})
		return []any{must(insight.Stats(t.Context(), db, insight.StatsQuery{By: "customer", Filter: query.Filter{Limit: 3}})), must(issues, err), more,
			must(insight.Compare(t.Context(), db, insight.CompareQuery{By: "version", A: "0", B: "1"}))}
	}
	want := answers(db)
	if stats := want[0].([]insight.Stat); len(stats) != 4 || stats[3].Key != model.Others || stats[0].Runs != 20 || stats[3].Runs != 49 {
		t.Fatal(brief(stats))
	}
	defer func(was int) { tally.MaxGroups = was }(tally.MaxGroups)
	tally.MaxGroups = 10
	if diff := cmp.Diff(want, answers(shuffled{db, random})); diff != "" {
		t.Error(diff)
	}
}
