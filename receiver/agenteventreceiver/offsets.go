package agenteventreceiver

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/agentcol/agentcol/internal/follow"
	"github.com/agentcol/agentcol/internal/query"
)

// openOffsets keeps the files' offsets beside what was read from them, unless
// storage says otherwise. So they go when the database does, and a backup has its own.
func (r *eventReceiver) openOffsets(ctx context.Context, host component.Host, db query.Database) (follow.Store, error) {
	if r.config.Storage == nil && db != nil {
		return bookmarks{db, r.settings.ID.String()}, nil
	}
	var found []storage.Extension
	for id, extension := range host.GetExtensions() {
		if s, ok := extension.(storage.Extension); ok && (r.config.Storage == nil || id == *r.config.Storage) {
			found = append(found, s)
		}
	}
	switch {
	case len(found) == 1:
	case r.config.Storage != nil:
		return nil, fmt.Errorf("storage: %s is not a storage extension listed in service.extensions", r.config.Storage)
	default:
		r.settings.Logger.Warn("Each start will read the followed files again: set storage to keep their offsets")
		return nil, nil
	}
	client, err := found[0].GetClient(ctx, component.KindReceiver, r.settings.ID, "")
	if err != nil {
		return nil, fmt.Errorf("storage: %w", err)
	}
	r.onShutdown(client.Close)
	return &listedClient{client: client}, nil
}

type bookmarks struct {
	db    query.Database
	owner string
}

func (b bookmarks) Load(ctx context.Context) (map[string][]byte, error) {
	return b.db.Bookmarks(ctx, b.owner)
}

func (b bookmarks) Save(ctx context.Context, changes map[string][]byte) error {
	return b.db.SaveBookmarks(ctx, b.owner, changes)
}

// indexKey holds the other keys, since not every storage extension can list them.
const indexKey = "keys"

type listedClient struct {
	client storage.Client
	keys   map[string]bool
}

func (c *listedClient) Load(ctx context.Context) (map[string][]byte, error) {
	keys := []string{follow.ListKey}
	index, err := c.client.Get(ctx, indexKey)
	if err == nil && index != nil {
		err = json.Unmarshal(index, &keys)
	}
	if err != nil {
		return nil, err
	}
	saved := map[string][]byte{}
	c.keys = map[string]bool{}
	for _, key := range keys {
		value, err := c.client.Get(ctx, key)
		if err != nil {
			return nil, err
		}
		if value != nil {
			saved[key], c.keys[key] = value, true
		}
	}
	return saved, nil
}

func (c *listedClient) Save(ctx context.Context, changes map[string][]byte) error {
	var operations []*storage.Operation
	keys := maps.Clone(c.keys)
	for key, value := range changes {
		if value == nil {
			delete(keys, key)
			operations = append(operations, storage.DeleteOperation(key))
		} else {
			keys[key] = true
			operations = append(operations, storage.SetOperation(key, value))
		}
	}
	if !maps.Equal(keys, c.keys) {
		index, _ := json.Marshal(slices.Collect(maps.Keys(keys))) // Strings always encode.
		operations = append(operations, storage.SetOperation(indexKey, index))
	}
	if err := c.client.Batch(ctx, operations...); err != nil {
		return err
	}
	c.keys = keys
	return nil
}
