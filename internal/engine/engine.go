// Package engine opens a database by its address. It is the only way from a
// surface to a store, and gives nothing but the interfaces of package query.
package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/agentcol/agentcol/internal/address"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/store"
)

// Memory is the address of a database that is never written to disk.
const Memory = store.Memory

// Open opens the database at an address, creating it if need be. Every Open of one
// address in a process shares one writer, and needs its own Close.
func Open(at string) (query.Database, error) { return OpenStore(at) }

// OpenStore is Open for an exporter.
func OpenStore(at string) (query.Store, error) { return use(open(at, true)) }

// OpenExisting is Open for readers: where there is no database it gives query.ErrNoDatabase.
func OpenExisting(at string) (query.Database, error) { return use(open(at, false)) }

// Server is a database that many processes write.
type Server interface {
	query.Store
	// CopyFrom stores all that a file has, and counts its runs.
	CopyFrom(ctx context.Context, file *store.Store, progress query.Progress) (runs int64, err error)
}

// OpenClickHouse is nil but in the ClickHouse build, whose exporter sets it. So the default binary links no driver.
var OpenClickHouse func(concealed, password string, create bool) (Server, error)

func open(at string, create bool) (query.Store, error) {
	switch {
	case address.IsServer(at):
		return openServer(at, create)
	case create:
		return store.Open(at)
	}
	return store.OpenExisting(at)
}

func openServer(at string, create bool) (Server, error) {
	at = address.Conceal(at)
	switch {
	case !address.IsClickHouse(at):
		return nil, fmt.Errorf("cannot open %s: a database is a file, or a clickhouse:// address", at)
	case OpenClickHouse == nil:
		return nil, fmt.Errorf("cannot open %s: that takes agentcol-clickhouse, which `make clickhouse` builds", at)
	}
	return OpenClickHouse(at, address.Password(at), create)
}

// Copy stores all that a SQLite file has on a server, and counts its runs.
func Copy(ctx context.Context, file, server string, progress query.Progress) (runs int64, err error) {
	if address.IsServer(file) || !address.IsServer(server) {
		return 0, errors.New("name the SQLite file as the argument, and ClickHouse with --db clickhouse://USER@HOST:9000/DATABASE")
	}
	from, err := store.OpenExisting(file)
	if err != nil {
		return 0, err
	}
	to, err := openServer(server, true)
	if err == nil {
		runs, err = to.CopyFrom(ctx, from, progress)
		err = errors.Join(err, to.Close())
	}
	return runs, errors.Join(err, from.Close())
}

// handle is one use of a shared store.
type handle struct {
	query.Store
	close func() error
}

func (h handle) Close() error { return h.close() }

func use(s query.Store, err error) (query.Store, error) {
	if err != nil {
		return nil, err
	}
	return handle{s, sync.OnceValue(s.Close)}, nil
}
