//go:build e2e

package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agentcol/agentcol/internal/model"
)

// forEachClient runs a test with the command of each language's looping example.
func forEachClient(t *testing.T, test func(t *testing.T, command []string)) {
	for _, language := range []string{"go", "python", "typescript"} {
		t.Run(language, func(t *testing.T) {
			program := filepath.Join(t.TempDir(), "agent")
			switch language {
			case "go":
				mustRun(t, exec.Command("go", "build", "-o", program, "../examples/go/looping-agent"))
				test(t, []string{program})
			case "python":
				test(t, []string{needTool(t, "python3"), "-B", "../examples/python/looping_agent.py"})
			case "typescript":
				test(t, []string{needTool(t, "node"), bundleTypeScript(t, "../examples/typescript/looping-agent.ts")})
			}
		})
	}
}

func needTool(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, name)
	}
	return path
}

func mustRun(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Path, err, out)
	}
	return string(out)
}

func bundleTypeScript(t *testing.T, source string) string {
	t.Helper()
	bundle := filepath.Join(t.TempDir(), "agent.mjs")
	mustRun(t, exec.Command(needTool(t, "../web/node_modules/.bin/esbuild"), source, "--bundle", "--platform=node", "--format=esm", "--outfile="+bundle))
	return bundle
}

func agentCommand(t *testing.T, eventsURL string, command ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "AGENTCOL_EVENTS_URL="+eventsURL)
	return cmd
}

// startLooper starts a looping example, and gives a function that waits for it to say that it was stopped.
func startLooper(t *testing.T, eventsURL string, command []string, toolSeconds string) (wantStopped func()) {
	t.Helper()
	cmd, out := agentCommand(t, eventsURL, append(command, toolSeconds)...), &syncBuffer{}
	cmd.Stdout, cmd.Stderr = out, out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exit := make(chan error, 1)
	go func() { exit <- cmd.Wait() }()
	return func() {
		t.Helper()
		eventually(t, "the agent to exit", func() bool { return len(exit) > 0 })
		if err := <-exit; err != nil || !strings.Contains(out.String(), "stopped") || strings.Contains(out.String(), "dropped") {
			t.Fatalf("the agent ended with %v:\n%s", err, out)
		}
	}
}

// waitForSteps gives the only run once it has n steps.
func waitForSteps(a *agentcol, n int64) (run model.Run) {
	a.t.Helper()
	eventually(a.t, "the run's steps", func() bool {
		runs := runJSON[[]model.Run](a, "runs")
		if len(runs) == 1 {
			run = runs[0]
		}
		return run.Steps >= n
	})
	return run
}

func outline(run model.RunDetail) string {
	parts := []string{string(run.Status) + ":"}
	for _, step := range run.Timeline {
		parts = append(parts, strings.Repeat(">", step.Depth)+step.Name+"="+string(step.Status))
	}
	return strings.Join(parts, " ")
}

// The tool call would last ten minutes, so only asking can bring the agent the news.
func TestClients_StopInterruptsALongStep(t *testing.T) {
	forEachClient(t, func(t *testing.T, command []string) {
		a := startAgentcol(t)
		wantStopped := startLooper(t, "http://"+a.Events, command, "600")
		run := waitForSteps(a, 2)
		if run.Status != model.RunRunning || !run.Stoppable || run.Agent != "looper" || run.SessionRef != "example" || run.TotalTokens != 100 {
			t.Fatalf("before the stop: %+v", run)
		}
		if got := runJSON[model.Run](a, "stop", run.Ref[:8]); got.Status != model.RunStopping {
			t.Errorf("stop gave status %s", got.Status)
		}
		wantStopped()
		if got, want := outline(runJSON[model.RunDetail](a, "show")), "stopped: gpt-4o-mini=success build_status=stopped"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if _, stderr, status := a.Try("stop", run.Ref); status != 1 || stderr == "" {
			t.Errorf("stopping a run that is over: status %d, %q", status, stderr)
		}
	})
}

func TestClients_StopSurvivesARestart(t *testing.T) {
	forEachClient(t, func(t *testing.T, command []string) {
		a := startAgentcol(t)
		wantStopped := startLooper(t, "http://"+a.Events, command, "0.05")
		run := waitForSteps(a, 4)
		a.Kill()
		a.Run("stop", run.Ref)
		if got := runJSON[model.RunDetail](a, "show").Status; got != model.RunStopping {
			t.Errorf("with no collector, the run is %s", got)
		}
		a.Start()
		wantStopped()
		wantWholeStoppedRun(t, runJSON[model.RunDetail](a, "show"))
	})
}

// wantWholeStoppedRun checks that no step of a looper's run is lost, doubled or left open.
func wantWholeStoppedRun(t *testing.T, run model.RunDetail) {
	t.Helper()
	for i, step := range run.Timeline {
		last := i == len(run.Timeline)-1
		if *step.StepIndex != int64(i+1) || (step.Status != model.StatusSuccess && (!last || step.Status != model.StatusStopped)) {
			t.Fatalf("step %d has number %d in: %s", i, *step.StepIndex, outline(run))
		}
	}
	if run.Status != model.RunStopped {
		t.Errorf("the run is %s", run.Status)
	}
}

