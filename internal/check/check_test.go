package check_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/check"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/querytest"
)

const (
	start = `"type":"run_start","input":"refund order 7"`
	end   = `"type":"run_end"`
	llm   = `"type":"llm_call","model":"gpt-4o","latency_ms":500,"usage":{"input_tokens":1000,"output_tokens":100}`
)

var (
	tool    = querytest.Tool
	look    = tool("get_order", `{"id":7}`, `"paid"`)
	refund  = tool("refund", `{"id":7,"amount":20}`, `"done"`)
	notify  = tool("send_mail", `{"to":"ann","body":"hello"}`, `"sent"`)
	login   = tool("login", `{"user":"ann","password":"hunter2-hunter2"}`, `"ok"`)
	bare    = `"type":"tool_call","tool":"refund"`
	nothing = check.Options{}
)

func run(steps ...string) []string { return slices.Concat([]string{start}, steps, []string{end}) }

// asks is a model call that asks for a refund, in a run that reports no tools.
func asks(id string, amount int) string {
	return fmt.Sprintf(llm+`,"output":{"role":"assistant","tool_calls":[{"id":%q,"function":{"name":"refund","arguments":"{\"amount\":%d}"}}]}`, id, amount)
}

func source(t *testing.T, prefix string, runs ...[]string) check.Source {
	t.Helper()
	var events string
	for i, run := range runs {
		events += querytest.Events(fmt.Sprint(prefix, i), run...)
	}
	db := querytest.Load(t, events)
	list, _, err := db.Runs(t.Context(), query.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	return check.Source{DB: db, Runs: list}
}

func TestRun(t *testing.T) {
	usual := [][]string{run(llm, look, refund, notify, llm)}
	told := llm + `,"input":[{"role":"tool","tool_call_id":"a","content":"Error: too much"}]`
	for name, c := range map[string]struct {
		good [][]string
		run  []string
		opts check.Options
		// want is the result, its first bad step and words of its reasons.
		want string
	}{
		"another order and other look-ups": {usual, run(notify, tool("get_user", `{}`, `1`), refund), nothing, "passed"},
		"another argument":                 {usual, run(llm, tool("refund", `{"amount":25,"id":7}`, `"done"`), notify), nothing, "failed 1 amount is 25 here and 20 in the good run"},
		"a call made twice":                {usual, run(refund, notify, refund), nothing, "failed 2 one call more"},
		"a call left out":                  {usual, run(llm, notify, llm), nothing, "failed 2 without the good run's call refund(amount=20, id=7)"},
		"a failed call does not count":     {usual, run(tool("refund", `{"id":8}`, `"Error: no order"`), refund+`,"status":"denied"`, refund, notify), nothing, "passed"},
		"nor stands for a good one":        {usual, run(refund+`,"status":"error"`, notify, llm), nothing, "failed 2 without"},
		"any good run will do":             {[][]string{run(refund), run(notify)}, run(notify), nothing, "passed"},
		"the step that departs from all":   {[][]string{run(refund), run(notify)}, run(notify, refund), nothing, "failed 1 refund"},
		"a run that crashed":               {[][]string{run(look, llm), run(refund)}, []string{start, look, `"type":"run_error","message":"boom"`}, nothing, "failed 1 ended as failed"},
		"chosen tools":                     {usual, run(refund), check.Options{Tools: []string{"refund"}}, "passed"},
		"every tool":                       {usual, run(refund, notify), check.Options{Tools: []string{"*"}}, "failed 1 get_order"},
		"ignored arguments":                {usual, run(refund, tool("send_mail", `{"to":"ann","body":"hi"}`, `1`)), check.Options{IgnoreArgs: []string{"body"}}, "passed"},
		"an agent that only reads":         {[][]string{run(look)}, run(tool("get_order", `{"id":8}`, `1`)), nothing, "failed 0 id is 8"},
		"another task":                     {usual, []string{`"type":"run_start","input":"hello"`, llm, end}, nothing, "not judged no good run has its prompt"},
		"another task, strictly":           {usual, []string{`"type":"run_start","input":"hello"`, llm, end}, check.Options{Strict: true}, "failed no good run"},
		"masked arguments":                 {[][]string{run(login)}, run(login), nothing, "not judged masked or cut"},
		"masked, but ignored":              {[][]string{run(login)}, run(login), check.Options{IgnoreArgs: []string{"password"}}, "passed"},
		"masked, and another user":         {[][]string{run(login)}, run(strings.Replace(login, "ann", "bob", 1)), nothing, `failed 0 user is "bob"`},
		"arguments not recorded":           {[][]string{run(refund)}, run(bare), nothing, "not judged were not recorded"},
		"not recorded, and one too many":   {[][]string{run(bare)}, run(bare, bare), nothing, "failed 1 one call more"},
		"only the model is traced":         {[][]string{run(asks("a", 20))}, run(asks("b", 25)), nothing, "failed 0 amount is 25"},
		"and it was told of a failure":     {[][]string{run(asks("a", 20))}, run(asks("a", 25), told, asks("b", 20)), nothing, "passed"},
		"and without its content":          {[][]string{run(asks("a", 20))}, run(llm + `,"finish_reason":"tool_calls"`), nothing, "not judged which is not on record"},
		"prompts that start alike": {
			[][]string{{`"type":"run_start","input":"` + strings.Repeat("so ", 500) + `a"`, refund, end}},
			[]string{`"type":"run_start","input":"` + strings.Repeat("so ", 500) + `b"`, refund, end}, nothing, "not judged no good run"},
		"prompts that were masked": {
			[][]string{{`"type":"run_start","input":"password=hunter2-one"`, refund, end}},
			[]string{`"type":"run_start","input":"password=hunter2-two"`, refund, end}, nothing, "not judged prompt was masked"},

		"nothing to judge by":         {nil, run(llm), nothing, "not judged neither a baseline nor a limit"},
		"tools, but no baseline":      {nil, run(llm), check.Options{Tools: []string{"refund"}, MaxCost: new(1.0)}, "not judged no baseline"},
		"within every limit":          {nil, run(llm), check.Options{MaxCost: new(0.0035), MaxTokens: new(int64(1100)), MaxDuration: time.Minute, NoFindings: []string{"warn"}}, "passed"},
		"too many tokens":             {nil, run(llm, llm, llm), check.Options{MaxTokens: new(int64(2000))}, "failed 1 3,300 tokens"},
		"too dear":                    {nil, run(llm, llm), check.Options{MaxCost: new(0.0)}, "failed 0 over the limit"},
		"too slow":                    {nil, run(llm, llm), check.Options{MaxDuration: time.Second}, "failed took 3"},
		"a finding":                   {nil, run(llm, refund+`,"status":"error"`), check.Options{NoFindings: []string{"error"}}, "failed 1 tool_error"},
		"an unknown cost cannot pass": {usual, run(refund, notify, strings.Replace(llm, "gpt-4o", "ours", 1)), check.Options{MaxCost: new(1.0)}, "not judged cost is not known"},
		"unknown tokens cannot pass":  {nil, run(`"type":"llm_call"`), check.Options{MaxTokens: new(int64(5))}, "not judged tokens are not known"},
		"but their lower bound fails": {nil, run(llm, `"type":"llm_call"`), check.Options{MaxTokens: new(int64(5))}, "failed 0 ≥1,100"},
		"a limit, and no good run":    {usual, []string{`"type":"run_start","input":"hello"`, llm, end}, check.Options{MaxCost: new(1.0)}, "passed no good run"},
	} {
		t.Run(name, func(t *testing.T) {
			report, err := check.Run(t.Context(), source(t, "run", c.run), c.opts, source(t, "good", c.good...))
			if err != nil {
				t.Fatal(err)
			}
			r := report.Runs[0]
			head := r.Word()
			if r.FirstBadStep != nil {
				head += fmt.Sprint(" ", *r.FirstBadStep)
			}
			words, ok := strings.CutPrefix(c.want, head)
			if !ok || !strings.Contains(strings.Join(r.Reasons, "\n"), strings.TrimSpace(words)) || report.Passed != (c.want == "passed") {
				t.Errorf("got %s %q, want %s", head, r.Reasons, c.want)
			}
		})
	}
}

func TestRun_NoRunsDoNotPass(t *testing.T) {
	report, err := check.Run(t.Context(), source(t, "run"), check.Options{MaxCost: new(1.0)}, source(t, "good", run(refund)))
	if err != nil || report.Passed || !slices.Contains(report.Notes, "there are no runs to judge") {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestRun_RefusesWhatCouldNeverFail(t *testing.T) {
	runs := source(t, "run", run(refund, notify))
	for want, opts := range map[string]check.Options{
		`did you mean "send_mail"`: {Tools: []string{"refund", "sendMail"}},
		`did you mean "refund"`:    {Tools: []string{"refnud"}},
		"is no finding":            {NoFindings: []string{"tool_lop"}},
		"nor a pattern":            {Tools: []string{"["}},
		"0 or more":                {MaxCost: new(-1.0)},
	} {
		if _, err := check.Run(t.Context(), runs, opts, runs); !errors.Is(err, query.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
