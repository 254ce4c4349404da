//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// postWith sends a body with headers given as pairs of name and value.
func postWith(t *testing.T, url string, body []byte, headers ...string) (status int, reply string) {
	r, _ := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func gzipped(text string) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	w.Close()
	return out.Bytes()
}

func TestLimits_InputPastEachIsRefused(t *testing.T) {
	a := startAgentcol(t)
	events, traces := "http://"+a.Events+"/v1/events", "http://"+a.HTTP+"/v1/traces"
	wrap := func(message []byte, fields ...protowire.Number) string {
		for _, field := range fields {
			message = protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), message)
		}
		return string(message)
	}
	const asJSON, asProto = "application/json", "application/x-protobuf"
	for _, c := range []struct{ url, contentType, body, want string }{
		{events, asJSON, strings.Repeat(" ", 200<<20), "max_request_body_size"},
		{events, asJSON, `{"type":"t","v":"` + strings.Repeat("x", 17<<20) + `"}`, "larger than 16 MiB"},
		{events, asJSON, `{"type":"t","v":` + strings.Repeat("[", 10<<20), "nested more than 200"},
		{events, asJSON, `{"type":"t"` + strings.Repeat(`,"k":1`, 2<<20) + "}", "more than 10000 fields"},
		{events, asJSON, strings.Repeat(`{"type":"t"}`, 1<<20), "max_events_per_request"},
		{events, asJSON, strings.Repeat("x\n", 5<<20), "max_events_per_request"},
		{traces, asProto, strings.Repeat("x", 200<<20), "max_request_body_size"},
		{traces, asProto, wrap(bytes.Repeat([]byte(wrap(nil, 2)), 9<<20), 2, 1), "records"},
		{traces, asJSON, `{"resourceSpans":[{"resource":{"attributes":[{"value":` + strings.Repeat(`{"arrayValue":{"values":[`, 800_000), "nested more than 100"},
	} {
		status, reply := postWith(t, c.url, gzipped(c.body), "Content-Type", c.contentType, "Content-Encoding", "gzip")
		if status != http.StatusRequestEntityTooLarge || !strings.Contains(reply, c.want) {
			t.Errorf("%s: got %d %.300s", c.want, status, reply)
		}
	}
	a.SendEvents(`{"type":"llm_call","run_id":"r","input":"data:image/png;base64,` + strings.Repeat("AAAA", 1<<20) + `"}`)
	if storedSteps(a) != 1 {
		t.Error("want only the event with an image stored")
	}
	if peak := a.peakMemoryMB(); peak > 400 {
		t.Errorf("peak memory: %d MB", peak)
	}
}

func TestLimits_OverloadLosesNothingAndPasses(t *testing.T) {
	a := startAgentcol(t)
	body := gzipped(strings.Repeat(`{"type":"tool_call","run_id":"r","result":"`+strings.Repeat("word ", 4000)+`"}`, 400))
	var stored atomic.Int64
	var senders sync.WaitGroup
	for range 60 {
		senders.Go(func() {
			switch status, reply := postWith(t, "http://"+a.Events+"/v1/events", body, "Content-Encoding", "gzip"); status {
			case http.StatusOK:
				stored.Add(400)
			case http.StatusTooManyRequests, http.StatusServiceUnavailable:
			default:
				t.Errorf("got %d %s", status, reply)
			}
		})
	}
	senders.Wait()
	a.SendEvents(`{"type":"after"}`)
	if got := storedSteps(a); got != stored.Load()+1 || stored.Load() == 0 {
		t.Errorf("stored %d, acknowledged %d", got, stored.Load()+1)
	}
	// Taken all at once, these requests would need several gigabytes.
	if peak := a.peakMemoryMB(); peak > 600 {
		t.Errorf("peak memory: %d MB", peak)
	}
}

func TestLimits_WebPagesCannotWrite(t *testing.T) {
	a := startAgentcol(t)
	for _, url := range []string{"http://" + a.Events + "/v1/events", "http://" + a.HTTP + "/v1/traces"} {
		for header, value := range map[string]string{"Host": "site.test", "Origin": "http://site.test"} {
			if status, _ := postWith(t, url, []byte(`{"type":"t"}`), "Content-Type", "application/json", header, value); status != http.StatusForbidden {
				t.Errorf("%s with a foreign %s: %d", url, header, status)
			}
		}
	}
}

func TestLimits_NoOpenPortWithoutAuth(t *testing.T) {
	a := newAgentcol(t)
	for _, server := range []string{"agent_event", "otlp.protocols.grpc", "otlp.protocols.http"} {
		// There is no such port, so a missing check fails the test without opening one.
		args := append(a.PortArgs(), "--set=receivers."+server+".endpoint=0.0.0.0:99999")
		if _, stderr, status := a.Try(args...); status != 1 || !strings.Contains(stderr, "set auth") {
			t.Errorf("%s: status %d, %s", server, status, stderr)
		}
		args = append(args, "--set=receivers."+server+".auth.authenticator=bearertokenauth",
			"--set=extensions.bearertokenauth.token=made-up", "--set=service.extensions=[http_guard, bearertokenauth]")
		if _, stderr, _ := a.Try(args...); !strings.Contains(stderr, "invalid port") {
			t.Errorf("%s with auth did not try to listen: %s", server, stderr)
		}
	}
}
