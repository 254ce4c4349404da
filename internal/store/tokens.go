package store

import (
	"context"
	"fmt"
	"time"

	"github.com/agentcol/agentcol/internal/query"
)

// AddToken keeps a new token.
func (s *Store) AddToken(ctx context.Context, token query.Token) error {
	return s.write(ctx, func(t *txn) error {
		_, err := t.exec(`INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?)`,
			token.ID, token.Name, token.Role, token.Hash, token.CreatedAt.UnixMilli(), token.ExpiresAt.UnixMilli())
		return err
	})
}

// Tokens lists all tokens, expired ones too, oldest first.
func (s *Store) Tokens(ctx context.Context) ([]query.Token, error) {
	return s.tokens(ctx, `ORDER BY created_ms, id`)
}

// TokenByHash finds a token, whether or not it has expired.
func (s *Store) TokenByHash(ctx context.Context, hash []byte) (query.Token, error) {
	tokens, err := s.tokens(ctx, `WHERE hash = ?`, hash)
	if err != nil {
		return query.Token{}, err
	}
	if len(tokens) == 0 {
		return query.Token{}, fmt.Errorf("token: %w", query.ErrNotFound)
	}
	return tokens[0], nil
}

func (s *Store) tokens(ctx context.Context, rest string, args ...any) ([]query.Token, error) {
	tokens := []query.Token{}
	var t query.Token
	var created, expires int64
	err := s.read(ctx, func(q querier) error {
		return each(q, `SELECT * FROM tokens `+rest, args, []any{&t.ID, &t.Name, &t.Role, &t.Hash, &created, &expires}, func() error {
			t.CreatedAt, t.ExpiresAt = time.UnixMilli(created).UTC(), time.UnixMilli(expires).UTC()
			tokens = append(tokens, t)
			return nil
		})
	})
	return tokens, err
}

// DeleteToken revokes a token.
func (s *Store) DeleteToken(ctx context.Context, id string) error {
	return s.write(ctx, func(t *txn) error {
		n, err := t.exec(`DELETE FROM tokens WHERE id = ?`, id)
		if n == 0 && err == nil {
			return fmt.Errorf("token %q: %w", id, query.ErrNotFound)
		}
		return err
	})
}
