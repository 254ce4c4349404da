// Package agentlogconnector builds the steps of runs from the OTLP log events
// of Claude Code, Codex and Gemini CLI.
package agentlogconnector

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"

	"github.com/agentcol/agentcol/connector/agentlogconnector/internal/metadata"
)

// Config configures the agent_log connector, which has no settings.
type Config struct{}

// NewFactory returns the factory of the agent_log connector.
func NewFactory() connector.Factory {
	return connector.NewFactory(metadata.Type,
		func() component.Config { return &Config{} },
		connector.WithLogsToTraces(createLogsToTraces, metadata.LogsToTracesStability))
}

func createLogsToTraces(_ context.Context, _ connector.Settings, _ component.Config, next consumer.Traces) (connector.Logs, error) {
	return &logConnector{turns: newTurns(), next: next}, nil
}
