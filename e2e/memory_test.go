//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
)

// peakMemoryMB is the most that the collector has had resident since its start.
func (a *agentcol) peakMemoryMB() int {
	a.t.Helper()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", a.cmd.Process.Pid))
	_, after, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int
	if _, err := fmt.Sscan(after, &kilobytes); err != nil {
		missing(a.t, "the process's peak memory in /proc")
	}
	return kilobytes / 1000
}
