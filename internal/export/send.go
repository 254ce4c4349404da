package export

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/otlpexporter"
	"go.opentelemetry.io/collector/exporter/otlphttpexporter"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	tracenoop "go.opentelemetry.io/otel/trace/noop"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/agentcol/agentcol/internal/query"
)

// Destination is an OTLP endpoint.
type Destination struct {
	// URL is an http or https address. Over HTTP, /v1/traces or /v1/logs is added to it.
	URL     string
	GRPC    bool
	Headers map[string]string
	// Logs also sends log records, which trace backends do not take.
	Logs bool
	// MaxRequestBytes bounds a request before compression. A larger record travels alone.
	MaxRequestBytes int
	// RetryFor is how long a request is retried.
	RetryFor time.Duration
}

// Sent counts what an endpoint took.
type Sent struct {
	Spans      int `json:"spans"`
	LogRecords int `json:"log_records"`
	// Rejected counts oversized records that the endpoint refused, and those it reported as rejected.
	Rejected int `json:"rejected"`
}

// Sender sends runs through the Collector's own OTLP exporters, with no queue,
// so that what it counts as sent has been acknowledged.
type Sender struct {
	*requests
	withLogs   bool
	components []component.Component
}

// NewSender makes no request yet. The caller must call Close.
func NewSender(ctx context.Context, dest Destination) (*Sender, error) {
	u, err := url.Parse(dest.URL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return nil, errors.New("the endpoint must be an http:// or https:// address, with any key in a header")
	}
	headers := map[string]any{}
	for name, value := range dest.Headers {
		headers[name] = value
	}
	settings := map[string]any{
		"endpoint":         strings.TrimSuffix(strings.TrimRight(dest.URL, "/"), "/v1/traces"),
		"headers":          headers,
		"sending_queue":    map[string]any{"enabled": false},
		"retry_on_failure": map[string]any{"initial_interval": "250ms", "max_interval": "5s", "max_elapsed_time": dest.RetryFor.String()},
		"timeout":          "30s",
	}
	factory := otlphttpexporter.NewFactory()
	if dest.GRPC {
		factory, settings["endpoint"], settings["tls"] = otlpexporter.NewFactory(), u.Host, map[string]any{"insecure": u.Scheme == "http"}
	} else {
		settings["middlewares"] = []any{map[string]any{"id": noRedirectsID.String()}}
	}
	cfg := factory.CreateDefaultConfig()
	if err := confmap.NewFromStringMap(settings).Unmarshal(cfg); err != nil {
		return nil, err
	}

	partial := partialSuccess{Core: zapcore.NewNopCore(), rejected: new(int)}
	set := exporter.Settings{ID: component.NewID(factory.Type()), TelemetrySettings: component.TelemetrySettings{
		Logger: zap.New(partial), TracerProvider: tracenoop.NewTracerProvider(), MeterProvider: metricnoop.NewMeterProvider(),
	}}
	traces, tracesErr := factory.CreateTraces(ctx, set, cfg)
	logs, logsErr := factory.CreateLogs(ctx, set, cfg)
	if err := errors.Join(tracesErr, logsErr); err != nil {
		return nil, err
	}
	s := &Sender{withLogs: dest.Logs, components: []component.Component{traces, logs}}
	s.requests = newRequests(dest.MaxRequestBytes, partial.rejected, traces.ConsumeTraces, logs.ConsumeLogs)
	if err := errors.Join(traces.Start(ctx, host{}), logs.Start(ctx, host{})); err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	return s, nil
}

// Send adds a run to the requests, and sends those that fill up.
func (s *Sender) Send(ctx context.Context, db query.Reader, ref string) error {
	return s.addRun(ctx, db, ref, s.withLogs)
}

// Sent is the outcome of the requests so far.
func (s *Sender) Sent() Sent {
	return Sent{s.spans.accepted, s.logs.accepted, s.spans.rejected + s.logs.rejected}
}

// Close ends the connections.
func (s *Sender) Close(ctx context.Context) (err error) {
	for _, c := range s.components {
		err = errors.Join(err, c.Shutdown(ctx))
	}
	return err
}

// partialSuccess is a log sink that adds up the records which an endpoint
// rejected from a request that it took. The exporters tell this only to their logger.
type partialSuccess struct {
	zapcore.Core
	rejected *int
}

func (p partialSuccess) Enabled(level zapcore.Level) bool { return level == zapcore.WarnLevel }

func (p partialSuccess) With([]zapcore.Field) zapcore.Core { return p }

func (p partialSuccess) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	return checked.AddCore(entry, p)
}

func (p partialSuccess) Write(_ zapcore.Entry, fields []zapcore.Field) error {
	for _, field := range fields {
		if field.Key == "dropped_spans" || field.Key == "dropped_log_records" {
			*p.rejected += int(field.Integer)
		}
	}
	return nil
}
