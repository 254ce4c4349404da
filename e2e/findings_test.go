//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/model"
)

// findingsOf lists a run's findings as INDEX:CODE, and checks that its counts agree with them.
func findingsOf(a *agentcol, ref string) (list []string, details string) {
	a.t.Helper()
	run := runJSON[model.RunDetail](a, "show", ref)
	counts := map[model.Severity]int64{}
	for _, step := range run.Timeline {
		for _, f := range step.Findings {
			list, details = append(list, fmt.Sprint(step.Index, ":", f.Code)), details+f.Detail+"\n"
			counts[f.Severity]++
			grave := slices.Contains([]string{"tool_error", "llm_truncated", "llm_error", "run_error", "budget_exceeded"}, f.Code)
			if grave != (f.Severity == model.SeverityError) {
				a.t.Errorf("%s has severity %s", f.Code, f.Severity)
			}
		}
	}
	if run.Errors != counts[model.SeverityError] || run.Warnings != counts[model.SeverityWarn] {
		a.t.Errorf("run %s counts %d errors and %d warnings, but has %v", ref, run.Errors, run.Warnings, list)
	}
	return list, details
}

// eventsOfRun makes JSON Lines of events that are written without braces or a run id.
func eventsOfRun(id string, events ...string) string {
	var lines strings.Builder
	for _, event := range events {
		fmt.Fprintf(&lines, `{"run_id":%q,%s}`+"\n", id, event)
	}
	return lines.String()
}

// loadCapture replays a capture of real client traffic, and gives its runs, oldest first.
func loadCapture(t *testing.T, name string) (*agentcol, []model.Run) {
	t.Helper()
	files := captureFiles(t, name)
	a := startAgentcol(t)
	a.Replay(files...)
	a.Stop()
	runs := runJSON[[]model.Run](a, "runs", "--limit=100")
	slices.Reverse(runs)
	return a, runs
}

type agentmakerRun struct {
	Scenario string
	RunID    string `json:"run_id"`
	Findings []struct {
		Index int
		Code  string
	}
}

func agentmakerRuns(t *testing.T, capture string) (runs []agentmakerRun) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(corpusDir(t), capture, "devtools.json"))
	if err != nil || json.Unmarshal(data, &runs) != nil || len(runs) == 0 {
		t.Fatalf("no runs in devtools.json of %s: %v", capture, err)
	}
	return runs
}

func TestFindings_MatchAgentmakersOwn(t *testing.T) {
	missed := map[string][]string{
		"run_error_llm_401": {"2:run_error"}, "loop_then_gives_up": {"5:tool_loop"}, "loop_hits_limit": {"5:tool_loop", "8:run_error"},
	}
	for _, capture := range []string{"agentmaker-jsonl", "agentmaker-jsonl-unredacted", "agentmaker-sqlite", "agentmaker-otlp"} {
		t.Run(capture, func(t *testing.T) {
			a, _ := loadCapture(t, capture)
			for _, run := range agentmakerRuns(t, capture) {
				want := missed[run.Scenario]
				for _, f := range run.Findings {
					want = append(want, fmt.Sprint(f.Index, ":", f.Code))
				}
				if got, _ := findingsOf(a, cmp.Or(run.RunID, model.NoRun)); !slices.Equal(got, want) {
					t.Errorf("%s: got %v, want %v", run.Scenario, got, want)
				}
			}
		})
	}
}

