package store

import (
	"context"
	"encoding/json"

	"github.com/agentcol/agentcol/internal/model"
)

// Stop implements query.Basis.
func (s *Store) Stop(ctx context.Context, run model.Run) error {
	return s.write(ctx, func(t *txn) error {
		r, err := t.findRun(run.Ref)
		if r != nil && r.Status(t.now).Active() { // It may have ended meanwhile.
			r.Stop, r.TouchedMS = true, t.now.UnixMilli()
			t.change(r)
		}
		return err
	})
}

const selectStops = `SELECT json_group_array(r.run_id) FROM json_each(?) j CROSS JOIN run_rollups r ON r.run_id = j.value WHERE r.stop`

// Stops gives those of the runs that have been asked to stop.
func (s *Store) Stops(ctx context.Context, runIDs []string) (stops []string, err error) {
	list, err := json.Marshal(runIDs)
	if err != nil {
		return nil, err
	}
	s.reading.RLock()
	defer s.reading.RUnlock()
	if err := s.stops.QueryRowContext(context.WithoutCancel(ctx), string(list)).Scan(&list); err != nil {
		return nil, explain(err)
	}
	err = json.Unmarshal(list, &stops)
	return stops, err
}
