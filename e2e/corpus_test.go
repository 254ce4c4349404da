//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/agentcol/agentcol/internal/model"
)

// captureTotals are the figures that a capture's expected.json gives.
type captureTotals struct {
	Runs             int64    `json:"runs"`
	SessionIDs       []string `json:"session_ids"`
	LLMCalls         int64    `json:"llm_calls"`
	FailedLLMCalls   int64    `json:"failed_llm_calls"`
	ToolCalls        int64    `json:"tool_calls"`
	FailedToolCalls  int64    `json:"failed_tool_calls"`
	BlockedToolCalls int64    `json:"blocked_tool_calls"`
	InputTokens      int64    `json:"input_tokens"`
	OutputTokens     int64    `json:"output_tokens"`
	TotalTokens      int64    `json:"total_tokens"`
}

type captureTruth struct {
	captureTotals
	Client  string   `json:"client"`
	Secrets []string `json:"secrets"`
	Billed  struct {
		Input     int64 `json:"input_tokens"`
		Cached    int64 `json:"cached_input_tokens"`
		Reasoning int64 `json:"reasoning_tokens"`
	} `json:"billed"`
}

func readTruth(t *testing.T, name string) (truth captureTruth) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(corpusDir(t), name, "expected.json"))
	if err == nil {
		err = json.Unmarshal(data, &truth)
	}
	if err != nil {
		t.Fatal(err)
	}
	return truth
}

// namedRuns leaves out the group of events that have no run id.
func namedRuns(a *agentcol) []model.Run {
	a.t.Helper()
	return slices.DeleteFunc(runJSON[[]model.Run](a, "runs", "--limit=1000"), func(run model.Run) bool { return run.RunID == nil })
}

func assertTruth(a *agentcol, truth captureTruth) {
	a.t.Helper()
	var got captureTotals
	for _, run := range namedRuns(a) {
		got.Runs++
		got.LLMCalls += run.LLMCalls
		got.FailedLLMCalls += run.FailedLLMCalls
		got.ToolCalls += run.ToolCalls
		got.FailedToolCalls += run.FailedToolCalls
		got.BlockedToolCalls += run.BlockedToolCalls
		got.InputTokens += run.InputTokens
		got.OutputTokens += run.OutputTokens
		got.TotalTokens += run.TotalTokens
		if run.SessionID == nil && len(truth.SessionIDs) > 0 {
			a.t.Errorf("run %s is in no session", run.Ref)
		} else if run.SessionID != nil && !slices.Contains(got.SessionIDs, *run.SessionID) {
			got.SessionIDs = append(got.SessionIDs, *run.SessionID)
		}
		if run.Unpriced > 0 {
			a.t.Errorf("run %s has %d calls without a price", run.Ref, run.Unpriced)
		}
	}
	if diff := cmp.Diff(truth.captureTotals, got, cmpopts.EquateEmpty()); diff != "" {
		a.t.Errorf("the runs differ from expected.json:\n%s", diff)
	}
	summary := runJSON[model.Summary](a, "summary")
	// OpenTelemetry's own instrumentation sends neither count.
	detailed := truth.Billed.Cached > 0 && truth.Billed.Reasoning > 0 && !strings.Contains(truth.Client, "@opentelemetry/instrumentation-openai")
	if b := truth.Billed; detailed && b.Input == truth.InputTokens && (summary.CacheReadTokens != b.Cached || summary.ReasoningTokens != b.Reasoning) {
		a.t.Errorf("%d tokens were cached and %d reasoning, but the bill has %d and %d", summary.CacheReadTokens, summary.ReasoningTokens, b.Cached, b.Reasoning)
	}
	if summary.Runs != truth.Runs || summary.TotalTokens != truth.TotalTokens || len(summary.Dropped) > 0 {
		a.t.Errorf("the summary has %d runs and %d tokens, and dropped %v", summary.Runs, summary.TotalTokens, summary.Dropped)
	}
	a.AssertAbsent(truth.Secrets...)
}

// outlines gives each run's steps, without the times that may be estimated.
func outlines(a *agentcol) map[string][]string {
	a.t.Helper()
	all := map[string][]string{}
	for _, run := range namedRuns(a) {
		all[run.Ref] = []string{fmt.Sprintln(run.Prompt, run.Findings)}
		for _, s := range runJSON[model.RunDetail](a, "show", run.Ref).Timeline {
			all[run.Ref] = append(all[run.Ref], fmt.Sprintln(s.Depth, s.Kind, s.Name, s.Status, s.DurationMS, s.Usage, s.Input, s.Output))
		}
	}
	return all
}

