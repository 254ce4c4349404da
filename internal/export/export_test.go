package export_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/export"
	"github.com/agentcol/agentcol/internal/store"
)

// storeWith holds the run "r", with one tool call for each result.
func storeWith(t *testing.T, tool string, results ...string) *store.Store {
	t.Helper()
	s, err := store.Open(filepath.Join(t.TempDir(), "test.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	td := ptrace.NewTraces()
	for i, result := range results {
		rs := td.ResourceSpans().AppendEmpty()
		rs.Resource().Attributes().PutStr(attr.ServiceName, fmt.Sprint("service-", i%3))
		span := rs.ScopeSpans().AppendEmpty().Spans().AppendEmpty()
		span.SetTraceID(pcommon.TraceID{1})
		span.SetSpanID(pcommon.SpanID{1, byte(i)})
		span.SetStartTimestamp(pcommon.Timestamp(1e18 + int64(i)))
		_ = span.Attributes().FromRaw(map[string]any{attr.RunID: "r", attr.Kind: "tool", attr.ToolName: tool, attr.ToolResult: result})
	}
	if err := s.WriteTraces(t.Context(), td); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestMarkdown_KeepsTextAsText(t *testing.T) {
	var out strings.Builder
	if err := export.Markdown(t.Context(), &out, storeWith(t, "`<img src=x>\n# a", "```\n![x](y)\n````"), "r"); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"## Step 0: tool `` `<img src=x> # a ``\n", "\n`````text\n```\n![x](y)\n````\n`````\n"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, out.String())
		}
	}
}

func TestOTLPJSON_SplitsALargeRun(t *testing.T) {
	var out strings.Builder
	if err := export.OTLPJSON(t.Context(), &out, storeWith(t, "t", slices.Repeat([]string{strings.Repeat("x", 1e6)}, 5)...), "r"); err != nil {
		t.Fatal(err)
	}
	var counts []int
	for line := range strings.Lines(out.String()) {
		td, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		counts = append(counts, td.SpanCount())
	}
	if !slices.Equal(counts, []int{2, 2, 1}) {
		t.Errorf("spans per line: %v", counts)
	}
}

// send exports the run to a server that checks each request and lets answer reply to it.
func send(t *testing.T, s *store.Store, limit int, answer func(w http.ResponseWriter, size int, td ptrace.Traces)) (export.Sent, error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		zipped, err := gzip.NewReader(r.Body)
		if err != nil || r.URL.Path != "/otlp/v1/traces" || r.Header.Get("X-Key") != "k" {
			t.Errorf("request to %s with %v: %v", r.URL, r.Header, err)
			return
		}
		body, _ := io.ReadAll(zipped)
		td, err := (&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(body)
		if err != nil {
			t.Error(err)
		}
		answer(w, len(body), td)
	}))
	defer server.Close()
	sender, err := export.NewSender(t.Context(), export.Destination{URL: server.URL + "/otlp/", Headers: map[string]string{"X-Key": "k"}, MaxRequestBytes: limit, RetryFor: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	defer sender.Close(t.Context())
	err = sender.Send(t.Context(), s, "r")
	if err == nil {
		err = sender.Flush(t.Context())
	}
	return sender.Sent(), err
}

func TestSender_BoundsRequestsAndRetries(t *testing.T) {
	const limit = 10_000
	results := make([]string, 201)
	for i := range results {
		results[i] = strings.Repeat("x", 7*i)
	}
	results[100] = strings.Repeat("x", 2*limit)
	requests, services := 0, map[pcommon.SpanID]string{}
	sent, err := send(t, storeWith(t, "t", results...), limit, func(w http.ResponseWriter, size int, td ptrace.Traces) {
		requests++
		if requests == 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		} else if size > limit {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		for _, rs := range td.ResourceSpans().All() {
			for _, span := range rs.ScopeSpans().At(0).Spans().All() {
				services[span.SpanID()] += fmt.Sprint(rs.Resource().Attributes().AsRaw()[attr.ServiceName])
			}
		}
	})
	if err != nil || sent != (export.Sent{Spans: 200, Rejected: 1}) || len(services) != 200 || requests > 25 {
		t.Fatalf("sent %+v, %v; %d spans arrived in %d requests", sent, err, len(services), requests)
	}
	for id, service := range services {
		if service != fmt.Sprint("service-", id[1]%3) {
			t.Errorf("span %d arrived under %s", id[1], service)
		}
	}
}

func TestSender_ReportsRefusals(t *testing.T) {
	s := storeWith(t, "t", "a", "b", "c")
	sent, err := send(t, s, 1e6, func(w http.ResponseWriter, _ int, _ ptrace.Traces) { w.WriteHeader(http.StatusUnauthorized) })
	if err == nil || !strings.Contains(err.Error(), "401") || sent.Spans != 0 {
		t.Errorf("401: sent %+v, %v", sent, err)
	}
	requests := 0
	sent, err = send(t, s, 1e6, func(w http.ResponseWriter, _ int, _ ptrace.Traces) {
		requests++
		w.Header().Set("Location", "/v1/traces?again")
		w.WriteHeader(http.StatusTemporaryRedirect)
	})
	if err == nil || !strings.Contains(err.Error(), "307") || sent.Spans != 0 || requests != 1 {
		t.Errorf("redirect: sent %+v in %d requests, %v", sent, requests, err)
	}
	sent, err = send(t, s, 1e6, func(w http.ResponseWriter, _ int, _ ptrace.Traces) {
		reply := ptraceotlp.NewExportResponse()
		reply.PartialSuccess().SetRejectedSpans(2)
		body, _ := reply.MarshalProto()
		w.Header().Set("Content-Type", "application/x-protobuf")
		_, _ = w.Write(body)
	})
	if err != nil || sent != (export.Sent{Spans: 1, Rejected: 2}) {
		t.Errorf("partial success: sent %+v, %v", sent, err)
	}
}
