package store

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/textsearch"
)

const (
	maxQuery = 1000
	// timePerScan is how long a scan reads before it lets go of the database.
	timePerScan = 25 * time.Millisecond
)

// Search implements query.Reader. It sieves the records of each run, from the run that ended last.
// There is no index: one would cut ingest to a third, and miss Chinese words.
func (s *Store) Search(ctx context.Context, text string, found func(model.Hit) bool) error {
	text = strings.TrimSpace(text)
	if text == "" || len(text) > maxQuery {
		return fmt.Errorf("%w: search for 1 to %d bytes of text", query.ErrInvalid, maxQuery)
	}
	scan := scan{sieve: newSieve(textsearch.Compile(text)), at: scanned{end: math.MaxInt64, run: math.MaxInt64}, suspects: map[int64]suspect{}}
	// waiting are hits, newest first, that a run yet to be read could still come before.
	var waiting []model.Hit
	for read := s.readSettled; !scan.done; read = s.read {
		if err := read(ctx, scan.next); err != nil {
			return err
		}
		if len(scan.suspects) > 0 && scan.at.key == wholeRunScanned {
			hits, err := s.searchRun(ctx, scan.at.run, &scan.sieve, scan.suspects)
			if err != nil {
				return err
			}
			waiting, scan.suspects = append(waiting, hits...), map[int64]suspect{}
			slices.SortStableFunc(waiting, func(a, b model.Hit) int { return b.At.Compare(a.At) })
		}
		for len(waiting) > 0 && (scan.done || waiting[0].At.UnixNano() >= scan.at.end) {
			if !found(waiting[0]) {
				return nil
			}
			waiting = waiting[1:]
		}
	}
	return nil
}

// A scan goes through the records run by run, and pauses after each run that has suspects.
type scan struct {
	sieve
	pieces pieceLoader
	at     scanned
	// suspects are those records of the run in hand that may hold the text, by their keys.
	suspects map[int64]suspect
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
	rows, err := q.query(selectScanned, s.at.end, s.at.run, s.at.key)
	if err != nil {
		return err
	}
	defer rows.Close()
	for deadline := time.Now().Add(timePerScan); rows.Next(); {
		var at scanned
		var row contentRow
		if err := rows.Scan(&at.end, &at.run, &at.key, &row.rest, &row.attrs); err != nil {
			return err
		}
		if at.run != s.at.run && len(s.suspects) > 0 {
			s.at.key = wholeRunScanned
			return nil
		}
		s.at = at
		if err := s.sift(q, row); err != nil || time.Now().After(deadline) {
			return err
		}
	}
	s.at.key, s.done = wholeRunScanned, true
	return rows.Err()
}

func (s *scan) sift(q querier, row contentRow) error {
	found, err := s.suspect(q, row)
	if found.inline && err == nil {
		// Most such rows have the text only in a name or an id, which is not worth assembling their run for.
		var rec record.Record
		rec, _, err = s.pieces.load(q, row)
		if err != nil || !s.isInContent(rec) {
			return err
		}
	}
	if found.inline || len(found.pieces) > 0 {
		s.suspects[s.at.key] = found
	}
	return err
}

func (s *scan) isInContent(rec record.Record) bool {
	rec.Facts = &record.Facts{}
	if strings.Contains(rec.Attrs.Template, attr.ToolArguments) || strings.Contains(rec.Attrs.Template, attr.ToolResult) {
		rec.Kind = model.KindTool
	}
	c := record.ContentOf([]record.Record{rec})
	for _, value := range []model.Payload{c.Output, c.Input, c.System, model.StringPayload(rec.Failure())} {
		for range s.pattern.FindInJSON(string(value), false) {
			return true
		}
	}
	return false
}
