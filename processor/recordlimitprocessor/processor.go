// Package recordlimitprocessor refuses a request that holds a record too large
// for the next hop, so that a queue never acknowledges what it cannot deliver.
package recordlimitprocessor

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processorhelper"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/agentcol/agentcol/internal/httpguard"
	"github.com/agentcol/agentcol/internal/otlpwire"
	"github.com/agentcol/agentcol/processor/recordlimitprocessor/internal/metadata"
)

// Config is the configuration of record_limit.
type Config struct {
	// MaxSize is the most bytes in an OTLP request that holds one record.
	MaxSize int `mapstructure:"max_size"`
}

// Validate implements the Collector's configuration check.
func (c *Config) Validate() error {
	if c.MaxSize <= 0 {
		return errors.New("max_size must be above 0")
	}
	return nil
}

var readsOnly = processorhelper.WithCapabilities(consumer.Capabilities{MutatesData: false})

// NewFactory returns the factory of the record_limit processor.
func NewFactory() processor.Factory {
	return processor.NewFactory(metadata.Type, func() component.Config { return &Config{MaxSize: 50_000_000} },
		processor.WithTraces(func(ctx context.Context, set processor.Settings, cfg component.Config, next consumer.Traces) (processor.Traces, error) {
			var m ptrace.ProtoMarshaler
			return processorhelper.NewTraces(ctx, set, cfg, next, check(cfg.(*Config).MaxSize, m.TracesSize, m.MarshalTraces), readsOnly)
		}, metadata.TracesStability),
		processor.WithLogs(func(ctx context.Context, set processor.Settings, cfg component.Config, next consumer.Logs) (processor.Logs, error) {
			var m plog.ProtoMarshaler
			return processorhelper.NewLogs(ctx, set, cfg, next, check(cfg.(*Config).MaxSize, m.LogsSize, m.MarshalLogs), readsOnly)
		}, metadata.LogsStability))
}

func check[T any](limit int, size func(T) int, marshal func(T) ([]byte, error)) func(context.Context, T) (T, error) {
	return func(_ context.Context, data T) (T, error) {
		if size(data) <= limit {
			return data, nil
		}
		request, err := marshal(data)
		if err == nil && !fitsInParts(request, limit) {
			err = consumererror.NewPermanent(refusal{httpguard.ErrRecordTooLarge})
		}
		return data, err
	}
}

func fitsInParts(request []byte, limit int) bool {
	if len(request) <= limit {
		return true
	}
	n := otlpwire.Count(request)
	return n > 1 && fitsInParts(otlpwire.Slice(request, 0, n/2), limit) && fitsInParts(otlpwire.Slice(request, n/2, n), limit)
}

// refusal makes the OTLP receiver blame the request, and not itself.
type refusal struct{ error }

func (r refusal) Unwrap() error              { return r.error }
func (r refusal) GRPCStatus() *status.Status { return status.New(codes.InvalidArgument, r.Error()) }
