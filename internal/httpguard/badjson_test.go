package httpguard_test

import (
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/httpguard"
)

func spanRequest(span string) string {
	return `{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"fine"},` + span + `]}]}]}`
}

func TestExplainOTLPJSON(t *testing.T) {
	const second = "not valid OTLP JSON: resourceSpans[0].scopeSpans[0].spans[1]"
	for body, want := range map[string]string{
		spanRequest(`{"name":"fine"}`) + "\n":                         "",
		spanRequest(`{"traceId":"c2VjcmV0c2VjcmV0c2VjcmV0"}`):         second + ".traceId must be 32 hex digits, not base64",
		spanRequest(`{"name":"a","spanId":"secret"}`) + "\r\n":        second + ".spanId must be 16 hex digits, not base64",
		spanRequest(`{"startTimeUnixNano":"secret"}`):                 second + ".startTimeUnixNano has a value of the wrong type or form",
		spanRequest(`{"attributes":{"secret":1}}`):                    second + ".attributes has a value of the wrong type or form",
		spanRequest(`{"attributes":[{"key":"k","value":"secret"}]}`):  second + ".attributes[0].value has a value of the wrong type or form",
		spanRequest(`{"attributes":[{},{"value":{"intValue":1.5}}]}`): second + ".attributes[1].value.intValue has a value of the wrong type or form",
		"{\n  \"resourceSpans\": [secret]}":                           "not valid JSON at line 2, column 21: unexpected character",
		`{"resourceSpans":[`:                                          "not valid JSON at line 1, column 19: it ends too soon",
		"{}\n{}":                                                      "not valid JSON at line 2, column 1: more follows the request; send one at a time",
		"\xef\xbb\xbf{}":                                              "not valid JSON at line 1, column 1: it starts with a byte order mark",
		`[{}]`:                                                        "not valid OTLP JSON: a request is one object",
	} {
		if got := httpguard.ExplainOTLPJSON("traces", []byte(body)); got != want || strings.Contains(got, "secret") {
			t.Errorf("%s\n got %s\nwant %s", body, got, want)
		}
	}
}

func FuzzExplainOTLPJSON(f *testing.F) {
	f.Add(spanRequest(`{"attributes":[{"value":{"intValue":1.5}}]}`))
	f.Add(` {"resourceSpans":7} `)
	f.Fuzz(func(t *testing.T, body string) {
		if _, err := httpguard.CheckOTLPJSON([]byte(body)); err != nil {
			return
		}
		if got := httpguard.ExplainOTLPJSON("traces", []byte(body)); got != "" && !strings.HasPrefix(got, "not valid") {
			t.Errorf("got %q", got)
		}
	})
}
