package chstore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agentcol/agentcol/internal/model"
)

// lateEnds is how long after a run's end its row may come: another gateway writes it, by another clock.
const lateEnds = 30 * time.Second

// readEndsEvery keeps an idle gateway from busying the server.
const readEndsEvery = 1500 * time.Millisecond

// endedCache lets Ended look back for late rows without giving any twice.
type endedCache struct {
	mu sync.Mutex
	// series are by the time at which a call ended, from which its caller goes on.
	series map[int64]*series
}

// series is what one caller's calls have given lately.
type series struct {
	// since is where the first call began.
	since          int64
	given          map[ending]bool
	readAt, usedAt time.Time
}

type ending struct {
	bundle uint64
	at     int64
}

// Ended implements query.Control. Only one gateway is told. A call that goes on from an earlier one also gives the runs that came too late for that.
func (s *Store) Ended(ctx context.Context, after, until time.Time) ([]model.Run, error) {
	c := &s.ended
	c.mu.Lock()
	defer c.mu.Unlock()
	from, to := max(1, after.UnixMilli()), until.UnixMilli()
	before := cmp.Or(c.series[from], &series{since: from})
	before.usedAt = time.Now()
	isLast := until.After(time.Now()) // No later call will make up for this one.
	if !isLast && time.Since(before.readAt) < readEndsEvery {
		c.series[to] = before
		return nil, nil
	}
	held, toldUntil, err := s.holds(ctx, &s.telling)
	if held && isLast {
		_, err = s.settle(ctx)
	}
	from = max(before.since, from-lateEnds.Milliseconds(), toldUntil/int64(time.Millisecond))
	var rows []*runRow
	if held && err == nil {
		rows, err = s.readRuns(ctx, narrowly(fmt.Sprintf(`finding_codes != '' AND due_ms >= %d AND due_ms < %d`, from, to))+` ORDER BY ends_ms, first_seq`)
	}
	if err != nil {
		return nil, err
	}
	next := &series{since: before.since, given: map[ending]bool{}, readAt: time.Now(), usedAt: time.Now()}
	for _, r := range rows {
		next.given[ending{r.bundle, r.EndsMS}] = true
	}
	maps.DeleteFunc(c.series, func(_ int64, old *series) bool { return time.Since(old.usedAt) > lateEnds })
	c.series[to] = next
	return models(slices.DeleteFunc(rows, func(r *runRow) bool { return before.given[ending{r.bundle, r.EndsMS}] }))
}
