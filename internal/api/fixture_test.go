package api

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/confmap"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/store"
	"github.com/agentcol/agentcol/internal/wiring"
)

// canary is in every payload of the fixture, and in nothing else.
const canary = "Canary"

const fixtureEvents = `
{"run_id":"bad","session_id":"s1","user_id":"u1","agent":"shop","type":"run_start","timestamp":"2026-01-01T10:00:00Z","input":"Canary prompt 北京","attributes":{"version":"Canary 2","Canary key":1}}
{"run_id":"bad","type":"llm_call","model":"gpt-4o","timestamp":"2026-01-01T10:00:01Z","latency_ms":900,"usage":{"input_tokens":100,"output_tokens":20},"system":"Canary rules","input":[{"role":"user","content":"Canary question"}],"output":"Canary reply"}
{"run_id":"bad","type":"memory_search","timestamp":"2026-01-01T10:00:02Z","query":"Canary query","hits":0}
{"run_id":"bad","type":"guardrail","name":"pii","timestamp":"2026-01-01T10:00:03Z","status":"Canary verdict","Canary field":"Canary value"}
{"run_id":"bad","type":"tool_call","tool":"pay","timestamp":"2026-01-01T10:00:04Z","latency_ms":500,"status":"error","params":{"Canary":9007199254740993},"result":"Canary declined"}
{"run_id":"bad","type":"run_error","timestamp":"2026-01-01T10:00:05Z","error_type":"CanaryError","message":"Canary raised"}
{"run_id":"bad","type":"label","name":"outcome","value":"bad","note":"Canary note","source":"Canary source"}
{"run_id":"bad","type":"label","name":"comment","value":"Canary comment"}
{"run_id":"good/1","session_id":"s2","user_id":"u2","agent":"desk","type":"run_start","timestamp":"2026-01-02T10:00:00Z","input":"Canary again","attributes":{"version":"Canary 1"}}
{"run_id":"good/1","type":"llm_call","model":"gpt-4o","timestamp":"2026-01-02T10:00:01Z","latency_ms":900,"usage":{"input_tokens":500,"output_tokens":20}}
{"run_id":"good/1","type":"run_end","timestamp":"2026-01-02T10:00:02Z","output":"Canary answer"}
`

const fixtureSpans = `{"resourceSpans":[{"resource":{"attributes":[{"key":"team","value":{"stringValue":"Canary resource"}}]},"scopeSpans":[{"scope":{"name":"lib","attributes":[{"key":"note","value":{"stringValue":"Canary scope"}}]},"spans":[{
"traceId":"0102030405060708090a0b0c0d0e0f10","spanId":"0102030405060708","traceState":"k=Canary","name":"execute_tool grep","startTimeUnixNano":"1767261600000000000","endTimeUnixNano":"1767261601000000000",
"attributes":[{"key":"run_id","value":{"stringValue":"bad"}},{"key":"gen_ai.operation.name","value":{"stringValue":"execute_tool"}},{"key":"gen_ai.tool.name","value":{"stringValue":"grep"}},{"key":"gen_ai.tool.call.arguments","value":{"stringValue":"Canary arguments"}}],
"status":{"code":2,"message":"Canary status"},"events":[{"name":"Canary event"}],"links":[{"traceId":"0102030405060708090a0b0c0d0e0f11","spanId":"0102030405060709","attributes":[{"key":"why","value":{"stringValue":"Canary link"}}]}]}]}]}]}
{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"traceId":"0102030405060708090a0b0c0d0e0f10","spanId":"0102030405060708","timeUnixNano":"1767261600500000000","body":{"stringValue":"Canary log"}}]}]}]}`

// fixture is a server on a real database with two runs. token is what its requests carry.
type fixture struct {
	*testing.T
	server *Server
	store  *store.Store
	url    string
	token  string
}

func newFixture(t *testing.T, change ...func(*Settings)) fixture {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.db")
	s, err := store.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	settings := Settings{Gate: access.Gate{Store: s, Open: true}}
	for _, apply := range change {
		apply(&settings)
	}
	settings.Import = func(ctx context.Context, opts importer.Options) (*importer.Importer, error) {
		return importer.Open(ctx, s, path, wiring.Chain{}.Complete(), opts)
	}
	f := fixture{T: t, server: New(settings), store: s}
	f.server.SetCollector(confmap.New())
	listener := httptest.NewServer(f.server)
	t.Cleanup(listener.Close)
	f.url = listener.URL
	admin := f
	if !settings.Gate.Open {
		admin = f.as(access.Admin)
	}
	admin.want(http.StatusOK, "POST /api/import", fixtureEvents)
	admin.want(http.StatusOK, "POST /api/import", fixtureSpans)
	return f
}

func closedGate(s *Settings) { s.Gate.Open = false }

func (f fixture) grant(role access.Role, lifetime time.Duration) access.Grant {
	f.Helper()
	grant, err := access.Issue(f.Context(), f.store, string(role)+"-user", role, lifetime)
	if err != nil {
		f.Fatal(err)
	}
	return grant
}

func (f fixture) as(role access.Role) fixture {
	f.token = ""
	if role != access.Nobody {
		f.token = f.grant(role, 0).Token
	}
	return f
}

// open sends a request such as "GET /api/runs", with headers as name and value in turn.
func (f fixture) open(request, body string, headers ...string) *http.Response {
	f.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(f.Context(), method, f.url+path, strings.NewReader(body))
	if err != nil {
		f.Fatal(err)
	}
	if f.token != "" {
		r.Header.Set("Authorization", "Bearer "+f.token)
	}
	if path == "/mcp" {
		headers = append(headers, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { response.Body.Close() })
	return response
}

type answer struct {
	status int
	header http.Header
	body   string
}

// send reads the whole reply, or the first event of the live stream.
func (f fixture) send(request, body string, headers ...string) answer {
	f.Helper()
	response := f.open(request, body, headers...)
	defer response.Body.Close()
	until := byte(0)
	if request == "GET /api/stream" {
		until = '\n'
	}
	text, err := bufio.NewReader(response.Body).ReadString(until)
	if err != nil && err != io.EOF {
		f.Fatalf("%s: %v", request, err)
	}
	return answer{response.StatusCode, response.Header, text}
}

func (f fixture) want(status int, request, body string, headers ...string) string {
	f.Helper()
	got := f.send(request, body, headers...)
	if got.status != status {
		f.Fatalf("%s: got %d %s, want %d", request, got.status, got.body, status)
	}
	return got.body
}

func fetch[T any](f fixture, request, body string) (v T) {
	f.Helper()
	if text := f.want(http.StatusOK, request, body); json.Unmarshal([]byte(text), &v) != nil {
		f.Fatalf("%s: not the JSON of a %T: %s", request, v, text)
	}
	return v
}

func (f fixture) contains(text string, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			f.Errorf("%q is not in %s", part, text)
		}
	}
}
