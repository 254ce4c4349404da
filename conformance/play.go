package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/conformance/scripted"
)

// documented is agentcol's OTLP endpoint as the docs give it.
const documented = "http://127.0.0.1:4318"

// agentPatience ends an agent that hangs.
const agentPatience = 3 * time.Minute

const serviceName = "support-agent"

// commonEnv belongs to every set-up.
var commonEnv = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + documented, "OTEL_SERVICE_NAME=" + serviceName}

// quietEnv turns off the clients' reports to their makers, downloads, update checks, and look-ups of cloud metadata.
var quietEnv = []string{
	"DO_NOT_TRACK=1",
	"AWS_EC2_METADATA_DISABLED=true",
	"NO_GCE_CHECK=true",
	"METADATA_SERVER_DETECTION=none",
	"OTEL_NODE_RESOURCE_DETECTORS=env",
	"HF_HUB_OFFLINE=1",
	"HF_HUB_DISABLE_TELEMETRY=1",
	"LITELLM_LOCAL_MODEL_COST_MAP=True",
	"LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True",
	"CREWAI_DISABLE_TELEMETRY=true",
	"CREWAI_DISABLE_VERSION_CHECK=true",
	"CREWAI_TRACING_ENABLED=false",
	"ANONYMIZED_TELEMETRY=false",
	"MLFLOW_DISABLE_TELEMETRY=true",
	"MLFLOW_MODEL_CATALOG_URI=",
	"TRACELOOP_TELEMETRY=false",
	"MASTRA_TELEMETRY_DISABLED=1",
	"NODE_ENV=production", // otherwise VoltAgent downloads a list of models
}

// modelEnv points every provider's SDK at the scripted model.
func modelEnv(address string) []string {
	return []string{
		"MODEL_URL=" + address,
		"OPENAI_BASE_URL=" + address + "/v1", "OPENAI_API_BASE=" + address + "/v1", "OPENAI_API_KEY=unused",
		"ANTHROPIC_BASE_URL=" + address, "ANTHROPIC_API_KEY=unused",
		"GOOGLE_GEMINI_BASE_URL=" + address, "GEMINI_API_KEY=unused",
		// LangSmith's client asks its service what it supports. Here the answer is 404.
		"LANGSMITH_ENDPOINT=" + address,
	}
}

// play runs the agent in its environment against a new agentcol, and saves the recording in dir.
func (s *setup) play(ctx context.Context, binary, environment, dir string) (recording, view, error) {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return recording{}, view{}, err
	}
	c, err := startCollector(ctx, binary)
	if err != nil {
		return recording{}, view{}, err
	}
	defer c.stop()
	tape, err := newRecorder(c.otlp)
	if err != nil {
		return recording{}, view{}, err
	}
	model := scripted.New(s.Casting, max(scripted.Brisk, s.Pace, *pace))
	modelServer, otlpServer := httptest.NewServer(model), httptest.NewServer(tape)
	defer modelServer.Close()
	defer otlpServer.Close()

	env := slices.Concat(quietEnv, modelEnv(modelServer.URL))
	for _, pair := range slices.Concat(commonEnv, s.Env) {
		env = append(env, strings.ReplaceAll(pair, documented, otlpServer.URL))
	}
	output, runErr := s.runAgent(ctx, environment, env)
	bill, storyErr := model.Bill()
	exports, sendErr := tape.result()
	r := recording{bill, exports}
	saveErr := errors.Join(r.save(dir), os.WriteFile(filepath.Join(dir, "agent.log"), output, 0o644))
	if err := errors.Join(runErr, storyErr, sendErr, saveErr); err != nil {
		return r, view{}, fmt.Errorf("%w\nthe agent's output ends:\n%s", err, output[max(0, len(output)-2000):])
	}
	v, err := c.view(ctx)
	return r, v, err
}

// runAgent gives the agent nothing of this process's environment but PATH, so no real key or endpoint can reach it.
func (s *setup) runAgent(ctx context.Context, environment string, env []string) ([]byte, error) {
	home, err := os.MkdirTemp("", "conformance-home")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	ctx, cancel := context.WithTimeout(ctx, agentPatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", "exec "+s.language.run)
	cmd.Dir, cmd.WaitDelay = environment, time.Second
	cmd.Env = slices.Concat(env, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LANG=C.UTF-8"})
	output, err := cmd.CombinedOutput()
	if err != nil {
		return output, fmt.Errorf("the agent ended with %w", err)
	}
	return output, nil
}
