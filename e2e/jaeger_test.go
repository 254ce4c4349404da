//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/spantest"
)

// jaeger is a real Jaeger v2: $AGENTCOL_JAEGER, or what `make .tools/jaeger` built.
type jaeger struct {
	t           *testing.T
	path        string
	otlp, query string
}

// withJaeger gives a Jaeger that is still down, and a collector set up for it.
func withJaeger(t *testing.T) (*jaeger, *agentcol) {
	a := newAgentcol(t)
	j := &jaeger{t, needTool(t, cmp.Or(os.Getenv("AGENTCOL_JAEGER"), "../.tools/jaeger")), freeAddress(t), freeAddress(t)}
	a.Env = []string{"JAEGER_ENDPOINT=" + j.otlp}
	return j, a
}

func (j *jaeger) Start() {
	cmd := exec.Command(j.path, "--config=testdata/jaeger.yaml")
	cmd.Env = []string{"OTLP_ADDRESS=" + j.otlp, "QUERY_ADDRESS=" + j.query}
	runServer(j.t, cmd, "http://"+j.query+"/api/services")
}

type jaegerSpan struct {
	TraceID, SpanID, OperationName string
	// StartTime and Duration are in microseconds.
	StartTime, Duration int64
	References          []struct{ RefType, TraceID, SpanID string }
	Tags                []struct {
		Key   string
		Value any
	}
}

func (s jaegerSpan) tag(key string) string {
	for _, tag := range s.Tags {
		if tag.Key == key {
			return fmt.Sprint(tag.Value)
		}
	}
	return ""
}

func (s jaegerSpan) parent() string {
	for _, ref := range s.References {
		if ref.RefType == "CHILD_OF" && ref.TraceID == s.TraceID {
			return ref.SpanID
		}
	}
	return ""
}

// Await reads every span through the query API, once there are n.
func (j *jaeger) Await(n int) (spans []jaegerSpan) {
	j.t.Helper()
	eventually(j.t, fmt.Sprintf("%d spans in Jaeger", n), func() bool {
		byID := map[string]jaegerSpan{}
		_, services := fetch(http.DefaultClient, "http://"+j.query+"/api/services", "")
		for _, service := range gjson.Get(services, "data").Array() {
			_, body := fetch(http.DefaultClient, fmt.Sprintf("http://%s/api/traces?service=%s&limit=1000&start=1&end=%d",
				j.query, service.Str, time.Now().AddDate(50, 0, 0).UnixMicro()), "")
			var reply struct {
				Data []struct{ Spans []jaegerSpan }
			}
			if err := json.Unmarshal([]byte(body), &reply); err != nil {
				j.t.Fatalf("Jaeger answered %q", body)
			}
			for _, trace := range reply.Data {
				for _, span := range trace.Spans {
					byID[span.TraceID+span.SpanID] = span
				}
			}
		}
		spans = spans[:0]
		for _, span := range byID {
			spans = append(spans, span)
		}
		return len(spans) >= n
	})
	if len(spans) != n {
		j.t.Fatalf("Jaeger has %d spans, want %d", len(spans), n)
	}
	return spans
}

// assertRooted checks that a run is one trace, whose root spans the steps, with
// the given widths in milliseconds. It gives the root.
func assertRooted(t *testing.T, all []jaegerSpan, runID string, widths ...float64) (root jaegerSpan) {
	t.Helper()
	spans := slices.DeleteFunc(slices.Clone(all), func(s jaegerSpan) bool { return s.tag("run_id") != runID })
	i := slices.IndexFunc(spans, func(s jaegerSpan) bool { return s.tag("agentcol.role") == "root" })
	if i < 0 {
		t.Fatalf("run %s has no root", runID)
	}
	root = spans[i]
	var got, want []int64
	for _, s := range slices.Delete(spans, i, i+1) {
		if s.TraceID != root.TraceID || s.parent() != root.SpanID {
			t.Errorf("run %s: %s is not under the root", runID, s.OperationName)
		}
		if s.StartTime < root.StartTime || s.StartTime+s.Duration > root.StartTime+root.Duration+1 {
			t.Errorf("run %s: %s reaches outside the root", runID, s.OperationName)
		}
		got = append(got, (s.Duration+500)/1000)
	}
	for _, ms := range widths {
		want = append(want, int64(ms+0.5))
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("run %s: got widths of %v ms, want %v", runID, got, want)
	}
	return root
}

