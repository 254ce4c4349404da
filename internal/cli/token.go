package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newTokenCommand) }

func newTokenCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Create, list and revoke tokens for the UI, API and MCP",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newTokenCreateCommand(a), newTokenListCommand(a), newTokenRevokeCommand(a))
	return cmd
}

func newTokenCreateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Print a new token; only its hash is stored",
		Long: "Print a new token; only its hash is stored. The roles:\n\n" +
			"  support   reads sessions, runs and steps with every payload removed, for a limited time\n" +
			"  viewer    reads everything\n" +
			"  operator  also diagnoses, uploads, stops runs and uses the playground\n" +
			"  admin     also deletes and grants",
		Args: cobra.ExactArgs(1),
	}
	role := cmd.Flags().String("role", string(access.Viewer), "support, viewer, operator or admin")
	expires := cmd.Flags().String("expires", "", "the token's `lifetime`, such as 12h or 30d (default: none; 24h for support)")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var lifetime time.Duration
		if *expires != "" {
			lifetime, err = term.ParseAge(*expires)
			if err != nil {
				return fmt.Errorf("--expires: %w", err)
			}
		}
		// A server beyond loopback needs a token before its first start, so this may create the database.
		s, err := engine.Open(a.db)
		if err != nil {
			return err
		}
		defer s.Close()
		grant, err := access.Issue(cmd.Context(), s, args[0], access.Role(*role), lifetime)
		if err != nil {
			return err
		}
		if a.json {
			return printJSON(cmd.OutOrStdout(), grant)
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Token %s in %s: %s, expires %s. It is shown only now.\n", grant.ID, a.db, grant.Role, expiry(grant))
		_, err = fmt.Fprintln(cmd.OutOrStdout(), grant.Token)
		return err
	}
	return cmd
}

func expiry(grant access.Grant) string {
	switch {
	case grant.ExpiresAt == nil:
		return "never"
	case grant.Expired:
		return "expired"
	}
	return grant.ExpiresAt.Local().Format(time.DateTime)
}

func newTokenListCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the tokens",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.openStore()
			if err != nil {
				return err
			}
			defer s.Close()
			grants, err := access.Grants(cmd.Context(), s)
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(cmd.OutOrStdout(), grants)
			}
			rows := make([][]string, len(grants))
			for i, g := range grants {
				rows[i] = []string{g.ID, g.Name, string(g.Role), g.CreatedAt.Local().Format(time.DateTime), expiry(g)}
			}
			return term.Table(cmd.OutOrStdout(), []string{"ID", "NAME", "ROLE", "CREATED", "EXPIRES"}, rows)
		},
	}
}

func newTokenRevokeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "revoke ID",
		Short: "Revoke a token, and end its open requests",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := a.openStore()
			if err != nil {
				return err
			}
			defer s.Close()
			if err := s.DeleteToken(cmd.Context(), args[0]); err != nil {
				return fmt.Errorf("%w; `agentcol token list` gives the ids", err)
			}
			if a.json {
				return printJSON(cmd.OutOrStdout(), map[string]string{"revoked": args[0]})
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "Revoked", args[0])
			return err
		},
	}
}
