//go:build e2e && clickhouse

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/spantest"
)

// `make test-clickhouse` runs these, with the ClickHouse build as the binary and a server beside it.

// clickHouse is a database on the test server.
type clickHouse struct {
	t    *testing.T
	name string
	// native and http are the server's addresses, with a user and a password.
	native, http *url.URL
}

func newClickHouse(t *testing.T) clickHouse {
	native, err1 := url.Parse(os.Getenv("AGENTCOL_TEST_CLICKHOUSE"))
	overHTTP, err2 := url.Parse(os.Getenv("AGENTCOL_TEST_CLICKHOUSE_HTTP"))
	if err1 != nil || err2 != nil || native.Host == "" {
		t.Fatal("these tests need a server: run `make test-clickhouse`")
	}
	db := clickHouse{t, "test_" + rand.Text(), native, overHTTP}
	t.Cleanup(func() { db.request("", "DROP DATABASE IF EXISTS "+db.name+" SYNC") })
	return db
}

func (db clickHouse) password() string {
	password, _ := db.native.User.Password()
	return password
}

func (db clickHouse) request(params, sql string) string {
	db.t.Helper()
	status, reply := post(db.t, db.http.String()+"/?"+params, "text/plain", []byte(sql))
	if status != http.StatusOK {
		db.t.Fatalf("%s\n%s", sql, reply)
	}
	return reply
}

// query gives JSON. In sql, ALWAYS stands for the arguments of a view.
func (db clickHouse) query(sql string) string {
	db.t.Helper()
	return db.request("default_format=JSON&output_format_json_quote_64bit_integers=0&database="+db.name, strings.ReplaceAll(sql, "ALWAYS", "since = '2000-01-01', until = '2200-01-01'"))
}

// process prepares a folder whose commands and collector use the database, by the native protocol.
func (db clickHouse) process() *agentcol {
	a := newAgentcol(db.t)
	a.DB = db.native.String() + "/" + db.name
	return a
}

// getJSON decodes a reply of the API, less what only tells one state of a database from another.
func getJSON(a *agentcol, path string) (value any) {
	a.t.Helper()
	status, body := fetch(http.DefaultClient, "http://"+a.UI+"/api/"+path, "")
	body = regexp.MustCompile(`"revision":\s*\d+`).ReplaceAllString(body, `"revision":0`)
	if err := json.Unmarshal([]byte(body), &value); err != nil || status != http.StatusOK {
		a.t.Fatalf("GET %s: %d %s", path, status, body)
	}
	// Many cases end at one instant, and which of those comes first is the engine's choice.
	if list, ok := value.([]any); ok && strings.HasSuffix(path, "limit=1000") {
		ref := func(item any) string { return item.(map[string]any)["ref"].(string) }
		slices.SortFunc(list, func(a, b any) int { return strings.Compare(ref(a), ref(b)) })
	}
	return value
}

// assertSameAnswers compares whole runs, and the answers about all of them, field by field.
func assertSameAnswers(t *testing.T, sqlite, other *agentcol, everyNthRun int) {
	t.Helper()
	paths := []string{
		"summary", "facets", "keys", "issues", "runs?limit=1000", "runs?sort=cost&limit=20&offset=5", "runs?where=finding=tool_error", "sessions?limit=1000", "sessions?sort=duration&limit=9",
		"overview", "overview?where=status=failed", "stats?by=agent", "stats?by=model", "stats?by=tool", "stats?by=day", "search?q=order&limit=40",
	}
	runs := runJSON[[]model.Run](sqlite, "runs", "--limit=1000")
	for some := range slices.Chunk(runs, everyNthRun) {
		paths = append(paths, "runs/"+url.PathEscape(some[0].Ref))
	}
	for _, path := range paths {
		if diff := cmp.Diff(getJSON(sqlite, path), getJSON(other, path)); diff != "" || len(runs) < 50 {
			t.Errorf("%s, of %d runs (-SQLite +ClickHouse):\n%s", path, len(runs), diff)
		}
	}
}

// With overAtOnce no run stays open, and no root is made for one while a test lasts, so no answer depends on when it is asked for.
var overAtOnce = []string{
	"--set=exporters.sqlite.idle_timeout=1ms", "--set=exporters.sqlite.abandon_after=1ms",
	"--set=processors.agent_span.idle_timeout=24h", "--set=processors.agent_span.abandon_after=24h",
}

