package sessionfile_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/export"
)

func trajectory(ids, more string, steps ...string) string {
	return `{"schema_version":"ATIF-v1.7",` + ids + `"agent":{"name":"solver","version":"3","model_name":"gpt-5"},"steps":[` + strings.Join(steps, ",") + "]" + more + "}"
}

const task = `{"step_id":1,"timestamp":@0,"source":"user","message":"solve"}`

func TestATIF_ImportAndExport(t *testing.T) {
	const want = `
solve in s: completed after 900ms
  llm gpt-5 100+10
  tool ask
    agent solver
      llm gpt-5-mini 30+3
  tool shell error
  llm gpt-5 200+20`
	sub := trajectory(`"trajectory_id":"sub",`, "", `{"timestamp":@200,"source":"user","message":"part"}`,
		`{"timestamp":@300,"source":"agent","model_name":"gpt-5-mini","message":"Half.","metrics":{"prompt_tokens":30,"completion_tokens":3}}`)
	db := expect(t, want, fileOf("trajectory.json", trajectory(`"session_id":"s",`, `,"subagent_trajectories":[`+sub+"]", task,
		`{"source":"agent","is_copied_context":true,"message":"Before.","metrics":{"prompt_tokens":999}}`,
		`{"timestamp":@100,"source":"agent","message":"","reasoning_content":"Hmm.","metrics":{"prompt_tokens":100,"cached_tokens":40,"completion_tokens":10,"cost_usd":0.5},`+
			`"tool_calls":[{"tool_call_id":"a","function_name":"ask","arguments":{}},{"tool_call_id":"b","function_name":"shell","arguments":{"cmd":"ls"}}],`+
			`"observation":{"results":[{"source_call_id":"b","content":"no","extra":{"tool_result_is_error":true}},{"source_call_id":"a","subagent_trajectory_ref":[{"trajectory_id":"sub"}]}]}}`,
		`{"timestamp":@800,"source":"user","message":"hurry"}`,
		`{"timestamp":@900,"source":"agent","message":"Solved.","metrics":{"prompt_tokens":200,"completion_tokens":20,"extra":{"reasoning_tokens":5}}}`)))
	var out strings.Builder
	before := db.runs()[0]
	if err := export.ATIF(t.Context(), &out, db, before.Ref); err != nil {
		t.Fatal(err)
	}
	after := expect(t, want, file{"again.json", out.String()}).runs()[0]
	if diff := cmp.Diff([]any{before.Totals, before.Attributes, before.Output, before.Agent}, []any{after.Totals, after.Attributes, after.Output, after.Agent}); diff != "" {
		t.Error(diff)
	}
	for _, part := range []string{`"source":"user","message":"hurry"`, `"reasoning_content":"Hmm."`, `"cached_tokens":40,"cost_usd":0.5`} {
		if !strings.Contains(out.String(), part) {
			t.Errorf("no %s in %s", part, out.String())
		}
	}
}

func TestATIF_TrialsWithNoIDsAndOnlyTotals(t *testing.T) {
	trial := func(at, tokens string) string {
		return trajectory("", `,"final_metrics":{"total_prompt_tokens":`+tokens+`,"total_completion_tokens":1}`, task, `{"timestamp":@`+at+`,"source":"agent","message":"Done."}`)
	}
	db := newDatabase(t)
	for range 2 {
		db.load(fileOf("trials.jsonl", trial("100", "10"), trial("200", "20")))
	}
	if sum := must(db.Summary(t.Context())); len(db.runs()) != 2 || sum.InputTokens != 30 || sum.LLMCalls != 2 || sum.UsageMissing != 0 || sum.CostUSD == nil {
		t.Errorf("got %+v:%s", sum.Totals, db.outline())
	}
}

func TestATIF_ATotalAboveTheSteps(t *testing.T) {
	expect(t, `
solve in s: completed after 100ms
  llm gpt-5 10+1
  other usage beyond the steps 20+2`, fileOf("t.json", trajectory(`"session_id":"s",`, `,"final_metrics":{"total_prompt_tokens":30,"total_completion_tokens":3}`,
		task, `{"timestamp":@100,"source":"agent","message":"Done.","metrics":{"prompt_tokens":10,"completion_tokens":1}}`)))
}
