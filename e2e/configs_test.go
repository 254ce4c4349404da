//go:build e2e

package e2e

import (
	"archive/zip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/config"
)

// requiredEnv has a value for each variable that some configuration cannot do without. Nothing is started with these.
var requiredEnv = []string{
	"JAEGER_ENDPOINT=127.0.0.1:1", "TEMPO_ENDPOINT=http://127.0.0.1:1", "DD_OTLP_ENDPOINT=http://127.0.0.1:1", "DD_API_KEY=k",
	"GRAFANA_OTLP_ENDPOINT=http://127.0.0.1:1", "GRAFANA_INSTANCE_ID=1", "GRAFANA_TOKEN=t",
	"AGENTCOL_GATEWAY=https://127.0.0.1:1", "AGENTCOL_INGEST_TOKEN=t",
}

func TestConfigs_ValidateInEveryForm(t *testing.T) {
	for _, name := range config.Names() {
		t.Run(name, func(t *testing.T) {
			a := newAgentcol(t)
			if _, _, status := a.Try("validate", "--config=builtin:"+name); (status == 0) != (name == "default") {
				t.Errorf("with no variables set: got status %d", status)
			}
			a.Env = requiredEnv
			inCheckout, _ := filepath.Abs("../config/" + name + ".yaml")
			for _, form := range []string{"builtin:" + name, inCheckout, writeTemp(t, "printed.yaml", a.Run("config", name))} {
				a.Run("validate", "--config="+form)
			}
		})
	}
}

// releasedConfigs unpacks the complete files of the first release, which users have copied.
func releasedConfigs(t *testing.T) (paths map[string]string) {
	archive, err := zip.OpenReader("testdata/released-configs.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	dir := t.TempDir()
	if err := os.CopyFS(dir, archive); err != nil || len(archive.File) != 10 {
		t.Fatalf("%d files: %v", len(archive.File), err)
	}
	paths = map[string]string{}
	for _, file := range archive.File {
		paths[strings.TrimSuffix(file.Name, ".yaml")] = filepath.Join(dir, file.Name)
	}
	return paths
}

func TestConfigs_ReleasedOnesStillRun(t *testing.T) {
	for name, path := range releasedConfigs(t) {
		t.Run(name, func(t *testing.T) {
			a, backend := newAgentcol(t), freeAddress(t)
			env, _, client := gatewayEnv(t)
			// Every backend is a closed port.
			for _, variable := range requiredEnv {
				a.Env = append(a.Env, strings.Replace(variable, "127.0.0.1:1", backend, 1))
			}
			a.Env = append(a.Env, env...)
			args := a.PortArgs()
			switch name {
			case "sidecar":
				args = a.statusPortArgs()
			case "datadog", "all":
				args = append(args, "--set=exporters.otlp_http/datadog.endpoint=http://"+backend)
			}
			// The old file over today's name sets every key that a --set could.
			a.Run(slices.Concat([]string{"validate", "--config=builtin:" + name, "--config=" + path}, args)...)

			a.Launch(a.Command(append(args, "--config="+path)...))
			scheme := "http://"
			if name == "gateway" {
				scheme = "https://"
			}
			postWithToken(t, client, scheme+a.Events+"/v1/events", `{"type":"llm_call","run_id":"r","input":"`+madeUpKey+`"}`)
			if name == "sidecar" {
				eventually(t, "the event to be queued", func() bool { return a.metric("otelcol_exporter_queue_size") > 0 })
			} else if got := storedSteps(a); got != 1 {
				t.Errorf("got %d steps, want 1", got)
			}
			a.Stop()
			a.AssertAbsent(madeUpKey)
		})
	}
}
