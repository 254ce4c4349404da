package store_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/enginetest"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

func TestStore_KeepsEachMessageOnce(t *testing.T) {
	d := openDB(t)
	const calls = 200
	d.send(enginetest.Conversation("r", "topic", 0, calls/2)...)
	d.restart()
	d.send(enginetest.Conversation("r", "topic", calls/2, calls)...)
	d.send(enginetest.Conversation("r", "topic", 0, calls)...)
	if copies := queryOne[int](d, `SELECT (SELECT count(*) FROM pieces WHERE instr(text, 'topic50end')) + (SELECT count(*) FROM records WHERE instr(attrs, 'topic50end'))`); copies != 1 {
		t.Errorf("a message is stored %d times", copies)
	}

	sent := enginetest.Conversation("r", "topic", 0, calls)
	steps := must(d.Detail(t.Context(), "r", query.WithContent)).Timeline
	for _, n := range []int{0, 1, 30, calls - 1} {
		want := sent[n].Attrs[attr.InputMessages].(string)
		inSQL := gjson.Parse(queryOne[string](d, `SELECT event FROM traces WHERE run_id = 'r' LIMIT 1 OFFSET ?`, n))
		if string(steps[n].Input) != want || !cmp.Equal(inSQL.Get(gjson.Escape(attr.InputMessages)).Value(), gjson.Parse(want).Value()) {
			t.Errorf("call %d has another input:\n%s\n%s", n, steps[n].Input, inSQL)
		}
		if n > 0 && inSQL.Get(`llm\.input_messages\.0\.message\.content`).Str != enginetest.Said("topic", 0) {
			t.Errorf("call %d has other flattened messages in SQL: %s", n, inSQL)
		}
	}
	var exported []map[string]any
	d.check(d.Records(t.Context(), "r", func(td ptrace.Traces, _ plog.Logs) error {
		for _, span := range td.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
			exported = append(exported, span.Attributes().AsRaw())
		}
		return nil
	}))
	for n, span := range spantest.Traces(sent...).ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
		if diff := cmp.Diff(span.Attributes().AsRaw(), exported[n]); diff != "" {
			t.Fatalf("call %d is exported otherwise:\n%s", n, diff)
		}
	}
	d.assertConsistent()
}

func TestStore_SharesAHistorySentAsSpanEvents(t *testing.T) {
	d := openDB(t)
	for n := range uint64(30) {
		td := spantest.Traces(span(llm, n+1, 0, 0, 1).With(attr.RunID, "r"))
		for i := range int(n) {
			td.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).Events().AppendEmpty().Attributes().PutStr("content", enginetest.Said("topic", i))
		}
		d.check(d.WriteTraces(t.Context(), td))
	}
	if copies := queryOne[int](d, `SELECT (SELECT count(*) FROM pieces WHERE instr(text, 'topic20end')) + (SELECT count(*) FROM records WHERE instr(rest, 'topic20end'))`); copies != 1 {
		t.Errorf("a message is stored %d times", copies)
	}
	last := must(d.Detail(t.Context(), "r", query.WithAttributes)).Timeline
	if !strings.Contains(fmt.Sprint(last), "topic28end") {
		t.Error("the events are not given back")
	}
	d.assertConsistent()
}
