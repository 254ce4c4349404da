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
	blocks  map[int64]*block
}

// A block is what is known of pieces with neighbouring ids.
type block struct {
	// may has a bit for each piece that may hold the text.
	may uint64
	// open holds the parts of the pieces that lack it themselves, until those parts have been looked at.
	open map[int64][]int64
}

func (s *sieve) mayBeInRow(q querier, row contentRow) (bool, error) {
	if s.pattern.MayBeIn(row.attrs) || (row.rest != nil && s.pattern.MayBeIn(string(row.rest))) {
		return true, nil
	}
	return s.mayBeInAny(q, slices.AppendSeq(slices.Collect(piece.IDs(row.attrs)), piece.IDs(row.linkedRest())))
}

func (s *sieve) mayBeInAny(q querier, ids []int64) (bool, error) {
	for _, id := range ids {
		b, err := s.block(q, id/piecesPerBlock)
		if err != nil {
			return false, err
		}
		bit := uint64(1) << (id % piecesPerBlock)
		if parts := b.open[id]; parts != nil {
			delete(b.open, id)
			if len(b.open) == 0 {
				b.open = nil
			}
			may, err := s.mayBeInAny(q, parts)
			if err != nil {
				return false, err
			}
			if may {
				b.may |= bit
			}
		}
		if b.may&bit != 0 {
			return true, nil
		}
	}
	return false, nil
}

func (s *sieve) block(q querier, number int64) (*block, error) {
	if b := s.blocks[number]; b != nil {
		return b, nil
	}
	b := &block{open: map[int64][]int64{}}
	s.blocks[number] = b
	var id int64
	var text string
	return b, each(q, `SELECT id, text FROM pieces WHERE id >= ?1 AND id < ?1 + ?2`, []any{number * piecesPerBlock, piecesPerBlock}, []any{&id, &text}, func() error {
		if s.pattern.MayBeIn(text) {
			b.may |= 1 << (id % piecesPerBlock)
		} else if parts := slices.Collect(piece.IDs(text)); parts != nil {
			b.open[id] = parts
		}
		return nil
	})
}
