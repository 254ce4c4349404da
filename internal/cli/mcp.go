package cli

import (
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/mcpserver"
)

func init() { commands = append(commands, newMCPCommand) }

func newMCPCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve the stored runs to a coding agent, over MCP on stdin and stdout",
		Long: "Serve read-only MCP tools that list, search, read, diagnose and compare runs.\n" +
			"A running collector serves the same tools over HTTP, at /mcp on the web UI's port.",
		Example: "  claude mcp add agentcol -- agentcol mcp --db \"$PWD/agentcol.db\"",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return mcpserver.ServeStdio(cmd.Context(), a.version, a.openStore)
		},
	}
}
