package chstore

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/address"
	"github.com/agentcol/agentcol/internal/enginetest"
	"github.com/agentcol/agentcol/internal/query"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// database is an enginetest.Database on the server of testserver/serve.py.
type database struct {
	t       *testing.T
	address string
}

func newDatabase(t *testing.T) database {
	return newDatabaseAt(t, os.Getenv("AGENTCOL_TEST_CLICKHOUSE"))
}

func newDatabaseAt(t *testing.T, server string) database {
	if os.Getenv("AGENTCOL_TEST_CLICKHOUSE") == "" {
		t.Fatal("these tests need a server: run `make test-clickhouse`")
	}
	d := database{t, server + "/test_" + rand.Text()}
	t.Cleanup(func() {
		c := must(parseAddress(d.process(0)))
		server := must(c.to(c.options.Addr, ""))
		defer server.pool.Close()
		check(t, server.exec(context.Background(), `DROP DATABASE IF EXISTS `+c.quoted()+` SYNC`))
	})
	return d
}

// process gives each process an address, and so a Store, of its own.
func (d database) process(n int) (concealed, password string) {
	concealed = address.Conceal(fmt.Sprintf("%s?dial_timeout=%ds", d.address, 60+n))
	return concealed, address.Password(concealed)
}

func (d database) Open(n int) query.Store {
	at, password := d.process(n)
	return must(Open(at, password, true))
}

// as opens the database as a process, until the test ends.
func (d database) as(n int) *Store {
	s := d.Open(n).(*Store)
	d.t.Cleanup(func() { check(d.t, s.Close()) })
	return s
}

func (d database) Holds(texts []string) map[string]bool {
	s, ctx := d.Open(0).(*Store), d.t.Context()
	defer s.Close()
	var all strings.Builder
	for _, table := range must(values[string](ctx, s.conn, `SELECT name FROM system.tables WHERE database = currentDatabase() AND engine != 'View'`)) {
		all.WriteString(strings.Join(must(values[string](ctx, s.conn, `SELECT toString(tuple(*)) FROM `+table)), "\n"))
	}
	held := map[string]bool{}
	for _, text := range texts {
		held[text] = strings.Contains(all.String(), text)
	}
	return held
}

func (d database) Check() {
	s := d.Open(0)
	defer s.Close()
	enginetest.Recount(d.t, s)
}

func TestEngine(t *testing.T) {
	enginetest.Run(t, enginetest.Engine{Rounds: 1, New: func(t *testing.T) enginetest.Database { return newDatabase(t) }})
}