// Each of these captures holds a healthy run (codex-traces apart), then one whose tool fails.
func TestFindings_InCapturesOfOtherClients(t *testing.T) {
	for capture, code := range map[string]string{
		"codex-logs": "tool_hidden_error", "codex-traces": "tool_hidden_error", "openllmetry-anthropic": "tool_hidden_error",
		"openllmetry-openai": "tool_hidden_error", "otel-openai": "tool_hidden_error",
		"gemini-cli": "tool_error", "openinference-langgraph": "tool_error", "openinference-langgraph-double": "tool_error",
		"vercel-ai6": "tool_error", "vercel-ai7": "tool_error",
	} {
		t.Run(capture, func(t *testing.T) {
			a, runs := loadCapture(t, capture)
			bad := runs[min(1, len(runs)-1)]
			if capture != "codex-traces" {
				if got, details := findingsOf(a, runs[0].Ref); slices.ContainsFunc(got, func(f string) bool { return !strings.HasSuffix(f, ":secret_exposed") }) {
					t.Errorf("the healthy run has %v:\n%s", got, details)
				}
				if v := runJSON[model.Verdict](a, "diagnose", runs[0].Ref); !v.Healthy {
					t.Errorf("the healthy run's verdict is %+v", v)
				}
			}
			if got, _ := findingsOf(a, bad.Ref); !slices.Contains(bad.Findings, code) {
				t.Errorf("the run whose tool failed has %v, want %s", got, code)
			}
			// Gemini CLI's model tells the user that the file does not exist. The other tools are down or crash.
			told := capture == "gemini-cli"
			if v := runJSON[model.Verdict](a, "diagnose", bad.Ref); v.Healthy != told || (v.FirstBadStep == nil) != told {
				t.Errorf("the bad run's verdict is %+v", v)
			}
		})
	}
}

var madeUpKey = "sk-" + strings.Repeat("Zq7xW2", 7)

func TestFindings_FromEvents(t *testing.T) {
	const (
		ask    = `"type":"llm_call","model":"m","has_tool_calls":true`
		answer = `"type":"llm_call","model":"m","finish_reason":"stop"`
		tool   = `"type":"tool_call","tool":"t","params":{"id":1},`
		other  = `"type":"tool_call","tool":"u","params":{},"result":"same"`
		wait   = tool + `"result":"pending"`
	)
	thrice := func(format string, values ...int) (events []string) {
		for _, v := range values {
			events = append(events, tool+fmt.Sprintf(format, v))
		}
		return events
	}
	cases := []struct {
		want, evidence string
		events         []string
	}{
		{"0:tool_error", "disk full", []string{tool + `"status":"error","result":"disk full"`}},
		{"0:tool_error", "no city", []string{tool + `"status":"invalid_args","result":"no city"`}},
		{"0:llm_truncated", "length", []string{`"type":"llm_call","finish_reason":"length"`}},
		{"0:llm_truncated", "max_tokens", []string{`"type":"llm_call","finish_reason":"max_tokens"`}},
		{"0:llm_truncated", "window", []string{`"type":"llm_call","finish_reason":"model_context_window_exceeded"`}},
		{"0:llm_error", "529", []string{`"type":"llm_call","status":"error","error":"HTTP 529"`}},
		{"1:run_error", "KeyError: city", []string{answer, `"type":"run_error","error_type":"KeyError","message":"city"`}},
		{"1:budget_exceeded", "max_llm_calls", []string{answer + `,"agent":"thrifty"`, answer, answer}},
		{"0:tool_blocked", "denied", []string{tool + `"status":"denied"`}},
		{"0:tool_blocked", "rejected", []string{tool + `"status":"rejected"`}},
		{"0:tool_partial", "2 of 9", []string{tool + `"status":"partial","result":"2 of 9"`}},
		{"0:empty_retrieval 1:empty_retrieval", "refunds", []string{`"type":"memory_search","query":"q","hits":0`, `"type":"rag_retrieve","query":"refunds","hits":0`}},
		{"0:compaction_degraded", "", []string{`"type":"summarize_failed"`}},
		{"0:rag_degraded 1:rag_degraded", "", []string{`"type":"rag_query_transform_failed"`, `"type":"rag_contextualize_failed"`}},
		{"0:index_sync_pending", "3", []string{`"type":"index_sync_pending","op":"add","count":3`}},
		{"1:index_not_converged", "2", []string{`"type":"index_sync_reconcile","items":5,"pending_after":0`, `"type":"index_sync_reconcile","items":5,"pending_after":2`}},
		{"0:unknown_event", "daydream", []string{`"type":"daydream"`}},
		{"0:guardrail_blocked 1:guardrail_blocked", "spend", []string{`"type":"guardrail","name":"pii","status":"blocked"`, `"type":"policy_check","name":"spend","status":"blocked"`}},
		{"2:tool_loop", "4 times", []string{wait, wait, wait, wait}},
		{"4:tool_loop", "t → u", []string{wait, other, wait, other, wait, other}},
		{"0:tool_hidden_error", "code 2", []string{tool + `"status":"success","result":"Process exited with code 2"`}},
		{"0:tool_hidden_error", "no stock", []string{tool + `"status":"success","result":{"error":"no stock"}`}},
		{"2:tool_result_missing", "", []string{ask, wait, ask, answer}},
		{"0:secret_exposed", "key", []string{answer + `,"input":"use ` + madeUpKey + `"`}},

		{"", "", []string{tool + `"result":"10%"`, tool + `"result":"50%"`, tool + `"result":"90%"`, tool + `"result":"done"`}},
		{"", "", []string{wait, wait}},
		{"", "", thrice(`"params":{"password":"Maple%dSnow"},"result":"denied"`, 1, 2, 3)},
		{"", "", thrice(`"params":"echo %[1]d…(+40)","result":"ok"`, 1, 1, 1)},
		{"", "", thrice(`"params":{"path":"/home/user%d/.bashrc"},"result":"denied"`, 1, 2, 3)},
		{"2:tool_loop", "3 times", thrice(`"params":{"path":"/home/user%d/.bashrc"},"result":"denied"`, 1, 1, 1)},
		{"", "", []string{ask, answer}},
		{"", "", []string{tool + `"result":{"error":null,"exit_code":0}`, tool + `"result":"how to read an error log"`}},
		{"", "", []string{`"type":"memory_save","hits":0`, `"type":"rag_retrieve","hits":2`, `"type":"guardrail","status":"allowed"`, `"type":"context_compact"`}},
	}
	a := startAgentcol(t, "--set=exporters.sqlite.budgets=[{agent: thrifty, max_llm_calls: 1}]")
	for i, c := range cases {
		a.SendEvents(eventsOfRun(fmt.Sprintf("case-%02d", i), c.events...))
	}
	for i, c := range cases {
		if got, details := findingsOf(a, fmt.Sprintf("case-%02d", i)); strings.Join(got, " ") != c.want || !strings.Contains(details, c.evidence) {
			t.Errorf("%v: got %v (%s), want %q with %q", c.events, got, details, c.want, c.evidence)
		}
	}
	if loops := runJSON[[]model.Run](a, "runs", "--finding=tool_loop"); len(loops) != 3 {
		t.Errorf("the filter gives %d runs with a loop, want 3", len(loops))
	}
	a.AssertAbsent(madeUpKey)
}

