//go:build e2e

package e2e

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/agentcol/agentcol/internal/model"
)

// attempt posts events once, and gives status 0 if the connection failed.
func (a *agentcol) attempt(body string) (status int, retryAfter string) {
	resp, err := http.Post("http://"+a.Events+"/v1/events", "application/json", strings.NewReader(body))
	if err != nil {
		return 0, ""
	}
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode, resp.Header.Get("Retry-After")
}

// numberedCalls gives n model calls of one token each, numbered from first, with padding bytes of input.
func numberedCalls(run string, first, n, padding int) string {
	var body strings.Builder
	for i := first; i < first+n; i++ {
		fmt.Fprintf(&body, `{"type":"llm_call","run_id":%q,"session_id":"s%d","step_index":%d,"model":"m","usage":{"prompt_tokens":1,"completion_tokens":0},"input":%q}`+"\n",
			run, len(run), i, strings.Repeat("pad ", padding/4))
	}
	return body.String()
}

// stockSQL runs a query in the sqlite3 shell, as a user would.
func (a *agentcol) stockSQL(query string) string {
	a.t.Helper()
	if _, err := exec.LookPath("sqlite3"); err != nil {
		missing(a.t, "the sqlite3 shell")
	}
	out, err := exec.Command("sqlite3", "-cmd", ".timeout 10000", a.DB, query).CombinedOutput()
	if err != nil {
		a.t.Fatalf("sqlite3 %q: %v\n%s", query, err, out)
	}
	return strings.TrimSpace(string(out))
}

// assertRecount checks the rollups of a database of numberedCalls against its steps, and gives their number.
func (a *agentcol) assertRecount() int {
	a.t.Helper()
	summary := runJSON[model.Summary](a, "summary")
	want := strings.Repeat(fmt.Sprint(summary.Events, "|"), 5) + "0|ok"
	got := a.stockSQL(`SELECT (SELECT count(*) FROM traces), (SELECT sum(total_tokens) FROM runs), (SELECT sum(llm_calls) FROM sessions),
		(SELECT sum(input_tokens) FROM model_usage), (SELECT sum(event ->> '$.usage.prompt_tokens') FROM traces),
		(SELECT count(*) FROM runs r WHERE steps != (SELECT count(*) FROM traces t WHERE t.run_id = r.run_id)), (SELECT * FROM pragma_integrity_check)`)
	if got != want || summary.TotalTokens != summary.Events {
		a.t.Errorf("the recount gives %s, want %s; the summary has %d tokens", got, want, summary.TotalTokens)
	}
	return int(summary.Events)
}

func TestDurability_KillLosesNothingAcknowledged(t *testing.T) {
	a := newAgentcol(t)
	random := rand.New(rand.NewPCG(1, 2))
	// Each sender goes on from its last acknowledged batch. The first has one long run; the others, many short ones.
	const batch = 10
	var acknowledged [4]int
	runOf := func(sender, step int) string { return fmt.Sprint("r", sender, "-", min(sender, 1)*step/30) }
	for range 8 {
		a.Start()
		var replies atomic.Int64
		var senders sync.WaitGroup
		for sender := range acknowledged {
			senders.Go(func() {
				for at := &acknowledged[sender]; *at < 1_000_000; *at += batch {
					if status, _ := a.attempt(numberedCalls(runOf(sender, *at), *at, batch, 1000)); status != http.StatusOK {
						return
					}
					replies.Add(1)
				}
			})
		}
		enough := int64(20 + random.IntN(200))
		eventually(t, "some load", func() bool { return replies.Load() >= enough })
		a.Kill()
		senders.Wait()
		for sender, want := range acknowledged {
			query := fmt.Sprintf(`SELECT count(*) FROM traces WHERE run_id LIKE 'r%d-%%' AND event ->> 'step_index' < %d`, sender, want)
			if got := a.stockSQL(query); got != strconv.Itoa(want) {
				t.Fatalf("sender %d had %d steps acknowledged, and %s are stored", sender, want, got)
			}
		}
		a.assertRecount()
	}
}

func TestDurability_SIGTERMDrainsAndLeavesOpenRunsOpen(t *testing.T) {
	a := startAgentcol(t)
	a.SendEvents(`{"type":"run_start","run_id":"announced"}`)
	var acknowledged atomic.Int64
	var senders sync.WaitGroup
	for sender := range 4 {
		senders.Go(func() {
			for i := 0; i < 1_000_000; i += 10 {
				if status, _ := a.attempt(numberedCalls(fmt.Sprint("r", sender), i, 10, 100)); status != http.StatusOK {
					return
				}
				acknowledged.Add(10)
			}
		})
	}
	eventually(t, "some load", func() bool { return acknowledged.Load() > 2000 })
	a.Stop()
	senders.Wait()
	if got, want := a.stockSQL(`SELECT status, count(*), sum(pending) FROM runs GROUP BY 1`), "running|5|0"; got != want {
		t.Errorf("the runs are\n%s\nwant\n%s", got, want)
	}
	if stored := a.assertRecount(); stored != int(acknowledged.Load()) {
		t.Errorf("%d steps are stored, and %d were acknowledged", stored, acknowledged.Load())
	}
}

