package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/connector/agentlogconnector"
	"github.com/agentcol/agentcol/exporter/sqliteexporter"
	"github.com/agentcol/agentcol/internal/policy"
	"github.com/agentcol/agentcol/internal/wiring"
)

// Entrance is where records go into a pipeline. Any part may be nil.
type Entrance struct {
	Events, Traces consumer.Traces
	Logs           consumer.Logs
}

// Or gives e with what it lacks taken from other.
func (e Entrance) Or(other Entrance) Entrance {
	return Entrance{cmp.Or(e.Events, other.Events), cmp.Or(e.Traces, other.Traces), cmp.Or(e.Logs, other.Logs)}
}

// pipeline is the way from an import to the database. A nil pipeline discards what it is sent.
type pipeline struct {
	Entrance
	committer *committer
	// processors and exporters are those that the import runs itself, each after those that it feeds.
	processors, exporters []component.Component
}

// enterRunning leads into a collector's own pipelines. They change what they are given, so each attempt gets a copy.
func enterRunning(c *committer, to Entrance) *pipeline {
	p := &pipeline{committer: c}
	traces := func(next consumer.Traces) consumer.Traces {
		if next == nil {
			return nil
		}
		return c.traces(func(ctx context.Context, td ptrace.Traces) error {
			attempt := ptrace.NewTraces()
			td.CopyTo(attempt)
			return next.ConsumeTraces(ctx, attempt)
		})
	}
	p.Events, p.Traces = traces(cmp.Or(to.Events, to.Traces)), traces(cmp.Or(to.Traces, to.Events))
	if to.Logs != nil {
		p.Logs = c.logs(func(ctx context.Context, ld plog.Logs) error { return to.Logs.ConsumeLogs(ctx, copyOf(ld)) })
	}
	return p
}

func copyOf(ld plog.Logs) plog.Logs {
	copied := plog.NewLogs()
	ld.CopyTo(copied)
	return copied
}

// startOwn runs a chain's processors in this process, in front of the database.
func startOwn(ctx context.Context, c *committer, chain wiring.Chain, address string) (*pipeline, error) {
	p := &pipeline{committer: c}
	err := p.build(ctx, chain, address)
	for _, part := range slices.Concat(p.exporters, p.processors) {
		if err == nil {
			err = part.Start(ctx, componenttest.NewNopHost())
		}
	}
	if err != nil {
		return nil, errors.Join(err, p.close(ctx))
	}
	return p, nil
}

func (p *pipeline) build(ctx context.Context, chain wiring.Chain, address string) error {
	if err := p.addExporter(ctx, address); err != nil {
		return err
	}
	steps, err := policy.Processors(chain)
	if err != nil {
		return err
	}
	for _, step := range slices.Backward(steps) {
		if err := p.addProcessor(ctx, step); err != nil {
			return err
		}
	}
	factory := agentlogconnector.NewFactory()
	settings := connector.Settings{ID: component.NewID(factory.Type()), TelemetrySettings: componenttest.NewNopTelemetrySettings()}
	toSpans, err := factory.CreateLogsToTraces(ctx, settings, factory.CreateDefaultConfig(), p.Traces)
	if err != nil {
		return err
	}
	logs := p.Logs
	p.Events, p.processors = p.Traces, append(p.processors, toSpans)
	p.Logs, err = consumer.NewLogs(func(ctx context.Context, ld plog.Logs) error {
		return cmp.Or(toSpans.ConsumeLogs(ctx, copyOf(ld)), logs.ConsumeLogs(ctx, ld))
	})
	return err
}

func (p *pipeline) addExporter(ctx context.Context, address string) error {
	factory := sqliteexporter.NewFactory()
	config := factory.CreateDefaultConfig().(*sqliteexporter.Config)
	config.Path, config.Import = address, true
	settings := exporter.Settings{ID: component.NewID(factory.Type()), TelemetrySettings: componenttest.NewNopTelemetrySettings()}
	traces, err1 := factory.CreateTraces(ctx, settings, config)
	logs, err2 := factory.CreateLogs(ctx, settings, config)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	p.Traces, p.Logs, p.exporters = p.committer.traces(traces.ConsumeTraces), p.committer.logs(logs.ConsumeLogs), []component.Component{traces, logs}
	return nil
}

// addProcessor puts a processor in front of both signals' pipelines.
func (p *pipeline) addProcessor(ctx context.Context, step policy.Processor) error {
	traces, err1 := step.CreateTraces(ctx, step.Settings, step.Config, p.Traces)
	logs, err2 := step.CreateLogs(ctx, step.Settings, step.Config, p.Logs)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	p.Traces, p.Logs, p.processors = traces, logs, append(p.processors, traces, logs)
	return nil
}

// ErrNoEntrance is the error for records of a signal that no pipeline takes.
var ErrNoEntrance = errors.New("no pipeline takes this from the agent_upload receiver")

func (p *pipeline) sendEvents(ctx context.Context, events ptrace.Traces) error {
	if p == nil {
		return ctx.Err()
	}
	return p.sendSpans(ctx, p.Events, events)
}

func (p *pipeline) sendTraces(ctx context.Context, traces ptrace.Traces) error {
	if p == nil {
		return ctx.Err()
	}
	return p.sendSpans(ctx, p.Traces, traces)
}

func (p *pipeline) sendSpans(ctx context.Context, to consumer.Traces, traces ptrace.Traces) error {
	if to == nil {
		return fmt.Errorf("traces: %w", ErrNoEntrance)
	}
	count := traces.SpanCount()
	if err := to.ConsumeTraces(ctx, traces); err != nil {
		return err
	}
	return p.committer.accept(ctx, count)
}

func (p *pipeline) sendLogs(ctx context.Context, logs plog.Logs) error {
	if p == nil {
		return ctx.Err()
	}
	if p.Logs == nil {
		return fmt.Errorf("logs: %w", ErrNoEntrance)
	}
	count := logs.LogRecordCount()
	if err := p.Logs.ConsumeLogs(ctx, logs); err != nil {
		return err
	}
	return p.committer.accept(ctx, count)
}

// close stops the components from the front, so that what each one holds, such
// as the roots of open runs, passes through the rest.
func (p *pipeline) close(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	err := shutdown(ctx, p.processors)
	// A failed commit also fails the components that send after it; it is the cause.
	err = cmp.Or(p.committer.wait(), err)
	return errors.Join(err, shutdown(ctx, p.exporters))
}

func shutdown(ctx context.Context, components []component.Component) (err error) {
	for _, c := range slices.Backward(components) {
		err = errors.Join(err, c.Shutdown(ctx))
	}
	return err
}
