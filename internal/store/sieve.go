package store

import (
	"slices"

	"github.com/agentcol/agentcol/internal/piece"
	"github.com/agentcol/agentcol/internal/textsearch"
)

// piecesPerBlock is how many pieces a search reads at once. Records near each other name pieces near each other.
const piecesPerBlock = 64

// A sieve rules out the records that cannot hold a text, reading each piece only once.
type sieve struct {
	pattern *textsearch.Pattern
	// blocks holds, for each block that has been read, the pieces that are yet to be judged.
	blocks map[int64]map[int64]unjudged
	// suspected are the pieces that may hold the text.
	suspected map[int64]suspect
}

// A suspect is a record or a piece that may hold the text: in its own bytes, or in some of the pieces that it names.
type suspect struct {
	inline bool
	pieces []int64
}

// unjudged is a piece whose parts have not been looked at.
type unjudged struct {
	inline bool
	parts  []int64
}

func newSieve(pattern *textsearch.Pattern) sieve {
	return sieve{pattern: pattern, blocks: map[int64]map[int64]unjudged{}, suspected: map[int64]suspect{}}
}

func (s *sieve) suspect(q querier, row contentRow) (suspect, error) {
	pieces, err := s.suspectsAmong(q, slices.AppendSeq(slices.Collect(piece.IDs(row.attrs)), piece.IDs(row.linkedRest())))
	return suspect{s.pattern.MayBeIn(row.attrs) || (row.rest != nil && s.pattern.MayBeIn(string(row.rest))), pieces}, err
}

func (s *sieve) suspectsAmong(q querier, ids []int64) (found []int64, err error) {
	for _, id := range ids {
		if err := s.judge(q, id); err != nil {
			return nil, err
		}
		if _, may := s.suspected[id]; may {
			found = append(found, id)
		}
	}
	return found, nil
}

func (s *sieve) judge(q querier, id int64) error {
	number := id / piecesPerBlock
	block, err := s.block(q, number)
	p, open := block[id]
	if !open || err != nil {
		return err
	}
	delete(block, id)
	if len(block) == 0 {
		s.blocks[number] = nil
	}
	pieces, err := s.suspectsAmong(q, p.parts)
	if p.inline || len(pieces) > 0 {
		s.suspected[id] = suspect{p.inline, pieces}
	}
	return err
}

func (s *sieve) block(q querier, number int64) (map[int64]unjudged, error) {
	if block, read := s.blocks[number]; read {
		return block, nil
	}
	block := map[int64]unjudged{}
	s.blocks[number] = block
	var id int64
	var text string
	return block, each(q, `SELECT id, text FROM pieces WHERE id >= ?1 AND id < ?1 + ?2`, []any{number * piecesPerBlock, piecesPerBlock}, []any{&id, &text}, func() error {
		if p := (unjudged{s.pattern.MayBeIn(text), slices.Collect(piece.IDs(text))}); p.inline || p.parts != nil {
			block[id] = p
		}
		return nil
	})
}

// isNews reports whether a suspect may hold the text anywhere but in the known pieces.
func (s *sieve) isNews(of suspect, known map[int64]bool) bool {
	return of.inline || slices.ContainsFunc(of.pieces, func(id int64) bool { return !known[id] && s.isNews(s.suspected[id], known) })
}

// learn adds a suspect's pieces to the known ones.
func (s *sieve) learn(of suspect, known map[int64]bool) {
	for _, id := range of.pieces {
		if !known[id] {
			known[id] = true
			s.learn(s.suspected[id], known)
		}
	}
}
