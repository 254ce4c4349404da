package walk

import (
	"sync"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/rollup"
)

// The last run of more than largeRun records that was read stays in memory
// for keepAssembled, for someone who is opening one of its steps after another.
const (
	largeRun      = 256
	keepAssembled = 30 * time.Second
)

// Recent assembles runs for showing, and keeps the last large one. The zero value is ready to use.
type Recent struct {
	mu     sync.Mutex
	last   assembly
	result *assemble.Result
	forget *time.Timer
}

// assembly says which run a result is of, and in which state.
type assembly struct {
	name     string
	revision int64
	over     bool
}

func assemblyOf(r *rollup.Run) assembly {
	return assembly{r.Name, r.Revision, !r.Status(time.Now()).Active()}
}

// Get gives the assembly of a run if it is kept, and otherwise nil.
func (k *Recent) Get(r *rollup.Run) *assemble.Result {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.last != assemblyOf(r) {
		return nil
	}
	return k.result
}

// Assemble gives r the figures of its facts. It takes a policy only if r was behind them.
// With none, the run keeps the budgets that it was settled with, so that it agrees with every list.
func (k *Recent) Assemble(r *rollup.Run, facts []*record.Facts, behind bool, policy *query.Policy) (*assemble.Result, error) {
	result, err := r.Assemble(facts, policy)
	if err != nil {
		return nil, err
	}
	if err := r.Show(result, behind, policy); err != nil {
		return nil, err
	}
	state := assemblyOf(r)
	if state.over {
		result.Close()
	}
	if len(facts) > largeRun {
		k.keep(state, result)
	}
	return result, nil
}

func (k *Recent) keep(state assembly, result *assemble.Result) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.forget != nil {
		k.forget.Stop()
	}
	k.last, k.result, k.forget = state, result, nil
	if result != nil {
		k.forget = time.AfterFunc(keepAssembled, k.Forget)
	}
}

// Forget drops what is kept.
func (k *Recent) Forget() { k.keep(assembly{}, nil) }
