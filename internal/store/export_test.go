package store

import (
	"testing"
)

// SetStrideBytes holds until the end of the test.
func SetStrideBytes(t *testing.T, n int) {
	before := usualStride
	usualStride.bytes = n
	t.Cleanup(func() { usualStride = before })
}
