package cli

import (
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"
)

func init() { commands = append(commands, newHealthCommand) }

func newHealthCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "health [URL]",
		Short: "Ask a running collector whether it is healthy",
		Long: "A probe for containers, which have no curl, and for sidecars, which listen on loopback alone.\n" +
			"It exits with 0 if URL (default http://127.0.0.1:8765/healthz) answers 200.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			url := append(args, "http://127.0.0.1:8765/healthz")[0]
			req, err := http.NewRequestWithContext(cmd.Context(), http.MethodGet, url, nil)
			if err != nil {
				return err
			}
			resp, err := (&http.Client{Timeout: 5 * time.Second}).Do(req)
			if err != nil {
				return err
			}
			defer resp.Body.Close()
			if resp.StatusCode != http.StatusOK {
				return fmt.Errorf("%s answered %s", req.URL.Redacted(), resp.Status)
			}
			return a.report(cmd, map[string]string{"status": "ok"}, "ok")
		},
	}
}
