package store

import "github.com/agentcol/agentcol/internal/assemble"

// Change is what one commit added to the totals of a model, a tool or an
// agent's runs. It is negative where a late record corrected an earlier figure.
type Change struct {
	// Group is "model" or "tool" with its Name, or "run".
	Agent, Group, Name string
	assemble.Sums
}

// Watch calls f after each of this process's commits that changed any total,
// deletions aside, until cancel is called. f runs on the writer's goroutine:
// it must be quick, and must not use the store.
func (s *Store) Watch(f func([]Change)) (cancel func()) {
	s.watchers.Store(&f, f)
	return func() { s.watchers.Delete(&f) }
}

func (t *txn) notifyWatchers() {
	var changes []Change
	t.store.watchers.Range(func(_, f any) bool {
		if changes == nil && !t.deleting {
			for key, sums := range t.activity {
				if key.width == day && key.Group != "" && *sums != (assemble.Sums{}) {
					changes = append(changes, Change{key.agent, key.Group, key.Name, *sums})
				}
			}
		}
		if len(changes) > 0 {
			f.(func([]Change))(changes)
		}
		return true
	})
}
