package store

import "strings"

// rowsPerInsert are the sizes of the statements with which a bulk writes its rows, the last being 1.
var rowsPerInsert = [...]int{64, 8, 1}

// A bulk gathers the rows for one table, since a statement of many costs
// little more than half as much for each. The writer writes them before it runs any other statement.
type bulk struct {
	columns    int
	statements [len(rowsPerInsert)]string
	values     []any
}

func newBulk(table string, columns int) bulk {
	b, row := bulk{columns: columns}, "("+placeholders(columns)+")"
	for i, rows := range rowsPerInsert {
		// FAIL needs no journal for the statement alone, and the transaction is rolled back all the same.
		b.statements[i] = `INSERT OR FAIL INTO ` + table + ` VALUES ` + row + strings.Repeat(", "+row, rows-1)
	}
	return b
}

func (b *bulk) add(values ...any) { b.values = append(b.values, values...) }

func (b *bulk) discard() {
	clear(b.values)
	b.values = b.values[:0]
}

func (w *writer) writeBulks() error {
	for _, b := range [...]*bulk{&w.newRecords, &w.pieceRows} {
		values := b.values
		for i, rows := range rowsPerInsert {
			for n := rows * b.columns; len(values) >= n; values = values[n:] {
				if _, err := w.execNow(b.statements[i], values[:n]); err != nil {
					return err
				}
			}
		}
		b.discard()
	}
	return nil
}
