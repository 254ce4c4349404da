package store

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/textsearch"
)

const (
	maxQuery = 1000
	// A scan reads this many rows, for at most this long, before it lets go of the database and reports what it found.
	rowsPerScan = 4000
	timePerScan = 25 * time.Millisecond
	hitsPerScan = 64
)

// Search finds text in inputs, outputs and errors, ignoring case. It calls
// found for each record that has it, newest first, until that returns false.
// There is no index: one would cut ingest to a third, and miss Chinese words.
func (s *Store) Search(ctx context.Context, text string, found func(model.Hit) bool) error {
	text = strings.TrimSpace(text)
	if text == "" || len(text) > maxQuery {
		return fmt.Errorf("%w: search for 1 to %d bytes of text", query.ErrInvalid, maxQuery)
	}
	scan := scan{sieve: sieve{pattern: textsearch.Compile(text), blocks: map[int64]*block{}}, before: 1 << 62, runs: map[int64]*rollup{}}
	for scan.before > 0 {
		if err := s.read(ctx, scan.next); err != nil {
			return err
		}
		for _, hit := range scan.hits {
			if !found(hit) {
				return nil
			}
		}
	}
	return nil
}

type scan struct {
	sieve
	pieces pieceLoader
	// before is the seq below which to go on, or 0 at the end.
	before int64
	hits   []model.Hit
	runs   map[int64]*rollup
}

func (s *scan) next(q querier) error {
	s.hits = s.hits[:0]
	clear(s.runs)
	rows, err := q.query(`SELECT seq, rest, attrs FROM records WHERE seq < ? ORDER BY seq DESC LIMIT ?`, s.before, rowsPerScan)
	if err != nil {
		return err
	}
	defer rows.Close()
	s.before = 0
	deadline := time.Now().Add(timePerScan)
	for rows.Next() && (s.before == 0 || (len(s.hits) < hitsPerScan && time.Now().Before(deadline))) {
		var row contentRow
		if err := rows.Scan(&s.before, &row.rest, &row.attrs); err != nil {
			return err
		}
		may, err := s.mayBeInRow(q, row)
		if may {
			err = s.check(q, row)
		}
		if err != nil {
			return err
		}
	}
	return rows.Err()
}

// check looks for the text in the decoded content of the current row.
func (s *scan) check(q querier, content contentRow) error {
	rec, _, err := s.pieces.load(q, content)
	if err != nil {
		return err
	}
	hit, ok := s.find(rec)
	if !ok {
		return nil
	}
	var id int64
	var row factsRow
	if _, err := one(q, `SELECT run, `+factsColumns+` FROM records WHERE seq = ?`, []any{s.before}, append([]any{&id}, row.fields()...)...); err != nil {
		return err
	}
	f, err := row.facts(nil)
	if err != nil {
		return err
	}
	r := s.runs[id]
	if r == nil {
		r = &rollup{}
		s.runs[id] = r
		if _, err := one(q, `SELECT run_id, session_id, listed FROM run_rollups WHERE id = ?`, []any{id}, &r.name, &r.sessionID, &r.listed); err != nil {
			return err
		}
	}
	// A root that agent_span made only repeats what the run's own events said.
	if !r.listed || f.Role == record.RoleRoot {
		return nil
	}
	hit.RunRef, hit.SessionRef, hit.Kind, hit.Name, hit.At = r.ref(), r.sessionRef(), cmp.Or(f.Kind, model.KindOther), f.StepName(), time.Unix(0, f.End).UTC()
	if f.isStep || f.Role == record.RoleContent || (f.CanBeStep() && !f.IsContainer()) {
		hit.StepID = assemble.StepID(f.Key)
	}
	if f.Role == record.RoleContent {
		hit.Kind, hit.Name = model.KindLLM, "message"
	}
	s.hits = append(s.hits, hit)
	return nil
}

func (s *scan) find(rec record.Record) (hit model.Hit, ok bool) {
	rec.Facts = &record.Facts{}
	content := record.ContentOf([]record.Record{rec})
	for _, field := range []struct {
		name  string
		value model.Payload
	}{{"error", model.StringPayload(rec.Failure())}, {"output", content.Output}, {"input", content.Input}, {"input", content.System}} {
		if hit.Before, hit.Match, hit.After, ok = s.pattern.FindInJSON(string(field.value)); ok {
			hit.Field = field.name
			break
		}
	}
	return hit, ok
}
