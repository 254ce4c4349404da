// Package engine opens a database by its address. It is the only way from a
// surface to a store, and gives nothing but the interfaces of package query.
package engine

import (
	"sync"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/store"
)

// Memory is the address of a database that is never written to disk.
const Memory = store.Memory

// Open opens the database at address, creating it if need be. Every Open of one
// address in a process shares one writer, and needs its own Close.
func Open(address string) (query.Database, error) { return OpenStore(address) }

// OpenStore is Open for an exporter.
func OpenStore(address string) (query.Store, error) { return use(store.Open(address)) }

// OpenExisting is Open for readers: where there is no database it gives query.ErrNoDatabase.
func OpenExisting(address string) (query.Database, error) { return use(store.OpenExisting(address)) }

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
