package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/wiring"
)

// savedPolicy is the row of the policy table.
type savedPolicy struct {
	query.Policy
	// Sealed takes the place of Processors if they hold a pattern or a key, which may
	// be a secret itself. What opens it is in a file beside the database, and so in no backup.
	Sealed   []byte `json:",omitempty"`
	revision int64
}

func (s *Store) keyPath() string { return s.path + "-key" }

// savePolicy saves the collector's policy, once.
func (s *Store) savePolicy(ctx context.Context) error {
	settings := s.settings.Load()
	if s.policySaved.Load() == settings || s.path == Memory {
		return nil
	}
	saved := savedPolicy{Policy: settings.Policy}
	if chain, err := wiring.ParseChain(saved.Processors); err != nil {
		return err
	} else if chain.IsPrivate() {
		box, err := s.sealer(true)
		if err != nil {
			return err
		}
		saved.Sealed, saved.Processors = box.Seal(nil, nil, []byte(saved.Processors), nil), ""
	}
	body, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	err = s.write(ctx, func(t *txn) error {
		_, err := t.exec(`INSERT OR REPLACE INTO policy (rowid, revision, body) VALUES (1, ?, ?)`, t.revision, string(body))
		return err
	})
	if err == nil {
		s.policySaved.Store(settings)
	}
	return err
}

// sealer reads the key, or with create, makes it if there is none.
func (s *Store) sealer(create bool) (cipher.AEAD, error) {
	const keyBytes = 32
	key, err := os.ReadFile(s.keyPath())
	if create && len(key) != keyBytes && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		key = make([]byte, keyBytes)
		_, _ = rand.Read(key) // It cannot fail.
		err = os.WriteFile(s.keyPath(), key, 0o600)
	}
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// policyIn gives the policy that holds in this process, or nil. Its Processors may be missing.
func (s *Store) policyIn(q querier) (*query.Policy, error) {
	if settings := s.settings.Load(); settings != nil {
		return &settings.Policy, nil
	}
	saved, err := s.readPolicy(q)
	if saved == nil {
		return nil, err
	}
	return &saved.Policy, nil
}

func (s *Store) readPolicy(q querier) (*savedPolicy, error) {
	last, fresh := s.saved.Load(), &savedPolicy{}
	var body []byte
	if found, err := one(q, `SELECT revision, body FROM policy`, nil, &fresh.revision, &body); !found {
		return nil, err
	}
	if last != nil && last.revision == fresh.revision {
		return last, nil
	}
	if err := json.Unmarshal(body, fresh); err != nil {
		return nil, fmt.Errorf("the saved policy is damaged; start the collector to save it again: %w", err)
	}
	s.saved.Store(fresh)
	return fresh, nil
}

// Policy implements query.Control.
func (s *Store) Policy(ctx context.Context) (*query.Policy, error) {
	if settings := s.settings.Load(); settings != nil {
		return new(settings.Policy), nil
	}
	var saved *savedPolicy
	if err := s.read(ctx, func(q querier) (err error) { saved, err = s.readPolicy(q); return err }); saved == nil {
		return nil, err
	}
	policy := saved.Policy
	if saved.Sealed == nil {
		return &policy, nil
	}
	var processors []byte
	box, err := s.sealer(false)
	if err == nil {
		processors, err = box.Open(nil, nil, saved.Sealed, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("the collector's own secret rules cannot be read without the right %s; give --config, or start the collector on this database: %w", s.keyPath(), err)
	}
	policy.Processors = string(processors)
	return &policy, nil
}