func TestClickHouse_AnswersAsSQLiteDoes(t *testing.T) {
	db, sqlite := newClickHouse(t), newAgentcol(t)
	first, second := db.process(), db.process()
	second.DB = "clickhouse+" + db.http.String() + "/" + db.name
	for _, a := range []*agentcol{sqlite, first, second} {
		a.Start(overAtOnce...)
	}
	secrets, files := []string{db.password()}, []string{"import"}
	for i, c := range sharedCases(t) {
		// The cases all have the same few ids.
		text := regexp.MustCompile(`("traceId": *")....`).ReplaceAllString(readFile(t, c.file), fmt.Sprintf("${1}%04x", i))
		text = regexp.MustCompile(`"(r\d)"`).ReplaceAllString(text, `"$1-`+c.name+`"`)
		upload := func(a *agentcol) string {
			reply := a.mustPost("http://"+a.UI+"/api/import?name="+filepath.Base(c.file), "application/octet-stream", []byte(text))
			return gjson.Get(reply, "{accepted,new,already_stored,deleted_before,rejected,runs.0}").Raw
		}
		if want, got := upload(sqlite), upload(first); got != want {
			t.Errorf("%s: the upload gives %s, and on SQLite %s", c.name, got, want)
		}
	}
	for _, name := range allCaptures(t) {
		secrets = append(secrets, readTruth(t, name).Secrets...)
		for _, file := range captureFiles(t, name) {
			if kind := filepath.Ext(file); kind == ".jsonl" { // Its events would get the time of each import.
				files = append(files, writeTemp(t, "events.jsonl", strings.ReplaceAll("\n"+readFile(t, file), "\n{", "\n"+`{"timestamp":1772452800000,`)))
			} else if kind == ".db" {
				files = append(files, file)
			} else {
				sqlite.Replay(file)
				first.Replay(file)
				second.Replay(file)
				first, second = second, first // Each gets the first copy of every other request.
			}
		}
	}
	if diff := cmp.Diff(runJSON[any](sqlite, files...), runJSON[any](first, files...)); diff != "" {
		t.Errorf("what import reports (-SQLite +ClickHouse):\n%s", diff)
	}
	sendHardCases(sqlite)
	sendHardCases(first)

	t.Run("two gateways", func(t *testing.T) { assertSameAnswers(t, sqlite, second, 1) })
	t.Run("views", func(t *testing.T) { assertViewsAgree(t, sqlite, db) })
	t.Run("migrated", func(t *testing.T) {
		moved := newClickHouse(t).process()
		sqlite.Run("label", "named-late", "outcome=good")
		token := strings.TrimSpace(sqlite.Run("token", "create", "ci", "--role=admin"))
		moved.Run("migrate", sqlite.DB)
		moved.Run("migrate", sqlite.DB)
		moved.Start(overAtOnce...)
		assertSameAnswers(t, sqlite, moved, 8)
		if _, me := fetch(http.DefaultClient, "http://"+moved.UI+"/api/me", token); !strings.Contains(me, `"ci"`) {
			t.Errorf("the token was not moved: %s", me)
		}
	})

	var stored strings.Builder
	for _, table := range gjson.Get(db.query("SHOW TABLES LIKE 'agentcol%'"), "data.#.name").Array() {
		stored.WriteString(db.request("database="+db.name, "SELECT * FROM "+table.Str+" FORMAT RowBinary"))
	}
	for i, secret := range secrets {
		if strings.Contains(stored.String(), secret) || !strings.Contains(stored.String(), "named-late") {
			t.Errorf("secret %d is in ClickHouse, or nothing is", i)
		}
	}
	first.AssertAbsent(secrets...)
	second.AssertAbsent(secrets...)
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
	a.SendEvents(`{"type":"llm_call","run_id":"unpriced","event_id":"1","timestamp":1772452800000,"model":"our-own","usage":{"prompt_tokens":10,"completion_tokens":5}}
		{"type":"tool_call","run_id":"unpriced","event_id":"2","timestamp":1772452801000,"step_id":"t","phase":"start","tool":"search"}
		{"type":"tool_call","run_id":"unpriced","event_id":"3","timestamp":1772452802000,"step_id":"t","tool":"search","status":"error","agent":"named-late"}`)
}

