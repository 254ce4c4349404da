//go:build e2e

package codingagents

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/agentcol/agentcol/conformance/scripted"
)

// A client is a coding agent, with all reports and update checks off but its OTLP.
type client struct {
	name, script string
	casting      scripted.Casting
	// setUp writes its settings into home, and gives its variables.
	setUp func(t *testing.T, home, model, otlp string) []string
	// args are those of a turn, given what the turn before printed. The last turn forks the session where the client can.
	args func(before string, fork bool) []string
}

// cast leaves out the turns that need the story's own tools. The second agent is a real one only in Claude Code.
func cast(tool string, arguments map[string]any, handoff bool, skips ...string) scripted.Casting {
	c := scripted.Casting{Skips: map[string]string{}, Delegate: &scripted.Call{Tool: tool, Arguments: arguments}, Handoff: handoff}
	for _, turn := range append(skips, scripted.TurnTools, scripted.TurnStream, scripted.TurnApproval) {
		c.Skips[turn] = "the client cannot play it"
	}
	return c
}

var codexSession = regexp.MustCompile(`session id: (\S+)`)

var clients = []client{{
	name: "claude-code", script: "@anthropic-ai/claude-code/cli-wrapper.cjs",
	casting: cast("Agent", map[string]any{"description": "Ask", "subagent_type": "general-purpose", "prompt": "You are the returns expert.", "run_in_background": false}, false),
	setUp: func(_ *testing.T, _, model, otlp string) []string {
		return []string{
			"ANTHROPIC_BASE_URL=" + model, "ANTHROPIC_API_KEY=unused", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"CLAUDE_CODE_ENABLE_TELEMETRY=1", "CLAUDE_CODE_ENHANCED_TELEMETRY_BETA=1", "OTEL_LOGS_EXPORTER=otlp", "OTEL_TRACES_EXPORTER=otlp",
			"OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf", "OTEL_EXPORTER_OTLP_ENDPOINT=" + otlp,
		}
	},
	args: func(before string, fork bool) []string {
		args := []string{"--model", "claude-haiku-4-5", "--permission-mode", "default", "--allowedTools=Agent"}
		if before != "" {
			args = append(args, "--continue")
		}
		if fork {
			args = append(args, "--fork-session")
		}
		return append(args, "-p")
	},
}, {
	name: "codex", script: "@openai/codex/bin/codex.js",
	// Codex gives up on a 429.
	casting: cast("exec_command", map[string]any{"cmd": "echo returns expert"}, true, scripted.TurnRetry),
	setUp: func(t *testing.T, home, model, otlp string) []string {
		write(t, filepath.Join(home, ".codex", "config.toml"), fmt.Sprintf(`model = "gpt-5-mini"
model_provider = "scripted"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
model_providers.scripted = { name = "scripted", base_url = "%s/v1", wire_api = "responses" }
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false }
otel = { metrics_exporter = "none", exporter = { otlp-http = { endpoint = "%s/v1/logs", protocol = "binary" } } }
`, model, otlp))
		return nil
	},
	args: func(before string, fork bool) []string {
		args := []string{"exec", "--skip-git-repo-check"}
		switch session := codexSession.FindStringSubmatch(before); {
		case session == nil:
			return args
		case fork:
			return append(args, "fork", session[1])
		default:
			return append(args, "resume", session[1])
		}
	},
}, {
	name: "gemini-cli", script: "@google/gemini-cli/bundle/gemini.js",
	casting: cast("run_shell_command", map[string]any{"command": "echo returns expert"}, true),
	setUp: func(t *testing.T, home, model, otlp string) []string {
		write(t, filepath.Join(home, ".gemini", "settings.json"), fmt.Sprintf(`{
"security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}},
"privacy": {"usageStatisticsEnabled": false},
"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
"tools": {"useRipgrep": false},
"telemetry": {"enabled": true, "target": "local", "otlpEndpoint": %q, "otlpProtocol": "http"}}`, otlp))
		return []string{"GOOGLE_GEMINI_BASE_URL=" + model, "GEMINI_API_KEY=unused", "NO_GCE_CHECK=true", "METADATA_SERVER_DETECTION=none"}
	},
	args: func(before string, _ bool) []string {
		args := []string{"--model", "gemini-2.5-flash", "--yolo"}
		if before != "" {
			args = append(args, "--resume", "latest")
		}
		return append(args, "-p")
	},
}}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}
