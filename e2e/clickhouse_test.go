//go:build e2e

package e2e

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/spantest"
)

const clickHouseManifest = "../deploy/clickhouse/builder-config.yaml"

// chDB is ClickHouse's embedded engine behind testdata/chdb/server.js.
type chDB struct {
	t   *testing.T
	url string
}

func startChDB(t *testing.T) chDB {
	if _, err := os.Stat("testdata/chdb/node_modules/chdb"); err != nil {
		missing(t, "chdb (run `npm ci` in e2e/testdata/chdb)")
	}
	address := freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	runServer(t, exec.Command(needTool(t, "node"), "testdata/chdb/server.js", port, t.TempDir()), "http://"+address)
	return chDB{t, "http://" + address}
}

func (db chDB) exec(sql string) string {
	db.t.Helper()
	status, reply := post(db.t, db.url+"?default_format=JSON", "text/plain", []byte(sql))
	if status != http.StatusOK {
		db.t.Fatalf("%s\n%s", sql, reply)
	}
	return reply
}

// selectRows runs a query, in which ALWAYS stands for the arguments of a view.
func selectRows[T any](db chDB, sql string) []T {
	db.t.Helper()
	var reply struct{ Data []T }
	if err := json.Unmarshal([]byte(db.exec(strings.ReplaceAll(sql, "ALWAYS", "since = '2000-01-01', until = '2200-01-01'"))), &reply); err != nil {
		db.t.Fatal(err)
	}
	return reply.Data
}

// sqlRow has the columns that the views share with the commands' JSON.
type sqlRow struct {
	Ref             string   `json:"ref"`
	Name            string   `json:"name"`
	SessionID       *string  `json:"session_id"`
	Agent           string   `json:"agent"`
	Runs            int64    `json:"runs"`
	LLMCalls        int64    `json:"llm_calls"`
	FailedLLMCalls  int64    `json:"failed_llm_calls"`
	ToolCalls       int64    `json:"tool_calls"`
	FailedToolCalls int64    `json:"failed_tool_calls"`
	InputTokens     int64    `json:"input_tokens"`
	OutputTokens    int64    `json:"output_tokens"`
	TotalTokens     int64    `json:"total_tokens"`
	CacheReadTokens int64    `json:"cache_read_tokens"`
	CostUSD         *float64 `json:"cost_usd"`
	Unpriced        int64    `json:"unpriced_calls"`
}

// sendHardCases sends what adding up rows would get wrong, and the corpus does not show.
func sendHardCases(a *agentcol) {
	usage := func(trace, id, parent uint64, startMS, endMS int64, operation string, tokens int) spantest.Span {
		return clientSpan(trace, id, parent, startMS, endMS, "gen_ai.operation.name", operation, "gen_ai.request.model", "gpt-4o", "gen_ai.usage.input_tokens", tokens)
	}
	sendSpans(a,
		// An agent repeats its calls' usage, across a plain span. Its session and run id come last.
		usage(101, 3, 2, 10, 20, "chat", 100), usage(101, 4, 2, 30, 40, "chat", 200), clientSpan(101, 2, 1, 5, 45),
		usage(101, 1, 0, 0, 50, "invoke_agent", 300).With("run_id", "named-late", "session.id", "s1"),
		// An agent reports usage that nothing below it does.
		clientSpan(102, 2, 1, 10, 20, "gen_ai.operation.name", "chat"), usage(102, 1, 0, 0, 50, "invoke_agent", 70),
		// Two parallel calls with equal usage are two, and a call around a call is one.
		usage(103, 2, 1, 10, 20, "chat", 5), usage(103, 3, 1, 10, 20, "chat", 5),
		usage(103, 4, 1, 30, 40, "chat", 9), usage(103, 5, 4, 30, 40, "chat", 9).From("another"),
		// One trace holds two runs, and another none.
		usage(104, 3, 2, 1, 9, "chat", 1), usage(104, 2, 1, 0, 10, "invoke_agent", 1).With("run_id", "first-of-two"),
		usage(104, 5, 4, 21, 29, "chat", 2), usage(104, 4, 1, 20, 30, "invoke_agent", 2).With("run_id", "second-of-two"),
		clientSpan(105, 1, 0, 0, 10),
		// A coding agent's root span joins the turn that was logged just after it began, and a later one does not.
		spantest.New(model.KindOther, 1, 0, 500, 500).In(106).With(attr.RunID, "turn", attr.Role, attr.RoleStart, attr.Turn, attr.TurnOpen, attr.SessionID, "s2"),
		spantest.New(model.KindAgent, 1, 0, 0, 900).In(107).With(attr.Turn, attr.TurnEcho, attr.SessionID, "s2"), usage(107, 2, 1, 600, 700, "chat", 11),
		spantest.New(model.KindAgent, 1, 0, 9000, 9900).In(108).With(attr.Turn, attr.TurnEcho, attr.SessionID, "s2"), usage(108, 2, 1, 9600, 9700, "chat", 12))
	a.SendEvents(`{"type":"llm_call","run_id":"unpriced","event_id":"1","model":"our-own","usage":{"prompt_tokens":10,"completion_tokens":5}}
		{"type":"tool_call","run_id":"unpriced","event_id":"2","step_id":"t","phase":"start","tool":"search"}
		{"type":"tool_call","run_id":"unpriced","event_id":"3","step_id":"t","tool":"search","status":"error","agent":"named-late"}`)
}

