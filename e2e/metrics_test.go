//go:build e2e

package e2e

import (
	"fmt"
	"math"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/model"
)

// metric scrapes /metrics and adds up the series of one name that have these pairs of label and value.
func (a *agentcol) metric(name string, labels ...string) (sum float64) {
	a.t.Helper()
	status, body := fetch(http.DefaultClient, "http://"+a.UI+"/metrics", "")
	if status != http.StatusOK {
		a.t.Fatalf("GET /metrics: %d %s", status, body)
	}
	for line := range strings.Lines(body) {
		matches := strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")
		for pair := range slices.Chunk(labels, 2) {
			matches = matches && strings.Contains(line, fmt.Sprintf("%s=%q", pair[0], pair[1]))
		}
		if matches {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			sum += value
		}
	}
	return sum
}

func (a *agentcol) awaitMetric(want float64, name string, labels ...string) {
	a.t.Helper()
	var got float64
	eventually(a.t, fmt.Sprint(name, labels), func() bool { got = a.metric(name, labels...); return got >= want })
	if got != want {
		a.t.Errorf("%s%v: got %v, want %v", name, labels, got, want)
	}
}

// liveCaptures names the captures that a collector can be sent.
func liveCaptures(t *testing.T) (names []string) {
	truths, _ := filepath.Glob(filepath.Join(corpusDir(t), "*", "expected.json"))
	for _, path := range truths {
		if name := filepath.Base(filepath.Dir(path)); filepath.Ext(captureFiles(t, name)[0]) != ".db" {
			names = append(names, name)
		}
	}
	return names
}

