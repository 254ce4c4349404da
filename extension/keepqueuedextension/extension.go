// Package keepqueuedextension is a client middleware that makes the OTLP
// exporters wait out a wrong key or address.
//
// They drop a batch that is answered with "unauthorized" or "not found", so an
// expired key would empty a whole queue. Such replies say nothing about the
// batch, and this middleware turns them into the kind of error that is retried.
package keepqueuedextension

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	"go.uber.org/zap"
)

// Config is empty: keep_queued has no settings.
type Config struct{}

// NewFactory gives the factory of the keep_queued extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(component.MustNewType("keep_queued"), func() component.Config { return &Config{} },
		func(_ context.Context, set extension.Settings, _ component.Config) (extension.Extension, error) {
			return &middleware{logger: set.Logger}, nil
		}, component.StabilityLevelBeta)
}

type middleware struct {
	component.StartFunc
	component.ShutdownFunc
	logger *zap.Logger
}

var (
	_ extensionmiddleware.HTTPClient              = (*middleware)(nil)
	_ extensionmiddleware.GRPCClient              = (*middleware)(nil)
	_ extensioncapabilities.ConfigSnapshotWatcher = (*middleware)(nil)
)

// outage warns once for each spell of one trouble with one backend. The
// exporters report their retries only at the info level, where it would pass unseen.
type outage struct {
	logger  *zap.Logger
	mu      sync.Mutex
	trouble string
}

// note takes the outcome of a request: a word for its trouble, or "" if it will not be retried.
func (o *outage) note(backend, trouble string, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if trouble != "" && trouble != o.trouble {
		o.logger.Warn("A backend is not taking data, which waits in its queue", zap.String("backend", backend), zap.Error(err))
	}
	o.trouble = trouble
}

const advice = "check the endpoint and the key"
