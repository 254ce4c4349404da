package textsearch_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agentcol/agentcol/internal/textsearch"
)

func first(query, raw string) string {
	for match := range textsearch.Compile(query).FindInJSON(raw, true) {
		return match.Text
	}
	return ""
}

func TestPattern_FindInJSON(t *testing.T) {
	for _, c := range []struct{ query, raw, want string }{
		{"WEATHER in", `[{"role":"user","content":"The Weather In Porto"}]`, "Weather In"},
		{"北京", `{"city":"\u5317\u4EAC"}`, "北京"},
		{"北京", `"{\"city\":\"\\u5317\\u4eac\"} "`, "北京"},
		{"SÃO", `"s\u00e3o"`, "são"},
		{"привет", `"ПРИВЕТ"`, "ПРИВЕТ"},
		{"😀", `"\ud83d\ude00"`, "😀"},
		{`a "b" <c>`, `"a \"b\" \u003cc\u003e"`, `a "b" <c>`},
		{"9007199254740993", `{"id":9007199254740993}`, "9007199254740993"},
		{"order_id", `{"order_id":1}`, "order_id"},
		{"user", `[{"role":"user","content":"hi"}]`, ""},
		{"text", `[{"role":"user","parts":[{"type":"text","content":"hi"}]}]`, ""},
		{"admin", `[{"name":"ann","role":"admin"}]`, "admin"},
		{"invoice", `{"rows":[{"type":"invoice"}]}`, "invoice"},
		{"order_id", `[{"order_id":1}]`, "order_id"},
		{`"a": 1`, `"{\"a\": 1}"`, `"a": 1`},
		{"a.c", `"abc"`, ""},
		{"100%", `"1000"`, ""},
	} {
		if got := first(c.query, c.raw); got != c.want {
			t.Errorf("%q in %s: found %q, want %q", c.query, c.raw, got, c.want)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("a<b", "Ünï\n", "\\")
	f.Fuzz(func(t *testing.T, before, query, after string) {
		if query == "" || !utf8.ValidString(before+query+after) || !utf8.ValidString(query) || strings.ContainsRune(query, utf8.RuneError) {
			t.Skip()
		}
		raw, _ := json.Marshal([]string{before + query + after})
		if match := first(query, string(raw)); !strings.EqualFold(match, query) {
			t.Errorf("%q in %s: found %q", query, raw, match)
		}
	})
}
