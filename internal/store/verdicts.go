package store

import (
	"context"
	"encoding/json"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/walk"
)

// SaveVerdict keeps a diagnosis of a run at one of its revisions, in place of any earlier one.
func (s *Store) SaveVerdict(ctx context.Context, ref string, revision int64, v model.Verdict) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return s.write(ctx, func(t *txn) error {
		r, err := walk.Find(finder{t}, ref)
		if err == nil {
			_, err = t.exec(`INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)`, r.id, revision, string(text))
		}
		return err
	})
}

// Verdict gives a run's saved diagnosis, or nil, and the revision that it was made at.
func (s *Store) Verdict(ctx context.Context, ref string) (v *model.Verdict, revision int64, err error) {
	err = s.read(ctx, func(q querier) error {
		r, err := walk.Find(finder{q}, ref)
		if err != nil {
			return err
		}
		var text []byte
		if found, err := one(q, `SELECT revision, verdict FROM verdicts WHERE run = ?`, []any{r.id}, &revision, &text); !found {
			return err
		}
		return json.Unmarshal(text, &v)
	})
	return v, revision, err
}
