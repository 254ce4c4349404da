//go:build e2e

// Package codingagents runs the real Claude Code, Codex and Gemini CLI against the scripted
// model, and checks that their session files, their OTLP, and both together come to its bill.
package codingagents

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentcol/agentcol/conformance/scripted"
	"github.com/agentcol/agentcol/internal/model"
)

const binary = "../../bin/agentcol"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// figures are what must equal the bill.
type figures struct {
	scripted.Usage
	calls, tools, nanodollars int64
}

func TestSessions(t *testing.T) {
	interfaces, err := net.Interfaces()
	check(t, err)
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }) {
		t.Skip("the clients could reach the network: use make coding-agents")
	}
	check(t, exec.Command("ip", "link", "set", "lo", "up").Run())
	for _, c := range clients {
		t.Run(c.name, c.test)
	}
}

func (c client) test(t *testing.T) {
	u := user{t, t.TempDir()}
	both, otlpAlone := u.collect("both.db", "--set=receivers.agent_event.coding_agents=true"), u.collect("otlp.db")
	relay := httptest.NewServer(relayTo(t, both, otlpAlone))
	defer relay.Close()
	bill := c.play(u, relay.URL)

	for range 2 {
		u.agentcol("import", "--coding-agents", "--db", "files.db")
	}
	if err := matchBill(u.runs("files.db"), bill); err != nil {
		t.Errorf("the imported files: %v", err)
	}
	// The follower may be behind. OTLP alone cannot match, since only a file gives a run its project.
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		err := matchBill(u.runs("both.db"), bill)
		if err == nil {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("the followed files with OTLP: %v", err)
		}
	}
	// A client may exit before it has sent the last of its telemetry.
	if got, want := sum(u.runs("otlp.db")), billed(bill); got.calls == 0 || got.calls > want.calls || got.Input > want.Input {
		t.Errorf("OTLP alone gives %+v, for a bill of %+v", got, want)
	}
}

func matchBill(runs []model.Run, bill scripted.Bill) error {
	if got, want := sum(runs), billed(bill); got != want || len(runs) != len(bill) {
		return fmt.Errorf("got %+v in %d runs, want %+v in %d", got, len(runs), want, len(bill))
	}
	for i, run := range runs {
		if run.Prompt != bill[i].Prompt || run.Attributes["project"] != "shop" || (run.Status == model.RunCompleted) != (bill[i].Answer != "") {
			return fmt.Errorf("the turn %s is %s, with the prompt %q and %v", bill[i].Name, run.Status, run.Prompt, run.Attributes)
		}
	}
	return nil
}

func billed(bill scripted.Bill) (f figures) {
	for _, turn := range bill {
		f.calls, f.tools = f.calls+int64(len(turn.Charges)), f.tools+int64(len(turn.Calls))
		for _, charge := range turn.Charges {
			f.add(charge.Usage, charge.Nanodollars())
		}
	}
	return f
}

func (f *figures) add(u scripted.Usage, nanodollars int64) {
	f.Input, f.Output, f.nanodollars = f.Input+u.Input, f.Output+u.Output, f.nanodollars+nanodollars
	f.CacheRead, f.CacheWrite, f.Reasoning = f.CacheRead+u.CacheRead, f.CacheWrite+u.CacheWrite, f.Reasoning+u.Reasoning
}

func sum(runs []model.Run) (f figures) {
	for _, r := range runs {
		f.calls, f.tools = f.calls+r.LLMCalls-r.FailedLLMCalls, f.tools+r.ToolCalls
		var cost int64
		if r.CostUSD != nil {
			cost = int64(math.Round(*r.CostUSD * 1e9))
		}
		f.add(scripted.Usage{Input: r.InputTokens, Output: r.OutputTokens, CacheRead: r.CacheReadTokens, CacheWrite: r.CacheWriteTokens, Reasoning: r.ReasoningTokens}, cost)
	}
	return f
}