// The proxy passes each batch on and then refuses it, as when another exporter fails after the store has committed.
func TestClients_RetryWithoutDoubling(t *testing.T) {
	forEachClient(t, func(t *testing.T, command []string) {
		a := startAgentcol(t)
		var posts atomic.Int64
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: a.Events})
		proxy.ModifyResponse = func(r *http.Response) error {
			if r.Request.Method == http.MethodPost {
				r.StatusCode = []int{http.StatusOK, http.StatusTooManyRequests, http.StatusServiceUnavailable}[posts.Add(1)%3]
			}
			return nil
		}
		server := httptest.NewServer(proxy)
		defer server.Close()
		wantStopped := startLooper(t, server.URL, command, "0.05")
		a.Run("stop", waitForSteps(a, 10).Ref)
		wantStopped()
		wantWholeStoppedRun(t, runJSON[model.RunDetail](a, "show"))
	})
}

const pythonScript = `
import asyncio, sys
sys.path.insert(0, "../examples/python")
from agentcol import Tracer, step

async def tool(name):
    with step("tool_call", tool=name, params={(1, 2): "a key that JSON lacks"}):
        await asyncio.sleep(0.01)

async def main():
    with step("agent_call", name="team"):
        await asyncio.gather(tool("a"), tool("b"))

tracer = Tracer()
try:
    with tracer.run("go", run_id="nested"):
        asyncio.run(main())
        with step("tool_call", tool="c"):
            raise KeyError("lost")
except KeyError:
    print("finished")
`

const typeScriptScript = `
import { step, Tracer } from "EXAMPLES/agentcol.js";
const cycle: any = {};
cycle.self = cycle;
const tool = (name: string) => step("tool_call", { tool: name, params: cycle }, () => new Promise((done) => setTimeout(done, 10, 1n)));
const tracer = new Tracer();
await tracer.run({ prompt: "go", id: "nested" }, async () => {
  await step("agent_call", { name: "team" }, () => Promise.all([tool("a"), tool("b")]));
  await step("tool_call", { tool: "c" }, () => { throw Object.assign(new Error("lost"), { name: "KeyError" }); });
}).catch(() => console.log("finished"));
await tracer.close();
`

func TestClients_NestFailAndOutliveTheCollector(t *testing.T) {
	for language, prepare := range map[string]func(*testing.T) []string{
		"python": func(t *testing.T) []string { return []string{needTool(t, "python3"), "-B", "-c", pythonScript} },
		"typescript": func(t *testing.T) []string {
			examples, _ := filepath.Abs("../examples/typescript")
			source := filepath.Join(t.TempDir(), "agent.ts")
			if err := os.WriteFile(source, []byte(strings.Replace(typeScriptScript, "EXAMPLES", examples, 1)), 0o600); err != nil {
				t.Fatal(err)
			}
			return []string{needTool(t, "node"), bundleTypeScript(t, source)}
		},
	} {
		t.Run(language, func(t *testing.T) {
			a, command := newAgentcol(t), prepare(t)
			if out := mustRun(t, agentCommand(t, "http://"+a.Events, command...)); !strings.Contains(out, "finished") || !strings.Contains(out, "10 events dropped") {
				t.Errorf("with no collector:\n%s", out)
			}
			a.Start()
			if out := mustRun(t, agentCommand(t, "http://"+a.Events+"/v1/events", command...)); out != "finished\n" {
				t.Errorf("with a collector:\n%s", out)
			}
			run := runJSON[model.RunDetail](a, "show", "nested")
			if got, want := outline(run), "failed: team=success >a=success >b=success c=error run_error=error"; got != want || !strings.Contains(run.Timeline[3].Error, "KeyError: ") {
				t.Errorf("got %s, want %s; error %q", got, want, run.Timeline[3].Error)
			}
		})
	}
}

// The script stands in for agentmaker: it hands the exporter the events that agentmaker wrote to a file.
func TestPythonClient_ExportsAgentmakerEvents(t *testing.T) {
	const script = `
import json, sys
sys.path.insert(0, "../examples/python")
from agentcol import Tracer
exporter = Tracer(agent="maker")
for line in open(sys.argv[1], encoding="utf-8"):
    exporter.export(json.loads(line))
with exporter.run("joined", run_id="outer") as run:
    while True:
        exporter.export({"type": "tool_call", "tool": "t", "run_id": "inner", "step_index": 1})
        run.stopped.wait(0.02)
exporter.close()
`
	a := startAgentcol(t, "--set=exporters.sqlite.budgets=[{max_tool_calls: 20, stop: true}]")
	mustRun(t, agentCommand(t, "http://"+a.Events, needTool(t, "python3"), "-B", "-c", script, captureFiles(t, "agentmaker-jsonl")[0]))
	if run := runJSON[model.RunDetail](a, "show", "outer"); run.Status != model.RunStopped || !slices.Contains(run.Findings, "budget_exceeded") {
		t.Errorf("the enclosing run: %+v", run.Run)
	}
	if sum := runJSON[model.Summary](a, "summary"); sum.Runs != 13 || sum.LLMCalls != 33 || sum.TotalTokens != 36740 {
		t.Errorf("got %+v", sum)
	}
}
