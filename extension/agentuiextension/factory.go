// Package agentuiextension serves agentcol's web UI, JSON API and MCP endpoint.
package agentuiextension

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/extension"

	"github.com/agentcol/agentcol/extension/agentuiextension/internal/metadata"
	"github.com/agentcol/agentcol/internal/httpguard"
)

const (
	defaultEndpoint = "127.0.0.1:8765"
	// defaultMaxUpload can be large because uploads are read as a stream.
	defaultMaxUpload = 256 << 20
)

// NewFactory gives the factory of the agent_ui extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, createDefaultConfig, create, metadata.ExtensionStability)
}

func createDefaultConfig() component.Config {
	server := confighttp.NewDefaultServerConfig()
	server.NetAddr.Endpoint = defaultEndpoint
	server.MaxRequestBodySize = defaultMaxUpload
	server.ReadHeaderTimeout, server.ReadTimeout = httpguard.ReadTimeout, httpguard.ReadTimeout
	// Streams, uploads and downloads are exempt.
	server.WriteTimeout = 2 * time.Minute
	return &Config{Server: server, Path: "./agentcol.db"}
}

func create(_ context.Context, set extension.Settings, cfg component.Config) (extension.Extension, error) {
	return &ui{config: cfg.(*Config), settings: set}, nil
}
