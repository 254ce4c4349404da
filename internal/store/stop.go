package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// RequestStop asks an active run to stop. Its client learns of it through Stops.
func (s *Store) RequestStop(ctx context.Context, ref string) (model.Run, error) {
	run, err := s.Run(ctx, ref)
	switch {
	case err != nil || run.Status == model.RunStopping:
		return run, err
	case !run.Status.Active():
		return run, fmt.Errorf("cannot stop %s: %w (%s)", run.Ref, query.ErrNotActive, run.Status)
	case !run.Stoppable:
		return run, fmt.Errorf("cannot stop %s: %w", run.Ref, query.ErrNotStoppable)
	}
	err = s.write(ctx, func(t *txn) error {
		r, err := t.findRun(run.Ref)
		if r != nil && r.status(t.now).Active() { // It may have ended meanwhile.
			r.stop, r.touchedMS = true, t.now.UnixMilli()
			t.change(r)
		}
		return err
	})
	if err != nil {
		return run, err
	}
	return s.Run(ctx, run.Ref)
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
