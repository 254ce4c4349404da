package diagnose_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/diagnose"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/querytest"
)

const (
	start = `"type":"run_start","input":"refund order 7"`
	end   = `"type":"run_end"`
	llm   = `"type":"llm_call","model":"gpt-4o","usage":{"input_tokens":1000,"output_tokens":100}`
)

func TestInspect_AnAbortIsNoFailure(t *testing.T) {
	const failedTool = `"type":"tool_call","tool":"build","status":"error","result":`
	for name, c := range map[string]struct {
		events []string
		status model.RunStatus
		errors int64
	}{
		"Ctrl-C":                       {[]string{llm, `"type":"run_error","error_type":"KeyboardInterrupt"`}, model.RunStopped, 0},
		"a cancelled task":             {[]string{failedTool + `"CancelledError"`, end + `,"status":"failed","error":"asyncio.CancelledError"`}, model.RunStopped, 0},
		"a stop button":                {[]string{llm + `,"status":"error","error":"APIUserAbortError: Request was aborted."`, end}, model.RunStopped, 0},
		"Esc in a coding agent":        {[]string{failedTool + `"[Request interrupted by user for tool use]"`, llm, end}, model.RunCompleted, 0},
		"a tool's own time limit":      {[]string{failedTool + `"AbortError: This operation was aborted"`, llm, end}, model.RunCompleted, 1},
		"the run's time limit":         {[]string{llm, `"type":"run_error","message":"AbortError: aborted due to timeout"`}, model.RunFailed, 1},
		"an order that a user gave up": {[]string{failedTool + `"order 7 was cancelled by the user"`, llm, end}, model.RunCompleted, 1},
	} {
		t.Run(name, func(t *testing.T) {
			d, v, err := diagnose.Inspect(t.Context(), querytest.Load(t, querytest.Events("r", slices.Concat([]string{start}, c.events)...)), "r")
			if err != nil {
				t.Fatal(err)
			}
			if d.Status != c.status || d.Errors != c.errors || v.Healthy != (c.errors == 0) {
				t.Errorf("the run is %s with %d errors: %+v", d.Status, d.Errors, v)
			}
		})
	}
}

func TestInspect_ReadsTheReplyToAFailure(t *testing.T) {
	const ask = llm + `,"output":{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"get_order","arguments":"{}"}}]}`
	const told = llm + `,"input":[{"role":"tool","tool_call_id":"c","content":"Error: order not found"}]`
	for _, steps := range [][]string{{ask, querytest.Tool("get_order", `{}`, `"Error: order not found"`), llm}, {ask, told}} {
		for reply, healthy := range map[string]bool{"There is no such order.": true, "Your order is on its way.": false} {
			events := slices.Concat([]string{start}, steps, []string{end})
			events[len(steps)] += `,"output":"` + reply + `"`
			_, v, err := diagnose.Inspect(t.Context(), querytest.Load(t, querytest.Events("r", events...)), "r")
			if err != nil || v.Healthy != healthy || !strings.Contains(v.WhatWentWrong, "order not found") {
				t.Errorf("%d steps, %q: got %+v, %v", len(steps), reply, v, err)
			}
		}
	}
}

func labelled(run, outcome string) string {
	return querytest.Events(run, `"type":"label","name":"outcome","value":"`+outcome+`"`)
}

func TestInspect_WeighsLabelsAndGoodRuns(t *testing.T) {
	const none = -1
	tool := querytest.Tool
	look, refund, more := tool("get_order", `{"id":7}`, `"paid"`), tool("refund", `{"amount":20}`, `"done"`), tool("refund", `{"amount":25}`, `"done"`)
	down := tool("get_stock", `{}`, `"HTTP 503"`) + `,"status":"error"`
	mail := func(body string) string {
		return tool("send_mail", `{"to":"ann","body":"`+body+`, and thank you for shopping with us today"}`, `1`)
	}
	type steps = []string
	for name, c := range map[string]struct {
		good             []steps
		run              steps
		label            string
		healthy          bool
		step             int
		confidence, says string
	}{
		"nothing to go by":           {nil, steps{refund}, "", true, none, "low", "No fault shows in the trace. The answer was not checked."},
		"labelled bad":               {nil, steps{refund}, "bad", false, none, "low", "labelled outcome=bad, but no step explains it"},
		"labelled bad, with a fault": {nil, steps{llm, down, llm}, "bad", false, 1, "high", "labelled outcome=bad. At step 1"},
		"labelled good":              {[]steps{{refund}}, steps{more, down}, "good", true, none, "high", "labelled outcome=good"},
		"the same changes":           {[]steps{{look, refund}}, steps{refund}, "", true, none, "medium", "same changes as the good run good0"},
		"in spite of a fault":        {[]steps{{refund}}, steps{down, llm, refund}, "", true, none, "medium", "same changes"},
		"in other words":             {[]steps{{mail("Hello")}}, steps{mail("Hi")}, "", true, none, "medium", "same changes"},
		"no changes prove nothing":   {[]steps{{look}}, steps{llm}, "", true, none, "low", "not checked"},
		"another change":             {[]steps{{refund}}, steps{look, more}, "", false, 1, "low", "amount is 25 here and 20 in the good run"},
		"than two that agree":        {[]steps{{refund}, {look, refund}}, steps{look, more}, "", false, 1, "medium", "all 2 good runs"},
		"than two that do not":       {[]steps{{refund}, {mail("Hi")}}, steps{more}, "", true, none, "low", "differ among themselves"},
		"a change left out":          {[]steps{{refund}}, steps{llm, look, llm}, "", false, 2, "low", "ended without the good run's call refund"},
		"because of a fault":         {[]steps{{refund}}, steps{llm, down, llm}, "", false, 1, "high", "ended without"},
		"a change before a fault":    {[]steps{{refund}}, steps{more, down, llm}, "", false, 0, "low", "Later: at step 1"},
		"bad, with other look-ups":   {[]steps{{look}}, steps{llm, tool("get_order", `{"id":8}`, `1`)}, "bad", false, 1, "low", "id is 8"},
		"bad, with the same calls":   {[]steps{{refund}}, steps{refund}, "bad", false, none, "low", "no step explains it"},
	} {
		t.Run(name, func(t *testing.T) {
			events := querytest.Events("r", slices.Concat(steps{start}, c.run, steps{end})...)
			if c.label != "" {
				events += labelled("r", c.label)
			}
			for i, good := range c.good {
				id := fmt.Sprint("good", i)
				events += querytest.Events(id, slices.Concat(steps{start}, good, steps{end})...) + labelled(id, "good")
			}
			_, v, err := diagnose.Inspect(t.Context(), querytest.Load(t, events), "r")
			if step := *cmp.Or(v.FirstBadStep, new(none)); err != nil || v.Healthy != c.healthy || step != c.step || v.Confidence != c.confidence || !strings.Contains(v.WhatWentWrong, c.says) {
				t.Errorf("got %v, step %d, %s: %s (%v)", v.Healthy, step, v.Confidence, v.WhatWentWrong, err)
			}
		})
	}
}
