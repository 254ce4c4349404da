//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/model"
)

// withHome gives agentcol a home folder of its own, in which it finds no coding agent but those that the test puts there.
func withHome(t *testing.T) (a *agentcol, home string) {
	a, home = newAgentcol(t), filepath.Join(t.TempDir(), "a [b]")
	a.Env = append(a.Env, "HOME="+home, "XDG_CONFIG_HOME=", "CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "GEMINI_CLI_HOME=")
	return a, home
}

// settleIn puts the recorded sessions where their clients keep them, beside a file that must not be read.
func settleIn(t *testing.T, home string) {
	for sample, folder := range map[string]string{
		"claude-code": ".claude/projects/demo", "claude-code-subagent": ".claude/projects/tmp", "gemini-cli": ".gemini/tmp/shop/chats", "codex": ".codex/sessions/2026/03/30",
	} {
		if err := os.CopyFS(filepath.Join(home, folder), os.DirFS(filepath.Join(corpusDir(t), "../sessions", sample))); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(home, ".codex/auth.jsonl"), []byte(`{"type":"llm_call","run_id":"r"}`), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (a *agentcol) claudeSamples() [4]int64 {
	var sum model.Totals
	for _, run := range runJSON[[]model.Run](a, "runs", "--where", "project=Demo") {
		sum.Add(run.Totals)
	}
	return [4]int64{sum.LLMCalls, sum.ToolCalls, sum.InputTokens, sum.OutputTokens}
}

var claudeSamples = [4]int64{27, 33, 488_145, 4_582}

func TestImport_CodingAgents(t *testing.T) {
	a, home := withHome(t)
	if _, stderr, status := a.Try("import", "--coding-agents"); status == 0 || !strings.Contains(stderr, filepath.Join(home, ".claude", "projects")) {
		t.Errorf("with no history, got status %d and %s", status, stderr)
	}
	settleIn(t, home)
	first := runJSON[importer.Result](a, "import", "--coding-agents")
	again := runJSON[importer.Result](a, "import", filepath.Join(home, ".claude"))
	if got := a.claudeSamples(); got != claudeSamples || len(first.SessionFiles) != 3 || again.New > 0 || again.SkippedFiles != 1 {
		t.Errorf("got %v from %+v, and then %+v", got, first, again)
	}
	if _, _, status := a.Try("show", "r"); status == 0 {
		t.Error("a file outside the sessions' folders was read")
	}
	for _, format := range []string{"jsonl", "otlp", "atif"} {
		exported := filepath.Join(t.TempDir(), format)
		a.Run("export", "--where", "project=Demo", "--format", format, "-o", exported)
		other := newAgentcol(t)
		for _, into := range []*agentcol{a, other} {
			into.Run("import", exported)
			if got := into.claudeSamples(); got != claudeSamples {
				t.Errorf("after an import of the export as %s, got %v", format, got)
			}
		}
	}
}

func TestFollow_CodingAgents(t *testing.T) {
	a, home := withHome(t)
	a.Start("--set=receivers.agent_event.coding_agents=true")
	settleIn(t, home)
	eventually(t, "the sessions", func() bool { return a.claudeSamples() == claudeSamples })
	if running := runJSON[[]model.Run](a, "runs", "--status", "running"); len(running) > 0 {
		t.Errorf("%d runs of the past are running", len(running))
	}
	a.Stop()
	a.Run("import", "--coding-agents")
	if got := a.claudeSamples(); got != claudeSamples {
		t.Errorf("after an import of the same, got %v", got)
	}
}
