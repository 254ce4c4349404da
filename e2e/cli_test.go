//go:build e2e

package e2e

import (
	"encoding/csv"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/model"
)

// sampleEvents holds a priced run, one whose model has no price, and one with no usage.
const sampleEvents = `
{"type":"run_start","run_id":"first","session_id":"chat","agent":"shop","user_id":"u1","input":"北京的天气","timestamp":"2026-03-01T10:00:00Z"}
{"type":"llm_call","run_id":"first","model":"gpt-4o","usage":{"prompt_tokens":1000,"completion_tokens":200},"cost_usd":0.25,"latency_ms":1000,"timestamp":"2026-03-01T10:00:01Z"}
{"type":"tool_call","run_id":"first","tool":"lookup","params":{"id":9007199254740993},"result":"Out of Stock","status":"error","shelf":"top","latency_ms":3000,"timestamp":"2026-03-01T10:00:04Z"}
{"type":"llm_call","run_id":"second","session_id":"chat","agent":"shop","model":"=homemade()","usage":{"prompt_tokens":5000,"completion_tokens":1},"latency_ms":10,"timestamp":"2026-03-02T10:00:00Z"}
{"type":"llm_call","run_id":"third","agent":"other","model":"silent","usage":null,"latency_ms":10,"timestamp":"2026-03-03T10:00:00Z"}
`

func importedAgentcol(t *testing.T, events string) *agentcol {
	t.Helper()
	a := newAgentcol(t)
	cmd := a.Command("import", "-")
	cmd.Stdin = strings.NewReader(events)
	mustRun(t, cmd)
	return a
}

func wantFailure(a *agentcol, message string, args ...string) {
	a.t.Helper()
	if _, stderr, status := a.Try(args...); status != 1 || !strings.Contains(stderr, message) {
		a.t.Errorf("agentcol %s: status %d and %q, want 1 and %q", strings.Join(args, " "), status, stderr, message)
	}
}

func wantOutput(a *agentcol, args string, patterns ...string) {
	a.t.Helper()
	out := a.Run(strings.Fields(args)...)
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(out) {
			a.t.Errorf("agentcol %s: no %s in:\n%s", args, pattern, out)
		}
	}
}

func listedRuns(a *agentcol, args ...string) string {
	a.t.Helper()
	var refs []string
	for _, run := range runJSON[[]model.Run](a, append([]string{"runs"}, args...)...) {
		refs = append(refs, run.Ref)
	}
	return strings.Join(refs, " ")
}

func TestCLI_WithoutADatabase(t *testing.T) {
	a := newAgentcol(t)
	for _, args := range []string{"runs", "sessions", "cost", "search x"} {
		wantOutput(a, args, "No runs yet")
		wantOutput(a, args+" --json", `\A\[\]\n\z`)
	}
	wantOutput(a, "summary --json", `"events": 0`, `"by_type": \{\}`)
	for _, args := range []string{"show", "stop r", "delete r", "export", "backup copy.db", "prune --older-than 1d"} {
		wantFailure(a, a.DB, strings.Fields(args)...)
	}
	if files, _ := os.ReadDir(a.Dir); len(files) > 0 {
		t.Errorf("the commands made %v", files)
	}
}

