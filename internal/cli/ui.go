package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"

	"github.com/agentcol/agentcol/extension/agentuiextension"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/wiring"
)

func init() { commands = append(commands, newUICommand) }

type chooseChain = func(context.Context, query.Control) (wiring.Chain, error)

// standAlone is the agent_ui extension, with no pipelines behind it.
type standAlone interface{ StandAlone(chooseChain) }

// fixed is chain for a configuration that has been read, as one from a pipe can be only once.
func (c *configSource) fixed(conf *confmap.Conf) chooseChain {
	if len(c.uris) == 0 {
		return c.chain
	}
	chain := chainOf(conf)
	return func(context.Context, query.Control) (wiring.Chain, error) { return chain, nil }
}

func newUICommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve the web UI, API and MCP on an existing database",
		Long: "Serve the web UI, API and MCP on an existing database, without receiving traces.\n" +
			"The configuration's agent_ui settings apply. Uploads are processed as `agentcol import` would.",
		Args: cobra.NoArgs,
	}
	source := addConfigFlags(cmd)
	endpoint := cmd.Flags().String("endpoint", "", "the `host:port` to listen on (default: the configuration's, 127.0.0.1:8765)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		conf, err := source.resolve(ctx)
		if err != nil {
			return err
		}
		factory := agentuiextension.NewFactory()
		config := factory.CreateDefaultConfig().(*agentuiextension.Config)
		config.Path = a.db
		settings, err := conf.Sub("extensions::agent_ui")
		if err == nil {
			err = settings.Unmarshal(config)
		}
		if *endpoint != "" {
			config.Server.NetAddr.Endpoint = *endpoint
		}
		if err == nil {
			err = confmap.Validate(config)
		}
		if err != nil {
			return fmt.Errorf("extensions::agent_ui: %w", err)
		}
		if !cmd.Flags().Changed("db") {
			a.db = config.Path
		}
		s, err := a.openStore()
		if err != nil {
			return err
		}
		defer s.Close()
		bringUpToDate(cmd, s)
		config.Path = a.db

		ui, err := factory.Create(ctx, extension.Settings{
			ID: component.NewID(factory.Type()), TelemetrySettings: componenttest.NewNopTelemetrySettings(), BuildInfo: component.BuildInfo{Version: a.version},
		}, config)
		if err != nil {
			return err
		}
		err = ui.Start(ctx, componenttest.NewNopHost())
		if err == nil {
			ui.(standAlone).StandAlone(source.fixed(conf))
			conf.Delete("receivers") // None runs, so the page must not tell users to send to one.
			err = ui.(extensioncapabilities.ConfigSnapshotWatcher).NotifyConfigSnapshot(ctx, extensioncapabilities.NewConfigSnapshot(conf, nil))
		}
		if err == nil {
			scheme := "http"
			if config.Server.TLS.HasValue() {
				scheme = "https"
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "agentcol %s is ready\n  Web UI    %s://%s\n  Database  %s\n", a.version, scheme, config.Server.NetAddr.Endpoint, a.db)
			<-ctx.Done()
		}
		return errors.Join(err, ui.Shutdown(context.WithoutCancel(ctx)))
	}
	return cmd
}
