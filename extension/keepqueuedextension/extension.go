// Package keepqueuedextension is a client middleware that keeps the OTLP
// exporters from losing what is in their queues.
//
// They follow redirects, and drop a batch on most errors. Here a batch leaves
// its queue only when the backend has taken it, whole or in parts, or when what
// it will not take has been set aside on disk.
package keepqueuedextension

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/extension/keepqueuedextension/internal/metadata"
	"github.com/agentcol/agentcol/internal/wiring"
)

// Config is the configuration of keep_queued.
type Config struct {
	// Directory holds what is set aside. It defaults to "unsent" in file_storage's directory.
	Directory string `mapstructure:"directory"`
	// MaxSize bounds, in bytes, what is set aside for one backend.
	MaxSize int64 `mapstructure:"max_size"`
}

// Validate implements the Collector's configuration check.
func (c *Config) Validate() error {
	if c.MaxSize <= 0 {
		return errors.New("max_size must be above 0")
	}
	return nil
}

// NewFactory gives the factory of the keep_queued extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, func() component.Config { return &Config{MaxSize: 1 << 30} },
		func(_ context.Context, set extension.Settings, cfg component.Config) (extension.Extension, error) {
			telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
			return &middleware{config: *cfg.(*Config), logger: set.Logger, setAside: telemetry.ExtensionKeepQueuedSetAsideRecords, backends: map[string]*backend{}}, err
		}, metadata.ExtensionStability)
}

type middleware struct {
	component.StartFunc
	component.ShutdownFunc
	logger   *zap.Logger
	setAside metric.Int64Counter
	// These two are complete before any exporter starts. exporters lists those aimed at each host:port.
	config    Config
	exporters map[string][]string

	mu       sync.Mutex
	backends map[string]*backend
}

var (
	_ extensionmiddleware.HTTPClient              = (*middleware)(nil)
	_ extensionmiddleware.GRPCClient              = (*middleware)(nil)
	_ extensioncapabilities.ConfigSnapshotWatcher = (*middleware)(nil)
)

// NotifyConfigSnapshot learns what a middleware is not told: where the exporters send, and where their queues are.
func (m *middleware) NotifyConfigSnapshot(_ context.Context, snapshot extensioncapabilities.ConfigSnapshot) error {
	conf := snapshot.Effective()
	m.config.Directory = cmp.Or(m.config.Directory, filepath.Join(queueDirectory(conf), "unsent"))
	m.exporters = map[string][]string{}
	for _, typ := range []string{"otlp_grpc", "otlp_http", "otlp", "otlphttp"} {
		for _, id := range wiring.Used(conf, "exporters", typ) {
			endpoint, _ := conf.Get("exporters::" + id + "::endpoint").(string)
			if err := refuseLoop(conf, id, endpoint); err != nil {
				return err
			}
			m.exporters[address(endpoint)] = append(m.exporters[address(endpoint)], id)
		}
	}
	return nil
}

func queueDirectory(conf *confmap.Conf) string {
	for _, id := range wiring.Used(conf, "extensions", "file_storage") {
		if directory, ok := conf.Get("extensions::" + id + "::directory").(string); ok {
			return directory
		}
	}
	return "agentcol-data"
}

// backend gives the one backend at a host:port.
func (m *middleware) backend(address string) *backend {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.backends[address] == nil {
		// Exporters that share an address may be different tenants, and a request does not say whose it is.
		name, oneSender := address, len(m.exporters[address]) == 1
		if oneSender {
			name = m.exporters[address][0]
		}
		m.backends[address] = newBackend(m, name, oneSender)
	}
	return m.backends[address]
}
