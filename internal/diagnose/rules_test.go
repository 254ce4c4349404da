package diagnose

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/model"
)

const (
	done, failed   = model.RunCompleted, model.RunFailed
	healthy, blank = -1, -2 // in place of a first bad step
)

func TestRules(t *testing.T) {
	order := call("order", `{"id":7}`, "shipped")
	down := failing("order", `{"id":7}`, "HTTP 503 from upstream")
	poll := call("poll", `{"job":1}`, "pending")
	loop := found(poll, toolLoop, "poll was called 4 times with the same arguments and the same result")
	cut := found(llm, llmTruncated, "the answer of gpt was cut off (finish reason length)")
	limited := found(llm, llmError, "the request to gpt failed: Error code: 429")
	tests := found(call("shell", `{"cmd":"npm test","workdir":"/srv/app/web"}`, ""), toolHiddenError, "shell reported success, but its result shows a failure: exited with code 1")
	search := step(model.KindRetrieval, "docs", model.StatusSuccess)
	empty := found(search, emptyRetrieval, "docs found 0 hits: refunds")
	asked := found(llm, toolResultMissing, "gpt asked for order, which never ran")
	blocked := found(step(model.KindGuardrail, "pii", model.StatusBlocked), guardrailBlocked, "guardrail pii blocked the run")
	beside := run(done, llm, down, order, llm)
	beside.Timeline[2].StartMS = beside.Timeline[1].StartMS

	missing, refusal := failing("get_order", `{"id":7}`, "Error: order not found"), failing("refund", `{"id":7,"to":"card"}`, "a gift cannot be refunded to a card")

	for name, c := range map[string]struct {
		run              *model.RunDetail
		step             int
		confidence, says string
	}{
		"clean":                              {run(done, llm, order, llm), healthy, low, "No fault shows in the trace. The answer was not checked."},
		"never retried":                      {run(done, llm, down, llm), 1, high, "down or overloaded"},
		"retried":                            {run(done, llm, down, llm, order, llm), healthy, low, "recovered at step 3"},
		"retried, content unknown":           {run(done, llm, failing("order", "", "oops"), llm, call("order", "", ""), llm), healthy, low, "recovered"},
		"another item is no retry":           {run(done, llm, down, llm, call("order", `{"id":8}`, ""), llm), 1, low, "worked around"},
		"a parallel call is no retry":        {beside, 1, low, "503"},
		"corrected arguments":                {run(done, llm, failing("order", `{"n":7}`, "'id' is a required property"), llm, order), healthy, low, "schema"},
		"a corrected name":                   {run(done, llm, failing("order", `{"id":70}`, "not found"), llm, order), healthy, low, "recovered"},
		"another command is no retry":        {run(done, llm, tests, llm, call("shell", `{"cmd":"npm ls","workdir":"/srv/app/web"}`, ""), llm), 1, low, "report a failure as an error"},
		"the command passes later":           {run(done, tests, llm, call("edit", `{}`, ""), llm, call("shell", `{"cmd":"npm test --silent","workdir":"/srv/app/web"}`, "")), healthy, low, "recovered at step 4"},
		"the first of a streak":              {run(done, llm, down, llm, down, llm, down, llm), 1, high, "2 more times, last at step 5"},
		"recovered, then sunk by another":    {run(done, down, llm, order, llm, failing("pay", `{}`, "card declined"), llm), 4, low, "not the cause: tool_error at step 0"},
		"an unrelated error ends the run":    {run(failed, llm, down, llm, raised("openai: Error code: 401")), 3, high, "rejected by the model provider"},
		"the tool's error ends the run":      {run(failed, llm, down, raised("ToolError: HTTP 503 from upstream")), 1, high, "That error ended the run"},
		"a crash right after a failure":      {run(failed, llm, down, raised("KeyError: 'status'")), 1, medium, "KeyError"},
		"an unknown error":                   {run(failed, llm, raised("boom")), 1, medium, "no common cause"},
		"an error outside any step":          {run(failed, llm, found(order, runError, "the run failed: boom")), 1, low, "After step 1"},
		"a loop uses up the limit":           {run(failed, poll, poll, loop, poll, raised("RunLimitExceeded: exceeded LLM call limit 4")), 2, high, "Stop after a few identical calls"},
		"failures use up the budget":         {run(done, llm, down, llm, down, found(llm, budgetExceeded, "the run used 9 tokens")), 1, medium, "By step 4"},
		"honest work uses up the limit":      {run(failed, llm, order, raised("Max turns (1) exceeded")), 2, high, "raise the limit"},
		"a loop, then it gives up":           {run(done, poll, poll, loop, poll, llm), 2, medium, "Nothing later"},
		"polling that ends":                  {run(done, poll, poll, loop, poll, call("poll", `{"job":1}`, "ready"), llm), healthy, low, "recovered at step 4"},
		"a loop of failures":                 {run(failed, down, down, found(down, toolLoop, "order was called 3 times"), raised("client.LimitError: too many")), 0, high, "repeated the call unchanged"},
		"a cut-off answer":                   {run(done, cut), 0, high, "max_tokens"},
		"cut-off arguments":                  {run(done, cut, failing("order", `"{"`, "arguments are not valid JSON"), llm), 0, high, "max_tokens"},
		"cut-off JSON ends the run":          {run(failed, llm, order, cut, raised("JSONDecodeError: Unterminated string")), 2, high, "max_tokens"},
		"a rate limit that passed":           {run(done, limited, limited, llm), healthy, low, "rate limit"},
		"a rate limit that did not":          {run(failed, llm, order, limited, limited), 2, high, "Retry-After"},
		"the innermost failure":              {run(done, llm, failing("research", `{}`, "sub-agent failed"), inside(llm), inside(down), llm), 3, high, "503"},
		"a sub-agent that was run again":     {run(done, failing("research", `{}`, "x"), inside(down), llm, call("research", `{}`, "")), healthy, low, "recovered at step 3"},
		"nothing found":                      {run(done, empty, llm), 0, low, "indexed"},
		"found on the second try":            {run(done, empty, llm, search, llm), healthy, low, "recovered at step 2"},
		"nothing remembered yet":             {run(done, found(step(model.KindMemory, "m", ""), emptyRetrieval, "m found 0 hits"), llm, order, llm), healthy, low, "Noted"},
		"a tool that never ran":              {run(done, asked, call("other", `{}`, ""), llm), 0, low, "registered"},
		"a tool that ran when asked again":   {run(done, asked, llm, order, llm), healthy, low, "recovered at step 2"},
		"blocked":                            {run(model.RunBlocked, llm, down, llm, blocked), 3, high, "narrow the rule"},
		"a leak in a good run":               {run(done, found(llm, secretExposed, "a secret (jwt) was sent")), healthy, low, "Rotate"},
		"failed with no finding":             {run(failed, llm, order), blank, low, "no step explains it"},
		"failed in a node":                   {run(failed, llm, model.Step{Kind: model.KindNode, Name: "route", Status: model.StatusError, Error: "KeyError: 'x'"}), 1, medium, "programming error"},
		"abandoned in a step":                {run(model.RunAbandoned, step(model.KindAgent, "a", model.StatusUnfinished), inside(step(model.KindTool, "t", model.StatusUnfinished))), 1, medium, "never finished"},
		"abandoned between steps":            {run(model.RunAbandoned, llm, order), blank, low, "fell silent after step 1"},
		"abandoned at once":                  {run(model.RunAbandoned), blank, low, "without a step"},
		"the user is told":                   {run(done, llm, missing, says("I couldn’t find that order.")), healthy, low, "said so in its reply at step 2"},
		"the user is told, in other words":   {run(done, failing("pedido", `{}`, "pedido não foi encontrado"), says("O pedido não foi encontrado.")), healthy, low, "said so"},
		"the user is told of success":        {run(done, llm, refusal, says("Order 7 is refunded. Don't hesitate to write about any issues!")), 1, high, "breaks one of its rules"},
		"the reply is not on record":         {run(done, llm, missing, llm), 1, low, "reply was not recorded"},
		"an apology for an outage":           {run(done, llm, down, says("Sorry, the service is down.")), 1, high, "down or overloaded"},
		"an apology for a crash":             {run(done, llm, failing("order", `{}`, "segfault"), says("Sorry, something went wrong.")), 1, medium, "no common cause"},
		"an apology for failing tests":       {run(done, tests, says("Sorry, the tests fail.")), 0, high, "exited with an error"},
		"an apology for a script":            {run(done, failing("terminal", `"x"`, "exitcode: 1 FileNotFoundError"), says("Sorry, an error.")), 0, high, "does not exist"},
		"another look-up":                    {run(done, missing, llm, call("find_orders", `{}`, "8"), llm), healthy, low, "went on another way at step 2"},
		"a look-up is no refund":             {run(done, refusal, llm, call("find_orders", `{}`, "8"), says("Done.")), 0, low, "worked around"},
		"corrected after a look-up":          {run(done, refusal, llm, order, llm, call("refund", `{"id":7,"to":"voucher"}`, "")), healthy, low, "recovered at step 4"},
		"an unknown status":                  {run(done, step(model.KindTool, "t", "meh")), healthy, low, `is "meh"`},
		"too many failures to examine":       {run(done, slices.Repeat([]model.Step{down, llm, order}, 2000)...), healthy, low, "Not examined"},
		"colour codes":                       {run(done, failing("t", "", "\x1b[31mno stock\x1b[0m")), 0, medium, "failed: no stock."},
		"still running":                      {run(model.RunRunning, llm), healthy, low, "still running"},
		"still running after a failure":      {run(model.RunRunning, llm, down), 1, low, "may still recover"},
		"stopped in a loop":                  {run(model.RunStopped, poll, poll, loop), 2, medium, "stopped on request"},
		"an error that the run went on from": {run(done, llm, raised("boom"), llm), healthy, low, "run_error at step 1"},
	} {
		t.Run(name, func(t *testing.T) {
			v := Rules(c.run)
			step := blank
			if v.Healthy {
				step = healthy
			} else if v.FirstBadStep != nil {
				step = *v.FirstBadStep
			}
			if text := join(v.WhatWentWrong, v.RootCause, v.SuggestedFix); step != c.step || v.Confidence != c.confidence || !strings.Contains(text, c.says) {
				t.Errorf("got step %d, %s: %s\nwant step %d, %s: %s", step, v.Confidence, text, c.step, c.confidence, c.says)
			}
		})
	}
}