func (a *agentcol) assertRetryable(status int, retryAfter string) {
	a.t.Helper()
	if (status != http.StatusServiceUnavailable && status != http.StatusTooManyRequests) || retryAfter == "" {
		a.t.Errorf("got status %d with Retry-After %q, want a retryable refusal", status, retryAfter)
	}
}

func TestDurability_OverloadBehindAnotherWriterIsRefusedAndRecovers(t *testing.T) {
	a := startAgentcol(t)
	db, err := sql.Open("sqlite", a.DB+"?_txlock=immediate&_busy_timeout=10000")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	lock, err := db.BeginTx(context.Background(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var senders sync.WaitGroup
	for sender := range 64 { // 256 MB in all
		senders.Go(func() {
			// A request that is refused unread can lose its connection before it has the reply.
			if status, retryAfter := a.attempt(numberedCalls(fmt.Sprint("r", sender), 0, 200, 20_000)); status != 0 {
				a.assertRetryable(status, retryAfter)
			}
		})
	}
	senders.Wait()
	a.assertRetryable(a.attempt(numberedCalls("r", 0, 1, 0)))
	const memoryLimiterMB = 800
	peak := a.peakMemoryMB()
	t.Logf("memory reached %d MB", peak)
	if peak > memoryLimiterMB {
		t.Error("that is past the limit")
	}
	if err := lock.Rollback(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "recovery", func() bool { status, _ := a.attempt(numberedCalls("r", 0, 5, 0)); return status == http.StatusOK })
	if stored := a.assertRecount(); stored != 5 {
		t.Errorf("%d steps are stored, want 5", stored)
	}
}

// A limit on the size of files stands in for a full disk, which would need a mount of its own.
func TestDurability_FullDiskIsRefusedAndRecovers(t *testing.T) {
	a := startAgentcol(t)
	limitFiles := func(bytes string) {
		if out, err := exec.Command("prlimit", "--pid", strconv.Itoa(a.cmd.Process.Pid), "--fsize="+bytes+":").CombinedOutput(); err != nil {
			missing(t, fmt.Sprintf("prlimit (%v %s)", err, out))
		}
	}
	limitFiles("3000000")
	acknowledged, refusals := 0, 0
	for try := 0; refusals < 20; try++ {
		if try > 1000 {
			t.Fatal("the disk never filled")
		}
		if status, retryAfter := a.attempt(numberedCalls("r", acknowledged, 20, 10_000)); status == http.StatusOK {
			acknowledged += 20
		} else {
			a.assertRetryable(status, retryAfter)
			refusals++
		}
	}
	limitFiles("unlimited")
	a.SendEvents(numberedCalls("r", acknowledged, 20, 10_000))
	if stored := a.assertRecount(); stored != acknowledged+20 {
		t.Errorf("%d steps are stored, and %d were acknowledged", stored, acknowledged+20)
	}
}

func TestRetention_DeletesOldRunsOnlyWhenAsked(t *testing.T) {
	a := startAgentcol(t)
	a.SendEvents(fmt.Sprintf(`{"type":"tool_call","run_id":"old","timestamp":%d} {"type":"tool_call","run_id":"new"}`, time.Now().Add(-48*time.Hour).Unix()))
	a.Stop()
	const names = `SELECT group_concat(run_id) FROM (SELECT run_id FROM runs ORDER BY 1)`
	if got := a.stockSQL(names); got != "new,old" {
		t.Fatalf("with no retention the runs are %q", got)
	}
	a.Start("--set=exporters.sqlite.retention.max_age=24h")
	eventually(t, "the old run to go", func() bool { return a.stockSQL(names) == "new" })
}

func TestStartup_FaultsGetOneClearMessage(t *testing.T) {
	running := startAgentcol(t)
	for set, want := range map[string]string{
		"receivers.agent_event.endpoint=" + running.Events:       "address already in use",
		"exporters.sqlite.path=" + running.DB + "/below.db":      "cannot open the database",
		"processors.redact.max_value_length=5":                   "max_value_length",
		"exporters.sqlite.retention.max_size=plenty":             "max_size",
		"receivers.otlp.protocols.grpc.endpoint=" + running.GRPC: "address already in use",
	} {
		a := newAgentcol(t)
		_, stderr, status := a.Try(append(a.PortArgs(), "--set="+set)...)
		if status != 1 || strings.Count(stderr, want) != 1 || strings.Count(stderr, "\n") != 1 {
			t.Errorf("--set=%s: status %d, want 1 and one line with %q:\n%s", set, status, want, stderr)
		}
	}
}

func TestStartup_ReadsItsConfigurationFromAPipe(t *testing.T) {
	a := newAgentcol(t)
	cmd := a.Command(append(a.PortArgs(), "--config=/dev/stdin")...)
	cmd.Stdin = strings.NewReader(readFile(t, "../config/default.yaml"))
	a.Launch(cmd)
	a.SendEvents(`{"type":"tool_call"}`)
	eventually(t, "the events address in its output", func() bool { return strings.Contains(a.Log(), a.Events) })
}
