package store

import "testing"

// SetRecordsPerPage holds until the end of the test.
func SetRecordsPerPage(t *testing.T, n int64) {
	before := recordsPerPage
	recordsPerPage = n
	t.Cleanup(func() { recordsPerPage = before })
}
