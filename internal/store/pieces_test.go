package store_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

// said is a message's text, with what JSON and SQL could get wrong.
func said(topic string, n int) string {
	return fmt.Sprintf("%s%dend \"é\"\\ <b>\n\t\x02 北京 %s", topic, n, strings.Repeat("and so on ", 30))
}

// conversation gives calls from one number up to another, each of which repeats all that was said before it.
func conversation(run, topic string, from, to int) (calls []spantest.Span) {
	messages := []map[string]any{{"role": "system", "parts": []any{map[string]any{"type": "text", "content": strings.Repeat("Be brief. ", 300)}}}}
	for n := range to {
		messages = append(messages, map[string]any{"role": "user", "parts": []any{map[string]any{"type": "text", "content": said(topic, n)}}})
		if n < from {
			continue
		}
		call := event(run, uint64(n+1), "llm_call", llm, int64(n), int64(n+1)).Tokens(1, 1).With(attr.InputMessages, string(must(json.Marshal(messages))))
		for i := range min(n, 20) {
			call = call.With(fmt.Sprintf("llm.input_messages.%d.message.content", i), said(topic, i))
		}
		calls = append(calls, call)
	}
	return calls
}

func TestStore_KeepsEachMessageOnce(t *testing.T) {
	d := openDB(t)
	const calls = 200
	d.send(conversation("r", "topic", 0, calls/2)...)
	d.restart()
	d.send(conversation("r", "topic", calls/2, calls)...)
	d.send(conversation("r", "topic", 0, calls)...)
	if copies := queryOne[int](d, `SELECT (SELECT count(*) FROM pieces WHERE instr(text, 'topic50end')) + (SELECT count(*) FROM records WHERE instr(attrs, 'topic50end'))`); copies != 1 {
		t.Errorf("a message is stored %d times", copies)
	}

	sent := conversation("r", "topic", 0, calls)
	steps := must(d.Detail(t.Context(), "r", query.WithContent)).Timeline
	for _, n := range []int{0, 1, 30, calls - 1} {
		want := sent[n].Attrs[attr.InputMessages].(string)
		inSQL := gjson.Parse(queryOne[string](d, `SELECT event FROM traces WHERE run_id = 'r' LIMIT 1 OFFSET ?`, n))
		if string(steps[n].Input) != want || !cmp.Equal(inSQL.Get(gjson.Escape(attr.InputMessages)).Value(), gjson.Parse(want).Value()) {
			t.Errorf("call %d has another input:\n%s\n%s", n, steps[n].Input, inSQL)
		}
		if n > 0 && inSQL.Get(`llm\.input_messages\.0\.message\.content`).Str != said("topic", 0) {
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
			td.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).Events().AppendEmpty().Attributes().PutStr("content", said("topic", i))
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

func TestSearch_FindsTextInPieces(t *testing.T) {
	d := openDB(t)
	d.send(conversation("a", "apple", 0, 100)...)
	d.send(conversation("b", "berry", 0, 100)...)
	for text, want := range map[string]int{"APPLE95END \"é\"": 1, "berry0end": 1, "berry9": 11, "Be brief": 2, "cherry": 0} {
		hits := 0
		d.check(d.Search(t.Context(), text, func(model.Hit) bool { hits++; return true }))
		if hits != want {
			t.Errorf("%q: got %d hits, want %d", text, hits, want)
		}
	}
}

// The writer remembers pieces by their hashes, and must notice when another process deletes them.
func TestStore_NoticesPiecesThatAnotherProcessDeleted(t *testing.T) {
	d := openDB(t)
	d.send(conversation("a", "topic", 0, 20)...)
	must(d.asAnotherProcess().Delete(t.Context(), query.Target{Run: "a"}))
	d.send(conversation("b", "topic", 0, 20)...)
	if last := must(d.Detail(t.Context(), "b", query.WithContent)).Timeline[19]; !strings.Contains(string(last.Input), "topic0end") {
		t.Errorf("got %s", last.Input)
	}
	d.assertConsistent()
}
