package compare_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/compare"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/querytest"
)

const (
	start = `"type":"run_start","input":"refund order 7"`
	end   = `"type":"run_end","output":"Done."`
	llm   = `"type":"llm_call","model":"gpt-4o","usage":{"input_tokens":1000,"output_tokens":100}`
)

var (
	tool   = querytest.Tool
	find   = tool("find", `{"q":1,"n":2}`, `"found"`)
	user   = tool("get_user", `{"id":1}`, `"ann"`)
	refund = tool("refund", `{"amount":20}`, `"done"`)
)

func run(steps ...string) []string { return slices.Concat([]string{start}, steps, []string{end}) }

func load(t *testing.T, a, b []string) query.Reader {
	return querytest.Load(t, querytest.Events("a", a...)+querytest.Events("b", b...))
}

func compared(t *testing.T, db query.Reader) compare.Result {
	t.Helper()
	r, err := compare.Stored(t.Context(), db, "a", "b")
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestStored(t *testing.T) {
	long, large := strings.Repeat("é", 500), strings.Replace(llm, "gpt-4o", "gpt-5", 1)
	secret := func(password string) string { return tool("login", `{"password":"`+password+`"}`, `"ok"`) }
	asks := func(amount string) string {
		return llm + `,"output":{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"refund","arguments":"{\"amount\":` + amount + `}"}}]}`
	}
	for name, c := range map[string]struct {
		a, b     []string
		likeness compare.Likeness
		// rows has a ! after those that matter.
		rows, says string
	}{
		"a model's wording and key order": {run(llm+`,"output":"a"`, find), run(llm+`,"output":"b"`, tool("find", `{"n": 2, "q": 1}`, `"found"`)), "same", "same same", "same steps"},
		"another turn":                    {run(llm, find), run(llm, find, llm), "similar", "same same only_b", "1 small difference"},
		"look-ups in another order":       {run(find, user, refund), run(user, find, refund), "similar", "", "that matters"},
		"other look-ups, the same change": {run(find, refund), run(user, refund), "similar", "only_a only_b same", "that matters"},
		"a further look-up":               {run(find), run(find, user), "similar", "same only_b", "that matters"},
		"an error that was corrected":     {run(refund), run(tool("refund", `{"amount":99}`, `"Error: too much"`), refund), "similar", "", "that matters"},
		"other look-ups, and no change":   {run(find), run(user), "different", "only_a! only_b!", "only A has the call find(n=2, q=1)"},
		"the change comes before look-ups": {run(find, refund), run(user, tool("refund", `{"amount":25}`, `"done"`)), "different", "only_a only_b changed!",
			"step 1 of A and step 1 of B: tool refund differs in its input: amount is 20 in A and 25 in B"},
		"a change left out":         {run(find, refund), run(find), "different", "same only_a!", "only A has the call refund"},
		"a failure":                 {run(find), run(find + `,"status":"error"`), "different", "changed!", "only in B, find failed"},
		"large integers":            {run(tool("t", `9007199254740993`, `1`)), run(tool("t", `9007199254740992`, `1`)), "different", "changed!", `993" in A`},
		"after a long common start": {run(tool("t", `"`+long+`x"`, `1`)), run(tool("t", `"`+long+`y"`, `1`)), "different", "changed!", `éy" in B`},
		"another model alone":       {run(llm, llm), run(large, large), "different", "changed! changed", "model: gpt-4o in A, gpt-5 in B"},
		"what another model led to": {run(llm, refund), run(large), "different", "changed! only_a!", "only A has the call"},
		"only the model is traced":  {run(asks("20")), run(asks("25")), "different", "changed!", "amount is 20 in A"},

		"an empty result":    {run(find), run(tool("find", `{"q":1,"n":2}`, `""`)), "different", "changed!", `it is "found" in A and absent in B`},
		"a null result":      {run(tool("find", `{"q":1,"n":2}`, `null`)), run(find), "different", "changed!", "differs in its output"},
		"only the answer":    {run(find), []string{start, find, `"type":"run_end","output":"No."`}, "similar", "same", "their answers differ"},
		"no answer":          {run(find), []string{start, find, `"type":"run_end"`}, "different", "same", "their answers differ"},
		"only the status":    {run(find), []string{start, find, end + `,"status":"stopped"`}, "different", "same", "A is completed and B is stopped"},
		"only the prompt":    {run(find), []string{`"type":"run_start","input":"hi"`, find, end}, "different", "same", "their prompts differ"},
		"masked values":      {run(secret("hunter2-one")), run(secret("hunter2-two")), "unknown", "unknown", "cannot be compared"},
		"content not stored": {run(find), run(`"type":"tool_call","tool":"find"`), "unknown", "unknown", "cannot be compared"},
	} {
		t.Run(name, func(t *testing.T) {
			r := compared(t, load(t, c.a, c.b))
			var rows []string
			for _, row := range r.Rows {
				rows = append(rows, string(row.State)+map[bool]string{true: "!"}[row.Matters])
			}
			if got := strings.Join(rows, " "); r.Likeness != c.likeness || !strings.Contains(r.Summary, c.says) || (c.rows != "" && got != c.rows) {
				t.Errorf("got %s, rows %q: %s\nwant %s, rows %q: %s", r.Likeness, got, r.Summary, c.likeness, c.rows, c.says)
			}
		})
	}
}

func TestStored_SupportAccessCannotKnow(t *testing.T) {
	for _, steps := range [][]string{{llm}, {llm, refund}} {
		other := slices.Clone(steps)
		other[len(other)-1] = strings.Replace(other[len(other)-1], "20", "25", 1)
		if r := compared(t, access.Withhold(load(t, run(steps...), run(other...)))); r.Likeness != compare.Undecided {
			t.Errorf("got %s: %s", r.Likeness, r.Summary)
		}
	}
}

func TestStored_WhatIsNotKnownHasNoChange(t *testing.T) {
	for second, want := range map[string][2]bool{llm: {true, true}, strings.Replace(llm, "gpt-4o", "ours", 1): {true, false}, `"type":"llm_call"`: {false, false}} {
		c := compared(t, load(t, run(llm), run(llm, second))).Changes
		if got := [2]bool{c.TotalTokens != nil && *c.TotalTokens == 1100, c.CostUSD != nil && *c.CostUSD > 0}; got != want || (c.CostUSD != nil) != want[1] || (c.TotalTokens != nil) != want[0] {
			t.Errorf("%s: got %+v", second, c)
		}
	}
}
