// Package chstore keeps records in ClickHouse and answers for the runs they form.
//
// Any number of processes may write at once, with no lock and no transaction.
// A writer adds records under their bundles, and then lists those bundles in its
// row of agentcol_writers. To settle a bundle is to fetch its family, place and
// assemble that as SQLite would, and write a row for every run that it could
// form. Those rows have a version: the sum of all writers' counters, read before
// the facts were. Whoever settles after the last write has seen everything, and no
// one who saw less has as high a version. So settling twice, or late, does no harm.
//
// A writer settles what it wrote, in the background. A reader first has what is
// pending settled, and then only selects and sums the rows of runs.
package chstore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/report"
	"github.com/agentcol/agentcol/internal/walk"
)

// timeout bounds one commit, or the settling of one group of bundles.
const timeout = time.Minute

// Store is an open database. It is safe for concurrent use.
type Store struct {
	query.Common
	walk.Walker
	report.Reporter
	*conn

	// users counts the opens not yet closed; openMu guards it.
	users int
	// settings are set in a collector, and so is stopUpkeep.
	settings   atomic.Pointer[query.Settings]
	stopUpkeep func()

	writer  writer
	journal journal
	// settling is held while this process settles, and purging while it purges.
	settling, purging chan struct{}
	// resting, which settling guards, says until when a bundle is not due.
	resting  map[uint64]time.Time
	recent   walk.Recent
	stops    stopCache
	ended    endedCache
	watchers watchers
	// These are the duties of Ended, Watch and Upgrade.
	telling, counting, moving duty
	// followed is the version at which this collector last looked at what others write.
	followed atomic.Uint64
	// listening is set while this collector has been there to hear of the open runs.
	listening atomic.Bool
	// dropped is what this process has saved of its counts.
	dropped   map[string]int64
	droppedMu sync.Mutex
}

var _ query.Store = (*Store)(nil)

var (
	openMu sync.Mutex
	open   = map[string]*Store{}
)

// Open opens the database at an address that holds no password. Without create, one
// that is not there gives query.ErrNoDatabase. Every Open of one address in a process
// gives the same Store, and needs its own Close.
func Open(address, password string, create bool) (*Store, error) {
	openMu.Lock()
	defer openMu.Unlock()
	if shared := open[address]; shared != nil {
		shared.users++
		return shared, nil
	}
	c, err := parseAddress(address, password)
	if err == nil {
		c, err = c.to(c.options.Addr, c.options.Auth.Database)
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if err := c.prepare(ctx, create); err != nil {
		return nil, errors.Join(err, c.pool.Close())
	}
	s := &Store{conn: c, users: 1, settling: make(chan struct{}, 1), purging: make(chan struct{}, 1), dropped: map[string]int64{}, resting: map[uint64]time.Time{}}
	s.Common, s.Walker, s.Reporter = query.Common{Basis: s}, walk.Walker{Source: s}, report.Reporter{Source: s}
	s.journal = journal{id: rand.Uint64(), changed: map[uint64]change{}}
	s.telling, s.counting = duty{name: "ends", term: 5 * lookEvery}, duty{name: "totals", term: 5 * lookEvery}
	s.moving = duty{name: "upgrade", term: 2 * timeout}
	s.ended.series = map[int64]*series{}
	s.writer.start(s)
	open[address] = s
	return s, nil
}

// Close ends one use of the store. The last one settles what this process wrote.
func (s *Store) Close() error {
	openMu.Lock()
	defer openMu.Unlock()
	s.users--
	if s.users != 0 {
		return nil
	}
	delete(open, s.address)
	s.writer.stop()
	s.recent.Forget()
	// What cannot be done now stays pending for another process, and nothing is lost.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if s.stopUpkeep != nil {
		s.stopUpkeep()
	}
	err := s.settleOwn(ctx, everything)
	if err == nil {
		err = s.saveDrops(ctx)
	}
	if err == nil && s.stopUpkeep != nil {
		err = s.noteListening(ctx)
	}
	for _, d := range []*duty{&s.telling, &s.counting, &s.moving} {
		if err == nil {
			err = s.giveUp(ctx, d)
		}
	}
	if err != nil {
		s.warn(cannotSettle, err)
	}
	return s.pool.Close()
}

// lock takes a turn that others may be waiting for.
func lock(ctx context.Context, turn chan struct{}) (unlock func(), err error) {
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Health implements query.Control.
func (s *Store) Health(ctx context.Context) error {
	if s.writer.queued.Load() {
		return nil // Records are taken whether or not ClickHouse is there.
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := s.readClock(ctx)
	return err
}

// SetQueued says that what cannot be stored is queued, so an outage is no reason to turn senders away.
func (s *Store) SetQueued() { s.writer.queued.Store(true) }

// Backup implements query.Control.
func (s *Store) Backup(context.Context, string) error {
	return fmt.Errorf("%w: ClickHouse makes its own backups: run BACKUP DATABASE %s TO ... there", query.ErrInvalid, s.quoted())
}
