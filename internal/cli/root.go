// Package cli is the agentcol command line: the Collector itself, and one file
// for each subcommand.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/otelcol"

	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/term"
)

// app is what every command shares.
type app struct {
	version   string
	factories func() (otelcol.Factories, error)
	// db and json hold the --db and --json flags.
	db   string
	json bool
}

// commands holds the constructor of each subcommand.
var commands []func(*app) *cobra.Command

// errReported ends a command with status 1 when it has already said why.
var errReported = errors.New("already reported")

// reservesStatus1 are the annotations of a command for which status 1 is an answer. Any other error gives 2.
var reservesStatus1 = map[string]string{"status": "reserved"}

// decodingNoise turns the Collector's report of a wrong setting into one line.
var decodingNoise = strings.NewReplacer("failed to get config: cannot unmarshal the configuration: ", "invalid configuration: ",
	"decoding failed due to the following error(s):\n\n", "", "decoding failed due to the following error(s):\n", "")

// Main runs the command line and returns the exit status. The commands'
// context ends on SIGINT or SIGTERM; a second signal kills the process.
func Main(version string, factories func() (otelcol.Factories, error)) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	paceGC()
	cmd := newRootCommand(&app{version: version, factories: factories})
	stopProfile, err := startProfile()
	if err == nil {
		defer stopProfile()
		cmd, err = cmd.ExecuteContextC(ctx)
	}
	if err == nil {
		return 0
	}
	if errors.Is(err, errReported) {
		return 1
	}
	fmt.Fprintln(os.Stderr, "agentcol:", term.Text(decodingNoise.Replace(err.Error())))
	if cmd.Annotations["status"] == "reserved" {
		return 2
	}
	return 1
}

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "agentcol",
		Short: "An OpenTelemetry Collector for AI agents",
		Long: "With no command, agentcol runs the Collector: it takes agent events and OTLP, masks secrets\n" +
			"and stores runs in SQLite. The commands read that database, whether or not it is running.",
		Version:       a.version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	source := addConfigFlags(root)
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.runCollector(cmd.Context(), source, cmd.ErrOrStderr(), nil)
	}
	a.addSharedFlags(root)
	a.addStockCommands(root)
	for _, newCommand := range commands {
		root.AddCommand(newCommand(a))
	}
	if engine.OpenClickHouse != nil {
		root.AddCommand(newMigrateCommand(a))
	}
	return root
}
