package demo

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

// OpenAI's own client judges the wire format in e2e/sdks. The runs themselves are checked in e2e, on a real collector.
func TestChat_NamesItsRunsAsTheCallerAsks(t *testing.T) {
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	var starts []object
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for dec := json.NewDecoder(r.Body); dec.More(); {
			if e := (object{}); dec.Decode(&e) == nil && e["type"] == "run_start" {
				starts = append(starts, e)
			}
		}
		_, _ = io.WriteString(w, "{}")
	}))
	defer collector.Close()
	chat := NewChat(collector.URL)
	chat.clock = &pastClock{at: time.Now()}

	post := func(body string, header http.Header) int {
		request, reply := httptest.NewRequest(http.MethodPost, "/v1/chat/completions", strings.NewReader(body)), httptest.NewRecorder()
		request.Header = header
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("X-Session-Id", "s1")
		request.Host = "127.0.0.1"
		chat.ServeHTTP(reply, request)
		return reply.Code
	}
	const body = `{"user":"u1","messages":[{"role":"assistant","content":"Hello."},{"role":"user","content":[{"type":"text","text":"天气?"}]}]}`
	got := []int{
		post(body, http.Header{"Traceparent": {"00-" + traceID + "-00f067aa0ba902b7-01"}}),
		post(body, http.Header{"X-User-Id": {"u2"}}),
		post("{}", http.Header{}),
	}
	if want := []int{http.StatusOK, http.StatusOK, http.StatusBadRequest}; !slices.Equal(got, want) {
		t.Errorf("got the statuses %v, want %v", got, want)
	}

	if err := chat.Close(); err != nil || len(starts) != 2 {
		t.Fatalf("%d runs, %v", len(starts), err)
	}
	if first := starts[0]; first["run_id"] != traceID || first["session_id"] != "s1" || first["user_id"] != "u1" || first["input"] != "天气?" {
		t.Errorf("first run: %v", first)
	}
	if second := starts[1]; second["run_id"] == traceID || second["user_id"] != "u2" {
		t.Errorf("second run: %v", second)
	}
}
