package agentconverter_test

import (
	"fmt"
	"testing"

	"go.opentelemetry.io/collector/confmap"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/agentcol/agentcol/converter/agentconverter"
)

const forwarded = `
connectors: {forward: }
processors:
  redact/mine: {extra_secret_keys: [city]}
  redact/remote: {max_value_len: 1}
exporters:
  sqlite: {path: x.db}
extensions:
  agent_ui: {path: ./agentcol.db}
  doctor: {path: other.db}
service:
  extensions: [agent_ui, doctor]
  pipelines:
    traces/a-remote: {receivers: [otlp/remote], processors: [redact/remote], exporters: [otlp_grpc]}
    traces/in: {receivers: [otlp, agent_event], processors: [agent_span, redact/mine], exporters: [forward]}
    traces/store: {receivers: [forward], processors: [batch], exporters: [sqlite, agent_metrics]}
    logs: {receivers: [otlp], exporters: [sqlite]}
`

func TestConvert(t *testing.T) {
	t.Setenv("AGENTCOL_DB", "")
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(forwarded))
	if err != nil {
		t.Fatal(err)
	}
	conf, _ := retrieved.AsConf()
	core, warnings := observer.New(zap.WarnLevel)
	converter := agentconverter.NewFactory().Create(confmap.ConverterSettings{Logger: zap.New(core)})
	for pass := range 2 { // The output of print-config is a configuration too.
		if err := converter.Convert(t.Context(), conf); err != nil {
			t.Fatal(err)
		}
		for key, want := range map[string]string{
			"extensions::agent_ui::path": "x.db", "exporters::agent_metrics::path": "x.db", "receivers::agent_event::store": "x.db",
			"extensions::doctor::path":                       "other.db",
			"exporters::sqlite::processors":                  `[{"id":"agent_span"},{"id":"redact/mine","settings":{"extra_secret_keys":["city"]}},{"id":"batch"}]`,
			"service::pipelines::traces/in::receivers":       "[otlp agent_event agent_upload/events agent_upload]",
			"service::pipelines::logs::receivers":            "[otlp agent_upload]",
			"service::pipelines::traces/store::receivers":    "[forward]",
			"service::pipelines::traces/a-remote::receivers": "[otlp/remote]",
		} {
			if got := fmt.Sprint(conf.Get(key)); got != want {
				t.Errorf("%s: got %s, want %s", key, got, want)
			}
		}
		if warnings.Len() != pass+1 || !conf.IsSet("receivers::agent_upload") {
			t.Errorf("got %d warnings, and the receivers %v", warnings.Len(), conf.Get("receivers"))
		}
	}
}