// backwards gives the files last first. A lone file of events has its lines reversed instead.
func backwards(t *testing.T, files []string) []string {
	t.Helper()
	files = slices.Clone(files)
	slices.Reverse(files)
	if filepath.Ext(files[0]) != ".jsonl" {
		return files
	}
	data, err := os.ReadFile(files[0])
	lines := bytes.Split(data, []byte("\n"))
	slices.Reverse(lines)
	files[0] = filepath.Join(t.TempDir(), filepath.Base(files[0]))
	if err == nil {
		err = os.WriteFile(files[0], bytes.Join(lines, []byte("\n")), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// allCaptures names the captures of both folders, relative to the corpus.
func allCaptures(t *testing.T) (names []string) {
	t.Helper()
	for _, folder := range []string{".", "../captures"} {
		truths, _ := filepath.Glob(filepath.Join(corpusDir(t), folder, "*", "expected.json"))
		if len(truths) == 0 {
			t.Fatalf("%s has no captures", filepath.Join(corpusDir(t), folder))
		}
		for _, path := range truths {
			names = append(names, filepath.Join(folder, filepath.Base(filepath.Dir(path))))
		}
	}
	return names
}

func TestCorpus(t *testing.T) {
	for _, name := range allCaptures(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			files, truth := captureFiles(t, name), readTruth(t, name)
			a := startAgentcol(t)
			a.Replay(files...)
			assertTruth(a, truth)
			want := outlines(a)
			assertSame := func(a *agentcol, how string) {
				t.Helper()
				assertTruth(a, truth)
				if diff := cmp.Diff(want, outlines(a)); diff != "" {
					t.Errorf("%s, the steps differ:\n%s", how, diff)
				}
			}
			a.Replay(files...)
			a.Stop()
			assertSame(a, "sent twice")
			a.Run("rebuild")
			assertSame(a, "rebuilt")

			// A second collector knows nothing of what the first has seen.
			reversed := startAgentcol(t)
			reversed.Replay(backwards(t, files)...)
			assertSame(reversed, "reversed")
			reversed.Replay(files...)
			assertSame(reversed, "reversed, then in order")
		})
	}
}

func TestCorpus_OneExecutionCapturedThreeWays(t *testing.T) {
	a := startAgentcol(t)
	for _, name := range []string{"agentmaker-jsonl", "agentmaker-otlp", "agentmaker-sqlite"} {
		a.Replay(captureFiles(t, name)...)
		assertTruth(a, readTruth(t, name))
	}
}

// By default Gemini CLI sends the same spans with no more than their operation and session.
func TestCorpus_GeminiWithoutTraceDetails(t *testing.T) {
	a := startAgentcol(t)
	for _, file := range captureFiles(t, "gemini-cli") {
		if !strings.HasSuffix(file, ".traces.json") {
			a.Replay(file)
			continue
		}
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		details := regexp.MustCompile(`"gen_ai\.(request|usage|tool|input|output)\.`)
		a.SendOTLP("traces", details.ReplaceAll(data, []byte(`"withheld.$1.`)))
	}
	assertTruth(a, readTruth(t, "gemini-cli"))
}

// A sidecar's output has been labelled and redacted by the time a gateway sees it.
func TestCorpus_ThroughAGateway(t *testing.T) {
	for _, name := range allCaptures(t) {
		if kind := filepath.Ext(captureFiles(t, name)[0]); kind != ".pb" && kind != ".json" {
			continue // Files are imported, and pass no sidecar.
		}
		t.Run(filepath.Base(name), func(t *testing.T) {
			gateway := startAgentcol(t)
			sidecar := startAgentcol(t,
				"--set=exporters.otlp_http={endpoint: 'http://"+gateway.HTTP+"', sending_queue: {enabled: false}}",
				"--set=service.pipelines.traces.exporters=[sqlite, otlp_http]", "--set=service.pipelines.logs.exporters=[sqlite, otlp_http]")
			sidecar.Replay(captureFiles(t, name)...)
			sidecar.Stop()
			gateway.Stop()
			assertTruth(gateway, readTruth(t, name))
			if diff := cmp.Diff(outlines(sidecar), outlines(gateway)); diff != "" {
				t.Errorf("the gateway has other steps:\n%s", diff)
			}
			if strings.HasPrefix(name, "codex") || name == "gemini-cli" {
				return // The gateway may build a step from its log record first, with the attributes in another order.
			}
			for _, run := range namedRuns(sidecar) {
				if diff := cmp.Diff(sidecar.Run("export", run.Ref, "--format=otlp"), gateway.Run("export", run.Ref, "--format=otlp")); diff != "" {
					t.Errorf("the gateway changed run %s:\n%s", run.Ref, diff)
				}
			}
		})
	}
}

func TestCorpus_LangfuseNeedsOnlyItsBaseURL(t *testing.T) {
	const name = "../captures/langfuse-baseurl"
	body, err := os.ReadFile(captureFiles(t, name)[0])
	if err != nil {
		t.Fatal(err)
	}
	a := startAgentcol(t)
	url := "http://" + a.HTTP + "/api/public/otel/v1/traces"
	for bad, want := range map[string]string{
		string(body) + string(body):                                      "more follows the request",
		strings.Replace(string(body), `"traceId":"`, `"traceId":"zz`, 1): "spans[0].traceId must be 32 hex digits",
		string(body[:100]):                                               "line 1, column 101",
	} {
		if status, reply := post(t, url, "application/json", []byte(bad)); status != 400 || !json.Valid([]byte(reply)) || !strings.Contains(reply, want) {
			t.Errorf("got %d %s, want %q in it", status, reply, want)
		}
	}
	a.mustPost(url, "application/json", body)
	assertTruth(a, readTruth(t, name))
}
