package store

import "testing"

// SetRecordsPerPage holds until the end of the test.
func SetRecordsPerPage(t *testing.T, n int64) {
	before := recordsPerPage
	recordsPerPage = n
	t.Cleanup(func() { recordsPerPage = before })
}

// SetStrideBytes holds until the end of the test.
func SetStrideBytes(t *testing.T, n int) {
	before := usualStride
	usualStride.bytes = n
	t.Cleanup(func() { usualStride = before })
}