func assertViewsAgree(t *testing.T, sqlite *agentcol, db clickHouse) {
	same := func(what string, want []sqlRow, sql string, ignore ...string) {
		t.Helper()
		var reply struct{ Data []sqlRow }
		err := json.Unmarshal([]byte(db.query(sql)), &reply)
		byName := cmpopts.SortSlices(func(a, b sqlRow) bool { return a.Ref+a.Name < b.Ref+b.Name })
		if diff := cmp.Diff(want, reply.Data, byName, cmpopts.EquateApprox(0, 1e-8), cmpopts.IgnoreFields(sqlRow{}, ignore...)); diff != "" || len(want) == 0 {
			t.Errorf("%d %s (-SQLite +ClickHouse): %v\n%s", len(want), what, err, diff)
		}
	}
	const ref = "if(run_id = '', '" + model.NoRun + "', run_id) AS ref"
	runs := runJSON[[]sqlRow](sqlite, "runs", "--limit=1000")
	same("runs", runs, "SELECT "+ref+", * FROM agent_runs(ALWAYS)")
	same("runs by their steps", runs, "SELECT "+ref+`, countIf(is_call AND kind = 'llm') AS llm_calls, countIf(is_call AND kind = 'tool') AS tool_calls, sum(s.input_tokens) AS input_tokens,
		sum(s.output_tokens) AS output_tokens, sum(s.cache_read_tokens) AS cache_read_tokens, sum(s.cost_usd) AS cost_usd FROM agent_steps(ALWAYS) AS s GROUP BY ref`,
		"SessionID", "Agent", "FailedLLMCalls", "FailedToolCalls", "TotalTokens", "Unpriced")
	sessions := slices.DeleteFunc(runJSON[[]sqlRow](sqlite, "sessions", "--limit=1000"), func(s sqlRow) bool { return s.Ref == "run:"+model.NoRun })
	same("sessions", sessions, "SELECT * FROM agent_sessions(ALWAYS)", "SessionID", "InputTokens", "OutputTokens", "CacheReadTokens", "Unpriced")
	for _, by := range []string{"model", "agent"} {
		costs := slices.DeleteFunc(runJSON[[]sqlRow](sqlite, "cost", "--by="+by), func(row sqlRow) bool { return row.Name == "" || row.LLMCalls+row.TotalTokens == 0 })
		same("costs by "+by, costs, `SELECT `+by+` AS name, sum(llm_calls) AS llm_calls, sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens,
			sum(cost_usd) AS cost_usd, sum(unpriced_calls) AS unpriced_calls FROM agent_cost(ALWAYS) WHERE name != '' GROUP BY name`, "Runs", "ToolCalls", "TotalTokens", "CacheReadTokens")
	}
	for _, query := range codeBlocks(t, "docs/scaling.md", "sql") {
		db.query(query)
	}
}

func TestClickHouse_GatewaysActAsOne(t *testing.T) {
	db := newClickHouse(t)
	one, other, commands := db.process(), db.process(), db.process()
	if _, stderr, _ := commands.Try("runs"); !strings.Contains(stderr, "There is no database at clickhouse://") || strings.Contains(stderr, db.password()) {
		t.Errorf("before there are tables: %s", stderr)
	}
	one.Start()
	one.SendEvents(eventsOfRun("crashed", raises) + numberedCalls("spread", 0, 3, 0))
	awaitDoctor(one, "Run crashed")
	one.awaitMetric(3, "agentcol_input_tokens_total")

	// Both write, and the first tells.
	other.Start()
	other.SendEvents(eventsOfRun("also-crashed", raises) + numberedCalls("spread", 2, 3, 0))
	logs := func() string { return one.Log() + other.Log() }
	tokens := func() float64 {
		return one.metric("agentcol_input_tokens_total") + other.metric("agentcol_input_tokens_total")
	}
	eventually(t, "the doctor and the metrics", func() bool {
		return strings.Contains(logs(), "Run crashed") && strings.Contains(logs(), "Run also-crashed") && tokens() >= 5
	})

	commands.Run("stop", "spread")
	for _, a := range []*agentcol{one, other} {
		eventually(t, "the stop", func() bool {
			return gjson.Get(a.SendEvents(numberedCalls("spread", 0, 1, 0)), "stop.0").Str == "spread"
		})
	}
	commands.Run("label", "crashed", "outcome=bad")
	if got := runJSON[[]model.Run](commands, "runs", "--where=label.outcome=bad"); len(got) != 1 || got[0].Ref != "crashed" {
		t.Errorf("the labelled runs are %v", got)
	}
	for _, transport := range []mcp.Transport{&mcp.CommandTransport{Command: commands.Command("mcp")}, &mcp.StreamableClientTransport{Endpoint: "http://" + other.UI + "/mcp"}} {
		if got := connectMCP(t, transport).call("list_runs", mcpArgs{"status": "failed"}).Raw; !strings.Contains(got, "also-crashed") || strings.Contains(got, "spread") {
			t.Errorf("MCP lists %s", got)
		}
	}
	for command, want := range map[string]string{
		"stats --by status": "failed", "issues": "2", "compare --by status failed stopping": "stopping", "diagnose crashed --no-llm": "first went wrong", "rebuild": "0 runs changed",
	} {
		if got := commands.Run(strings.Fields(command)...); !strings.Contains(got, want) {
			t.Errorf("agentcol %s printed:\n%s", command, got)
		}
	}
	if got := tokens(); got != 5 || strings.Count(logs(), "Run crashed") != 1 || strings.Count(logs(), "Run also-crashed") != 1 {
		t.Errorf("the metrics count %v tokens of 5, and the doctors said:\n%s", got, logs())
	}

	// The duties pass to the gateway that is left.
	one.Stop()
	other.SendEvents(eventsOfRun("later", raises))
	awaitDoctor(other, "Run later")

	commands.Run("delete", "crashed")
	if got := runJSON[model.Summary](commands, "summary").Runs; got != 3 {
		t.Errorf("%d runs are left of 4", got)
	}
	commands.Run("prune", "--older-than=1h")
}
