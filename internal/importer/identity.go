package importer

import "github.com/agentcol/agentcol/internal/event"

// maxRemembered bounds the runs and distinct events that identities holds, to about 100 MB.
const maxRemembered = 2_000_000

// identities gives an id to each event of one input that has none, so that
// importing the input again stores only what it has gained.
//
// The id stands for "the nth event with this content, in the run that begins
// with that event". It owes nothing to the file's name, encoding or layout, to
// other runs, or to the lines around it, which a user may have mended. A run
// that goes on in another file begins differently there, and so loses no step
// that happens to equal an earlier one.
type identities struct {
	// firsts holds the hash of each run's first event.
	firsts map[string]uint64
	seen   map[likeness]uint64
	// scope is the first event of the last run met. Events with no run count as that run's.
	scope uint64
	// era counts the times that memory was full, so that counting afresh repeats no id.
	era uint64
}

type likeness struct{ scope, content uint64 }

func (ids *identities) give(e *event.Event) {
	if ids.seen == nil || len(ids.firsts)+len(ids.seen) >= maxRemembered {
		*ids = identities{firsts: map[string]uint64{}, seen: map[likeness]uint64{}, era: ids.era + 1}
	}
	if run := e.RunID(); run != "" || ids.scope == 0 {
		if _, known := ids.firsts[run]; !known {
			ids.firsts[run] = e.Hash()
		}
		ids.scope = ids.firsts[run]
	}
	if !e.Identified() {
		like := likeness{ids.scope, e.Hash()}
		ids.seen[like]++
		e.Identify(ids.era, ids.scope, ids.seen[like])
	}
}