// spanWords is how one dialect of spans says what a step is. Values go in by fmt.
type spanWords struct{ root, llm, tool, finish, prompt, args, result, emptySearch string }

var spanDialects = map[string]spanWords{
	"genai": {
		`"gen_ai.operation.name":"invoke_agent"`, `"gen_ai.operation.name":"chat","gen_ai.request.model":"m"`, `"gen_ai.operation.name":"execute_tool","gen_ai.tool.name":"t"`,
		`"gen_ai.response.finish_reasons":[%q]`, `"gen_ai.input.messages":[{"role":"user","parts":[{"type":"text","content":%q}]}]`,
		"gen_ai.tool.call.arguments", "gen_ai.tool.call.result", `"gen_ai.operation.name":"retrieval","gen_ai.retrieval.documents":"[]"`,
	},
	"openinference": {
		`"openinference.span.kind":"AGENT"`, `"openinference.span.kind":"LLM","llm.model_name":"m"`, `"openinference.span.kind":"TOOL","tool.name":"t"`,
		`"llm.finish_reason":%q`, `"llm.input_messages.0.message.role":"user","llm.input_messages.0.message.content":%q`,
		"input.value", "output.value", `"openinference.span.kind":"RETRIEVER","input.value":"q","output.value":"{\"documents\":[]}"`,
	},
	"openllmetry": {
		`"traceloop.span.kind":"workflow"`, `"llm.request.type":"chat","gen_ai.request.model":"m"`, `"traceloop.span.kind":"tool","traceloop.entity.name":"t"`,
		`"gen_ai.completion.0.finish_reason":%q`, `"gen_ai.prompt.0.role":"user","gen_ai.prompt.0.content":%q`,
		"traceloop.entity.input", "traceloop.entity.output", "",
	},
	"vercel": {
		`"ai.operationId":"ai.generateText"`, `"ai.operationId":"ai.generateText.doGenerate","ai.model.id":"m"`, `"ai.operationId":"ai.toolCall","ai.toolCall.name":"t"`,
		`"ai.response.finishReason":%q`, `"ai.prompt.messages":"[{\"role\":\"user\",\"content\":\"%s\"}]"`,
		"ai.toolCall.args", "ai.toolCall.result", "",
	},
	"langfuse": {
		`"langfuse.observation.type":"agent"`, `"langfuse.observation.type":"generation","langfuse.observation.model.name":"m"`, `"langfuse.observation.type":"tool"`,
		"", `"langfuse.observation.input":%q`,
		"langfuse.observation.input", "langfuse.observation.output", `"langfuse.observation.type":"retriever","langfuse.observation.output":"[]"`,
	},
}

