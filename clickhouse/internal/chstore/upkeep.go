package chstore

import (
	"cmp"
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/upkeep"
)

// settleEvery is the pause between two rounds of settling in the background.
const settleEvery = 250 * time.Millisecond

const cannotSettle = "cannot update the figures of runs"

// Configure implements query.Store.
func (s *Store) Configure(ctx context.Context, settings query.Settings) error {
	s.settings.Store(&settings)
	openMu.Lock()
	defer openMu.Unlock()
	if s.stopUpkeep != nil {
		return s.savePolicy(ctx, settings.Policy)
	}
	follow := func(ctx context.Context) error {
		st, err := s.readState(ctx)
		if err == nil && st.version != s.followed.Load() {
			err = s.readStops(ctx, st.now)
		}
		if err != nil {
			s.listening.Store(false)
			return err
		}
		s.followed.Store(st.version)
		return s.settleAbandoned(ctx, st)
	}
	// The released views.sql, run by hand once more, would have put back the old views.
	if err := cmp.Or(s.savePolicy(ctx, settings.Policy), s.createViews(ctx), s.noteListening(ctx), follow(ctx)); err != nil {
		return err
	}
	s.stopUpkeep = upkeep.Start(s.warn,
		upkeep.Task{Pause: settleEvery, Failure: cannotSettle, Work: within(10*timeout, func(ctx context.Context) error { return s.settleOwn(ctx, whatIsDue) })},
		upkeep.Task{Pause: 2 * settleEvery, Failure: "cannot follow what other gateways write", Work: within(10*timeout, follow)},
		upkeep.Task{Pause: time.Second, Rest: 20, Failure: "cannot read the totals for the metrics", Work: within(timeout, s.notifyWatchers)},
		upkeep.Task{Pause: time.Second, Failure: "cannot save the counts of what was dropped", Work: within(timeout, s.saveDrops)},
		upkeep.Task{Pause: listeningEvery, Failure: "cannot note for how long runs have been silent", Work: within(timeout, s.noteListening)},
		upkeep.Task{Pause: time.Second, Rest: 10, Failure: "cannot apply retention", Work: s.retain},
		upkeep.Task{Pause: 5 * time.Second, Failure: "cannot finish a deletion", Work: s.resumePurges},
		upkeep.Task{Pause: time.Second, Failure: "cannot move what an earlier release stored", Work: s.upgradeEvery(upkeep.LogUpgrade(settings.Logger))})
	return nil
}

// within keeps a server that has gone silent from holding up work for good.
func within(limit time.Duration, work func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return work(ctx)
	}
}

func (s *Store) warn(message string, err error) {
	if settings := s.settings.Load(); settings != nil && settings.Logger != nil {
		settings.Logger.Warn(message, zap.Error(err))
	}
}
