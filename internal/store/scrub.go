package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/binary"
)

// SQLite's secure_delete overwrites a row where it lies when it is deleted, but
// not the copies that it left when it moved between pages. Those lie in the
// unused middle of b-tree pages, whose layout is in SQLite's "Database File Format".

const (
	pagesPerScrub = 512
	// From this many pages on, an overflow page could start like a b-tree page. That is 550 GB.
	tooManyPages = 1 << 25
)

// scrub overwrites the unused space in every page. It goes from the end, since a vacuum moves pages towards the start.
func (s *Store) scrub(ctx context.Context) error {
	var last int64
	err := s.read(ctx, func(q querier) error { _, err := one(q, `PRAGMA page_count`, nil, &last); return err })
	for ; err == nil && last > 1 && last < tooManyPages; last -= pagesPerScrub {
		var pages []int64
		for n := last; n > max(1, last-pagesPerScrub); n-- { // Page 1 holds only the schema.
			pages = append(pages, n)
		}
		var dirty []int64
		err = s.read(ctx, func(q querier) error {
			return eachUntidy(q, pages, func(n int64, _ []byte) { dirty = append(dirty, n) })
		})
		if err == nil && len(dirty) > 0 {
			err = s.write(ctx, func(t *txn) error { return t.tidy(dirty) })
		}
	}
	return err
}

func (t *txn) tidy(pages []int64) error {
	tidied := map[int64][]byte{}
	err := eachUntidy(t, pages, func(n int64, page []byte) {
		tidied[n] = bytes.Clone(page)
		clear(unusedIn(n, tidied[n]))
	})
	for n, page := range tidied {
		if err == nil {
			_, err = t.exec(`UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?`, page, n)
		}
	}
	return err
}

// eachUntidy visits those of the pages whose unused space is not all zeros.
func eachUntidy(q querier, pages []int64, visit func(n int64, page []byte)) error {
	var n int64
	var page sql.RawBytes
	return each(q, `SELECT pgno, data FROM json_each(?) j CROSS JOIN sqlite_dbpage ON pgno = j.value`, []any{jsonList(pages)}, []any{&n, &page}, func() error {
		if unused := unusedIn(n, page); bytes.Count(unused, []byte{0}) != len(unused) {
			visit(n, page)
		}
		return nil
	})
}

// unusedIn gives the part of page n between its cell pointers and its cells, if it is a b-tree page.
func unusedIn(n int64, page []byte) []byte {
	// Pointer maps can start like b-tree pages. One that would fall on the lock page, at 1 GiB, follows it.
	size := int64(len(page))
	isMap := func(n int64) bool { return (n-2)%(size/5+1) == 0 }
	if isMap(n) || (isMap(n-1) && n-1 == 1<<30/size+1) {
		return nil
	}
	headers := map[byte]int{2: 12, 5: 12, 10: 8, 13: 8}
	header, isTree := headers[page[0]]
	start, end := header+2*int(binary.BigEndian.Uint16(page[3:])), int(binary.BigEndian.Uint16(page[5:]))
	if !isTree || start >= end || end > len(page) {
		return nil
	}
	return page[start:end]
}
