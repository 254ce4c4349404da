package assemble

import "github.com/agentcol/agentcol/internal/model"

// Share gives what a step, or a root, adds to its run's Sums, and whether its usage is its own to count.
func (s *Step) Share() (share Sums, counts bool) {
	share.addStep(s)
	return share, s.counted != model.CountedBelow
}
