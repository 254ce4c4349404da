package textsearch_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agentcol/agentcol/internal/textsearch"
)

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
		{"a.c", `"abc"`, ""},
		{"100%", `"1000"`, ""},
	} {
		if _, got, _, _ := textsearch.Compile(c.query).FindInJSON(c.raw); got != c.want {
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
		if _, match, _, _ := textsearch.Compile(query).FindInJSON(string(raw)); !strings.EqualFold(match, query) {
			t.Errorf("%q in %s: found %q", query, raw, match)
		}
	})
}
