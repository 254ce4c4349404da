package store

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/piece"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/walk"
)

const (
	// timePerScan is how long a scan reads before it lets go of the database.
	timePerScan = 25 * time.Millisecond
	// piecesPerBlock is how many pieces a search reads at once. Records near each other name pieces near each other.
	piecesPerBlock = 64
)

// Search implements query.Reader. It sieves the records of each run, from the run that ended last.
// There is no index: one would cut ingest to a third, and miss Chinese words.
func (s *Store) Search(ctx context.Context, text string, found func(model.Hit) bool) (err error) {
	scan := scan{at: scanned{end: math.MaxInt64, run: math.MaxInt64}, blocks: map[int64]bool{}, suspects: map[int64]walk.Suspect{}}
	scan.sieve, err = walk.NewSieve(text, scan.showPiece)
	if err != nil {
		return err
	}
	var waiting walk.Hits
	for read := s.readSettled; !scan.done; read = s.read {
		if err := read(ctx, scan.next); err != nil {
			return err
		}
		if len(scan.suspects) > 0 && scan.at.key == wholeRunScanned {
			hits, err := s.searchRun(ctx, &scan)
			if err != nil {
				return err
			}
			waiting.Add(hits)
			scan.suspects = map[int64]walk.Suspect{}
		}
		if !waiting.Give(scan.at.end, found) {
			return nil
		}
	}
	waiting.Give(math.MinInt64, found)
	return nil
}

// searchRun gives the hits in the run that a scan has just read.
func (s *Store) searchRun(ctx context.Context, scan *scan) ([]model.Hit, error) {
	var name string
	var listed bool
	err := s.read(ctx, func(q querier) (err error) {
		listed, err = one(q, `SELECT run_id FROM run_rollups WHERE id = ? AND listed`, []any{scan.at.run}, &name)
		return err
	})
	if !listed {
		return nil, err
	}
	r, result, err := s.Assembled(ctx, name)
	if errors.Is(err, query.ErrNotFound) || (err == nil && r.Name != name) {
		return nil, nil // It has been deleted meanwhile.
	} else if err != nil {
		return nil, err
	}
	return s.SearchRun(ctx, r, result, scan.sieve, scan.suspects)
}

// A scan goes through the records run by run, and pauses after each run that has suspects.
type scan struct {
	// querier is the read under way.
	querier
	sieve *walk.Sieve
	// blocks are those of pieces that the sieve has been shown.
	blocks map[int64]bool
	pieces piece.Loader
	at     scanned
	// suspects are those records of the run in hand that may hold the text, by their keys.
	suspects map[int64]walk.Suspect
	done     bool
}

// scanned is the last record that a scan has read, with its run's end.
type scanned struct{ end, run, key int64 }

// wholeRunScanned is the key past all of a run's records.
const wholeRunScanned = math.MaxInt64

// selectScanned goes on after a record. It is in two parts so that the index finds the place among the many runs of an import, which all end at once.
const (
	scannedRows   = `SELECT r.end_ns, r.id, s.key, s.rest, s.attrs FROM run_rollups r CROSS JOIN records s ON s.run = r.id WHERE r.listed = 1`
	selectScanned = scannedRows + ` AND r.end_ns = ?1 AND r.id <= ?2 AND s.key > iif(r.id = ?2, ?3, -9223372036854775808)
		UNION ALL ` + scannedRows + ` AND r.end_ns < ?1 ORDER BY 1 DESC, 2 DESC, 3`
)

func (s *scan) next(q querier) error {
	s.querier = q
	rows, err := q.query(selectScanned, s.at.end, s.at.run, s.at.key)
	if err != nil {
		return err
	}
	defer rows.Close()
	for deadline := time.Now().Add(timePerScan); rows.Next(); {
		var at scanned
		var row record.Stored
		if err := rows.Scan(&at.end, &at.run, &at.key, (*nullable)(&row.Rest), &row.Attrs); err != nil {
			return err
		}
		if at.run != s.at.run && len(s.suspects) > 0 {
			s.at.key = wholeRunScanned
			return nil
		}
		s.at = at
		if err := s.sift(row); err != nil || time.Now().After(deadline) {
			return err
		}
	}
	s.at.key, s.done = wholeRunScanned, true
	return rows.Err()
}

func (s *scan) sift(row record.Stored) error {
	found, is, err := s.sieve.Sift(row, func() (record.Record, error) {
		rec, _, err := load(s, &s.pieces, row)
		return rec, err
	})
	if is {
		s.suspects[s.at.key] = found
	}
	return err
}

func (s *scan) showPiece(id int64) error {
	block := id / piecesPerBlock
	if s.blocks[block] {
		return nil
	}
	s.blocks[block] = true
	var text string
	return each(s, `SELECT id, text FROM pieces WHERE id >= ?1 AND id < ?1 + ?2`, []any{block * piecesPerBlock, piecesPerBlock}, []any{&id, &text},
		func() error { s.sieve.Show(id, text); return nil })
}