func TestJaeger_OneRootedTracePerRun(t *testing.T) {
	j, a := withJaeger(t)
	j.Start()
	a.Start("--config=builtin:jaeger")
	upstream := clientSpan(7, 9, 0, 0, 5000)
	upstream.Name = "POST /chat"
	sendSpans(a, upstream)
	traceparent := fmt.Sprintf("00-%s-%s-01", spantest.TraceID(7), spantest.Traces(upstream).ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).SpanID())

	a.SendEvents(`{"type":"llm_call","run_id":"alone","model":"m","latency_ms":800,"input":"key ` + madeUpKey + `"}`)
	if status, reply := postWith(t, "http://"+a.Events+"/v1/events", []byte(`[
		{"type":"llm_call","run_id":"joined","model":"m","latency_ms":300},
		{"type":"run_end","run_id":"joined"}]`), "traceparent", traceparent); status != http.StatusOK {
		t.Fatalf("got %d %s", status, reply)
	}
	a.SendEvents(`[{"type":"tool_call","run_id":"alone","tool":"search","latency_ms":120},{"type":"run_end","run_id":"alone"}]`)

	spans := j.Await(6)
	alone, joined := assertRooted(t, spans, "alone", 800, 120), assertRooted(t, spans, "joined", 300)
	if alone.parent() != "" || alone.TraceID == joined.TraceID {
		t.Error("the run with no traceparent is not a trace of its own")
	}
	request := spans[slices.IndexFunc(spans, func(s jaegerSpan) bool { return s.OperationName == upstream.Name })]
	if joined.TraceID != request.TraceID || joined.parent() != request.SpanID {
		t.Error("the run sent with a traceparent is not under the upstream span")
	}
	if all := fmt.Sprint(spans); strings.Contains(all, madeUpKey) || !strings.Contains(all, "key ***") {
		t.Error("Jaeger did not get the masked text")
	}
}

