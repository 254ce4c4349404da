package insight

import "testing"

// HoldAtMost lowers the number of groups that are held whole, for one test.
func HoldAtMost(t *testing.T, groups int) {
	before := maxGroups
	maxGroups = groups
	t.Cleanup(func() { maxGroups = before })
}
