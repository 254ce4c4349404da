package config

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/confmap"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(text []byte) *confmap.Conf {
	return must(must(confmap.NewRetrievedFromYAML(text)).AsConf())
}

// forEach visits the built-in configurations and ClickHouse's, each with its own file's text.
func forEach(t *testing.T, test func(t *testing.T, name, text string, conf *confmap.Conf)) {
	paths := map[string]string{"clickhouse": "../deploy/clickhouse/config.yaml"}
	for _, name := range Names() {
		paths[name] = name + ".yaml"
	}
	for name, path := range paths {
		text := must(os.ReadFile(path))
		t.Run(name, func(t *testing.T) { test(t, name, string(text), must(Extend(parse(text)))) })
	}
}

func TestText_IsWhatRunsLessUnusedComponents(t *testing.T) {
	for _, name := range Names() {
		text := must(Text("builtin:" + name))
		want := must(Load("builtin:" + name))
		if name == "sidecar" {
			for _, key := range []string{"exporters::sqlite", "exporters::agent_metrics", "extensions::agent_ui", "extensions::doctor"} {
				want.Delete(key)
			}
		}
		if diff := cmp.Diff(want.ToStringMap(), parse(text).ToStringMap()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
		if !strings.Contains(string(text), "\n\n  # Masks secrets.") {
			t.Errorf("%s has lost its comments", name)
		}
	}
}

func TestExtend_NamesAWrongBase(t *testing.T) {
	for _, base := range []string{"builtin:jager", "jaeger", "[other.yaml]"} {
		if _, err := Extend(parse([]byte("extends: " + base))); err == nil || !strings.Contains(err.Error(), "jaeger, sidecar") {
			t.Errorf("%s: got %v", base, err)
		}
	}
}

func TestConfigs_ExplainTheirVariables(t *testing.T) {
	forEach(t, func(t *testing.T, _, text string, conf *confmap.Conf) {
		header, _, _ := strings.Cut(text, "\n\n")
		for _, key := range conf.AllKeys() {
			value, _ := conf.Get(key).(string)
			unused := strings.HasPrefix(key, "extensions::agent_ui::") && conf.IsSet("extensions::agent_status")
			for _, match := range regexp.MustCompile(`\$\{env:(\w+)`).FindAllStringSubmatch(value, -1) {
				if match[1] != "AGENTCOL_DB" && !unused && !strings.Contains(header, "# "+match[1]+" ") {
					t.Errorf("the opening comment does not explain %s", match[1])
				}
			}
		}
	})
}

// An overlay's list replaces the base's, so what is added to a list in default.yaml must be added there too.
func TestConfigs_KeepTheDefaultsLists(t *testing.T) {
	base := must(Load("builtin:default"))
	needDatabase := []any{"sqlite", "agent_metrics", "agent_ui", "doctor"}
	forEach(t, func(t *testing.T, name, _ string, conf *confmap.Conf) {
		for _, key := range base.AllKeys() {
			want, _ := base.Get(key).([]any)
			got, _ := conf.Get(key).([]any)
			for _, id := range want {
				excused := (name == "sidecar" && slices.Contains(needDatabase, id)) || (name == "clickhouse" && id == "sqlite")
				if !excused && !slices.ContainsFunc(got, func(item any) bool { return cmp.Equal(item, id) }) {
					t.Errorf("%s lacks %v", key, id)
				}
			}
		}
	})
}

func TestConfigs_QueueForEveryBackend(t *testing.T) {
	forEach(t, func(t *testing.T, _, _ string, conf *confmap.Conf) {
		for id := range conf.Get("exporters").(map[string]any) {
			exporter := must(conf.Sub("exporters::" + id))
			if !exporter.IsSet("endpoint") {
				continue
			}
			want := map[string]any{"retry_on_failure::max_elapsed_time": 0, "sending_queue::storage": "file_storage", "sending_queue::sizer": "bytes"}
			if strings.HasPrefix(id, "otlp_") {
				want["middlewares"] = []any{map[string]any{"id": "keep_queued"}}
			}
			for key, value := range want {
				if got := exporter.Get(key); !cmp.Equal(got, value) {
					t.Errorf("%s: %s is %v, want %v", id, key, got, value)
				}
			}
			if !exporter.IsSet("sending_queue::batch::max_size") {
				t.Errorf("%s has batches of any size", id)
			}
		}
	})
}
