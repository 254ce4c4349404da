package agentspanprocessor

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

var errBusy = errors.New("busy")

func TestRoots_AfterSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		wait := func(d time.Duration) {
			time.Sleep(d)
			synctest.Wait()
		}
		_ = r.Start(context.Background(), componenttest.NewNopHost())
		r.send(events(kv{"type": "x", "run_id": "quiet"}, kv{"type": "run_start", "run_id": "announced"}))
		wait(model.DefaultIdleTimeout - time.Second)
		r.send(events(kv{"type": "x", "run_id": "quiet"}))
		wait(model.DefaultIdleTimeout - time.Second)
		r.wantRoots("while steps keep coming", 0)
		wait(2 * time.Second)
		if root := r.wantRoots("when idle", 1)[0]; root.get(attr.RunID) != "quiet" || root.get(attr.Status) != "" {
			t.Errorf("got the root %v", root.Attributes().AsRaw())
		}

		r.send(events(kv{"type": "run_end", "run_id": "quiet"}))
		r.wantRoots("after a late end", 1)
		r.refusing.Store(true)
		wait(model.DefaultAbandonAfter)
		r.refusing.Store(false)
		wait(2 * time.Second)
		if root := r.wantRoots("once the consumer recovers", 2)[1]; root.get(attr.Status) != "abandoned" {
			t.Errorf("got the root %v", root.Attributes().AsRaw())
		}
		_ = r.Shutdown(context.Background())
		r.wantRoots("at shutdown", 2)
	})
}

func TestRoots_SurviveRefusal(t *testing.T) {
	end := func() ptrace.Traces {
		return events(kv{"type": "run_error", "run_id": "r"}, kv{"type": "x", "run_id": "never taken"})
	}
	r := newRig(t)
	r.send(events(kv{"type": "x", "run_id": "r", "latency_ms": 10}))
	r.refusing.Store(true)
	r.send(end())
	r.refusing.Store(false)
	r.send(events(kv{"type": "run_error", "run_id": "r"}))
	if root := r.wantRoots("after the resend", 1)[0]; root.Status().Code() != ptrace.StatusCodeError || root.StartTimestamp() != arrival-10e6 {
		t.Errorf("the root forgot the run's start or failure: %v", root.Attributes().AsRaw())
	}
	r.send(events(kv{"type": "run_error", "run_id": "r"}))
	_ = r.Shutdown(context.Background())
	r.wantRoots("at shutdown", 1)
}

// Whatever is refused, evicted or sent at once, each run with an accepted step gets one root.
func TestRoots_OnePerRun(t *testing.T) {
	r := newRig(t)
	r.config.MaxOpenRuns = 8
	type refuseKey struct{}
	r.next, _ = consumer.NewTraces(func(ctx context.Context, td ptrace.Traces) error {
		if ctx.Value(refuseKey{}) == true {
			return errBusy
		}
		return r.sink.ConsumeTraces(ctx, td)
	})
	var senders sync.WaitGroup
	for seed := range uint64(4) {
		senders.Go(func() {
			random := rand.New(rand.NewPCG(seed, 1))
			for range 500 {
				var some []kv
				for range 1 + random.IntN(4) {
					some = append(some, kv{"type": []string{"x", "x", "run_start", "run_end"}[random.IntN(4)], "run_id": random.IntN(600)})
				}
				_ = r.ConsumeTraces(context.WithValue(context.Background(), refuseKey{}, random.IntN(3) == 0), events(some...))
			}
		})
	}
	senders.Wait()
	_ = r.Shutdown(context.Background())
	steps, roots := r.spans()
	count := map[string]int{}
	for _, root := range roots {
		count[root.get(attr.RunID)]++
	}
	for _, s := range steps {
		if n := count[s.get(attr.RunID)]; n != 1 {
			t.Fatalf("run %s has %d roots", s.get(attr.RunID), n)
		}
	}
}

func TestRoots_TablesAreBounded(t *testing.T) {
	table := newRunTable(&Config{MaxOpenRuns: 100})
	const runs = 100_000
	evicted := 0
	for i := range runs {
		evicted += len(table.add([]*run{{id: strconv.Itoa(i), announced: true}}, time.Time{}).closed)
	}
	if open, closed := table.open.Len(), table.closed.Len(); open != 100 || evicted != runs-100 || closed > 2*defaultMaxOpenRuns {
		t.Errorf("%d open, %d evicted, %d remembered", open, evicted, closed)
	}
}
