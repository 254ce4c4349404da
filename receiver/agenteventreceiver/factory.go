// Package agenteventreceiver takes agents' JSON events, over HTTP and from
// files that it follows, and passes them on as spans.
package agenteventreceiver

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"

	"github.com/agentcol/agentcol/internal/httpguard"
	"github.com/agentcol/agentcol/receiver/agenteventreceiver/internal/metadata"
)

// NewFactory returns the factory of agent_event.
func NewFactory() receiver.Factory {
	return receiver.NewFactory(
		metadata.Type,
		createDefaultConfig,
		receiver.WithTraces(func(_ context.Context, set receiver.Settings, cfg component.Config, next consumer.Traces) (receiver.Traces, error) {
			return &eventReceiver{config: cfg.(*Config), settings: set, next: next}, nil
		}, metadata.TracesStability),
	)
}

func createDefaultConfig() component.Config {
	server := confighttp.NewDefaultServerConfig()
	server.NetAddr.Endpoint = "127.0.0.1:4319"
	server.ReadHeaderTimeout = 10 * time.Second
	server.ReadTimeout = httpguard.ReadTimeout
	// The write timeout runs from the start of the request, and the reply follows the commit.
	server.WriteTimeout = 2 * httpguard.ReadTimeout
	return &Config{
		Server:              server,
		Gateway:             configoptional.Default(confighttp.NewDefaultClientConfig()),
		MaxEventsPerRequest: 100_000,
		MaxBytesInFlight:    httpguard.DefaultBudget,
		PollInterval:        200 * time.Millisecond,
	}
}
