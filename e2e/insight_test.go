//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/model"
)

const (
	demoIssue    = "issue_refund failed: ToolError: invalid argument amount: <n> is not a whole number of cents"
	lostSentence = "issue_refund takes whole cents, so €24.99 is 2499."
)

// Each command here is one that the output before it suggests.
func TestDemo_LeadsFromAnIssueToItsCause(t *testing.T) {
	a := newAgentcol(t)
	a.Start("demo")
	db := regexp.MustCompile(`--db (\S+)`)
	eventually(t, "the demo's hint", func() bool { return db.MatchString(a.Log()) })
	run := func(command string, wants ...string) (next []string) {
		t.Helper()
		out := a.Run(append(strings.Fields(command)[1:], "--db", db.FindStringSubmatch(a.Log())[1])...)
		for _, want := range wants {
			if !strings.Contains(strings.Join(strings.Fields(out), " "), want) {
				t.Fatalf("%s lacks %q:\n%s", command, want, out)
			}
		}
		for line := range strings.Lines(out) {
			if command, ok := strings.CutPrefix(line, "Next: "); ok {
				next = append(next, command)
			}
		}
		return next
	}
	t.Run("commands", func(*testing.T) {
		list := run(regexp.MustCompile(`agentcol issues`).FindString(a.Log()), "1.4 shop issue_refund failed")
		issue := run(list[0], demoIssue, "version 1.4, after 1.3", "Fix ")
		run(issue[0], "- "+lostSentence, "+ Keep replies short.", "The model changed from gpt-4o to gpt-4o-mini", "worse (p", "NEW ISSUE")
		run(issue[1], "issue_refund", `"amount"`, "not a whole number of cents")
	})
	t.Run("MCP", func(t *testing.T) {
		c := connectMCP(t, &mcp.StreamableClientTransport{Endpoint: "http://" + a.UI + "/mcp"})
		issue := c.call("get_issue", mcpArgs{"id": c.call("list_issues", nil).Get("items.0.id").Str})
		rise := issue.Get("brought_by")
		contrast := c.call("compare_versions", mcpArgs{"by": rise.Get("version.key").Str, "a": rise.Get("previous.value").Str, "b": rise.Get("version.value").Str})
		step := c.call("get_step", mcpArgs{"run": issue.Get("cases.0.run_ref").Str, "step_id": issue.Get("cases.0.step_id").Str})
		versions := c.call("get_stats", mcpArgs{"by": "version", "where": []string{"agent=shop"}, "sort": "failed"})
		for i, check := range [][2]string{
			{issue.Get("title").Str, demoIssue}, {rise.Get("version.value").Str, "1.4"}, {contrast.Get("new_issues.0.title").Str, demoIssue},
			{contrast.Get(`prompt_changes.0.diff.#(op=="-").text`).Str, lostSentence}, {contrast.Get("differences.0.direction").Str, "worse"},
			{step.Get("findings.0.issue").Str, issue.Get("id").Str}, {versions.Get("items.#.key").Raw, `["1.4","1.3"]`},
		} {
			if check[0] != check[1] {
				t.Errorf("check %d: got %q, want %q", i, check[0], check[1])
			}
		}
	})
}

