package diagnose_test

import (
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
