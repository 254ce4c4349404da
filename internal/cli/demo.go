package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/demo"
	"github.com/agentcol/agentcol/internal/httpguard"
)

func init() { commands = append(commands, newDemoCommand) }

var errOwnDatabase = errors.New("the demo makes its own database, so that made-up runs never mix with yours: leave out --db and the sqlite exporter's path")

func newDemoCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run everything on a throwaway database, with a scripted agent",
		Long: "Starts the Collector with a day of made-up history, which holds a bad release, and an agent that adds to it.\n" +
			"The agent calls no model. The database is removed on exit.",
		Args: cobra.NoArgs,
	}
	source := addConfigFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("db") {
			return errOwnDatabase
		}
		dir, err := os.MkdirTemp("", "agentcol-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if err := a.useDB(filepath.Join(dir, "demo.db")); err != nil {
			return err
		}
		// Closing the terminal must remove the database too.
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
		defer stop()
		return a.runDemo(ctx, source, cmd.ErrOrStderr())
	}
	return cmd
}

func (a *app) runDemo(ctx context.Context, source *configSource, w io.Writer) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	chatURL := "http://" + listener.Addr().String() + demo.ChatPath
	source.sets = slices.Insert(source.sets, 0, "extensions::agent_ui::playground::endpoint="+chatURL,
		// The script fails often, and the doctor would soon push the addresses off the screen.
		"extensions::doctor::max_reports_per_minute=1")
	conf, err := source.resolve(ctx)
	if err != nil {
		return err
	}
	if conf.Get("exporters::sqlite::path") != a.db {
		return errOwnDatabase
	}

	// The Collector outlives ctx by as long as the agent needs to end its runs.
	collectorCtx, stopCollector := context.WithCancel(context.WithoutCancel(ctx))
	defer stopCollector()
	var banner bytes.Buffer
	var agentErr error
	err = a.runCollector(collectorCtx, source, &banner, func() {
		defer stopCollector()
		eventsURL := fmt.Sprint("http://", conf.Get("receivers::agent_event::endpoint"))
		agentErr = demo.Seed(ctx, eventsURL)
		if agentErr != nil {
			return
		}
		chat := demo.NewChat(eventsURL)
		defer chat.Close()
		server := &http.Server{Handler: httpguard.Handler(chat, nil), ReadTimeout: httpguard.ReadTimeout}
		defer server.Close()
		go func() { _ = server.Serve(listener) }()

		fmt.Fprintf(w, "%s  %-13s %s\n\nOpen the web UI, or try: agentcol issues --db %s\nCtrl-C ends the demo and removes its database.\n", &banner, "Demo agent", chatURL, a.db)
		demo.Live(ctx, eventsURL)
	})
	return errors.Join(err, agentErr)
}