// These clients have a call's tools only within a copy of its request.
func TestCompare_SeesAToolRenamedInRealCaptures(t *testing.T) {
	traceID := regexp.MustCompile(`"traceId":"....`)
	for _, name := range []string{"genkit", "google-adk", "langfuse-openai", "langsmith-openai"} {
		a := newAgentcol(t)
		a.Run(append([]string{"import"}, captureFiles(t, "../captures/"+name)...)...)
		first := a.Run("export", "--format", "otlp")
		second := traceID.ReplaceAllString(strings.ReplaceAll(first, "lookup_order", "find_order"), `"traceId":"0000`)
		for version, traces := range map[string]string{"1": first, "2": second} {
			file := filepath.Join(t.TempDir(), "traces")
			if err := os.WriteFile(file, []byte(traces), 0o600); err != nil {
				t.Fatal(err)
			}
			a.Run("import", "--attr", "version="+version, file)
		}
		var got []string
		for _, change := range runJSON[insight.Contrast](a, "compare", "--by", "version", "1", "2").PromptChanges {
			if len(change.Diff) > 0 && change.Kind == "tool" {
				got = append(got, strings.Fields(change.Summary)[2]+" "+change.Change)
			}
		}
		if !slices.Contains(got, "find_order added") || !slices.Contains(got, "lookup_order removed") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestImport_GivesAttributesToEveryRun(t *testing.T) {
	var lines strings.Builder
	const runs = 1200 // More than a receipt names.
	for i := range runs {
		fmt.Fprintf(&lines, `{"run_id":"r%d","type":"tool_call","timestamp":1798000000,"attributes":{"batch":"own"}}`+"\n", i)
	}
	a := withTraceFile(t, lines.String())
	for i, batch := range []string{"one", "two"} {
		result := runJSON[map[string]any](a, "import", "trace.jsonl", "--attr", "batch="+batch, "--attr", "password=hunter2hunter2")
		stats := runJSON[[]insight.Stat](a, "stats", "--by", "batch")
		if result["accepted"] != float64(runs) || result["new"] != float64(runs*(1-i)) || len(stats) != 1 || stats[0].Key != batch || stats[0].Runs != runs {
			t.Errorf("got %v and %+v", result, stats)
		}
	}
	a.AssertAbsent("hunter2hunter2")
}

func TestLabels_ReachARunByEveryWayAndSurviveAnExport(t *testing.T) {
	a := startAgentcol(t)
	a.SendEvents(`{"type":"label","run_id":"r1","name":"early","value":1}`)
	a.SendEvents(`{"type":"run_start","run_id":"r1","attributes":{"version":"1"}}
		{"type":"tool_call","run_id":"r1","tool":"pay","error":"declined","attributes":{"version":"2"}} {"type":"run_end","run_id":"r1"}`)
	before := runJSON[[]model.Run](a, "runs")[0]
	a.Run("label", "r", "outcome=bad", "score=0.50", "--note", "password=hunter2hunter2")
	a.mustPost("http://"+a.UI+"/api/runs/r1/labels", "application/json", []byte(`{"name":"tone","value":"curt"}`))
	wantFailure(a, "NAME=VALUE", "label", "r1", "outcome")
	wantFailure(a, "not found", "label", "nobody", "outcome=good")

	b := newAgentcol(t)
	for _, format := range []string{"jsonl", "otlp"} {
		file := filepath.Join(t.TempDir(), "export")
		if err := os.WriteFile(file, []byte(a.Run("export", "--where", "label.outcome=bad", "--format", format)), 0o600); err != nil {
			t.Fatal(err)
		}
		b.Run("import", file, "--db", format+".db")
		got := runJSON[[]model.Run](b, "runs", "--db", format+".db", "--where", "label.score<1")[0]
		if fmt.Sprint(got.Labels, got.Attributes) != "map[early:1 outcome:bad score:0.5 tone:curt] map[version:2]" || !got.EndedAt.Equal(before.EndedAt) || got.Steps != 1 {
			t.Errorf("through %s: got %+v", format, got)
		}
	}
	if hits := a.Run("search", "declined", "--where", "version=1", "--json") + a.Run("search", "declined", "--where", "version=2", "--json"); strings.Count(hits, "run_ref") != 1 {
		t.Errorf("got %s", hits)
	}
	a.AssertAbsent("hunter2hunter2")
}

// Each cause in these conversations has one wording, in which only words with digits vary.
func TestIssues_GroupRecordedFailures(t *testing.T) {
	varying := regexp.MustCompile(`\S*\d\S*|<\w+>,?`)
	for name, form := range map[string]string{"airline": "events", "retail": "genai"} {
		a, _ := loadTrials(t, name, form)
		got, want := map[string]int64{}, map[string]int64{}
		for _, run := range runJSON[[]model.Run](a, "runs", "--finding", "tool_hidden_error") {
			causes := map[string]bool{}
			for _, step := range runJSON[model.RunDetail](a, "show", run.Ref).Timeline {
				if step.Kind == model.KindTool && strings.HasPrefix(step.Output.Text(), "Error") {
					causes[step.Name+" returned an error: "+varying.ReplaceAllString(step.Output.Text(), "*")] = true
				}
			}
			for cause := range causes {
				want[cause]++
			}
		}
		issues := runJSON[[]insight.Issue](a, "issues", "--finding", "tool_hidden_error")
		for _, issue := range issues {
			got[varying.ReplaceAllString(issue.Title, "*")] = issue.Runs
		}
		if diff := cmp.Diff(want, got); diff != "" || len(issues) != len(want) || len(want) < 5 {
			t.Errorf("%s has %d issues for %d causes: %s", name, len(issues), len(want), diff)
		}
		t.Logf("%s: %d causes", name, len(want))
	}
}
