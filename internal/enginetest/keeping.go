package enginetest

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

func (e Engine) KeepsTokensForEveryProcess(t *testing.T) {
	d, ctx := e.open(t), t.Context()
	other, at := d.as(1), time.UnixMilli(1_800_000_000_123).UTC()
	tokens := []query.Token{
		{ID: "b", Name: "ci", Role: "admin", Hash: []byte{0, 255, 1}, CreatedAt: at},
		{ID: "a", Role: "support", Hash: []byte{2}, CreatedAt: at.Add(time.Second), ExpiresAt: at.Add(time.Hour)},
	}
	for _, token := range tokens {
		d.check(d.AddToken(ctx, token))
	}
	if diff := cmp.Diff([]any{tokens, tokens[1]}, []any{must(other.Tokens(ctx)), must(other.TokenByHash(ctx, []byte{2}))}); diff != "" {
		t.Error(diff)
	}
	d.check(d.DeleteToken(ctx, "a"))
	if _, err := other.TokenByHash(ctx, []byte{2}); !errors.Is(err, query.ErrNotFound) || !errors.Is(d.DeleteToken(ctx, "a"), query.ErrNotFound) {
		t.Errorf("a revoked token gives %v", err)
	}
}

func (e Engine) KeepsBookmarksDecisionsAndVerdicts(t *testing.T) {
	d, ctx := e.threeRuns(t), t.Context()
	other := d.as(1)
	before := must(other.Revision(ctx))
	d.check(d.SaveBookmarks(ctx, "o'", map[string][]byte{"kept": {0, 255}, "empty": {}, "gone": {1}}))
	d.check(d.SaveBookmarks(ctx, "o'", map[string][]byte{"gone": nil}))
	d.check(d.Decide(ctx, "one", query.Decision{State: "ignored"}))
	d.check(d.Decide(ctx, "two", query.Decision{State: "ignored"}))
	d.check(d.Decide(ctx, "two", query.Decision{}))
	d.check(d.SaveVerdict(ctx, "ab2", 7, model.Verdict{Source: "a model"}))
	verdict, state, err := other.Verdict(ctx, "ab2")
	d.check(err)
	marks := must(other.Bookmarks(ctx, "o'"))
	_, hasEmpty := marks["empty"]
	if diff := cmp.Diff([]any{2, true, []byte{0, 255}, map[string]query.Decision{"one": {State: "ignored"}}, "a model", int64(7), true},
		[]any{len(marks), hasEmpty, marks["kept"], must(other.Decisions(ctx)), verdict.Source, state, must(other.Revision(ctx)) != before}); diff != "" {
		t.Error(diff)
	}
	if verdict, _, err := other.Verdict(ctx, "ab1"); verdict != nil || err != nil {
		t.Errorf("a run with none has the verdict %v: %v", verdict, err)
	}
}

func (e Engine) TellsOfEachEndOnce(t *testing.T) {
	d, ctx := e.open(t), t.Context()
	d.check(d.Configure(ctx, query.Settings{Policy: query.Policy{IdleTimeout: time.Millisecond, AbandonAfter: time.Hour}}))
	polled := time.Now().Add(-time.Minute)
	poll := func() string {
		d.runs(query.Filter{Limit: 1})
		time.Sleep(5 * time.Millisecond)
		after := polled
		polled = time.Now()
		return Refs(must(d.Ended(ctx, after, polled)))
	}
	d.send(event("quiet", 1, "tool_call", tool, 0, 1).Failing("x"), event("fine", 1, "tool_call", tool, 0, 1), Started("announced"))
	if first, second := poll(), poll(); first != "quiet" || second != "" {
		t.Errorf("got %q, and then %q", first, second)
	}
	if got := d.statuses(); got != "announced running, fine completed, quiet completed" {
		t.Error(got)
	}
}

func (e Engine) CountsWhatBecameOfAnImport(t *testing.T) {
	d := e.threeRuns(t)
	must(d.Delete(t.Context(), query.Target{Run: "c"}))
	im := &query.Import{}
	fresh := span(llm, 2, 1, 0, 1).In(9)
	d.check(d.WriteTraces(query.WithImport(t.Context(), im), spantest.Traces(append(ThreeRuns(), fresh, fresh, span(agent, 1, 0, 0, 9).In(9).With(attr.RunID, "new"))...)))
	got := im.Receipt()
	slices.Sort(got.Runs)
	if diff := cmp.Diff([]any{2, 4, 1, []string{"ab1", "ab2", "new"}}, []any{got.Counts[query.New], got.Counts[query.Known], got.Counts[query.Deleted], got.Runs}); diff != "" {
		t.Error(diff)
	}
	if got := d.statuses(); got != "ab1 running, ab2 failed, new completed" {
		t.Error(got)
	}
}
