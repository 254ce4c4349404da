package cli

import (
	"cmp"
	"encoding/json"
	"io"
	"os"

	"github.com/spf13/cobra"
)

// dbEnv names the database for the commands and, through ${env:...}, for the configurations.
const dbEnv = "AGENTCOL_DB"

func (a *app) addSharedFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.db, "db", "", "the database `file` (default $"+dbEnv+", else ./agentcol.db)")
	flags.BoolVar(&a.json, "json", false, "print JSON instead of a table")
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		return a.useDB(cmp.Or(a.db, os.Getenv(dbEnv), "./agentcol.db"))
	}
}

// useDB makes path the database of this process.
func (a *app) useDB(path string) error {
	a.db = path
	return os.Setenv(dbEnv, path)
}

// printJSON writes v as the output of --json.
func printJSON(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}
