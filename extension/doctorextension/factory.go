// Package doctorextension prints a diagnosis of each run that ends badly, counts findings, and posts new issues to a webhook.
package doctorextension

import (
	"context"
	"os"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"

	"github.com/agentcol/agentcol/extension/doctorextension/internal/metadata"
	"github.com/agentcol/agentcol/internal/model"
)

// NewFactory gives the factory of the doctor extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, createDefaultConfig, create, metadata.ExtensionStability)
}

func createDefaultConfig() component.Config {
	return &Config{Path: "./agentcol.db", Severity: model.SeverityError, MaxReportsPerMinute: 20, MaxModelCallsPerHour: 20, Webhook: WebhookConfig{MaxPerHour: 10}}
}

func create(_ context.Context, set extension.Settings, cfg component.Config) (extension.Extension, error) {
	return newDoctor(cfg.(*Config), set, os.Stderr)
}