// play starts the client once for each turn of the story.
func (c client) play(u user, otlp string) scripted.Bill {
	story := scripted.New(c.casting, scripted.Brisk)
	server := httptest.NewServer(story)
	defer server.Close()
	env := c.setUp(u.t, u.home, server.URL, otlp)
	script, err := filepath.Abs(filepath.Join("node_modules", c.script))
	check(u.t, err)
	var answer, printed string
	for {
		reply := httptest.NewRecorder()
		story.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/story/next", strings.NewReader(answer)))
		var turn *struct{ Name, Prompt string }
		check(u.t, json.Unmarshal(reply.Body.Bytes(), &turn))
		if turn == nil {
			break
		}
		fails := turn.Name == scripted.TurnFailure
		var stdout, stderr strings.Builder
		cmd := u.command("node", slices.Concat([]string{script}, c.args(printed, fails), []string{turn.Prompt})...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = filepath.Join(u.home, "shop"), append(cmd.Env, env...), &stdout, &stderr
		check(u.t, os.MkdirAll(cmd.Dir, 0o700))
		err := cmd.Run()
		answer, printed = strings.TrimSpace(stdout.String()), stdout.String()+stderr.String()
		if (err != nil) != fails {
			u.t.Fatalf("the turn %s ended with %v:\n%s", turn.Name, err, printed)
		}
		if fails {
			answer = ""
		}
	}
	bill, err := story.Bill()
	check(u.t, err)
	return bill
}

// A user has an empty home folder, and none of this process's variables but PATH.
type user struct {
	t    *testing.T
	home string
}

func (u user) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(u.t.Context(), 5*time.Minute)
	u.t.Cleanup(cancel)
	if program == binary {
		program, _ = filepath.Abs(binary) // If that fails, so does the start.
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = u.home, []string{"HOME=" + u.home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "DO_NOT_TRACK=1", "OTEL_NODE_RESOURCE_DETECTORS=env"}
	return cmd
}

func (u user) agentcol(args ...string) []byte {
	output, err := u.command(binary, args...).CombinedOutput()
	if err != nil {
		u.t.Fatalf("agentcol %s: %v\n%s", args[0], err, output)
	}
	return output
}

// runs gives them oldest first.
func (u user) runs(db string) (runs []model.Run) {
	check(u.t, json.Unmarshal(u.agentcol("runs", "--json", "--db", db), &runs))
	slices.SortFunc(runs, func(a, b model.Run) int { return a.StartedAt.Compare(b.StartedAt) })
	return runs
}

// nextPort is free, since nothing else runs in the namespace. It is below those that the system hands out.
var nextPort = 20000

// collect starts agentcol, and gives its OTLP endpoint.
func (u user) collect(db string, args ...string) (url string) {
	for _, setting := range []string{"receivers.otlp.protocols.grpc", "receivers.agent_event", "extensions.agent_ui", "receivers.otlp.protocols.http"} {
		nextPort++
		args = append(args, fmt.Sprintf("--set=%s.endpoint=127.0.0.1:%d", setting, nextPort))
	}
	cmd := u.command(binary, append(args, "--db", db, "--set=exporters.sqlite.idle_timeout=1ms")...)
	check(u.t, cmd.Start())
	u.t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test kills it.
	address := fmt.Sprint("127.0.0.1:", nextPort)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			check(u.t, conn.Close())
			return "http://" + address
		}
		if time.Now().After(deadline) {
			u.t.Fatalf("agentcol has not started: %v", err)
		}
	}
}

// relayTo sends each export of logs or spans to every collector.
func relayTo(t *testing.T, collectors ...string) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || strings.HasSuffix(r.URL.Path, "metrics") {
			return
		}
		for _, url := range collectors {
			reply, err := http.Post(url+r.URL.Path, r.Header.Get("Content-Type"), bytes.NewReader(body))
			if err != nil {
				t.Error(err)
				return
			}
			reply.Body.Close()
			if reply.StatusCode != http.StatusOK {
				t.Errorf("%s: %s", r.URL.Path, reply.Status)
			}
		}
	}
}