func TestCLI_Reports(t *testing.T) {
	a := importedAgentcol(t, sampleEvents)
	wantOutput(a, "summary", "2 sessions · 3 runs · 4 steps", `≥6,201 tokens`, `cost ≥\$0.2500`, `^llm_call +3$`)
	wantOutput(a, "runs", `^first .* 1,200 +\$0.2500 +1 +北京的天气`, `^second .* 5,001 +unknown`, `^third .* missing +unknown`)
	wantOutput(a, "runs --limit 2", "first 2; --limit")
	wantOutput(a, "sessions", `^chat .* 2 +4.0s +6,201 +≥\$0.2500 +北京的天气`)
	wantOutput(a, "show fir", `^Slowest +lookup \(3.0s\), step 1`, `^1 +tool +lookup +error +3.0s +█+$`, `✗ tool_error`)
	wantOutput(a, "show", "^Run +third", "tokens not reported")
	wantOutput(a, "show first --step 1", `"id": 9007199254740993`, "^  Out of Stock")
	wantOutput(a, "show first --json", "9007199254740993")
	wantOutput(a, "search of stock", `^first .*lookup.*Out «of Stock»`)
	wantOutput(a, "search 天气", "«天气»")
	wantOutput(a, "search nowhere", "No steps match")
	wantOutput(a, "cost", `^gpt-4o +1 +1,000 +200 +1,200 +\$0.2500`, `^TOTAL .* ≥\$0.2500`, "1 call without usage and 1 call without a full price", `^Prices: genai-prices \S+ of 20\d\d-`)
	wantOutput(a, "cost --by day --since 2026-03-02", `\A.*\n2026-03-02 .*\n2026-03-03 `)
	wantOutput(a, "cost --by agent", `^shop +2 `)
	wantOutput(a, "cost --by session", `^chat +2 `)

	rows, err := csv.NewReader(strings.NewReader(a.Run("cost", "--csv"))).ReadAll()
	if want := "[[gpt-4o 1 1000 0 0 200 1200 0.25000000 0 0] ['=homemade() 1 5000 0 0 1 5001  0 1] [silent 1       1 0]]"; err != nil || fmt.Sprint(rows[1:]) != want {
		t.Errorf("CSV: %v, %v", rows, err)
	}
	for args, want := range map[string]string{
		"": "third second first", "--limit 1 --offset 1": "second", "--sort tokens --reverse": "third first second",
		"--agent shop": "second first", "--user u1": "first", "--finding error": "first", "--session chat": "second first",
		"--id th": "third", "--status failed": "", "--until 2026-03-02": "first",
	} {
		if got := listedRuns(a, strings.Fields(args)...); got != want {
			t.Errorf("runs %s: got %q, want %q", args, got, want)
		}
	}
	wantFailure(a, "completed", "runs", "--status", "done")
	wantFailure(a, "2027-01-31", "runs", "--since", "01/02/2026")
	wantFailure(a, "0 or more", "runs", "--limit", "-1")
	wantFailure(a, "2 steps", "show", "first", "--step", "2")
	wantFailure(a, "fourth", "show", "fourth")
}

func TestCLI_PrintsNoControlSequence(t *testing.T) {
	const x = `\u001b]0;t\u0007\u009b2J\u202e\u007f\r`
	a := importedAgentcol(t, strings.ReplaceAll(`
		{"type":"run_start","run_id":"r@","session_id":"s@","agent":"a@","user_id":"u@","input":"needle@"}
		{"type":"llm_call","run_id":"r@","model":"m@","finish_reason":"f@","input":[{"role":"@","parts":[{"type":"text","content":"@"}]}]}
		{"type":"tool_call","run_id":"r@","tool":"t@","params":{"@":"@"},"result":"@","status":"error","error":"@"}
		{"type":"odd@","run_id":"r@","status":"@"}
		{"type":"run_end","run_id":"r@","output":"@"}`, "@", x))
	for _, command := range []string{
		"summary", "runs", "sessions", "show", "show --step 0", "show --step 1", "search needle", "cost", "cost --by agent --csv",
		"export", "export --format otlp", "export --format markdown", "stop r", "delete r",
	} {
		for _, args := range []string{command, command + " --json"} {
			if stdout, stderr, _ := a.Try(strings.Fields(args)...); stdout+stderr == "" || strings.ContainsAny(stdout+stderr, "\x1b\a\u009b\u202e\x7f\r") {
				t.Errorf("agentcol %s printed %q", args, stdout+stderr)
			}
		}
	}
}

func TestCLI_ShowsAHugeDeepRun(t *testing.T) {
	var events strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&events, `{"type":"graph_node","run_id":"big","name":"n","step_id":"s%d","parent_step_id":"s%d","step_index":%[1]d,"latency_ms":1}`+"\n", i, min(i, 5000)-1)
	}
	a := importedAgentcol(t, events.String())
	if out := a.Run("show"); strings.Count(out, " node ") != 50_000 || !strings.Contains(out, "[5000] n") || len(out) > 400*50_000 {
		t.Errorf("%d bytes, ending in %s", len(out), out[len(out)-500:])
	}
}

