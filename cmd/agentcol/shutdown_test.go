package main

import (
	"errors"
	"os"
	"regexp"
	"testing"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap/confmaptest"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/processor/processortest"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.uber.org/goleak"

	"github.com/agentcol/agentcol/internal/engine"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestShutdown_IsHarmlessTwiceAndWithoutStart tries each of our components, with the settings that its metadata.yaml gives for tests.
// They share one store, which counts its users, so one that let go of it twice would close it for the rest.
func TestShutdown_IsHarmlessTwiceAndWithoutStart(t *testing.T) {
	manifest, err := os.ReadFile("../../builder-config.yaml")
	check(t, err)
	folders := regexp.MustCompile(`agentcol/((?:receiver|processor|connector|exporter|extension)/\w+)`).FindAllStringSubmatch(string(manifest), -1)
	if len(folders) == 0 {
		t.Fatal("the manifest lists none of our components")
	}
	for _, folder := range folders {
		for name, started := range map[string]bool{"started": true, "never started": false} {
			t.Run(folder[1]+"/"+name, func(t *testing.T) {
				defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
				other, err := engine.Open(":memory:")
				check(t, err)
				defer other.Close()
				for _, c := range create(t, "../../"+folder[1]+"/metadata.yaml") {
					if started {
						check(t, c.Start(t.Context(), componenttest.NewNopHost()))
					}
					check(t, c.Shutdown(t.Context()))
					check(t, c.Shutdown(t.Context()))
					_, err = other.Ended(t.Context(), time.Time{}, time.Now())
					check(t, err)
				}
			})
		}
	}
}

// create makes the component that a metadata.yaml describes, once for each signal that it takes.
func create(t *testing.T, file string) (all []component.Component) {
	t.Helper()
	add := func(c component.Component, err error) {
		if !errors.Is(err, pipeline.ErrSignalNotSupported) {
			check(t, err)
			all = append(all, c)
		}
	}
	metadata, err := confmaptest.LoadConf(file)
	check(t, err)
	configOf := func(f component.Factory) component.Config {
		settings, err := metadata.Sub("tests::config")
		check(t, err)
		config := f.CreateDefaultConfig()
		check(t, settings.Unmarshal(config))
		return config
	}
	factories, err := components()
	check(t, err)
	ctx, typ, next := t.Context(), component.MustNewType(metadata.Get("type").(string)), consumertest.NewNop()
	switch metadata.Get("status::class") {
	case "receiver":
		f, set := factories.Receivers[typ], receivertest.NewNopSettings(typ)
		add(f.CreateTraces(ctx, set, configOf(f), next))
		add(f.CreateLogs(ctx, set, configOf(f), next))
	case "processor":
		f, set := factories.Processors[typ], processortest.NewNopSettings(typ)
		add(f.CreateTraces(ctx, set, configOf(f), next))
		add(f.CreateLogs(ctx, set, configOf(f), next))
		add(f.CreateMetrics(ctx, set, configOf(f), next))
	case "connector":
		f, set := factories.Connectors[typ], connectortest.NewNopSettings(typ)
		add(f.CreateTracesToTraces(ctx, set, configOf(f), next))
		add(f.CreateLogsToTraces(ctx, set, configOf(f), next))
		add(f.CreateLogsToLogs(ctx, set, configOf(f), next))
	case "exporter":
		f, set := factories.Exporters[typ], exportertest.NewNopSettings(typ)
		add(f.CreateTraces(ctx, set, configOf(f)))
		add(f.CreateLogs(ctx, set, configOf(f)))
	case "extension":
		f := factories.Extensions[typ]
		add(f.Create(ctx, extensiontest.NewNopSettings(typ), configOf(f)))
	}
	if len(all) == 0 {
		t.Fatal("the component takes no signal that is tried here")
	}
	return all
}