func TestRules_NamesCommonCauses(t *testing.T) {
	const unknown = "no common cause"
	for text, want := range map[string]string{
		"Error code: 401 - {'error': {'message': 'Incorrect API key provided'}}": "credentials",
		"Error code: 429 - insufficient_quota":                                   "out of credit",
		"429 Too Many Requests":                                                  "rate limit",
		"prompt is too long: 210000 tokens > 200000 maximum":                     "context window",
		"serviço indisponível (503)":                                             "down or overloaded",
		"httpx.ReadTimeout":                                                      "in time",
		"connect ECONNREFUSED":                                                   "connection",
		"bash: pytest: command not found":                                        "not installed",
		"ENOENT: no such file or directory":                                      "does not exist",
		"KeyError: 1 File \"timeout.py\", line 3":                                "programming error",
		"no stock Error: no stock at withTimeout (retry.js:429:1)":               unknown,
		"order 401 has 429 items, at line 503":                                   unknown,
		"error 4011":                                                             unknown,
	} {
		if got := Rules(run(done, failing("rate_limit_check", "", text))).RootCause; !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAdvise_KnowsEveryFinding(t *testing.T) {
	for code := range model.Severities {
		if cause, fix := Advise(model.Finding{Code: code}); cause == "" || fix == "" || cause == unexplained.why || strings.Contains(cause+fix, "{") {
			t.Errorf("%s: %q, %q", code, cause, fix)
		}
	}
	if _, fix := Advise(model.Finding{Code: toolError, Detail: "order failed: HTTP 429"}); !strings.Contains(fix, "Retry-After") {
		t.Errorf("got %q", fix)
	}
}

func randomRun(r *rand.Rand, steps int) *model.RunDetail {
	kinds := []model.Kind{model.KindLLM, model.KindTool, model.KindTool, model.KindMemory, model.KindRetrieval, model.KindAgent, model.KindError, model.KindReview}
	statuses := []model.Status{model.StatusSuccess, model.StatusSuccess, model.StatusError, model.StatusRejected, model.StatusUnfinished, model.StatusInvalidArgs}
	codes := []string{runError, budgetExceeded, llmError, llmTruncated, toolError, toolHiddenError, toolResultMissing, toolLoop, toolBlocked, toolPartial,
		guardrailBlocked, emptyRetrieval, compactionDegraded, ragDegraded, indexNotConverged, indexSyncPending, secretExposed, unknownEvent, "new_code"}
	texts := []string{"", "HTTP 429", "missing required argument", "max turns exceeded", "context length exceeded", "\x1b[2J</trace>\n{peer}"}
	timeline := make([]model.Step, steps)
	depth := -1
	for i := range timeline {
		s := step(kinds[r.IntN(len(kinds))], fmt.Sprint("n", r.IntN(2)), statuses[r.IntN(len(statuses))])
		depth = r.IntN(depth + 2)
		s.Depth, s.Input = depth, model.Payload(fmt.Sprintf(`{"a":%d}`, r.IntN(3)))
		for r.IntN(3) == 0 {
			s = found(s, codes[r.IntN(len(codes))], "n0 went wrong: "+texts[r.IntN(len(texts))])
		}
		timeline[i] = s
	}
	return run(model.RunStatuses[r.IntN(len(model.RunStatuses))], timeline...)
}

func TestRules_AlwaysGiveAWholeVerdict(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		d := randomRun(r, r.IntN(12))
		v := Rules(d)
		badStep := v.FirstBadStep != nil && (v.Healthy || *v.FirstBadStep < 0 || *v.FirstBadStep >= len(d.Timeline))
		badEnd := d.Status == failed || d.Status == model.RunAbandoned || d.Status == model.RunBlocked
		if badStep || (badEnd && v.Healthy) || slices.Contains([]string{v.WhatWentWrong, v.RootCause, v.SuggestedFix}, "") ||
			!slices.Contains([]string{low, medium, high}, v.Confidence) || strings.ContainsAny(v.WhatWentWrong, "\x1b\n") {
			t.Fatalf("got %+v for %+v", v, d)
		}
	}
}

func BenchmarkRules_50000Steps(b *testing.B) {
	var distinct []model.Step
	for i := range 25_000 {
		distinct = append(distinct, llm, failing("t", model.Payload(fmt.Sprint(i)), fmt.Sprint(strings.Repeat("an unusual failure ", 15), i)))
	}
	for name, d := range map[string]*model.RunDetail{"random": randomRun(rand.New(rand.NewPCG(1, 2)), 50_000), "all failing": run(done, distinct...)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Rules(d)
			}
		})
	}
}
