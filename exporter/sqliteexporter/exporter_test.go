package sqliteexporter_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/agentcol/agentcol/exporter/sqliteexporter"
	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/keeping"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
	"github.com/agentcol/agentcol/internal/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, yaml string) (*sqliteexporter.Config, error) {
	t.Helper()
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(yaml))
	check(t, err)
	conf, err := retrieved.AsConf()
	check(t, err)
	cfg := sqliteexporter.NewFactory().CreateDefaultConfig().(*sqliteexporter.Config)
	if err := conf.Unmarshal(cfg); err != nil {
		return nil, err
	}
	return cfg, confmap.Validate(cfg)
}

func TestConfig(t *testing.T) {
	got, err := load(t, "{path: a.db, retention: {max_age: 24h, max_size: 2GiB}, budgets: [{agent: bot, max_active: 5m, stop: true}]}")
	check(t, err)
	want := &sqliteexporter.Config{Path: "a.db", Config: keeping.Config{
		Retention: sqliteexporter.Retention{MaxAge: 24 * time.Hour, MaxSize: "2GiB"}, IdleTimeout: time.Minute, AbandonAfter: 15 * time.Minute,
		Budgets: []sqliteexporter.Budget{{Agent: "bot", MaxActive: 5 * time.Minute, Stop: true}},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for yaml, setting := range map[string]string{
		`path: ""`: "path", "retention: {max_age: 30}": "max_age", "retention: {max_size: lots}": "max_size", "retention: {max_size: 1kB}": "max_size",
		"budgets: [{stop: true}]": "max_tokens", "budgets: [{max_active: 60}]": "max_active", "idle_timeout: 0s": "idle_timeout",
	} {
		if _, err := load(t, yaml); err == nil || !strings.Contains(err.Error(), setting) {
			t.Errorf("%s: got %v, want an error that names %s", yaml, err, setting)
		}
	}
}

func TestExporter_JoinsSpansAndLogsInOneStore(t *testing.T) {
	ctx, factory, path := t.Context(), sqliteexporter.NewFactory(), filepath.Join(t.TempDir(), "new", "a.db")
	cfg, err := load(t, "path: "+path)
	check(t, err)
	traces, err := factory.CreateTraces(ctx, exportertest.NewNopSettings(factory.Type()), cfg)
	check(t, err)
	logs, err := factory.CreateLogs(ctx, exportertest.NewNopSettings(factory.Type()), cfg)
	check(t, err)
	both := []component.Component{traces, logs}
	for _, c := range both {
		check(t, c.Start(ctx, componenttest.NewNopHost()))
	}

	const messages = `[{"role":"user","parts":[{"type":"text","content":"hello"}]}]`
	ld := plog.NewLogs()
	log := ld.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	log.SetTraceID(spantest.TraceID(1))
	log.SetSpanID([8]byte{7: 1})
	check(t, log.Attributes().FromRaw(map[string]any{attr.Role: attr.RoleContent, attr.InputMessages: messages}))
	for range 2 {
		check(t, logs.ConsumeLogs(ctx, ld))
		check(t, traces.ConsumeTraces(ctx, spantest.Traces(spantest.New(model.KindLLM, 1, 0, 0, 5))))
	}
	for _, c := range both {
		check(t, c.Shutdown(ctx))
	}

	s, err := store.OpenExisting(path)
	check(t, err)
	defer s.Close()
	run, err := s.Detail(ctx, "", query.WithContent)
	check(t, err)
	if run.Prompt != "hello" || len(run.Timeline) != 1 || run.Timeline[0].Input != messages {
		t.Errorf("got prompt %q and steps %+v", run.Prompt, run.Timeline)
	}
}
