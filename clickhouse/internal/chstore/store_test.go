package chstore

import (
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/enginetest"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/spantest"
)

func send(t *testing.T, s *Store, spans ...spantest.Span) {
	t.Helper()
	check(t, s.WriteTraces(t.Context(), spantest.Traces(spans...)))
}

func refs(t *testing.T, s *Store) string {
	t.Helper()
	runs, _, err := s.Runs(t.Context(), query.Filter{})
	check(t, err)
	return enginetest.Refs(runs)
}

func TestStore_KeepsEachMessageOnceWhicheverGatewayGetsIt(t *testing.T) {
	d := newDatabase(t)
	one, other := d.as(0), d.as(1)
	send(t, one, enginetest.Conversation("r", "topic", 0, 20)...)
	send(t, other, enginetest.Conversation("r", "topic", 20, 40)...)
	// The 31st message is in ten calls. It is past those that also have attributes of their own.
	copies := must(values[uint64](t.Context(), one.conn, `SELECT sum(countSubstrings(text, 'topic30end')) FROM
		(SELECT text FROM agentcol_pieces FINAL UNION ALL SELECT concat(attrs, rest) FROM agentcol_records)`))
	prompts := must(values[uint64](t.Context(), one.conn, `SELECT count() FROM agentcol_pieces FINAL WHERE text LIKE '%Be brief%'`))
	if copies[0] != 1 || prompts[0] != 1 {
		t.Errorf("a message is stored %d times, and the system prompt %d", copies[0], prompts[0])
	}
}

func TestStore_TTLDropsOldDays(t *testing.T) {
	s, ctx := newDatabase(t).as(0), t.Context()
	now := time.Since(spantest.Epoch).Milliseconds()
	send(t, s, append(enginetest.Conversation("old", "expiring", 0, 3), spantest.Event("new", 1, "tool_call", model.KindTool, now, now))...)
	if got := refs(t, s); got != "new old" {
		t.Fatalf("got %q", got)
	}
	check(t, s.SetTTL(ctx, 48*time.Hour))
	for _, table := range []string{"agentcol_runs", "agentcol_pieces"} { // ClickHouse would get to it by itself.
		check(t, s.exec(ctx, `ALTER TABLE `+table+` MATERIALIZE TTL SETTINGS mutations_sync = 1`))
	}
	if got := refs(t, s); got != "new" || must(s.one(ctx, `SELECT id FROM agentcol_pieces LIMIT 1`, new(int64))) {
		t.Errorf("the runs are %q, or a piece is left", got)
	}
	check(t, s.SetTTL(ctx, 0))
	send(t, s, enginetest.Conversation("old", "kept", 0, 1)...)
	if got := refs(t, s); got != "new old" {
		t.Errorf("with no TTL, the runs are %q", got)
	}
}

func TestStore_PurgesWhatACommitUnderWayWroteAfterADeletion(t *testing.T) {
	defer func(usual time.Duration) { secondPassAfter = usual }(secondPassAfter)
	secondPassAfter = 0
	d, ctx := newDatabase(t), t.Context()
	s := d.as(0)
	send(t, s, enginetest.Conversation("r", "private", 0, 2)...)
	refs(t, s)
	tables := []string{"agentcol_pieces", "agentcol_records", "agentcol_runs"}
	for _, table := range tables {
		check(t, s.exec(ctx, `CREATE TABLE late_`+table+` ENGINE = Memory AS SELECT * FROM `+table))
	}
	must(s.Delete(ctx, query.Target{Run: "r"}))
	for _, table := range tables {
		check(t, s.exec(ctx, `INSERT INTO `+table+` SELECT * FROM late_`+table))
		check(t, s.exec(ctx, `DROP TABLE late_`+table))
	}
	const text = "private0end"
	if got := refs(t, s); got != "" || !d.Holds([]string{text})[text] {
		t.Fatalf("the runs are %q, or the late rows are not there", got)
	}
	for range 2 { // Settling has met the late records too, and begun a purge of its own.
		check(t, s.resumePurges(ctx))
	}
	if d.Holds([]string{text})[text] || len(must(s.readPurges(ctx))) > 0 {
		t.Error("the late rows, or the purge, are still there")
	}
}

func TestDuty_PassesOnWhenGivenUpOrLeft(t *testing.T) {
	d, ctx := newDatabase(t), t.Context()
	one, other := d.as(0), d.as(1)
	takes := func(s *Store, term time.Duration) bool {
		held, _, err := s.holds(ctx, &duty{name: "work", term: term})
		check(t, err)
		return held
	}
	if !takes(one, time.Hour) || takes(other, time.Hour) || !takes(one, time.Hour) {
		t.Error("the first to ask does not keep it")
	}
	if !takes(other, -time.Second) || takes(one, time.Hour) {
		t.Error("it does not pass on at the end of its term")
	}
	check(t, other.giveUp(ctx, &duty{name: "work", held: true}))
	if !takes(one, time.Hour) {
		t.Error("it is not free once given up")
	}
}

func TestStore_CountsAnImportThatIsSettledBeforeItsCommitEnds(t *testing.T) {
	s, ctx := newDatabase(t).as(0), t.Context()
	rec := record.FromTraces(spantest.Traces(enginetest.Started("r"))).Records[0]
	j := &job{entries: []entry{{Record: rec, bundle: "r", mode: imported}}, receipt: &query.Receipt{}}
	j.number(new(time.Now().UnixNano()))
	stored := s.writer.held.add([]*job{j})
	check(t, s.writer.store(ctx, j.entries, clock{}))
	check(t, s.settleOwn(ctx, whatIsDue))
	stored()
	check(t, s.settleOwn(ctx, everything))
	if got := j.receipt.Counts[query.New]; got != 1 {
		t.Errorf("%d records are counted as new", got)
	}
}
