package walk

import "github.com/agentcol/agentcol/internal/record"

// RecordsPerRead is the most that a Reader asks for at once.
const RecordsPerRead = 500

// Reader gives the whole records of which facts are the small part, in order and a few at a time.
type Reader struct {
	// Wanted are yet to be read.
	Wanted []*record.Facts
	// Read gives the records of the first facts, and of at least one. One that is gone has no Facts.
	Read func(facts []*record.Facts) ([]record.Record, error)

	ready []record.Record
}

// Next gives the next n records, less any that have been deleted.
func (r *Reader) Next(n int) (records []record.Record, err error) {
	for ; n > 0 && len(r.ready)+len(r.Wanted) > 0; n-- {
		if len(r.ready) == 0 {
			r.ready, err = r.Read(r.Wanted[:min(len(r.Wanted), RecordsPerRead)])
			if err != nil {
				return nil, err
			}
			r.Wanted = r.Wanted[len(r.ready):]
		}
		if rec := r.ready[0]; rec.Facts != nil {
			records = append(records, rec)
		}
		r.ready = r.ready[1:]
	}
	return records, nil
}

// All gives each of the wanted records that has not been deleted, and ends after an error.
func (r *Reader) All(yield func(record.Record, error) bool) {
	for len(r.ready)+len(r.Wanted) > 0 {
		records, err := r.Next(1)
		if err != nil {
			yield(record.Record{}, err)
			return
		}
		if len(records) > 0 && !yield(records[0], nil) {
			return
		}
	}
}
