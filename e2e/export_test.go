//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/agentcol/agentcol/internal/model"
)

// exportedFacts is what must survive an export, for each run.
type exportedFacts struct {
	model.Totals
	Session, Agent, User, Prompt string
	Status                       model.RunStatus
	Steps, Errors                int64
	Findings                     []string
	DurationMS, ReviewMS         float64
}

func factsByRun(a *agentcol) map[string]exportedFacts {
	a.t.Helper()
	facts := map[string]exportedFacts{}
	for _, r := range runJSON[[]model.Run](a, "runs") {
		if r.Status == model.RunRunning {
			r.Status = model.RunCompleted // The end of an import closes a run that was only idle.
		}
		// An export holds only the mask, so reading it finds no secret.
		findings := slices.DeleteFunc(r.Findings, func(code string) bool { return code == "secret_exposed" })
		facts[r.Ref] = exportedFacts{r.Totals, r.SessionRef, r.Agent, r.UserID, r.Prompt, r.Status, r.Steps, r.Errors, findings, r.DurationMS, r.ReviewMS}
	}
	return facts
}

func wantSameRuns(t *testing.T, route string, want map[string]exportedFacts, a *agentcol) {
	t.Helper()
	closeTimes := cmp.FilterPath(func(p cmp.Path) bool { return strings.HasSuffix(p.String(), "MS") }, cmpopts.EquateApprox(0, 0.01))
	if diff := cmp.Diff(want, factsByRun(a), closeTimes); diff != "" || len(want) == 0 {
		t.Errorf("%s changed the %d runs:\n%s", route, len(want), diff)
	}
}

func TestExport_KeepsEveryCapture(t *testing.T) {
	captures, _ := filepath.Glob(filepath.Join(corpusDir(t), "*", "expected.json"))
	for _, expected := range captures {
		name := filepath.Base(filepath.Dir(expected))
		t.Run(name, func(t *testing.T) {
			source := startAgentcol(t)
			source.Replay(captureFiles(t, name)...)
			source.Stop()
			want := factsByRun(source)

			for _, format := range []string{"jsonl", "otlp"} {
				file := filepath.Join(source.Dir, "export."+format)
				source.Run("export", "--format", format, "-o", file)
				fresh := newAgentcol(t)
				fresh.Run("import", file)
				wantSameRuns(t, format, want, fresh)
			}
			gateway := startAgentcol(t)
			source.Run("export", "--endpoint", "http://"+gateway.HTTP, "--logs", "--max-request", "20kB")
			source.Run("export", "--endpoint", "http://"+gateway.GRPC, "--logs", "--grpc")
			wantSameRuns(t, "sending twice", want, gateway)

			source.Run("import", "export.jsonl", "export.otlp")
			wantSameRuns(t, "importing into the same database", want, source)
		})
	}
}

// No capture has usage on the root alone, retries inside one call, or a step under way.
func TestExport_KeepsUnusualRuns(t *testing.T) {
	span := func(trace, id, parent int, operation string, tokens int) string {
		attributes := `{"key":"gen_ai.operation.name","value":{"stringValue":"` + operation + `"}},{"key":"gen_ai.request.model","value":{"stringValue":"gpt-4o"}}`
		if tokens > 0 {
			attributes += fmt.Sprintf(`,{"key":"gen_ai.usage.input_tokens","value":{"intValue":%d}},{"key":"gen_ai.usage.output_tokens","value":{"intValue":7}}`, tokens)
		}
		return fmt.Sprintf(`{"traceId":"%032x","spanId":"%016x","parentSpanId":"%016x","name":"s","startTimeUnixNano":"%d","endTimeUnixNano":"%d","attributes":[%s]}`,
			trace, id, parent, int64(1e18)+int64(id)*1e6, int64(1e18)+int64(10-id)*1e7, attributes)
	}
	source := startAgentcol(t)
	source.SendOTLP("traces", []byte(`{"resourceSpans":[{"scopeSpans":[{"spans":[`+strings.Join([]string{
		span(1, 1, 0, "invoke_agent", 300), span(1, 2, 1, "chat", 0), span(1, 3, 1, "chat", 0),
		span(2, 1, 0, "invoke_agent", 0), span(2, 2, 1, "chat", 500), span(2, 3, 2, "chat", 100), span(2, 4, 2, "chat", 400),
	}, ",")+`]}]}]}`))
	source.SendEvents(`{"type":"human_review","run_id":"open","step_id":"ask","phase":"start"}`)
	want := factsByRun(source)
	if sum := runJSON[model.Summary](source, "summary"); sum.InputTokens != 800 || sum.LLMCalls != 4 || want["open"].Status != model.RunWaiting {
		t.Fatalf("the source has %+v", sum)
	}
	source.Run("export", "-o", "runs.jsonl")
	source.Run("import", "runs.jsonl")
	wantSameRuns(t, "importing into the same database", want, source)

	fresh := newAgentcol(t)
	fresh.Run("import", filepath.Join(source.Dir, "runs.jsonl"))
	rootOnly := want[fmt.Sprintf("%032x", 1)]
	rootOnly.Steps++ // Events have no root, so its usage comes back on a step.
	want[fmt.Sprintf("%032x", 1)] = rootOnly
	wantSameRuns(t, "jsonl", want, fresh)
}

func TestExport_ChoosesRuns(t *testing.T) {
	a := importedAgentcol(t, sampleEvents)
	for args, want := range map[string]string{
		"":                                      "first second third",
		"thi first":                             "third first",
		"--session chat":                        "first second",
		"--since 2026-03-02 --until 2026-03-03": "second",
		"--agent nobody":                        "",
	} {
		var got []string
		for line := range strings.Lines(a.Run(strings.Fields("export --format markdown " + args)...)) {
			if ref, ok := strings.CutPrefix(line, "# Run "); ok {
				got = append(got, strings.Trim(ref, "`\n"))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("export %s gave %v, want %s", args, got, want)
		}
	}
	if out := a.Run("export", "first"); !strings.Contains(out, "9007199254740993") || !strings.Contains(out, `"shelf":"top"`) {
		t.Errorf("a number's digits or an unknown field are lost:\n%s", out)
	}

	before, _ := os.ReadFile(a.DB)
	wantFailure(a, "exists", "export", "-o", a.DB)
	if after, _ := os.ReadFile(a.DB); len(after) != len(before) {
		t.Error("export overwrote the database")
	}
	wantFailure(a, "refused", "export", "--endpoint", "http://"+a.HTTP, "--retry-for", "1ms")
	wantFailure(a, "http://", "export", "--endpoint", a.HTTP)
}
