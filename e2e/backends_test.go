//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/spantest"
)

// A vendor is what one backend's documentation asks of an OTLP/HTTP client.
// The real services are never reached: a mockBackend enforces these rules.
type vendor struct {
	// config is the built-in configuration, and exporter its exporter.
	config, exporter string
	// prefix comes before /v1/SIGNAL.
	prefix   string
	takeLogs bool
	// maxBytes bounds a request after decompression; past it the reply is 413.
	maxBytes int
	// admits checks the headers. denied is the status if it fails, and accepted that of success.
	admits           func(*http.Request) bool
	denied, accepted int
	// env gives the configuration its settings.
	env func(url string) []string
}

// These two look like numbers to YAML, as real ones can.
var grafanaInstance, datadogKey = "0123456", "1e" + strings.Repeat("0", 30)

var grafanaToken = "glc_" + strings.Repeat("eyJvIjoi", 5) + "=="

var (
	grafanaCloud = vendor{
		config: "grafana", exporter: "otlp_http/grafana", prefix: "/otlp", takeLogs: true, maxBytes: 4 << 20, denied: 401, accepted: 200,
		admits: func(r *http.Request) bool {
			user, password, _ := r.BasicAuth()
			return user == grafanaInstance && password == grafanaToken
		},
		env: func(url string) []string {
			return []string{"GRAFANA_OTLP_ENDPOINT=" + url + "/otlp", "GRAFANA_INSTANCE_ID=" + grafanaInstance, "GRAFANA_TOKEN=" + grafanaToken}
		},
	}
	tempo = vendor{
		config: "tempo", exporter: "otlp_http/tempo", maxBytes: 4 << 20, denied: 401, accepted: 200,
		admits: func(r *http.Request) bool { return r.Header.Get("X-Scope-OrgID") == "42" },
		env:    func(url string) []string { return []string{"TEMPO_ENDPOINT=" + url, "TEMPO_TENANT=42"} },
	}
	datadogIntake = vendor{
		config: "datadog", exporter: "otlp_http/datadog", maxBytes: 3_200_000, denied: 403, accepted: 202,
		admits: func(r *http.Request) bool {
			return r.Header.Get("dd-api-key") == datadogKey && r.Header.Get("dd-otlp-source") == "llmobs" && r.Header.Get("Authorization") == ""
		},
		env: func(string) []string { return []string{"DD_API_KEY=" + datadogKey} },
	}
	datadogAgent = vendor{
		config: "datadog-agent", exporter: "otlp_http/datadog_agent", maxBytes: 4 << 20, accepted: 200,
		admits: func(*http.Request) bool { return true },
		env:    func(url string) []string { return []string{"DD_OTLP_ENDPOINT=" + url} },
	}
)

// stall, as a mockBackend's answer, is no answer at all.
const stall = -1

type mockBackend struct {
	vendor
	t       *testing.T
	address string
	// answer, unless 0, is the status of every reply, and turnedAway counts those.
	answer, turnedAway atomic.Int64

	mu     sync.Mutex
	spans  map[string]bool
	logs   int
	bodies bytes.Buffer
}

// newMockBackend takes an address, where nothing listens until Listen.
func newMockBackend(t *testing.T, v vendor) *mockBackend {
	return &mockBackend{vendor: v, t: t, address: freeAddress(t), spans: map[string]bool{}}
}

func (b *mockBackend) Listen() *mockBackend {
	listener, err := net.Listen("tcp", b.address)
	if err != nil {
		b.t.Fatal(err)
	}
	server := &http.Server{Handler: b}
	go func() { _ = server.Serve(listener) }()
	b.t.Cleanup(func() { server.Close() })
	return b
}