func TestJaeger_TheRootHoldsThePromptAndTheAnswer(t *testing.T) {
	j, a := withJaeger(t)
	j.Start()
	a.Start("--config=builtin:jaeger")
	for _, event := range []string{
		`{"type":"run_start","run_id":"r","agent":"helper","input":"Weather in Lisbon? ` + madeUpKey + `"}`,
		`{"type":"llm_call","run_id":"r","step_id":"1","phase":"start","model":"gpt-4o","input":"Look it up"}`,
		`{"type":"llm_call","run_id":"r","step_id":"1","output":"Sunny"}`,
		`{"type":"run_end","run_id":"r","output":"It is sunny."}`,
	} {
		a.SendEvents(event)
	}
	spans := j.Await(2)
	slices.SortFunc(spans, func(a, b jaegerSpan) int { return strings.Compare(a.OperationName, b.OperationName) })
	for i, want := range []string{"chat gpt-4o: Look it up, Sunny", "helper: Weather in Lisbon? ***, It is sunny."} {
		said := func(name string) string { return gjson.Get(spans[i].tag(name), "0.parts.0.content").Str }
		if got := fmt.Sprintf("%s: %s, %s", spans[i].OperationName, said("gen_ai.input.messages"), said("gen_ai.output.messages")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if all := fmt.Sprint(spans); strings.Count(all, "Lisbon") != 1 || strings.Count(all, "Sunny") != 1 {
		t.Errorf("content is there twice: %s", all)
	}
	if stored := a.Run("export", "r", "--format=otlp"); strings.Count(stored, `"agentcol.event.type"`) != 4 {
		t.Errorf("SQLite lacks some of the events:\n%s", stored)
	}
}

// Each client's content is there once, and each run's root says what was asked.
func TestJaeger_Captures(t *testing.T) {
	for _, name := range allCaptures(t) {
		if !strings.HasPrefix(name, "..") {
			continue
		}
		t.Run(filepath.Base(name), func(t *testing.T) {
			j, a := withJaeger(t)
			j.Start()
			a.Start("--config=builtin:jaeger")
			a.Replay(captureFiles(t, name)...)
			n := 0
			for _, run := range namedRuns(a) {
				n += strings.Count(a.Run("export", run.Ref, "--format=otlp"), `"startTimeUnixNano"`)
			}
			for _, s := range j.Await(n) {
				in, out := s.tag("gen_ai.input.messages"), s.tag("gen_ai.output.messages")
				if s.parent() == "" && (!strings.Contains(in, "A-1001") || gjson.Get(out, "0.finish_reason").Str == "") {
					t.Errorf("the root %s has the prompt %q and the answer %q", s.OperationName, in, out)
				}
				const prompt = "Where is order A-1001?"
				if strings.Contains(in, prompt) && strings.Count(fmt.Sprint(s), prompt) > strings.Count(in, prompt) {
					t.Errorf("%s has the prompt twice: %v", s.OperationName, s)
				}
			}
		})
	}
}

// agentmaker's exporter makes each event a trace of its own, of no width, and never ends a run.
func TestJaeger_AgentmakerCapture(t *testing.T) {
	j, a := withJaeger(t)
	j.Start()
	a.Start("--config=builtin:jaeger")
	a.Replay(captureFiles(t, "agentmaker-otlp")...)
	a.Stop() // Closes the runs, whose roots are sent now or after the restart.
	a.Start("--config=builtin:jaeger")

	runs := namedRuns(a)
	if len(runs) != 12 {
		t.Fatalf("got %d runs, want 12", len(runs))
	}
	spans := j.Await(int(storedSteps(a)) + len(runs))
	traces := map[string]bool{}
	for _, run := range runs {
		var widths []float64
		for _, step := range runJSON[model.RunDetail](a, "show", run.Ref).Timeline {
			widths = append(widths, step.DurationMS)
		}
		root := assertRooted(t, spans, *run.RunID, widths...)
		if traces[root.TraceID] || root.parent() != "" || root.Duration == 0 {
			t.Errorf("run %s does not have a trace and a root of its own", run.Ref)
		}
		traces[root.TraceID] = true
	}
	for i, secret := range readTruth(t, "agentmaker-otlp").Secrets {
		if strings.Contains(fmt.Sprint(spans), secret) {
			t.Errorf("secret %d is in Jaeger", i)
		}
	}
}

func TestJaeger_AHugeSpanCostsNoOthers(t *testing.T) {
	j, a := withJaeger(t)
	j.Start()
	a.Start("--config=builtin:jaeger")
	sendBatch(a, aroundAHugeSpan()...)
	j.Await(200)
}

func TestJaeger_CatchesUpAcrossARestart(t *testing.T) {
	j, a := withJaeger(t)
	a.Start("--config=builtin:jaeger")
	sendSpans(a, chats(0, 50, madeUpKey)...)
	eventually(t, "a warning", func() bool { return strings.Contains(a.Log(), "not taking data") })
	a.Stop()
	a.AssertAbsent(madeUpKey)
	a.Start("--config=builtin:jaeger")
	j.Start()
	j.Await(50)
}

func TestJaeger_BesideGrafanaAndDatadog(t *testing.T) {
	j, a := withJaeger(t)
	j.Start()
	grafana, datadog := newMockBackend(t, grafanaCloud).Listen(), newMockBackend(t, datadogIntake).Listen()
	a.Start(a.aimAt("all", grafana, datadog)...)
	sendBatch(a, chats(0, 20, "to all")...)
	j.Await(20)
	grafana.Await(20)
	datadog.Await(20)
	if got := storedSteps(a); got != 20 {
		t.Errorf("SQLite has %d steps, want 20", got)
	}
}
