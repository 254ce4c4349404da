// Command agentcol-clickhouse is agentcol with the ClickHouse engine.
package main

import (
	"os"

	"go.opentelemetry.io/collector/otelcol"

	"github.com/agentcol/agentcol/clickhouse/clickhouseexporter"
	"github.com/agentcol/agentcol/internal/cli"
)

// version is set by the linker.
var version = "dev"

func main() {
	os.Exit(cli.Main(version, func() (otelcol.Factories, error) {
		factories, err := components()
		if err == nil {
			clickhouse := clickhouseexporter.NewFactory()
			factories.Exporters[clickhouse.Type()] = clickhouse
		}
		return factories, err
	}))
}