func (b *mockBackend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	wire, _ := io.ReadAll(r.Body)
	if status := int(b.answer.Load()); status != 0 {
		b.turnedAway.Add(1)
		if status == stall {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(status)
		return
	}
	status := b.take(r, wire)
	if status != b.accepted {
		b.t.Errorf("%s answered %s %s with %d", b.config, r.Method, r.URL.Path, status)
	}
	w.WriteHeader(status)
}

func (b *mockBackend) take(r *http.Request, body []byte) int {
	if r.Header.Get("Content-Encoding") == "gzip" {
		if unzipped, err := gzip.NewReader(bytes.NewReader(body)); err == nil {
			body, _ = io.ReadAll(unzipped)
		}
	}
	isLogs := b.takeLogs && r.URL.Path == b.prefix+"/v1/logs"
	switch {
	case r.Method != http.MethodPost || (r.URL.Path != b.prefix+"/v1/traces" && !isLogs):
		return http.StatusNotFound
	case !b.admits(r):
		return b.denied
	case r.Header.Get("Content-Type") != "application/x-protobuf":
		return http.StatusUnsupportedMediaType
	case len(body) > b.maxBytes:
		return http.StatusRequestEntityTooLarge
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.bodies.Write(body)
	if isLogs {
		ld, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(body)
		if err != nil {
			return http.StatusBadRequest
		}
		b.logs += ld.LogRecordCount()
		return b.accepted
	}
	td, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
	if err != nil {
		return http.StatusBadRequest
	}
	for _, rs := range td.ResourceSpans().All() {
		for _, ss := range rs.ScopeSpans().All() {
			for _, span := range ss.Spans().All() {
				b.spans[span.TraceID().String()+span.SpanID().String()] = true
			}
		}
	}
	return b.accepted
}

// Received gives the number of distinct spans and of log records, and all that was taken.
func (b *mockBackend) Received() (spans, logs int, bodies string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.spans), b.logs, b.bodies.String()
}

func (b *mockBackend) Await(spans int) {
	b.t.Helper()
	var got int
	eventually(b.t, fmt.Sprintf("%d spans in %s", spans, b.config), func() bool { got, _, _ = b.Received(); return got >= spans })
	if got != spans {
		b.t.Fatalf("%s has %d spans, want %d", b.config, got, spans)
	}
}

// aimAt points a built-in configuration at mocks, and gives the arguments that start it.
func (a *agentcol) aimAt(config string, backends ...*mockBackend) []string {
	args := []string{"--config=builtin:" + config}
	for _, b := range backends {
		a.Env = append(a.Env, b.env("http://"+b.address)...)
		if b.config == datadogIntake.config { // Its variable names only a site.
			args = append(args, "--set=exporters."+b.exporter+".endpoint=http://"+b.address)
		}
	}
	if (config == "all" || config == datadogIntake.config) && len(args) == 1 {
		a.t.Fatal("this would send to the real Datadog")
	}
	return args
}

func marshalSpans(t *testing.T, spans ...spantest.Span) []byte {
	t.Helper()
	body, err := new(ptrace.ProtoMarshaler).MarshalTraces(spantest.Traces(spans...))
	if err != nil {
		t.Fatal(err)
	}
	return body
}

// sendBatch sends spans in one request.
func sendBatch(a *agentcol, spans ...spantest.Span) {
	a.t.Helper()
	a.SendOTLP("traces", marshalSpans(a.t, spans...))
}

// chats gives n model calls of trace 1, numbered from first.
func chats(first, n int, prompt string) (spans []spantest.Span) {
	for i := first; i < first+n; i++ {
		spans = append(spans, clientSpan(1, uint64(10+i), 1, int64(i), int64(i+1), "gen_ai.operation.name", "chat", "input.value", prompt))
	}
	return spans
}

// aroundAHugeSpan gives 200 small spans with one of 6 MiB in their midst. It is
// made of many strings, so that it is still that large once each is cut to length.
func aroundAHugeSpan() []spantest.Span {
	huge := chats(1000, 1, "")[0]
	for i := range 200 {
		huge = huge.With(fmt.Sprint("document.", i), strings.Repeat("lorem ipsum ", 6<<20/200/12+1))
	}
	return slices.Insert(chats(0, 200, "small"), 100, huge)
}

// runServer starts another project's server for the rest of the test, and waits until url answers 200.
func runServer(t *testing.T, cmd *exec.Cmd, url string) {
	t.Helper()
	var log syncBuffer
	cmd.Stdout, cmd.Stderr = &log, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("%s:\n%s", cmd.Path, log.String())
		}
	})
	eventually(t, cmd.Path, func() bool { status, _ := fetch(http.DefaultClient, url, ""); return status == http.StatusOK })
}

// fetch gives the reply to a GET, with a bearer token if there is one, or status 0 and the error.
func fetch(client *http.Client, url, token string) (status int, body string) {
	r, _ := http.NewRequest(http.MethodGet, url, nil)
	return exchange(client, r, token)
}

func exchange(client *http.Client, r *http.Request, token string) (status int, body string) {
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := client.Do(r)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text)
}
