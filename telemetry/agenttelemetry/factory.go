// Package agenttelemetry is the Collector's stock telemetry with one more
// metric reader, which opens no port: Handler serves it on a port that is
// already open and guarded. Every service::telemetry setting works as usual,
// except that readers is empty by default and may stay so.
package agenttelemetry

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configtelemetry"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/service/telemetry"
	"go.opentelemetry.io/collector/service/telemetry/otelconftelemetry"
	"go.uber.org/zap"
)

// Config has the stock settings, without the stock demand for a reader.
type Config otelconftelemetry.Config

// Validate keeps the other stock rule.
func (c *Config) Validate() error {
	if c.Metrics.Views != nil && c.Metrics.Level != configtelemetry.LevelDetailed {
		return errors.New("metrics::views needs metrics::level: detailed")
	}
	return nil
}

func stockConfig(cfg component.Config) *otelconftelemetry.Config {
	return (*otelconftelemetry.Config)(cfg.(*Config))
}

// NewFactory gives the factory for a builder manifest's telemetry entry.
func NewFactory() telemetry.Factory {
	stock := otelconftelemetry.NewFactory()
	return telemetry.NewFactory(
		func() component.Config {
			cfg := (*Config)(stock.CreateDefaultConfig().(*otelconftelemetry.Config))
			cfg.Metrics.Readers = nil
			return cfg
		},
		telemetry.WithCreateResource(func(ctx context.Context, set telemetry.Settings, cfg component.Config) (pcommon.Resource, string, error) {
			return stock.CreateResource(ctx, set, stockConfig(cfg))
		}),
		telemetry.WithCreateLogger(func(ctx context.Context, set telemetry.LoggerSettings, cfg component.Config) (*zap.Logger, component.ShutdownFunc, error) {
			return stock.CreateLogger(ctx, set, stockConfig(cfg))
		}),
		telemetry.WithCreateTracerProvider(func(ctx context.Context, set telemetry.TracerSettings, cfg component.Config) (telemetry.TracerProvider, error) {
			return stock.CreateTracerProvider(ctx, set, stockConfig(cfg))
		}),
		telemetry.WithCreateMeterProvider(func(ctx context.Context, set telemetry.MeterSettings, cfg component.Config) (telemetry.MeterProvider, error) {
			if metrics := cfg.(*Config).Metrics; metrics.Level != configtelemetry.LevelNone {
				return newMeterProvider(ctx, set, metrics)
			}
			return stock.CreateMeterProvider(ctx, set, stockConfig(cfg))
		}),
	)
}
