//go:build e2e

package e2e

import (
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// slow skips, under -short, a test that compiles a whole collector.
func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles a collector")
	}
}

func writeTemp(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// runBuilder runs the Makefile's version of the Collector's builder on a manifest, and gives the folder that it wrote.
func runBuilder(t *testing.T, manifest string, flags ...string) string {
	t.Helper()
	output := t.TempDir()
	manifest = regexp.MustCompile(`output_path: .*`).ReplaceAllLiteralString(manifest, "output_path: "+output)
	builder := regexp.MustCompile(`BUILDER := (.*)`).FindStringSubmatch(readFile(t, "../Makefile"))[1]
	cmd := exec.Command("go", append([]string{"run", builder, "--config", writeTemp(t, "manifest.yaml", manifest)}, flags...)...)
	cmd.Dir = ".."
	mustRun(t, cmd)
	return output
}

// commandOf is Command for another binary.
func (a *agentcol) commandOf(path string, args ...string) *exec.Cmd {
	cmd := a.Command(args...)
	cmd.Path = path
	return cmd
}

// announce makes the builder's own main say that it "is ready".
const announce = "--set=service.telemetry.logs.level=info"

// assertMainJob sends a run with a secret to a started collector, and reads it back with the binary at path.
func assertMainJob(a *agentcol, path string) {
	a.t.Helper()
	a.SendEvents(`{"type":"llm_call","run_id":"first","model":"gpt-4o","latency_ms":900,"input":"` + madeUpKey + `","usage":{"prompt_tokens":700,"completion_tokens":77}}`)
	a.awaitMetric(700, "agentcol_input_tokens_total")
	a.Stop()
	if out := mustRun(a.t, a.commandOf(path, "show", "first")); !strings.Contains(out, "gpt-4o") || !strings.Contains(out, "777") {
		a.t.Errorf("show printed:\n%s", out)
	}
	a.AssertAbsent(madeUpKey)
}

// Without this, a component added to the manifest would be missing from the binary.
func TestBuilder_ComponentListIsCurrent(t *testing.T) {
	output := runBuilder(t, readFile(t, "../builder-config.yaml"), "--skip-compilation", "--skip-get-modules")
	want, err := format.Source([]byte(readFile(t, filepath.Join(output, "components.go"))))
	if diff := cmp.Diff(string(want), readFile(t, "../cmd/agentcol/components.go")); err != nil || diff != "" {
		t.Errorf("run `make generate`: %v\n%s", err, diff)
	}
	// The builder takes the manifest's versions, and `make build` those of go.mod.
	for _, match := range regexp.MustCompile(`gomod: (\S+/collector\S+ \S+|\S+-contrib\S+ \S+)`).FindAllStringSubmatch(readFile(t, "../builder-config.yaml"), -1) {
		if !strings.Contains(readFile(t, "../go.mod"), "\t"+match[1]) {
			t.Errorf("go.mod lacks %s", match[1])
		}
	}
}

func TestBuilder_TheManifestAloneGivesACollector(t *testing.T) {
	slow(t)
	built := filepath.Join(runBuilder(t, readFile(t, "../builder-config.yaml")), "agentcol")
	config, _ := filepath.Abs("../config/default.yaml")
	a := newAgentcol(t)
	a.Launch(a.commandOf(built, append(a.PortArgs(), "--config="+config, announce)...))
	assertMainJob(a, binary)
}

func TestBuilder_ComponentsFitAnotherManifest(t *testing.T) {
	slow(t)
	output := runBuilder(t, `
dist:
  name: theirs
  output_path: .
receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0
processors:
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/processor/redactprocessor
    path: .
exporters:
  - gomod: go.opentelemetry.io/collector/exporter/debugexporter v0.165.0
`)
	a := newAgentcol(t)
	a.Launch(a.commandOf(filepath.Join(output, "theirs"), "--config="+writeTemp(t, "config.yaml", `
receivers: {otlp: {protocols: {http: {endpoint: "`+a.HTTP+`"}}}}
processors: {redact: {}}
exporters: {debug: {verbosity: detailed}}
service:
  pipelines: {traces: {receivers: [otlp], processors: [redact], exporters: [debug]}}
  telemetry: {metrics: {level: none}}
`)))
	sendBatch(a, chats(0, 1, "my key is "+madeUpKey)...)
	a.Stop()
	a.AssertAbsent(madeUpKey)
	if !strings.Contains(a.Log(), "my key is ***") {
		t.Error("the debug exporter did not print the masked span")
	}
}
