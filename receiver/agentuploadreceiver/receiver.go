// Package agentuploadreceiver is where files uploaded to the web UI enter the pipelines.
package agentuploadreceiver

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"

	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/receiver/agentuploadreceiver/internal/metadata"
)

// Config configures the agent_upload receiver, which has no settings.
type Config struct{}

// NewFactory gives the factory of the agent_upload receiver.
func NewFactory() receiver.Factory {
	return receiver.NewFactory(metadata.Type, func() component.Config { return &Config{} },
		receiver.WithTraces(createTraces, metadata.TracesStability), receiver.WithLogs(createLogs, metadata.LogsStability))
}

func createTraces(_ context.Context, set receiver.Settings, _ component.Config, next consumer.Traces) (receiver.Traces, error) {
	if set.ID.Name() == "events" {
		return uploadReceiver{entrance: importer.Entrance{Events: next}}, nil
	}
	return uploadReceiver{entrance: importer.Entrance{Traces: next}}, nil
}

func createLogs(_ context.Context, _ receiver.Settings, _ component.Config, next consumer.Logs) (receiver.Logs, error) {
	return uploadReceiver{entrance: importer.Entrance{Logs: next}}, nil
}

type uploadReceiver struct {
	component.ShutdownFunc
	entrance importer.Entrance
}

// Start offers the pipelines to each extension that takes uploads.
func (r uploadReceiver) Start(_ context.Context, host component.Host) error {
	for _, extension := range host.GetExtensions() {
		if ui, ok := extension.(interface{ AddEntrance(importer.Entrance) }); ok {
			ui.AddEntrance(r.entrance)
		}
	}
	return nil
}
