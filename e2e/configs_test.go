//go:build e2e

package e2e

import (
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/confmaptest"
)

const clickHouseConfig = "../deploy/clickhouse/config.yaml"

// requiredEnv has a value for each variable that some configuration cannot do without. Nothing is started with these.
var requiredEnv = []string{
	"JAEGER_ENDPOINT=127.0.0.1:1", "TEMPO_ENDPOINT=http://127.0.0.1:1", "DD_OTLP_ENDPOINT=http://127.0.0.1:1", "DD_API_KEY=k",
	"GRAFANA_OTLP_ENDPOINT=http://127.0.0.1:1", "GRAFANA_INSTANCE_ID=1", "GRAFANA_TOKEN=t",
	"AGENTCOL_GATEWAY=https://127.0.0.1:1", "AGENTCOL_INGEST_TOKEN=t",
}

func loadYAML(t *testing.T, path string) *confmap.Conf {
	t.Helper()
	conf, err := confmaptest.LoadConf(path)
	if err != nil {
		t.Fatal(err)
	}
	return conf
}

// forEachConfig visits the built-in configurations, and the files in others.
func forEachConfig(t *testing.T, test func(t *testing.T, name, path string), others ...string) {
	paths, _ := filepath.Glob("../config/*.yaml")
	if len(paths) < 2 {
		t.Fatal("found no configurations")
	}
	for _, path := range append(paths, others...) {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		if path == clickHouseConfig {
			name = "clickhouse"
		}
		t.Run(name, func(t *testing.T) { test(t, name, path) })
	}
}

func TestConfigs_Validate(t *testing.T) {
	forEachConfig(t, func(t *testing.T, name, _ string) {
		a := newAgentcol(t)
		if _, _, status := a.Try("validate", "--config=builtin:"+name); (status == 0) != (name == "default") {
			t.Errorf("with no variables set: got status %d", status)
		}
		a.Env = requiredEnv
		a.Run("validate", "--config=builtin:"+name)
	})
}

func TestConfigs_ExplainTheirVariables(t *testing.T) {
	forEachConfig(t, func(t *testing.T, _, path string) {
		header, body, _ := strings.Cut(readFile(t, path), "\nreceivers:")
		for _, match := range regexp.MustCompile(`\$\{env:(\w+)`).FindAllStringSubmatch(body, -1) {
			if match[1] != "AGENTCOL_DB" && !strings.Contains(header, "# "+match[1]+" ") {
				t.Errorf("the opening comment does not explain %s", match[1])
			}
		}
	}, clickHouseConfig)
}

func stringsAt(conf *confmap.Conf, key string) (list []string) {
	items, _ := conf.Get(key).([]any)
	for _, item := range items {
		list = append(list, item.(string))
	}
	return list
}

// A fix to default.yaml, such as a new guard, must reach every other configuration.
func TestConfigs_KeepWhatTheDefaultHas(t *testing.T) {
	const (
		exposed   = `::endpoint$`
		storeless = `::(sqlite|agent_metrics|agent_ui|doctor|store)(::|$)|^service::extensions$|^service::pipelines::(traces|logs)::exporters$`
	)
	mayDiffer := map[string]string{"container": exposed, "gateway": exposed, "sidecar": storeless, "clickhouse": exposed + "|" + storeless}
	base := loadYAML(t, "../config/default.yaml")
	forEachConfig(t, func(t *testing.T, name, path string) {
		conf := loadYAML(t, path)
		for _, key := range base.AllKeys() {
			got, want := conf.Get(key), base.Get(key)
			if key == "service::extensions" || strings.HasSuffix(key, "::exporters") { // These may have more at the end.
				list, start := stringsAt(conf, key), stringsAt(base, key)
				got, want = list[:min(len(list), len(start))], start
			}
			if excused := mayDiffer[name] != "" && regexp.MustCompile(mayDiffer[name]).MatchString(key); !excused && (!conf.IsSet(key) || !reflect.DeepEqual(got, want)) {
				t.Errorf("%s is %v, and in default.yaml %v", key, got, want)
			}
		}
		if !slices.Contains(stringsAt(conf, "service::extensions"), "http_guard") {
			t.Error("http_guard is not started")
		}
	}, clickHouseConfig)
}

func TestConfigs_QueueForEveryBackend(t *testing.T) {
	forEachConfig(t, func(t *testing.T, _, path string) {
		conf := loadYAML(t, path)
		exporters, _ := conf.Get("exporters").(map[string]any)
		for id := range exporters {
			if !conf.IsSet("exporters::" + id + "::endpoint") {
				continue
			}
			for key, want := range map[string]any{
				"retry_on_failure::max_elapsed_time": 0, "sending_queue::storage": "file_storage", "sending_queue::sizer": "bytes",
			} {
				if got := conf.Get("exporters::" + id + "::" + key); got != want {
					t.Errorf("%s: %s is %v, want %v", id, key, got, want)
				}
			}
			if !conf.IsSet("exporters::" + id + "::sending_queue::batch::max_size") {
				t.Errorf("%s has batches of any size", id)
			}
		}
	}, clickHouseConfig)
}
