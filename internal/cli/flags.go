package cli

import (
	"bufio"
	"cmp"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/address"
	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
)

// dbEnv names the database for the commands and, through ${env:...}, for the configurations.
const dbEnv = "AGENTCOL_DB"

func (a *app) addSharedFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.db, "db", "", "the database `file`, or in the ClickHouse build a clickhouse:// address (default $"+dbEnv+", else ./agentcol.db)")
	flags.BoolVar(&a.json, "json", false, "print JSON instead of a table")
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		return a.useDB(cmp.Or(a.db, os.Getenv(dbEnv), engine.DefaultPath))
	}
}

// useDB makes path the database of this process.
func (a *app) useDB(path string) error {
	a.db = address.Conceal(path)
	return os.Setenv(dbEnv, a.db)
}

// printJSON writes v as the output of --json.
func printJSON(w io.Writer, v any) error {
	out := bufio.NewWriterSize(w, 64<<10)
	if err := json.MarshalEncode(jsontext.NewEncoder(escaping{out}, model.JSONOptions, jsontext.WithIndent("  ")), v); err != nil {
		return err
	}
	return out.Flush()
}

// escaping makes JSON safe for a terminal. The encoder writes whole tokens, so no character is split.
type escaping struct{ io.Writer }

func (e escaping) Write(doc []byte) (int, error) {
	_, err := e.Writer.Write(term.EscapeJSON(doc))
	return len(doc), err
}
