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
	"github.com/agentcol/agentcol/internal/playground"
)

const (
	hello    = `{"messages":[{"role":"user","content":"hello"}]}`
	agentKey = "blue-horse"
)

func withAgent(t *testing.T, agent http.HandlerFunc) (fixture, *httptest.Server) {
	server := httptest.NewServer(agent)
	t.Cleanup(server.Close)
	f := newFixture(t, func(s *Settings) {
		s.Playground = &playground.Config{Endpoint: server.URL + "/v1/", Model: "mine", APIKey: agentKey, User: "u1"}
	})
	t.Cleanup(f.server.Close)
	return f, server
}

func replying(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Location", "/moved")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func whole(choice string) http.HandlerFunc {
	return replying(http.StatusOK, "application/json", `{"choices":[{`+choice+`}]}`)
}

func streamed(choice string) http.HandlerFunc {
	return replying(http.StatusOK, "text/event-stream", `data: {"choices":[{`+choice+"}]}\n\ndata: [DONE]\n\n")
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
	var text string
	for line := range strings.Lines(stream) {
		text += firstEvent(line).Get("text").Str
	}
	if text != "你好\n" {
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
		`{"text":"whole"}`:                    replying(200, "application/json", `{"choices":[{"message":{"content":"whole"}}]}`),
		"401 Unauthorized: check playground":  replying(401, "application/json", `{"error":{"message":"bad key"}}`),
		"500 Internal Server Error: no *** ":  replying(500, "application/json", `{"detail":"no `+agentKey+` here"}`),
		"307 Temporary Redirect":              replying(307, "text/plain", ""),
		"not answer with a chat completion":   replying(200, "text/html", "<html>"),
		"failed: overloaded":                  replying(200, "text/event-stream", "data: {\"error\":{\"message\":\"overloaded\"}}\n\n"),
		"Bad Gateway: upstream said no":       replying(502, "text/plain", "upstream said no\n"),
		`Request: {\"message\":\"too long\"}`: replying(400, "application/json", `{"message":"too long"}`),
		"failed: out of memory":               replying(200, "text/event-stream", "event: error\ndata: out of memory\n\n"),
		`"text":"I cannot."`:                  whole(`"message":{"content":null,"refusal":"I cannot."},"finish_reason":"stop"`),
		"The model refused":                   streamed(`"delta":{"refusal":"No"}`),
		"A content filter":                    whole(`"message":{"content":null},"finish_reason":"content_filter"`),
		"cut off at the limit":                streamed(`"delta":{"content":"Once"},"finish_reason":"length"`),
		"still reasoning":                     streamed(`"delta":{"reasoning_content":"Hm"},"finish_reason":"length"`),
		"asks for a tool call":                whole(`"message":{"tool_calls":[{"id":"1"}]},"finish_reason":"tool_calls"`),
		"reply is empty":                      streamed(`"delta":{"content":""},"finish_reason":"stop"`),
		`{"text":"in parts"}`:                 whole(`"message":{"content":[{"type":"text","text":"in "},{"type":"text","text":"parts"}]}`),
		"broke off its answer":                replying(200, "text/event-stream", "data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\n"),
	} {
		f, _ := withAgent(t, agent)
		f.contains(f.want(http.StatusOK, "POST /api/playground/chat", hello), want)
	}

	f, server := withAgent(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	config := f.server.settings.Playground
	config.Timeout = 50 * time.Millisecond
	f.contains(f.want(http.StatusOK, "POST /api/playground/chat", hello), "did not finish within 50ms")
	config.Timeout = 0
	server.Close()
	f.contains(f.want(http.StatusOK, "POST /api/playground/chat", hello), server.Listener.Addr().String()+" cannot be reached")
	f.want(http.StatusBadRequest, "POST /api/playground/chat", `{"endpoint":"`+server.URL+`",`+hello[1:])
}

func TestPlayground_KeepsEachUsersSessionsApart(t *testing.T) {
	f, _ := withAgent(t, replying(200, "application/json", `{"choices":[{"message":{"content":"hi"}}]}`))
	operator := f.as(access.Operator)
	session := firstEvent(operator.want(http.StatusOK, "POST /api/playground/chat", hello)).Get("session_id").Str
	f.want(http.StatusOK, "POST /api/import", `{"run_id":"r","session_id":"`+session+`","user_id":"operator-user","type":"tool_call"}
		{"run_id":"old","session_id":"old","user_id":"operator-user","type":"tool_call","timestamp":"2026-01-01T00:00:00Z"}`)
	for want, user := range map[string]fixture{"s1": f, session: operator} {
		if own := fetch[[]model.Session](user, "GET /api/playground/sessions", ""); len(own) != 1 || own[0].Ref != want {
			t.Errorf("want only %s, got %+v", want, own)
		}
	}
	f.want(http.StatusOK, "POST /api/playground/chat", `{"session_id":"s1",`+hello[1:])
	f.want(http.StatusForbidden, "POST /api/playground/chat", `{"session_id":"`+session+`",`+hello[1:])
	operator.want(http.StatusForbidden, "POST /api/playground/chat", `{"session_id":"s1",`+hello[1:])

	namesake := f.as(access.Operator)
	if own := fetch[[]model.Session](namesake, "GET /api/playground/sessions", ""); len(own) > 0 {
		t.Errorf("a new token with the same name has %+v", own)
	}
	namesake.want(http.StatusForbidden, "GET /api/playground/sessions/"+session, "")
	namesake.want(http.StatusForbidden, "POST /api/playground/sessions/"+session+"/cancel", "")
	namesake.want(http.StatusForbidden, "POST /api/playground/chat", `{"session_id":"`+session+`",`+hello[1:])
}

func TestPlayground_ForgetsWhatIsDeleted(t *testing.T) {
	for _, deletion := range []string{"runs/r", "sessions/SESSION", "users/u1"} {
		f, _ := withAgent(t, whole(`"message":{"content":"hi"}`))
		session := firstEvent(f.want(http.StatusOK, "POST /api/playground/chat", hello)).Get("session_id").Str
		f.want(http.StatusOK, "POST /api/import", `{"run_id":"r","session_id":"`+session+`","user_id":"u1","type":"tool_call"}`)
		f.contains(f.want(http.StatusOK, "GET /api/playground/sessions/"+session, ""), `"prompt":"hello"`, `"ref":"r"`)
		f.want(http.StatusNoContent, "DELETE /api/"+strings.ReplaceAll(deletion, "SESSION", session), "")
		if got := f.want(http.StatusOK, "GET /api/playground/sessions/"+session, "") + f.want(http.StatusOK, "GET /api/playground/sessions", ""); strings.Contains(got, "hello") {
			t.Errorf("after deleting %s: %s", deletion, got)
		}
	}
}

func TestTokens_TheLastAdminStays(t *testing.T) {
	f := newFixture(t, closedGate)
	first := fetch[[]access.Grant](f.as(access.Admin), "GET /api/tokens", "")
	own := f.grant(access.Admin, 0)
	f.token = own.Token
	f.grant(access.Admin, -time.Hour)
	for _, other := range first {
		f.want(http.StatusNoContent, "DELETE /api/tokens/"+other.ID, "")
	}
	f.contains(f.want(http.StatusConflict, "DELETE /api/tokens/"+own.ID, ""), "last admin")
	f.want(http.StatusOK, "GET /api/tokens", "")
}
