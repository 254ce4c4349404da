package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/otelcol"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/wiring"
)

func (a *app) collectorSettings(resolver confmap.ResolverSettings) otelcol.CollectorSettings {
	return otelcol.CollectorSettings{
		BuildInfo:               component.BuildInfo{Command: "agentcol", Description: "An OpenTelemetry Collector for AI agents", Version: a.version},
		Factories:               a.factories,
		ConfigProviderSettings:  otelcol.ConfigProviderSettings{ResolverSettings: resolver},
		LoggingOptions:          []zap.Option{zap.WrapCore(func(core zapcore.Core) zapcore.Core { return quietStart{core} })},
		DisableGracefulShutdown: true, // Main turns signals into the end of the context.
	}
}

// quietStart drops the log entry about a component that cannot start, since Main prints the same error.
type quietStart struct{ zapcore.Core }

func (q quietStart) With(fields []zap.Field) zapcore.Core { return quietStart{q.Core.With(fields)} }

func (q quietStart) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if strings.HasPrefix(entry.Message, "Failed to start ") {
		return checked
	}
	return q.Core.Check(entry, checked)
}

// addStockCommands adopts validate, components and the rest of any Collector's
// commands, with the embedded default standing in for a missing --config.
func (a *app) addStockCommands(root *cobra.Command) {
	var source configSource
	resolver, _ := source.resolverSettings() // Only a --set can be wrong, and the stock commands read their own.
	stock := otelcol.NewCommand(a.collectorSettings(resolver))
	root.Flags().AddFlag(stock.Flags().Lookup("feature-gates"))
	for _, cmd := range slices.Clone(stock.Commands()) {
		stock.RemoveCommand(cmd)
		cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
			if flag := cmd.Flags().Lookup("config"); flag != nil && !flag.Changed {
				return flag.Value.Set(defaultConfig)
			}
			return nil
		}
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error { return source.explain(run(cmd, args)) }
		}
		root.AddCommand(cmd)
	}
}

// runCollector runs a Collector until ctx ends. Once it listens, it prints
// where, and calls ready (if not nil).
func (a *app) runCollector(ctx context.Context, source *configSource, w io.Writer, ready func()) error {
	resolver, err := source.resolverSettings()
	if err != nil {
		return err
	}
	// The Collector's own reading is kept, since a pipe cannot be read again.
	var loaded lastConfig
	resolver.ConverterFactories = append(resolver.ConverterFactories,
		confmap.NewConverterFactory(func(confmap.ConverterSettings) confmap.Converter { return &loaded }))
	collector, err := otelcol.NewCollector(a.collectorSettings(resolver))
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- collector.Run(ctx) }()
	for collector.GetState() != otelcol.StateRunning {
		select {
		case err := <-done:
			return source.explain(err)
		case <-time.After(2 * time.Millisecond):
		}
	}
	printAddresses(w, a.version, loaded.Load())
	if ready != nil {
		ready()
	}
	return <-done
}

// lastConfig is a converter that changes nothing, and keeps what it was last shown.
type lastConfig struct{ atomic.Pointer[confmap.Conf] }

func (l *lastConfig) Convert(_ context.Context, conf *confmap.Conf) error {
	l.Store(conf)
	return nil
}

// printAddresses lists where the components in use listen and write.
func printAddresses(w io.Writer, version string, conf *confmap.Conf) {
	fmt.Fprintf(w, "agentcol %s is ready\n", version)
	for _, line := range []struct{ label, section, typ, server, key, urlPath string }{
		{"Web UI", "extensions", "agent_ui", "", "endpoint", "/"},
		{"Agent events", "receivers", "agent_event", "", "endpoint", "/v1/events"},
		{"OTLP HTTP", "receivers", "otlp", "::protocols::http", "endpoint", "/"},
		{"OTLP gRPC", "receivers", "otlp", "::protocols::grpc", "endpoint", ""},
	} {
		for _, id := range wiring.Used(conf, line.section, line.typ) {
			server := line.section + "::" + id + line.server + "::"
			address, _ := conf.Get(server + line.key).(string)
			if address == "" {
				continue
			}
			if line.urlPath != "" {
				scheme := "http://"
				if conf.IsSet(server + "tls") {
					scheme = "https://"
				}
				address = scheme + address + strings.TrimSuffix(line.urlPath, "/")
			}
			fmt.Fprintf(w, "  %-13s %s\n", line.label, address)
		}
	}
	for _, id := range engine.Exporters(conf) {
		fmt.Fprintf(w, "  %-13s %s\n", "Database", engine.AddressOf(conf, id))
	}
}
