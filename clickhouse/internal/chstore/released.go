package chstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// The first release stored in the tables of contrib's ClickHouse exporter. Their rows
// are copied into ours, a day at a time, and the tables are left as they are.
const (
	releasedSpans, releasedLogs = "otel_traces", "otel_logs"
	releasedOwner               = "\xffreleased"
)

// A share is some of the rows of one day of a released table.
type share struct {
	table, day, where string
	rows              int64
}

func (sh share) key() string { return sh.table + " " + sh.day + " " + sh.where }

// releasedShares lists all of them, in the order in which they are to be moved.
func (s *Store) releasedShares(ctx context.Context) (shares []share, err error) {
	// A root that agent_span made counts only if it came after its run's other records.
	const isRoot = `SpanAttributes['` + attr.Role + `'] = '` + attr.RoleRoot + `'`
	var sh share
	var roots []share
	err = s.each(ctx, `SELECT table, partition_id, toInt64(sum(rows)) FROM system.parts WHERE database = currentDatabase() AND active
		AND table IN ('`+releasedSpans+`', '`+releasedLogs+`') GROUP BY 1, 2 HAVING sum(rows) > 0 ORDER BY 2, 1`, []any{&sh.table, &sh.day, &sh.rows}, func() error {
		sh.where = "1"
		if sh.table == releasedSpans {
			roots = append(roots, share{sh.table, sh.day, isRoot, sh.rows})
			sh.where = "NOT " + isRoot
		}
		shares = append(shares, sh)
		return nil
	})
	return append(shares, roots...), err
}

var errBeingMoved = errors.New("another process is moving them")

func (s *Store) keepMoving(ctx context.Context) error {
	if held, _, err := s.holds(ctx, &s.moving); !held {
		return cmp.Or(err, errBeingMoved)
	}
	return nil
}

// Upgrade implements query.Control. A day that an old gateway has added to since is moved again, which stores nothing twice.
func (s *Store) Upgrade(ctx context.Context, progress query.Progress) error {
	shares, err := s.releasedShares(ctx)
	if err != nil || len(shares) == 0 {
		return err
	}
	moved, err := s.Bookmarks(ctx, releasedOwner)
	shares = slices.DeleteFunc(shares, func(sh share) bool {
		rows, _ := strconv.ParseInt(string(moved[sh.key()]), 10, 64)
		return rows >= sh.rows
	})
	if err != nil || len(shares) == 0 {
		return err
	}
	if err := s.keepMoving(ctx); err != nil {
		return err
	}
	for i, sh := range shares {
		progress(int64(i), int64(len(shares)))
		if err := s.move(ctx, sh); err != nil {
			return err
		}
	}
	progress(int64(len(shares)), int64(len(shares)))
	return cmp.Or(s.settleOwn(ctx, everything), s.giveUp(ctx, &s.moving))
}

func (s *Store) move(ctx context.Context, sh share) error {
	out := s.newStream(ctx)
	store := func(batch *record.Batch) error {
		for _, rec := range batch.Records {
			if err := out.add(entry{Record: rec, bundle: place.Bundle(rec.Facts), mode: imported}); err != nil {
				return err
			}
		}
		return s.keepMoving(ctx)
	}
	rest := fmt.Sprintf(` FROM %s WHERE _partition_id = %s AND %s ORDER BY Timestamp SETTINGS max_bytes_before_external_sort = %d`, sh.table, text(sh.day), sh.where, 512<<20)
	read := s.readReleasedSpans
	if sh.table == releasedLogs {
		read = s.readReleasedLogs
	}
	if err := read(ctx, rest, store); err != nil {
		return err
	}
	if err := out.flush(); err != nil {
		return err
	}
	now, err := s.readClock(ctx)
	if err == nil {
		err = s.markOutdated(ctx, now.now) // They were labelled by the rules of that release.
	}
	if err != nil {
		return err
	}
	return s.saveJSON(ctx, releasedOwner, sh.key(), sh.rows)
}

// upgradeEvery gives work that looks for something to move once a minute, in case an old gateway is still running.
func (s *Store) upgradeEvery(progress query.Progress) func(context.Context) error {
	var last time.Time
	return func(ctx context.Context) error {
		if time.Since(last) < time.Minute {
			return nil
		}
		err := s.Upgrade(ctx, progress)
		if err == nil || errors.Is(err, errBeingMoved) {
			last, err = time.Now(), nil
		}
		return err
	}
}

// checkReleasedCopies keeps a deletion from passing for whole while the released tables may have copies.
func (s *Store) checkReleasedCopies(ctx context.Context) error {
	shares, err := s.releasedShares(ctx)
	if len(shares) == 0 {
		return err
	}
	return fmt.Errorf("the runs are deleted, but an earlier release's tables may still have copies of them: drop %s and %s, once they have been moved", releasedSpans, releasedLogs)
}
