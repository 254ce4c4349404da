package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	tracenoop "go.opentelemetry.io/otel/trace/noop"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/connector/agentlogconnector"
	"github.com/agentcol/agentcol/exporter/sqliteexporter"
	"github.com/agentcol/agentcol/internal/wiring"
	"github.com/agentcol/agentcol/processor/agentspanprocessor"
	"github.com/agentcol/agentcol/processor/redactprocessor"
)

// pipeline is the default configuration's way from a receiver to the store.
// A nil pipeline discards what it is sent.
type pipeline struct {
	conf   *confmap.Conf
	dbPath string
	// components are in order of start, each after those that it feeds.
	components []component.Component
	traces     consumer.Traces
	logs       consumer.Logs
	logSpans   consumer.Logs
	committer  *committer
}

var noTelemetry = component.TelemetrySettings{
	Logger: zap.NewNop(), TracerProvider: tracenoop.NewTracerProvider(), MeterProvider: metricnoop.NewMeterProvider(), Resource: pcommon.NewResource(),
}

type emptyHost struct{}

func (emptyHost) GetExtensions() map[component.ID]component.Component { return nil }

func startPipeline(ctx context.Context, conf *confmap.Conf, dbPath string, onWait func(error)) (*pipeline, error) {
	p := &pipeline{conf: conf, dbPath: dbPath, committer: startCommitter(ctx, onWait)}
	err := p.build(ctx)
	for _, c := range p.components {
		if err == nil {
			err = c.Start(ctx, emptyHost{})
		}
	}
	if err != nil {
		return nil, errors.Join(err, p.close(ctx, &Result{}))
	}
	return p, nil
}

func (p *pipeline) build(ctx context.Context) error {
	if err := p.addExporter(ctx); err != nil {
		return err
	}
	p.traces, p.logs = p.committer, p.committer
	for _, factory := range []processor.Factory{redactprocessor.NewFactory(), agentspanprocessor.NewFactory()} {
		for _, id := range slices.Backward(p.ids("processors", factory)) {
			if err := p.addProcessor(ctx, factory, id); err != nil {
				return fmt.Errorf("processors::%s: %w", id, err)
			}
		}
	}
	factory := agentlogconnector.NewFactory()
	name := p.ids("receivers", factory)[0]
	id, config, err := p.configure("connectors", name, factory, nil)
	if err != nil {
		return fmt.Errorf("connectors::%s: %w", name, err)
	}
	logSpans, err := factory.CreateLogsToTraces(ctx, connector.Settings{ID: id, TelemetrySettings: noTelemetry}, config, p.traces)
	if err != nil {
		return err
	}
	p.logSpans, p.components = logSpans, append(p.components, logSpans)
	return nil
}

func (p *pipeline) addExporter(ctx context.Context) error {
	factory := sqliteexporter.NewFactory()
	name := p.ids("exporters", factory)[0]
	id, config, err := p.configure("exporters", name, factory, map[string]any{"path": p.dbPath, "import": true})
	if err != nil {
		return fmt.Errorf("exporters::%s: %w", name, err)
	}
	settings := exporter.Settings{ID: id, TelemetrySettings: noTelemetry}
	traces, err1 := factory.CreateTraces(ctx, settings, config)
	logs, err2 := factory.CreateLogs(ctx, settings, config)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	p.committer.traces, p.committer.logs, p.components = traces, logs, append(p.components, traces, logs)
	return nil
}

// addProcessor puts a processor in front of both signals' pipelines.
func (p *pipeline) addProcessor(ctx context.Context, factory processor.Factory, name string) error {
	id, config, err := p.configure("processors", name, factory, nil)
	if err != nil {
		return err
	}
	settings := processor.Settings{ID: id, TelemetrySettings: noTelemetry}
	traces, err1 := factory.CreateTraces(ctx, settings, config, p.traces)
	logs, err2 := factory.CreateLogs(ctx, settings, config, p.logs)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	p.traces, p.logs, p.components = traces, logs, append(p.components, traces, logs)
	return nil
}

// ids names the factory's components on the configuration's way from traces to
// the store. If there is none, the type's plain name stands for its settings or defaults.
func (p *pipeline) ids(list string, factory component.Factory) []string {
	typ := factory.Type().String()
	for _, key := range wiring.Pipelines(p.conf) {
		if strings.HasPrefix(key, "service::pipelines::traces") && len(wiring.Listed(p.conf, key+"::exporters", "sqlite")) > 0 {
			if ids := wiring.Listed(p.conf, key+"::"+list, typ); len(ids) > 0 {
				return ids
			}
		}
	}
	return []string{typ}
}

func (p *pipeline) configure(section, name string, factory component.Factory, overrides map[string]any) (id component.ID, config component.Config, err error) {
	settings, err := p.conf.Sub(section + "::" + name)
	if err != nil {
		return id, nil, err
	}
	config = factory.CreateDefaultConfig()
	if err := cmp.Or(id.UnmarshalText([]byte(name)), settings.Merge(confmap.NewFromStringMap(overrides)), settings.Unmarshal(config)); err != nil {
		return id, nil, err
	}
	return id, config, confmap.Validate(config)
}

func (p *pipeline) sendTraces(ctx context.Context, traces ptrace.Traces) error {
	if p == nil {
		return ctx.Err()
	}
	count := traces.SpanCount()
	if err := p.traces.ConsumeTraces(ctx, traces); err != nil {
		return err
	}
	return p.committer.accept(ctx, count)
}

func (p *pipeline) sendLogs(ctx context.Context, logs plog.Logs) error {
	if p == nil {
		return ctx.Err()
	}
	count, forSpans := logs.LogRecordCount(), plog.NewLogs()
	logs.CopyTo(forSpans)
	if err := cmp.Or(p.logSpans.ConsumeLogs(ctx, forSpans), p.logs.ConsumeLogs(ctx, logs)); err != nil {
		return err
	}
	return p.committer.accept(ctx, count)
}

// close stops the components from the front, so that what each one holds, such
// as the roots of open runs, passes through the rest.
func (p *pipeline) close(ctx context.Context, result *Result) error {
	ctx = context.WithoutCancel(ctx)
	exporters := min(len(p.components), 2)
	err := shutdown(ctx, p.components[exporters:])
	// A failed commit also fails the components that send after it; it is the cause.
	err = cmp.Or(p.committer.finish(), err)
	result.Accepted = p.committer.accepted
	result.Runs = p.committer.runs.stored(ctx, p.dbPath)
	return errors.Join(err, shutdown(ctx, p.components[:exporters]))
}

func shutdown(ctx context.Context, components []component.Component) (err error) {
	for _, c := range slices.Backward(components) {
		err = errors.Join(err, c.Shutdown(ctx))
	}
	return err
}
