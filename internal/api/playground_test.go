package api

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/model"
)

const (
	hello    = `{"messages":[{"role":"user","content":"hello"}]}`
	agentKey = "blue-horse"
)

func withAgent(t *testing.T, agent http.HandlerFunc) (fixture, *httptest.Server) {
	server := httptest.NewServer(agent)
	t.Cleanup(server.Close)
	return newFixture(t, func(s *Settings) {
		s.Playground = &Playground{Endpoint: server.URL + "/v1/", Model: "mine", APIKey: agentKey, User: "u1"}
	}), server
}

func replying(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Location", "/moved")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func firstEvent(stream string) gjson.Result { return gjson.Parse(strings.TrimPrefix(stream, "data: ")) }

func TestChat_CarriesTraceSessionAndUser(t *testing.T) {
	requests := make(chan string, 2)
	f, _ := withAgent(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- fmt.Sprintln(r.URL.Path, r.Header.Get("Traceparent"), r.Header.Get("X-Session-Id"), r.Header.Get("X-User-Id"), r.Header.Get("Authorization"), string(body))
		replying(http.StatusOK, "text/event-stream; charset=utf-8",
			": ping\r\n\r\ndata: {\"choices\":[{\"delta\":{\"content\":\"你\"}}]}\r\n\r\ndata:{\"choices\":[{\"delta\":{\"content\":\"好\\n\"}}]}\n\ndata: [DONE]\n\n")(w, r)
	})
	stream := f.want(http.StatusOK, "POST /api/playground/chat", hello)
	if want := "data: {\"text\":\"你\"}\n\ndata: {\"text\":\"好\\n\"}\n\n"; !strings.HasSuffix(stream, want) {
		t.Errorf("got %s", stream)
	}
	session, trace := firstEvent(stream).Get("session_id").Str, firstEvent(stream).Get("trace_id").Str
	want := regexp.MustCompile("^/v1/chat/completions 00-" + trace + "-[0-9a-f]{16}-01 " + session + " u1 Bearer " + agentKey)
	got := <-requests
	if !want.MatchString(got) || len(trace) != 32 {
		t.Errorf("the agent got %s", got)
	}
	f.contains(got, `"model":"mine"`, `"user":"u1"`, `"stream":true`, `"content":"hello"`)

	next := firstEvent(f.want(http.StatusOK, "POST /api/playground/chat", `{"session_id":"`+session+`",`+hello[1:]))
	if next.Get("session_id").Str != session || next.Get("trace_id").Str == trace {
		t.Errorf("want the same session and a fresh trace, got %s", next.Raw)
	}
}

func TestChat_SaysWhatTheAgentDid(t *testing.T) {
	for want, agent := range map[string]http.HandlerFunc{
		`{"text":"whole"}`:                   replying(200, "application/json", `{"choices":[{"message":{"content":"whole"}}]}`),
		"401 Unauthorized: check playground": replying(401, "application/json", `{"error":{"message":"bad key"}}`),
		"500 Internal Server Error: no *** ": replying(500, "application/json", `{"detail":"no `+agentKey+` here"}`),
		"307 Temporary Redirect":             replying(307, "text/plain", ""),
		"not answer with a chat completion":  replying(200, "text/html", "<html>"),
		"failed: overloaded":                 replying(200, "text/event-stream", "data: {\"error\":{\"message\":\"overloaded\"}}\n\n"),
		"broke off its answer":               replying(200, "text/event-stream", "data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\n"),
	} {
		f, _ := withAgent(t, agent)
		f.contains(f.want(http.StatusOK, "POST /api/playground/chat", hello), want)
	}

	f, server := withAgent(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	playground := f.server.settings.Playground
	playground.Timeout = 50 * time.Millisecond
	f.contains(f.want(http.StatusOK, "POST /api/playground/chat", hello), "did not finish within 50ms")
	playground.Timeout = 0
	server.Close()
	f.contains(f.want(http.StatusOK, "POST /api/playground/chat", hello), server.Listener.Addr().String()+" cannot be reached")
	f.want(http.StatusBadRequest, "POST /api/playground/chat", `{"endpoint":"`+server.URL+`",`+hello[1:])
}

func TestPlayground_KeepsEachUsersSessionsApart(t *testing.T) {
	f, _ := withAgent(t, replying(200, "application/json", `{"choices":[{"message":{"content":"hi"}}]}`))
	operator := f.as(access.Operator)
	session := firstEvent(operator.want(http.StatusOK, "POST /api/playground/chat", hello)).Get("session_id").Str
	// The agent reports the session, but no user.
	f.want(http.StatusOK, "POST /api/import", `{"run_id":"r","session_id":"`+session+`","type":"tool_call"}`)
	for want, user := range map[string]fixture{"s1": f, session: operator} {
		if own := fetch[[]model.Session](user, "GET /api/playground/sessions", ""); len(own) != 1 || own[0].Ref != want {
			t.Errorf("want only %s, got %+v", want, own)
		}
	}
	f.want(http.StatusOK, "POST /api/playground/chat", `{"session_id":"s1",`+hello[1:])
	f.want(http.StatusForbidden, "POST /api/playground/chat", `{"session_id":"`+session+`",`+hello[1:])
	operator.want(http.StatusForbidden, "POST /api/playground/chat", `{"session_id":"s1",`+hello[1:])
}