// traceOfSpans makes a root and its children from attributes written without
// braces. The attribute "fails" becomes an error status.
func traceOfSpans(t *testing.T, id byte, spans ...string) []byte {
	t.Helper()
	td := ptrace.NewTraces()
	list := td.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	start := time.Now().Add(-time.Minute)
	for i, text := range spans {
		var attrs map[string]any
		if err := json.Unmarshal([]byte("{"+text+"}"), &attrs); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		span, end := list.AppendEmpty(), len(spans)
		span.SetName("t")
		span.SetTraceID(pcommon.TraceID{id})
		span.SetSpanID(pcommon.SpanID{byte(i + 1)})
		if i > 0 {
			span.SetParentSpanID(pcommon.SpanID{1})
			end = i + 1
		}
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(start.Add(time.Duration(i) * time.Second)))
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(start.Add(time.Duration(end) * time.Second)))
		if message, ok := attrs["fails"].(string); ok {
			span.Status().SetCode(ptrace.StatusCodeError)
			span.Status().SetMessage(message)
			delete(attrs, "fails")
		}
		if err := span.Attributes().FromRaw(attrs); err != nil {
			t.Fatal(err)
		}
	}
	body, err := (&ptrace.ProtoMarshaler{}).MarshalTraces(td)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func TestFindings_FromSpanDialects(t *testing.T) {
	a := startAgentcol(t)
	var id byte
	for name, d := range spanDialects {
		tool := func(result string) string {
			return fmt.Sprintf(`%s,%q:"{\"id\":1}",%q:%q`, d.tool, d.args, d.result, result)
		}
		cases := map[string][]string{
			"":                    {d.root, d.llm, tool("10%"), tool("50%"), tool("done"), d.llm},
			"1:tool_error":        {d.root, d.llm, d.tool + `,"fails":"boom"`, d.llm},
			"0:llm_error":         {d.root, d.llm + `,"fails":"HTTP 500"`, d.llm},
			"0:run_error":         {d.root + `,"fails":"boom"`, d.llm},
			"2:tool_loop":         {d.root, tool("pending"), tool("pending"), tool("pending")},
			"0:tool_hidden_error": {d.root, tool(`{"error":"no stock"}`), d.llm},
			"0:secret_exposed":    {d.root, d.llm + "," + fmt.Sprintf(d.prompt, "use "+madeUpKey)},
		}
		if d.finish != "" {
			cases["0:llm_truncated"] = []string{d.root, d.llm + "," + fmt.Sprintf(d.finish, "length")}
			cases["2:tool_result_missing"] = []string{d.root, d.llm, tool("ok"), d.llm + "," + fmt.Sprintf(d.finish, "tool_calls"), d.llm}
		}
		if d.emptySearch != "" {
			cases["0:empty_retrieval"] = []string{d.root, d.emptySearch, d.llm}
		}
		for want, spans := range cases {
			id++
			a.SendOTLP("traces", traceOfSpans(t, id, spans...))
			if got, _ := findingsOf(a, pcommon.TraceID{id}.String()); strings.Join(got, " ") != want {
				t.Errorf("%s: got %v, want %q", name, got, want)
			}
		}
	}
	a.AssertAbsent(madeUpKey)
}
