package compare

import (
	"cmp"
	"context"

	"github.com/agentcol/agentcol/internal/diagnose/content"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/toolcall"
)

// maxContentPairs bounds the pairs of steps whose inputs and outputs Stored reads.
const maxContentPairs = 1000

// Stored compares two stored runs, reading results only for the steps that pair up.
func Stored(ctx context.Context, s query.Reader, refA, refB string) (Result, error) {
	a, err := s.Detail(ctx, refA, query.NoContent)
	if err != nil {
		return Result{}, err
	}
	b, err := s.Detail(ctx, refB, query.NoContent)
	if err != nil {
		return Result{}, err
	}
	pairs, exact := alignSteps(a.Timeline, b.Timeline)
	var inA, inB []int
	for _, p := range pairs {
		if p.a >= 0 && p.b >= 0 && hasStableContent(&a.Timeline[p.a]) {
			inA, inB = append(inA, p.a), append(inB, p.b)
		}
	}
	read := min(len(inA), maxContentPairs)
	if err := content.Fill(ctx, s, a, inA[:read]); err != nil {
		return Result{}, err
	}
	if err := content.Fill(ctx, s, b, inB[:read]); err != nil {
		return Result{}, err
	}
	every := func(string) bool { return true }
	callsA, errA := toolcall.Read(ctx, s, a, every)
	callsB, errB := toolcall.Read(ctx, s, b, every)
	if err := cmp.Or(errA, errB); err != nil {
		return Result{}, err
	}
	r := Result{A: a.Run, B: b.Run, Changes: subtract(&b.Run, &a.Run), Approximate: !exact, ContentSkipped: len(inA) - read, Rows: rowsOf(a, b, pairs)}
	r.weigh(newRun("A", a, callsA), newRun("B", b, callsB))
	return r, nil
}
