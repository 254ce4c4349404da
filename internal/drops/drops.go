// Package drops carries counts of what was not stored from the component that
// refused it to the store, which keeps them for "agentcol summary". The counts
// belong to the process, since a dropped record has no path to any exporter.
package drops

import "sync"

var (
	mu      sync.Mutex
	pending map[string]int64
)

// Add counts n records dropped for a cause: a fixed snake_case word, never user text.
func Add(cause string, n int64) {
	if n == 0 {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	if pending == nil {
		pending = map[string]int64{}
	}
	pending[cause] += n
}

// Take returns the counts added since the last Take.
func Take() map[string]int64 {
	mu.Lock()
	defer mu.Unlock()
	taken := pending
	pending = nil
	return taken
}