// sendCapture is Replay with events posted, not imported. It calls after with each file sent.
func sendCapture(a *agentcol, name string, after func()) {
	a.t.Helper()
	for _, file := range captureFiles(a.t, name) {
		if filepath.Ext(file) == ".jsonl" {
			a.SendEvents(readFile(a.t, file))
		} else {
			a.Replay(file)
		}
		after()
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestMetrics_EqualTheStoredTotals(t *testing.T) {
	for _, name := range liveCaptures(t) {
		t.Run(name, func(t *testing.T) {
			a := startAgentcol(t)
			for range 2 {
				// A scrape after each request sees every passing figure that a later one corrects.
				sendCapture(a, name, func() { a.metric("agentcol_runs_total") })
			}
			truth, summary := readTruth(t, name), runJSON[model.Summary](a, "summary")
			for metric, want := range map[string]float64{
				"runs": float64(truth.Runs), "model_calls": float64(truth.LLMCalls), "model_errors": float64(truth.FailedLLMCalls),
				"tool_calls": float64(truth.ToolCalls), "tool_errors": float64(truth.FailedToolCalls),
				"input_tokens": float64(truth.InputTokens), "output_tokens": float64(truth.OutputTokens),
				"cache_read_tokens": float64(summary.CacheReadTokens), "cost_usd": *summary.CostUSD,
			} {
				counter := "agentcol_" + metric + "_total"
				got, excess := a.metric(counter), a.metric("agentcol_overcount", "counter", counter)
				if math.Abs(got-want) > 1e-9 {
					t.Errorf("%s: got %v, of which %v overcounted; want %v", counter, got, excess, want)
				}
			}
		})
	}
}

func TestMetrics_CountWhatTheCollectorDid(t *testing.T) {
	b, a := newMockBackend(t, tempo).Listen(), newAgentcol(t)
	a.Start(append(a.aimAt(b.config, b), "--set=processors.redact.strict=true", "--set=receivers.agent_event.max_events_per_request=10")...)
	events := "http://" + a.Events + "/v1/events"

	sendBatch(a, chats(0, 3, "plain")...)
	a.SendEvents(`{"type":"x","run_id":"r","note":"` + madeUpKey + `","password":"blue-horse"}` + "\n{not json\n" + `{"no":"type"}` + "\n" + `{"nor":"here"}`)
	b.Await(4)
	b.answer.Store(http.StatusBadRequest)
	sendBatch(a, chats(3, 2, "unwanted")...)
	if status, _ := post(t, events, "application/json", []byte(numberedCalls("many", 0, 11, 0))); status != http.StatusRequestEntityTooLarge {
		t.Errorf("too many events: got %d", status)
	}
	deep := strings.Repeat("[", 200) + `"unreadable"` + strings.Repeat("]", 200)
	if status, _ := post(t, "http://"+a.HTTP+"/v1/traces", "application/x-protobuf", marshalSpans(t, chats(9, 1, "")[0].With("deep", deep))); status == http.StatusOK {
		t.Error("strict redaction passed what it cannot clean")
	}
	if status, _ := postWith(t, "http://"+a.HTTP+"/v1/traces", nil, "Host", "rebound.example"); status != http.StatusForbidden {
		t.Errorf("another Host: got %d", status)
	}

	for _, want := range []struct {
		value  float64
		name   string
		labels []string
	}{
		{5, "receiver_accepted_spans", []string{"receiver", "otlp"}},
		{1, "receiver_accepted_spans", []string{"receiver", "agent_event"}},
		{1, "receiver_refused_spans", []string{"receiver", "otlp"}},
		{1, "receiver_agent_event_rejected_events", []string{"cause", "invalid_json"}},
		{2, "receiver_agent_event_rejected_events", []string{"cause", "invalid_event"}},
		{1, "receiver_agent_event_refused_requests", []string{"cause", "request_too_large"}},
		{1, "extension_http_guard_refused_requests", []string{"cause", "forbidden"}},
		{2, "processor_redact_masked", nil},
		{1, "processor_redact_masked", []string{"kind", "provider_key"}},
		{1, "processor_redact_dropped", []string{"cause", "value_too_deep"}},
		{6, "exporter_sent_spans", []string{"exporter", "sqlite"}},
		{4, "exporter_sent_spans", []string{"exporter", b.exporter}},
		{2, "exporter_send_failed_spans", []string{"exporter", b.exporter}},
	} {
		a.awaitMetric(want.value, "otelcol_"+want.name, want.labels...)
	}
}

func TestMetrics_AStockReaderWorksToo(t *testing.T) {
	address := freeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	a := startAgentcol(t, "--set=service.telemetry.metrics.readers=[{pull: {exporter: {prometheus: {host: "+host+", port: "+port+"}}}}]")
	a.SendEvents(numberedCalls("r", 0, 3, 0))
	a.awaitMetric(3, "agentcol_model_calls_total")
	a.UI = address
	a.awaitMetric(3, "agentcol_model_calls_total")
}

func TestMetrics_PrometheusRunsTheDashboard(t *testing.T) {
	prometheus := needTool(t, "prometheus")
	b, a := newMockBackend(t, tempo).Listen(), newAgentcol(t)
	a.Start(a.aimAt(b.config, b)...)
	dir, address := t.TempDir(), freeAddress(t)
	config := filepath.Join(dir, "prometheus.yml")
	if err := os.WriteFile(config, []byte("scrape_configs: [{job_name: agentcol, scrape_interval: 250ms, static_configs: [{targets: ['"+a.UI+"']}]}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	runServer(t, exec.Command(prometheus, "--config.file="+config, "--storage.tsdb.path="+dir, "--web.listen-address="+address), "http://"+address+"/-/ready")
	variables := strings.NewReplacer("$agent", `shop \"1\"|other`, "$__rate_interval", "1m", "$__range", "1m")
	query := func(expr string) []gjson.Result {
		status, body := fetch(http.DefaultClient, "http://"+address+"/api/v1/query?query="+url.QueryEscape(variables.Replace(expr)), "")
		if status != http.StatusOK {
			t.Fatalf("%s: %s", expr, body)
		}
		return gjson.Get(body, "data.result.#.value.1").Array()
	}

	runs := 0
	runOnce := func() {
		runs++
		a.SendEvents(strings.ReplaceAll(`
			{"type":"llm_call",RUN,"model":"gpt-4o","latency_ms":700,"input":"`+madeUpKey+`","usage":{"prompt_tokens":1000,"completion_tokens":50,"prompt_tokens_details":{"cached_tokens":500}}}
			{"type":"llm_call",RUN,"model":"gpt-4o","latency_ms":700,"status":"error"}
			{"type":"llm_call",RUN,"model":"our-own","latency_ms":700,"usage":{"prompt_tokens":10,"completion_tokens":5}}
			{"type":"tool_call",RUN,"tool":"search","latency_ms":80,"status":"error"}
			{"type":"run_error",RUN,"message":"gave up"}`, "RUN", fmt.Sprintf(`"run_id":"r%d","agent":"shop \"1\""`, runs)))
		time.Sleep(100 * time.Millisecond)
	}
	// A rate needs a series to grow between two scrapes.
	eventually(t, "several scrapes", func() bool { runOnce(); return len(query("changes(agentcol_runs_total[1m]) > 2")) > 0 })

	dashboard := gjson.Parse(readFile(t, "../deploy/grafana/dashboard.json"))
	queries := dashboard.Get("panels.#.targets.#.expr|@flatten").Array()
	if len(queries) < 20 {
		t.Fatalf("found only %d queries in the dashboard", len(queries))
	}
	for _, expr := range queries {
		// Nothing is refused here, and the queue may be empty.
		mayBeZero := strings.Contains(expr.Str, "refused") || strings.Contains(expr.Str, "queue")
		if values := query(expr.Str); !slices.ContainsFunc(values, func(v gjson.Result) bool { return v.Float() > 0 || (mayBeZero && v.Str == "0") }) {
			t.Errorf("%s gives %v", expr.Str, values)
		}
	}
	eventually(t, "the last scrape", func() bool { return query("sum(agentcol_runs_total)")[0].Int() == int64(runs) })
	summary := runJSON[model.Summary](a, "summary")
	for expr, want := range map[string]float64{
		"sum(agentcol_input_tokens_total + agentcol_output_tokens_total)": float64(summary.TotalTokens),
		"sum(agentcol_cost_usd_total)":                                    *summary.CostUSD,
		`count(agentcol_cost_usd_total{agent=~"$agent"})`:                 1,
		"histogram_quantile(0.5, agentcol_tool_duration_seconds_bucket)":  0.075,
	} {
		if got := query(expr); len(got) != 1 || math.Abs(got[0].Float()-want) > 1e-9 {
			t.Errorf("%s: got %v, want %v", expr, got, want)
		}
	}
}