// The real exporter makes the tables and inserts the rows, behind a real sidecar.
func TestClickHouse_ViewsAgreeWithSQLite(t *testing.T) {
	slow(t)
	captures, db := distinctCaptures(t), startChDB(t)
	built := os.Getenv("AGENTCOL_CLICKHOUSE_BIN")
	if built == "" {
		built = filepath.Join(runBuilder(t, readFile(t, clickHouseManifest)), "agentcol-clickhouse")
	}
	config, _ := filepath.Abs(clickHouseConfig)
	gateway, ours := newAgentcol(t), startAgentcol(t)
	env, caFile, _ := gatewayEnv(t)
	gateway.Env = slices.Concat(env, []string{"CLICKHOUSE_ENDPOINT=" + db.url})
	gateway.Launch(gateway.commandOf(built, append(gateway.statusPortArgs(), "--config="+config, "--set=exporters.clickhouse.compress=none", announce)...))
	sidecar := newSidecar(t, gateway.HTTP, caFile)
	sidecar.startSidecar()

	for _, a := range []*agentcol{ours, sidecar, sidecar} {
		for _, name := range captures {
			sendCapture(a, name, func() {})
		}
		sendHardCases(a)
	}
	for _, a := range []*agentcol{sidecar, gateway} {
		eventually(t, "an empty queue", func() bool { return a.metric("otelcol_exporter_queue_size") == 0 })
	}
	db.exec("USE agentcol")
	db.exec(readFile(t, "../deploy/clickhouse/views.sql"))

	same := func(what string, want, got []sqlRow, ignore ...string) {
		t.Helper()
		byName := cmpopts.SortSlices(func(a, b sqlRow) bool { return a.Ref+a.Name < b.Ref+b.Name })
		if diff := cmp.Diff(want, got, byName, cmpopts.EquateApprox(0, 1e-8), cmpopts.IgnoreFields(sqlRow{}, ignore...)); diff != "" || len(want) < 5 {
			t.Errorf("%d %s (-SQLite +ClickHouse):\n%s", len(want), what, diff)
		}
	}
	same("runs", runJSON[[]sqlRow](ours, "runs", "--limit=1000"),
		selectRows[sqlRow](db, "SELECT if(run_id = '', '"+model.NoRun+"', run_id) AS ref, * FROM agent_runs(ALWAYS)"))
	sessions := slices.DeleteFunc(runJSON[[]sqlRow](ours, "sessions", "--limit=1000"), func(s sqlRow) bool { return s.Ref == "run:"+model.NoRun })
	same("sessions", sessions, selectRows[sqlRow](db, "SELECT * FROM agent_sessions(ALWAYS)"), "SessionID", "InputTokens", "OutputTokens", "CacheReadTokens", "Unpriced")
	for _, by := range []string{"model", "agent"} {
		same("costs by "+by, runJSON[[]sqlRow](ours, "cost", "--by="+by), selectRows[sqlRow](db, `SELECT `+by+` AS name, sum(llm_calls) AS llm_calls,
			sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens, sum(cost_usd) AS cost_usd, sum(unpriced_calls) AS unpriced_calls
			FROM agent_cost(ALWAYS) GROUP BY name`), "Runs", "ToolCalls", "TotalTokens", "CacheReadTokens")
	}
	for _, query := range codeBlocks(t, "docs/scaling.md", "sql") {
		db.exec(query)
	}

	stored := db.exec("SELECT * FROM otel_traces") + db.exec("SELECT * FROM otel_logs")
	for _, name := range captures {
		for i, secret := range readTruth(t, name).Secrets {
			if strings.Contains(strings.ReplaceAll(stored, `\/`, "/"), secret) {
				t.Errorf("secret %d of %s is in ClickHouse", i, name)
			}
		}
	}
}
