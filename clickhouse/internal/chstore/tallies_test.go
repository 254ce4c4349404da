package chstore

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/enginetest"
	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
	"github.com/agentcol/agentcol/internal/tally"
)

// inGo adds up profiles, as SQLite does.
type inGo struct{ query.Reader }

func (r inGo) Tallies(ctx context.Context, g query.Grouping) ([]*query.Group, *tally.Tally, error) {
	return query.TallyProfiles(ctx, r, g)
}

// variedRun has up to 40 calls, and a random choice of all else that figures are grouped by.
func variedRun(random *rand.Rand, name string) (spans []spantest.Span) {
	pick := func(values ...string) string { return values[random.IntN(1+random.IntN(len(values)))] }
	start := random.Int64N((72 * time.Hour).Milliseconds())
	add := func(eventType string, kind model.Kind, pairs ...any) {
		end := start + int64(math.Exp(random.Float64()*12))
		spans = append(spans, spantest.Event(name, uint64(len(spans)+1), eventType, kind, start, end).With(pairs...))
	}
	add("run_start", model.KindOther, attr.Role, attr.RoleStart, attr.Deployment, pick("shop", "it's 北京"), attr.UserID, pick("", "u1", "u2"), attr.SessionID, pick("", "s1", "s2"))
	for range random.IntN(40) {
		add("llm_call", model.KindLLM, attr.RequestModel, pick("big", "small", ""), attr.InputTokens, random.IntN(900), attr.OutputTokens, 9, attr.Cost, float64(random.IntN(9))/100)
	}
	for range random.IntN(3) {
		add("tool_call", model.KindTool, attr.ToolName, pick("find", "pay", "mail"))
		spans[len(spans)-1].Failure = pick("", "declined", "timed out")
	}
	add("run_attributes", model.KindOther, attr.Role, attr.RoleAnnotation, "attributes", pick(`{"v":1,"tags":["x","y"]}`, `{"v":2,"tags":["y"]}`, `{}`))
	add("label", model.KindOther, attr.Role, attr.RoleAnnotation, "name", model.Outcome, "value", pick(model.Good, model.Bad, ""))
	add("label", model.KindOther, attr.Role, attr.RoleAnnotation, "name", pick("score", "stars"), "value", float64(random.IntN(5))/4)
	add("run_end", model.KindOther, attr.Role, attr.RoleEnd)
	spans[len(spans)-1].Failure = pick("", "gave up")
	return spans
}

func TestTallies_EqualThoseOfProfiles(t *testing.T) {
	s, random := newDatabase(t).as(0), rand.New(rand.NewPCG(7, 7))
	spans := enginetest.ThreeRuns()
	for i := range 400 {
		spans = append(spans, variedRun(random, fmt.Sprint("run", i))...)
	}
	random.Shuffle(len(spans), func(i, j int) { spans[i], spans[j] = spans[j], spans[i] })
	send(t, s, spans[:len(spans)/2]...)
	refs(t, s) // So that most runs have a row that is out of date.
	send(t, s, spans[len(spans)/2:]...)

	day := spantest.Epoch.Add(24 * time.Hour)
	for _, by := range []string{"agent", "user", "session", "status", "finding", "issue", "model", "tool", "v", "tags", "label.outcome", "label.score", "day"} {
		for _, q := range []insight.StatsQuery{
			{Zone: must(time.LoadLocation("Asia/Kathmandu"))},
			{Filter: query.Filter{Limit: 1, Sort: insight.StatSorts[random.IntN(len(insight.StatSorts))]}, Edges: []time.Time{day.Add(-time.Hour), day, day.Add(time.Hour)}},
			{Filter: query.Filter{Since: day, Sort: query.ByCost, Where: must(query.ParseWhere("tool=find", "label.score>0.2"))}},
		} {
			q.By = by
			want, got := must(insight.Stats(t.Context(), inGo{s}, q)), must(insight.Stats(t.Context(), s, q))
			if diff := cmp.Diff(want, got); diff != "" || len(want) < 2 {
				t.Errorf("%+v, %d groups (-Go +ClickHouse):\n%s", q, len(want), diff)
			}
		}
	}
	if models := must(insight.Stats(t.Context(), s, insight.StatsQuery{By: "model"})); *models[0].Calls <= tally.ExactValues {
		t.Errorf("%d calls are too few to need bins", *models[0].Calls)
	}
	if none := must(insight.Stats(t.Context(), s, insight.StatsQuery{By: "day", Filter: query.Filter{Agent: "nobody"}})); len(none) > 0 {
		t.Errorf("got %v", none)
	}
}
