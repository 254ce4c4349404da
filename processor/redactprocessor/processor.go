package redactprocessor

import (
	"context"
	"fmt"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/agentcol/agentcol/internal/drops"
	"github.com/agentcol/agentcol/internal/redact"
	"github.com/agentcol/agentcol/processor/redactprocessor/internal/metadata"
)

var explanations = map[redact.Cause]string{
	redact.TooDeep:    fmt.Sprintf("is nested more than %d deep or JSON-encoded more than %d times", redact.MaxDepth, redact.MaxEncodings),
	redact.Unsettled:  "changes with every cleaning; check that no extra_secret_patterns entry matches the mask",
	redact.Unreadable: "made a masking rule fail, which is a bug in agentcol",
}

type redactProcessor struct {
	redactor *redact.Redactor
	strict   bool

	id        attribute.KeyValue
	telemetry *metadata.TelemetryBuilder
}

func newProcessor(set processor.Settings, cfg *Config) (*redactProcessor, error) {
	redactor, err := cfg.redactor()
	if err != nil {
		return nil, err
	}
	if cfg.Enabled && cfg.PseudonymKey == "" && len(cfg.PII) > 0 {
		set.Logger.Warn("pii is set without pseudonym_key, so the pseudonym of an id such as an email address can be guessed")
	}
	telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	return &redactProcessor{redactor: redactor, strict: cfg.Strict, id: attribute.String("processor", set.ID.String()), telemetry: telemetry}, err
}

// process makes a processorhelper function, for any signal, of a Redactor's method.
func process[T any](p *redactProcessor, clean func(T) redact.Stats) func(context.Context, T) (T, error) {
	return func(ctx context.Context, data T) (T, error) {
		return data, p.report(ctx, clean(data))
	}
}

// report counts what was done to a request, and refuses it if strict says so.
func (p *redactProcessor) report(ctx context.Context, stats redact.Stats) (refusal error) {
	for kind, n := range stats.Masked {
		if n > 0 {
			p.telemetry.ProcessorRedactMasked.Add(ctx, n, metric.WithAttributes(p.id, attribute.Stringer("kind", redact.Kind(kind))))
		}
	}
	if stats.Truncated > 0 {
		p.telemetry.ProcessorRedactTruncated.Add(ctx, stats.Truncated, metric.WithAttributes(p.id))
	}
	for i, n := range stats.Dropped {
		if n == 0 {
			continue
		}
		cause := redact.Cause(i)
		p.telemetry.ProcessorRedactDropped.Add(ctx, n, metric.WithAttributes(p.id, attribute.Stringer("cause", cause)))
		drops.Add(cause.String(), n)
		if p.strict {
			refusal = consumererror.NewPermanent(status.Errorf(codes.InvalidArgument, "redact: strict is set and a value %s", explanations[cause]))
		}
	}
	return refusal
}
