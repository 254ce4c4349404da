package store

import "context"

// Bookmarks implements query.Control.
func (s *Store) Bookmarks(ctx context.Context, owner string) (map[string][]byte, error) {
	marks := map[string][]byte{}
	var key string
	var value []byte
	err := s.read(ctx, func(q querier) error {
		return each(q, `SELECT key, value FROM bookmarks WHERE owner = ?`, []any{owner}, []any{&key, &value}, func() error {
			marks[key] = value
			return nil
		})
	})
	return marks, err
}

// SaveBookmarks implements query.Control.
func (s *Store) SaveBookmarks(ctx context.Context, owner string, changes map[string][]byte) error {
	return s.write(ctx, func(t *txn) (err error) {
		for key, value := range changes {
			if value == nil {
				_, err = t.exec(`DELETE FROM bookmarks WHERE owner = ? AND key = ?`, owner, key)
			} else {
				_, err = t.exec(`INSERT OR REPLACE INTO bookmarks VALUES (?, ?, coalesce(?, x''))`, owner, key, value)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
