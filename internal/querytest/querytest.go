// Package querytest gives tests a real database that holds the runs they describe.
package querytest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/wiring"
)

// Load imports texts, in any format, into a new database, with the default masking and prices.
func Load(t testing.TB, texts ...string) query.Database {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.db")
	db, err := engine.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	im, err := importer.Open(t.Context(), db, path, wiring.Chain{}.Complete(), importer.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range texts {
		if err := im.Import(t.Context(), "test", strings.NewReader(text)); err != nil {
			t.Fatal(err)
		}
	}
	if result, err := im.Close(t.Context()); err != nil || len(result.Rejected) > 0 {
		t.Fatal(err, result.Rejected)
	}
	return db
}

// Events writes a run's events, a second apart. Each is given as its fields, without braces.
func Events(run string, events ...string) string {
	var lines strings.Builder
	for i, fields := range events {
		fmt.Fprintf(&lines, `{"run_id":%q,"timestamp":%d,%s}`+"\n", run, 1_798_000_000_000+1000*i, fields)
	}
	return lines.String()
}

// Tool gives the fields of a tool call that reports success. params and result are JSON.
func Tool(name, params, result string) string {
	return fmt.Sprintf(`"type":"tool_call","tool":%q,"params":%s,"result":%s`, name, params, result)
}
