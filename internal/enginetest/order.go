package enginetest

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/cenkalti/backoff/v5"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

// DescribeRuns gives runs in the form that spantest.Placements does.
func DescribeRuns(runs []model.Run) (got []string) {
	for _, run := range runs {
		got = append(got, spantest.DescribeRun(run.Ref, *cmp.Or(run.SessionID, new("")), run.Steps, run.TotalTokens))
	}
	slices.Sort(got)
	return got
}

func (e Engine) NoResultDependsOnOrderBatchingResendsOrRestarts(t *testing.T) {
	spans, want := spantest.Placements()
	for seed := range uint64(max(2, 4*e.Rounds-2)) {
		random := rand.New(rand.NewPCG(seed, 0))
		d := e.open(t)
		for batch := range slices.Chunk(spantest.Jumble(random, spans), []int{5, 20, 200, 2, 1}[seed%5]) {
			d.send(batch...)
			switch random.IntN(20) {
			case 0:
				d.restart()
			case 1, 2, 3: // The figures of what has come so far must give way.
				d.runs(query.Filter{Limit: 1})
			}
		}
		if got := DescribeRuns(d.runs(query.Filter{})); !slices.Equal(got, want) {
			t.Fatalf("seed %d:\ngot  %q\nwant %q", seed, got, want)
		}
		d.assertConsistent()
	}
}

// Each process also reads, and so settles what the others are writing and settling.
func (e Engine) NoResultDependsOnWhichProcessWritesOrSettles(t *testing.T) {
	spans, want := spantest.Placements()
	for seed := range uint64(e.Rounds) {
		first := e.open(t)
		batches := make(chan []spantest.Span, 2*len(spans))
		for batch := range slices.Chunk(spantest.Jumble(rand.New(rand.NewPCG(seed, 1)), spans), 4) {
			batches <- batch
		}
		close(batches)
		var wg sync.WaitGroup
		for _, d := range []*db{first, first.as(1), first.as(2)} {
			wg.Go(func() {
				for batch := range batches {
					// As a sender does, it tries again if another holds a lock for too long.
					_, err := backoff.Retry(t.Context(), func() (any, error) { return nil, d.WriteTraces(t.Context(), spantest.Traces(batch...)) }, backoff.WithMaxTries(10))
					_, _, readErr := d.Runs(t.Context(), query.Filter{Limit: 1})
					if err != nil || readErr != nil {
						t.Error(err, readErr)
					}
				}
			})
		}
		wg.Wait()
		reader := first.as(3)
		if got := DescribeRuns(reader.runs(query.Filter{})); !slices.Equal(got, want) {
			t.Fatalf("seed %d:\ngot  %q\nwant %q", seed, got, want)
		}
		reader.assertConsistent()
	}
}
