package chstore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/upkeep"
	"github.com/agentcol/agentcol/internal/wiring"
)

// The owners of the engine's own notes. No component's name starts with this byte.
const (
	engineOwner  = "\xffengine"
	tokensOwner  = "\xfftokens"
	verdictOwner = "\xffverdicts"
	droppedOwner = "\xffdropped"
	purgeOwner   = "\xffpurges"
	dutyOwner    = "\xffduties"
	quietOwner   = "\xffquiet"
)

func (c *conn) readNotes(ctx context.Context, where string) (map[string][]byte, error) {
	notes := map[string][]byte{}
	var key, value string
	if err := c.catchUp(ctx, "agentcol_notes"); err != nil {
		return nil, err
	}
	err := c.each(ctx, `SELECT key, value FROM agentcol_notes FINAL WHERE NOT gone AND `+where, []any{&key, &value}, func() error { notes[key] = []byte(value); return nil })
	return notes, err
}

// Bookmarks implements query.Control.
func (c *conn) Bookmarks(ctx context.Context, owner string) (map[string][]byte, error) {
	return c.readNotes(ctx, `owner = `+text(owner))
}

// SaveBookmarks implements query.Control. The rows make one part, which is there whole or not at all.
func (c *conn) SaveBookmarks(ctx context.Context, owner string, changes map[string][]byte) error {
	keys := slices.Collect(maps.Keys(changes))
	return c.insert(ctx, "agentcol_notes", "owner, key, value, gone", len(keys), func(n int) []any {
		return []any{owner, keys[n], changes[keys[n]], changes[keys[n]] == nil}
	})
}

// loadJSON leaves value as it is if there is no such note.
func (c *conn) loadJSON(ctx context.Context, owner, key string, value any) (found bool, err error) {
	notes, err := c.readNotes(ctx, `owner = `+text(owner)+` AND key = `+text(key))
	if len(notes) == 0 || err != nil {
		return false, err
	}
	return true, json.Unmarshal(notes[key], value)
}

func (c *conn) saveJSON(ctx context.Context, owner, key string, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.SaveBookmarks(ctx, owner, map[string][]byte{key: body})
}

// AddToken implements query.Control.
func (s *Store) AddToken(ctx context.Context, token query.Token) error {
	token.CreatedAt, token.ExpiresAt = token.CreatedAt.Truncate(time.Millisecond).UTC(), token.ExpiresAt.Truncate(time.Millisecond).UTC()
	return s.saveJSON(ctx, tokensOwner, token.ID, token)
}

// Tokens implements query.Control.
func (s *Store) Tokens(ctx context.Context) ([]query.Token, error) {
	notes, err := s.Bookmarks(ctx, tokensOwner)
	tokens := []query.Token{}
	for _, body := range notes {
		var token query.Token
		err = errors.Join(err, json.Unmarshal(body, &token))
		tokens = append(tokens, token)
	}
	slices.SortFunc(tokens, func(a, b query.Token) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return tokens, err
}

// TokenByHash implements query.Control.
func (s *Store) TokenByHash(ctx context.Context, hash []byte) (query.Token, error) {
	tokens, err := s.Tokens(ctx)
	if i := slices.IndexFunc(tokens, func(t query.Token) bool { return bytes.Equal(t.Hash, hash) }); i >= 0 {
		return tokens[i], err
	}
	return query.Token{}, cmp.Or(err, fmt.Errorf("token: %w", query.ErrNotFound))
}

// DeleteToken implements query.Control.
func (s *Store) DeleteToken(ctx context.Context, id string) error {
	if found, err := s.loadJSON(ctx, tokensOwner, id, new(query.Token)); !found {
		return cmp.Or(err, fmt.Errorf("token %q: %w", id, query.ErrNotFound))
	}
	return s.SaveBookmarks(ctx, tokensOwner, map[string][]byte{id: nil})
}

// savedVerdict is kept under the id of its run's bundle.
type savedVerdict struct {
	State   int64
	Verdict *model.Verdict
}

// SaveVerdict implements query.Control.
func (s *Store) SaveVerdict(ctx context.Context, ref string, state int64, v model.Verdict) error {
	r, _, err := s.find(ctx, ref)
	if err != nil {
		return err
	}
	return s.saveJSON(ctx, verdictOwner, number(r.bundle), savedVerdict{state, &v})
}

// Verdict implements query.Control.
func (s *Store) Verdict(ctx context.Context, ref string) (*model.Verdict, int64, error) {
	var saved savedVerdict
	r, _, err := s.find(ctx, ref)
	if err == nil {
		_, err = s.loadJSON(ctx, verdictOwner, number(r.bundle), &saved)
	}
	return saved.Verdict, saved.State, err
}

type savedPolicy struct {
	query.Policy
	// Private says that Processors is left out, since it holds a pattern or a key, which may be a secret itself.
	Private bool
}

func (s *Store) savePolicy(ctx context.Context, policy query.Policy) error {
	chain, err := wiring.ParseChain(policy.Processors)
	if err != nil {
		return err
	}
	if chain.IsPrivate() {
		policy.Processors = ""
	}
	return s.saveJSON(ctx, engineOwner, "policy", savedPolicy{policy, chain.IsPrivate()})
}

// readPolicy gives the policy that holds in this process, or nil.
func (s *Store) readPolicy(ctx context.Context) (saved *savedPolicy, err error) {
	if settings := s.settings.Load(); settings != nil {
		return &savedPolicy{Policy: settings.Policy}, nil
	}
	_, err = s.loadJSON(ctx, engineOwner, "policy", &saved)
	return saved, err
}

// currentPolicy is readPolicy for settling, which needs no Processors.
func (s *Store) currentPolicy(ctx context.Context) (*query.Policy, error) {
	saved, err := s.readPolicy(ctx)
	if saved == nil {
		return nil, err
	}
	return &saved.Policy, err
}

// Policy implements query.Control.
func (s *Store) Policy(ctx context.Context) (*query.Policy, error) {
	saved, err := s.readPolicy(ctx)
	if saved == nil {
		return nil, err
	}
	if saved.Private {
		return nil, errors.New("the gateways' own secret rules are not kept in ClickHouse; give their --config")
	}
	return &saved.Policy, err
}

// saveDrops saves this process's counts of dropped records, to which a reader adds the others'.
func (s *Store) saveDrops(ctx context.Context) error {
	s.droppedMu.Lock()
	defer s.droppedMu.Unlock()
	return upkeep.SaveDrops(func(counts map[string]int64) error {
		totals, notes := map[string]int64{}, map[string][]byte{}
		for cause, n := range counts {
			totals[cause] = s.dropped[cause] + n
			notes[number(s.journal.id)+" "+cause] = []byte(number(totals[cause]))
		}
		err := s.SaveBookmarks(ctx, droppedOwner, notes)
		if err == nil {
			maps.Copy(s.dropped, totals)
		}
		return err
	})
}
