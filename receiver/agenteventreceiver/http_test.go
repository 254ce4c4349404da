package agenteventreceiver

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/agentcol/agentcol/internal/drops"
)

type server struct {
	sink
	t         *testing.T
	address   string
	telemetry *componenttest.Telemetry
}

func serve(t *testing.T, change func(*server, *Config)) *server {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	s := &server{t: t, address: free.Addr().String(), telemetry: componenttest.NewTelemetry()}
	factory, config := NewFactory(), createDefaultConfig().(*Config)
	config.Server.NetAddr.Endpoint = s.address
	if change != nil {
		change(s, config)
	}
	settings := receivertest.NewNopSettings(factory.Type())
	settings.TelemetrySettings = s.telemetry.NewTelemetrySettings()
	r, _ := factory.CreateTraces(t.Context(), settings, config, &s.sink)
	if err := r.Start(t.Context(), componenttest.NewNopHost()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(r.Shutdown(context.Background()), r.Shutdown(context.Background()), s.telemetry.Shutdown(context.Background())); err != nil {
			t.Error(err)
		}
	})
	drops.Take()
	return s
}

type answer struct {
	status           int
	body, retryAfter string
}

// post takes headers as pairs of name and value.
func (s *server) post(body string, headers ...string) answer {
	r, _ := http.NewRequest(http.MethodPost, "http://"+s.address+"/v1/events", strings.NewReader(body))
	r.Close = true
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded") // curl's default.
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		s.t.Error(err)
		return answer{}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return answer{response.StatusCode, strings.TrimSpace(string(text)), response.Header.Get("Retry-After")}
}

func (s *server) counted(name, cause string) (n int64) {
	counter, _ := s.telemetry.GetMetric(name)
	sum, _ := counter.Data.(metricdata.Sum[int64])
	for _, point := range sum.DataPoints {
		if label, _ := point.Attributes.Value("cause"); label.AsString() == cause {
			n += point.Value
		}
	}
	return n
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	w.Close()
	return out.String()
}

const good = `{"type":"a","run_id":"r"}` + "\n"

func TestPost_StoresGoodLinesAndNamesBadOnes(t *testing.T) {
	s := serve(t, nil)
	got := s.post(zipped(good+"{}\n"+`{"type":"b","traceparent":"own"}`), "Content-Encoding", "gzip", "traceparent", "header")
	if want := (answer{status: 200, body: `{"accepted":2,"rejected":[{"line":2,"error":"the event has no \"type\""}],"stop":[]}`}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := strings.Join(s.values("traceparent"), " "); got != "header own" {
		t.Errorf("traceparents: %s", got)
	}
	if s.counted("otelcol_receiver_agent_event_rejected_events", "invalid_event") != 1 || s.counted("otelcol_receiver_accepted_spans", "") != 2 || drops.Take()["invalid_event"] != 1 {
		t.Error("the events were not counted")
	}
}

func TestPost_Refusals(t *testing.T) {
	s := serve(t, func(_ *server, c *Config) {
		c.Strict, c.MaxEventsPerRequest, c.Server.MaxRequestBodySize = true, 3, 1000
	})
	padded := good + strings.Repeat(" ", 1000)
	for want, c := range map[string]struct {
		got    answer
		status int
	}{
		"no usable event":        {s.post(""), 400},
		"must be a JSON object":  {s.post("type=a"), 400},
		"strict is set":          {s.post(good + "{}"), 400},
		"unexpected EOF":         {s.post(zipped(good)[:30], "Content-Encoding", "gzip"), 400},
		"unsupported":            {s.post(good, "Content-Encoding", "rot13"), 400},
		"max_events_per_request": {s.post(strings.Repeat(good, 4)), 413},
		"max_request_body_size":  {s.post(padded), 413},
		"larger than 1000 bytes": {s.post(zipped(padded), "Content-Encoding", "gzip"), 413},
		"nested more than":       {s.post(`{"v":` + strings.Repeat("[", 900)), 413},
		"allowed_hosts":          {s.post(good, "Host", "site.test"), 403},
		"another origin":         {s.post(good, "Origin", "http://site.test"), 403},
	} {
		if c.got.status != c.status || !strings.Contains(c.got.body, want) || c.got.retryAfter != "" {
			t.Errorf("got %v, want %d and %q", c.got, c.status, want)
		}
	}
	if n := s.counted("otelcol_receiver_agent_event_refused_requests", "request_too_large"); n != 3 || s.types() != "" {
		t.Errorf("counted %d requests as too large, and passed on %q", n, s.types())
	}
	if got := s.post(strings.Repeat(good, 3)); got.status != 200 {
		t.Errorf("at the limit: %v", got)
	}
}

func TestPost_SaysWhetherToRetry(t *testing.T) {
	locked := serve(t, func(s *server, _ *Config) { s.before = func() error { return errors.New("locked") } })
	if got := locked.post(good + "{}"); got.status != 503 || got.retryAfter == "" || len(drops.Take()) != 0 {
		t.Errorf("a passing failure: %v", got)
	}
	never := serve(t, func(s *server, _ *Config) {
		s.before = func() error { return consumererror.NewPermanent(errors.New("never")) }
	})
	if got := never.post(good); got.status != 400 || got.retryAfter != "" {
		t.Errorf("a permanent failure: %v", got)
	}
}

func TestPost_ADenseBodyIsReadWholeOnce(t *testing.T) {
	s := serve(t, nil)
	if got := s.post(strings.Repeat(good, 5000) + "{}"); !strings.HasPrefix(got.body, `{"accepted":5000,`) || len(s.values("type")) != 5000 || drops.Take()["invalid_event"] != 1 {
		t.Errorf("got %v, and passed on %d events", got, len(s.values("type")))
	}
}

func TestPost_OverloadIsRefusedAndPasses(t *testing.T) {
	entered, proceed := make(chan bool, 2), make(chan bool)
	s := serve(t, func(s *server, c *Config) {
		c.MaxBytesInFlight = int64(len(good)) - 1
		s.before = func() error { entered <- true; <-proceed; return nil }
	})
	held := make(chan answer)
	go func() { held <- s.post(good) }()
	<-entered
	if got := s.post(good); got.status != 429 || got.retryAfter == "" {
		t.Errorf("under load: %v", got)
	}
	close(proceed)
	if first, later := <-held, s.post(good); first.status != 200 || later.status != 200 {
		t.Errorf("got %v, then %v", first, later)
	}
}

func TestPost_AStalledBodyTimesOut(t *testing.T) {
	s := serve(t, func(_ *server, c *Config) { c.Server.ReadTimeout = 200 * time.Millisecond })
	conn, err := net.Dial("tcp", s.address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n"+good)
	if reply, _ := io.ReadAll(conn); !bytes.HasPrefix(reply, []byte("HTTP/1.1 408")) || s.types() != "" {
		t.Errorf("got %s, and passed on %q", reply, s.types())
	}
}
