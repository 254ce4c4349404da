package follow

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
)

// Store keeps a Follower's place across restarts.
type Store interface {
	// Load gives all that was saved.
	Load(ctx context.Context) (map[string][]byte, error)
	// Save makes all of the changes or none. A nil value deletes its key.
	Save(ctx context.Context, changes map[string][]byte) error
}

const (
	// ListKey is where the first release kept all checkpoints, as one list.
	ListKey  = "files"
	globsKey = "globs"
	// fileKey sorts in the order of reading. With a key for each file, saving costs nothing for the quiet ones.
	fileKey = "file %016d"
)

type offsets struct {
	store Store
	// globs lists those that have been searched, in this process or an earlier one.
	globs   []string
	lastKey int64
	// pending holds the changes other than to followed files.
	pending map[string][]byte
}

func (o *offsets) load(ctx context.Context) (files []*file, err error) {
	o.pending = map[string][]byte{}
	if o.store == nil {
		return nil, nil
	}
	saved, err := o.store.Load(ctx)
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(saved)) {
		switch key {
		case globsKey:
			err = json.Unmarshal(saved[key], &o.globs)
		case ListKey:
			files, err = o.upgrade(files, saved[key])
		default:
			f := &file{key: key}
			files, err = append(files, f), json.Unmarshal(saved[key], &f.checkpoint)
			_, _ = fmt.Sscanf(key, fileKey, &o.lastKey) // Only newKey makes these.
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (o *offsets) upgrade(files []*file, list []byte) ([]*file, error) {
	var checkpoints []checkpoint
	err := json.Unmarshal(list, &checkpoints)
	for _, c := range checkpoints {
		c.Marked, c.Origin = c.Position.Offset, c.ID.Inode
		c.Path, _ = filepath.Abs(c.Path) // With no working directory, the inode finds it.
		files = append(files, &file{checkpoint: c, key: o.newKey(), unsaved: true})
	}
	o.pending[ListKey] = nil
	return files, err
}

func (o *offsets) newKey() string {
	o.lastKey++
	return fmt.Sprintf(fileKey, o.lastKey)
}

func (o *offsets) forget(f *file) { o.pending[f.key] = nil }

// noteGlobs records that the globs have been searched.
func (o *offsets) noteGlobs(globs []glob) {
	var names []string
	for i := range globs {
		names, globs[i].isNew = append(names, globs[i].String()), false
	}
	if !slices.Equal(names, o.globs) {
		o.globs = names
		o.pending[globsKey], _ = json.Marshal(names) // Strings always encode.
	}
}

func (o *offsets) save(ctx context.Context, files []*file) error {
	for _, f := range files {
		if f.unsaved {
			o.pending[f.key], _ = json.Marshal(f.checkpoint) // It holds only numbers and strings.
			f.unsaved = false
		}
	}
	if o.store != nil && len(o.pending) > 0 {
		if err := o.store.Save(ctx, o.pending); err != nil {
			return err
		}
	}
	o.pending = map[string][]byte{}
	return nil
}
