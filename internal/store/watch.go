package store

import (
	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/report"
)

// Watch calls f after each of this process's commits that changed any total,
// deletions aside, until cancel is called. f runs on the writer's goroutine:
// it must be quick, and must not use the store.
func (s *Store) Watch(f func([]query.Change)) (cancel func()) {
	s.watchers.Store(&f, f)
	return func() { s.watchers.Delete(&f) }
}

func (t *txn) notifyWatchers() {
	var changes []query.Change
	t.store.watchers.Range(func(_, f any) bool {
		if changes == nil && !t.unwatched {
			for key, sums := range t.activity {
				if key.width == report.Day && key.Group != "" && *sums != (assemble.Sums{}) {
					changes = append(changes, query.Change{Agent: key.Agent, Group: key.Group, Name: key.Name, Sums: *sums})
				}
			}
		}
		if len(changes) > 0 {
			f.(func([]query.Change))(changes)
		}
		return true
	})
}
