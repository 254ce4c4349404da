package store

import (
	"database/sql"
	"maps"
	"slices"

	"github.com/agentcol/agentcol/internal/piece"
)

// Pieces are found by their hashes in memory, not in the file: an index of
// hashes would write a page of its own for nearly every new message. So a history
// that has been out of use for long is stored once more, and then shared again.
const (
	// knownPieces is how many hashes are sure to be remembered since they were last used.
	knownPieces = 1 << 17
	// recalledPieces is how many of the newest a process reads when it first needs one.
	recalledPieces = 20_000
)

// pieceIndex gives the ids of pieces that the database holds.
type pieceIndex struct {
	// recent takes the place of older when it is full. It is nil until first needed.
	recent, older map[piece.Hash]int64
	// freed is the counters.freed_pieces for which the index holds.
	freed int64
}

func (x *pieceIndex) find(hash piece.Hash) int64 {
	id := x.recent[hash]
	if id == 0 && x.older[hash] != 0 {
		id = x.older[hash]
		x.add(hash, id)
	}
	return id
}

func (x *pieceIndex) add(hash piece.Hash, id int64) {
	if len(x.recent) >= knownPieces {
		x.recent, x.older = map[piece.Hash]int64{}, x.recent
	}
	x.recent[hash] = id
}

func (x *pieceIndex) remove(hash piece.Hash) {
	delete(x.recent, hash)
	delete(x.older, hash)
}

// newPiece is a piece that has an id, and gets a row if a record that needs it is stored.
type newPiece struct {
	id   int64
	hash piece.Hash
	text string
}

func (t *txn) recallPieces() error {
	t.pieces.recent = map[piece.Hash]int64{}
	var id int64
	var hash sql.RawBytes
	return each(t, `SELECT id, hash FROM pieces ORDER BY id DESC LIMIT ?`, []any{recalledPieces}, []any{&id, &hash}, func() error {
		t.pieces.add(hashOf(hash), id)
		return nil
	})
}

func hashOf(stored []byte) (hash piece.Hash) {
	copy(hash[:], stored)
	return hash
}

func (t *txn) pieceID(p *piece.Piece) int64 {
	if id := t.pieces.find(p.Hash); id != 0 {
		return id
	}
	text := p.Link(t.pieceID) // So a piece's id is above those of its parts.
	t.lastPiece++
	t.pieces.add(p.Hash, t.lastPiece)
	t.newPieces = append(t.newPieces, newPiece{t.lastPiece, p.Hash, text})
	return t.lastPiece
}

// hold counts a stored text as n more users of its pieces.
func (t *txn) hold(stored string, n int64) {
	for id := range piece.IDs(stored) {
		t.pieceRefs[id] += n
	}
}

// savePieces writes the new pieces and counts, and deletes the pieces that nothing uses.
func (t *txn) savePieces() error {
	t.insertPieces()
	for len(t.pieceRefs) > 0 {
		changes := t.pieceRefs
		t.pieceRefs = map[int64]int64{}
		var lowered []int64
		for _, id := range slices.Sorted(maps.Keys(changes)) {
			if _, err := t.exec(`UPDATE pieces SET refs = refs + ? WHERE id = ?`, changes[id], id); err != nil {
				return err
			}
			if changes[id] < 0 {
				lowered = append(lowered, id)
			}
		}
		if err := t.freePieces(lowered); err != nil {
			return err
		}
	}
	return nil
}

func (t *txn) insertPieces() {
	for _, p := range slices.Backward(t.newPieces) {
		if t.pieceRefs[p.id] > 0 {
			t.hold(p.text, 1)
		}
	}
	for i := range t.newPieces {
		p := &t.newPieces[i]
		if refs := t.pieceRefs[p.id]; refs == 0 {
			t.pieces.remove(p.hash)
		} else {
			t.pieceRows.add(p.id, refs, p.hash[:], p.text)
		}
		delete(t.pieceRefs, p.id)
	}
	t.newPieces = nil
}

// freePieces deletes those of the pieces that have no user left, and lets go of their parts.
func (t *txn) freePieces(ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	var hash []byte
	var text string
	return each(t, `DELETE FROM pieces WHERE id IN (SELECT value FROM json_each(?)) AND refs <= 0 RETURNING hash, text`,
		[]any{jsonList(ids)}, []any{&hash, &text}, func() error {
			t.pieces.remove(hashOf(hash))
			t.pieces.freed++
			t.freedBytes += len(text)
			t.hold(text, -1)
			return nil
		})
}
