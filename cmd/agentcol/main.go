// Command agentcol is an OpenTelemetry Collector for AI agents, and the
// commands that read what it stored.
package main

import (
	"os"

	"github.com/agentcol/agentcol/internal/cli"
)

// version is set by the linker.
var version = "dev"

func main() {
	os.Exit(cli.Main(version, components))
}
