package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"

	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/policy"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
	"github.com/agentcol/agentcol/internal/wiring"
)

// storeCommand is the body of a command that works on the database.
type storeCommand func(cmd *cobra.Command, args []string, s query.Database) error

// showsNoFigures are the annotations of a command to which the age of the stored figures does not matter.
var showsNoFigures = map[string]string{"figures": "none"}

// openStore opens the database for a command that has no reason to create it.
func (a *app) openStore() (query.Database, error) {
	s, err := engine.OpenExisting(a.db)
	if errors.Is(err, query.ErrNoDatabase) {
		err = fmt.Errorf("%w: start agentcol or import a file to make one, or name another with --db", err)
	}
	return s, err
}

// withStore runs body on the database, which must exist.
func (a *app) withStore(body storeCommand) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := a.openStore()
		if err != nil {
			return err
		}
		return use(cmd, args, s, body)
	}
}

// withStoreOrEmpty is withStore for reports, to which a missing database is an empty one.
func (a *app) withStoreOrEmpty(body storeCommand) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := engine.OpenExisting(a.db)
		if errors.Is(err, query.ErrNoDatabase) {
			cmd.PrintErrf("There is no database at %s; --db names another.\n", term.Text(a.db))
			s, err = engine.Open(engine.Memory)
		}
		if err != nil {
			return err
		}
		return use(cmd, args, s, body)
	}
}

func use(cmd *cobra.Command, args []string, s query.Database, body storeCommand) error {
	if cmd.Annotations["figures"] != "none" {
		bringUpToDate(cmd, s)
	}
	return errors.Join(body(cmd, args, s), s.Close())
}

// bringUpToDate finishes a move to today's format, and says if older rules made the figures. The database works either way.
func bringUpToDate(cmd *cobra.Command, s query.Database) {
	progress, end := showProgress(cmd.ErrOrStderr(), "moving old records to the new format")
	err := s.Upgrade(cmd.Context(), progress)
	end()
	if err != nil {
		cmd.PrintErrln("agentcol: some records stay in the old format for now:", term.Text(err.Error()))
	}
	if outdated, _ := s.Outdated(cmd.Context()); outdated { // The command itself reports a database that cannot be read.
		cmd.PrintErrln("agentcol: older rules and prices made some of these runs; `agentcol rebuild` applies today's.")
	}
}

// chain gives the processors that a command applies: those of --config, or
// else of the collector that last ran on the database, changed by any --set.
func (c *configSource) chain(ctx context.Context, db query.Control) (wiring.Chain, error) {
	if len(c.uris) > 0 {
		conf, err := c.resolve(ctx)
		if err != nil {
			return nil, err
		}
		return chainOf(conf), nil
	}
	chain, err := policy.Saved(ctx, db)
	if err != nil || len(c.sets) == 0 {
		return chain, err
	}
	sets, err := (&configSource{uris: []string{"yaml:{}"}, sets: c.sets}).resolve(ctx)
	if err != nil {
		return nil, err
	}
	return chain.With(sets), nil
}

// chainOf gives the processors in front of the configuration's database, or if it has none, those with the plain names.
func chainOf(conf *confmap.Conf) wiring.Chain {
	return wiring.ChainInto(conf, append(engine.Exporters(conf), "sqlite")[0])
}