func TestCLI_BackupDeleteAndPrune(t *testing.T) {
	a := importedAgentcol(t, sampleEvents)
	a.Start()
	a.Run("backup", "copy.db")
	wantFailure(a, "exists", "backup", "copy.db")

	wantFailure(a, "whole id", "delete", "thi")
	wantFailure(a, "usage", "delete", "")
	wantOutput(a, "delete third", "Deleted run third")
	wantOutput(a, "delete --session chat", "2 runs")
	if got := listedRuns(a); got != "" {
		t.Errorf("left: %s", got)
	}

	a.SendEvents(`{"type":"run_end","run_id":"fresh"}`)
	wantFailure(a, "older-than", "prune")
	wantFailure(a, "unit", "prune", "--max-size", "500")
	wantFailure(a, "above zero", "prune", "--older-than", "0d")
	wantOutput(a, "prune --older-than 1h --max-size 1GB", "Deleted 0 runs")
	wantOutput(a, "prune --db copy.db --older-than 1ns --json", `"deleted_runs": 3`)
	if got := listedRuns(a); got != "fresh" {
		t.Errorf("left: %s", got)
	}
}

func TestDemo(t *testing.T) {
	a := newAgentcol(t)
	a.Env = []string{"TMPDIR=" + a.Dir}
	for _, flag := range []string{"--db=mine.db", "--set=exporters.sqlite.path=mine.db"} {
		wantFailure(a, "its own database", append(a.PortArgs(), "demo", flag)...)
	}
	a.Start("demo")
	eventually(t, "the demo's banner", func() bool { return strings.Contains(a.Log(), "Ctrl-C") })
	field := func(label string) string { return regexp.MustCompile(label + ` +(\S+)`).FindStringSubmatch(a.Log())[1] }
	a.DB = field("Database")

	kinds, statuses, findings := map[model.Kind]int64{}, map[model.RunStatus]bool{}, map[string]bool{}
	for _, run := range runJSON[[]model.Run](a, "runs", "--until", "5m") {
		maps.Copy(kinds, run.Kinds)
		statuses[run.Status] = true
		for _, code := range run.Findings {
			findings[code] = true
		}
		if run.Unpriced+run.UsageMissing > 0 || (run.Kinds[model.KindReview] > 0) != (run.ReviewMS > 0) {
			t.Errorf("seeded run: %+v", run)
		}
	}
	got := fmt.Sprint(slices.Sorted(maps.Keys(kinds)), slices.Sorted(maps.Keys(statuses)), slices.Sorted(maps.Keys(findings)))
	if want := "[agent context error guardrail llm memory node policy retrieval review tool] [blocked completed failed] " +
		"[empty_retrieval guardrail_blocked llm_truncated run_error secret_exposed tool_error tool_hidden_error tool_loop]"; got != want {
		t.Errorf("the seed has\n%s, want\n%s", got, want)
	}
	a.AssertAbsent("Xk7demo2Qv")

	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	req, _ := http.NewRequest(http.MethodPost, field("Demo agent"), strings.NewReader(`{"stream":true,"messages":[{"role":"user","content":"hi"}]}`))
	req.Header.Set("Traceparent", "00-"+traceID+"-00f067aa0ba902b7-01")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	shown := func(text string) func() bool {
		return func() bool { out, _, _ := a.Try("show", traceID); return strings.Contains(out, text) }
	}
	eventually(t, "the chat's search", shown("web_search"))
	a.Run("stop", traceID)
	eventually(t, "the chat to stop", shown("Status   stopped"))
	wantOutput(a, "show "+traceID, "web_search +stopped")

	a.Stop()
	if left, _ := filepath.Glob(filepath.Join(a.Dir, "*")); len(left) > 0 {
		t.Errorf("the demo left %v", left)
	}
}
