package piece

import "iter"

// maxLoadedBytes bounds the pieces that one Loader keeps for the texts still to come.
const maxLoadedBytes = 32 << 20

// Loader reads pieces back, each once. A piece never changes, so it holds across reads. The zero value is ready to use.
type Loader struct {
	// stored has every piece that was found, and whole those that have been put together.
	stored map[int64]string
	whole  map[int64]*Piece
	bytes  int
}

// Fetch calls found for those of the pieces that a database has.
type Fetch func(ids []int64, found func(id int64, stored string)) error

// Load fetches the pieces that it lacks, and then their parts. It gives how many bytes that was.
func (l *Loader) Load(ids iter.Seq[int64], fetch Fetch) (read int, err error) {
	if l.stored == nil || l.bytes > maxLoadedBytes {
		*l = Loader{stored: map[int64]string{}, whole: map[int64]*Piece{}}
	}
	var missing []int64
	asked := map[int64]bool{}
	need := func(ids iter.Seq[int64]) {
		for id := range ids {
			if _, has := l.stored[id]; !has && !asked[id] {
				asked[id], missing = true, append(missing, id)
			}
		}
	}
	for need(ids); len(missing) > 0 && err == nil; {
		wanted := missing
		missing = nil
		err = fetch(wanted, func(id int64, stored string) {
			l.stored[id], read = stored, read+len(stored)
			need(IDs(stored))
		})
	}
	l.bytes += read
	if err != nil {
		*l = Loader{} // Some pieces lack their parts.
	}
	return read, err
}

// Unlink gives the text that a stored one stands for, whose IDs were the last to be loaded.
func (l *Loader) Unlink(stored string) (Text, error) {
	whole, err := Unlink(stored, l.get)
	if err != nil {
		return Text{}, err
	}
	return whole.Text, nil
}

func (l *Loader) get(id int64) *Piece {
	p, tried := l.whole[id]
	if stored, has := l.stored[id]; has && !tried {
		l.whole[id] = nil // This ends a cycle, which only damage can make.
		p, _ = Unlink(stored, l.get)
		l.whole[id] = p
	}
	return p
}

// Stored gives a loaded piece as the database has it.
func (l *Loader) Stored(id int64) string { return l.stored[id] }

// Rehash gives the pieces of a text that was read back their hashes. Nothing else may be using them.
func (t Text) Rehash() {
	for _, p := range t.Parts {
		if p.Hash == (Hash{}) {
			p.Rehash()
			p.Hash = newPiece(p.Text).Hash
		}
	}
}
