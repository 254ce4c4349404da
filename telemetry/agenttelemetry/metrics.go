package agenttelemetry

import (
	"context"
	"net/http"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/otlptranslator"
	"go.opentelemetry.io/collector/service/telemetry"
	"go.opentelemetry.io/collector/service/telemetry/otelconftelemetry"
	otelconf "go.opentelemetry.io/contrib/otelconf/v0.3.0"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
)

// running belongs to the process, since a component can reach its Collector's
// meters but not their readers.
var running atomic.Pointer[meterProvider]

// Handler serves the metrics of the Collector in this process to Prometheus.
// It checks neither Host nor credentials: that is for the server that mounts it.
func Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p := running.Load(); p != nil {
			p.scrape.ServeHTTP(w, r)
			return
		}
		http.Error(w, "no metrics: no Collector runs in this process, or service::telemetry::metrics::level is none", http.StatusNotFound)
	})
}

type meterProvider struct {
	telemetry.MeterProvider
	scrape http.Handler
}

func (p *meterProvider) Shutdown(ctx context.Context) error {
	running.CompareAndSwap(p, nil)
	return p.MeterProvider.Shutdown(ctx)
}

func newMeterProvider(ctx context.Context, set telemetry.MeterSettings, cfg otelconftelemetry.MetricsConfig) (telemetry.MeterProvider, error) {
	registry := prometheus.NewRegistry()
	// Without suffixes, as on any Collector's port 8888, so that its dashboards work.
	reader, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo(),
		otelprometheus.WithTranslationStrategy(otlptranslator.UnderscoreEscapingWithoutSuffixes))
	if err != nil {
		return nil, err
	}
	if cfg.Views == nil && set.DefaultViews != nil {
		cfg.Views = set.DefaultViews(cfg.Level)
	}
	sdk, err := otelconf.NewSDK(otelconf.WithContext(ctx), otelconf.WithMeterProviderOptions(sdkmetric.WithReader(reader)),
		otelconf.WithOpenTelemetryConfiguration(otelconf.OpenTelemetryConfiguration{Resource: resourceOf(set.Settings), MeterProvider: &cfg.MeterProvider}))
	if err != nil {
		return nil, err
	}
	p := &meterProvider{sdk.MeterProvider().(telemetry.MeterProvider), promhttp.HandlerFor(registry, promhttp.HandlerOpts{})}
	running.Store(p)
	return p, nil
}

func resourceOf(set telemetry.Settings) *otelconf.Resource {
	resource := &otelconf.Resource{SchemaUrl: &set.SchemaURL}
	for name, value := range set.Resource.Attributes().AsRaw() {
		resource.Attributes = append(resource.Attributes, otelconf.AttributeNameValue{Name: name, Value: value})
	}
	return resource
}
