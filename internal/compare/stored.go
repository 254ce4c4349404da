package compare

import (
	"context"

	"github.com/agentcol/agentcol/internal/diagnose/content"
	"github.com/agentcol/agentcol/internal/query"
)

// maxContentPairs bounds the pairs of steps whose inputs and outputs Stored reads.
const maxContentPairs = 1000

// Stored compares two stored runs, reading content only for the steps that pair up.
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
	r := describe(a, b, pairs, exact)
	r.ContentSkipped = len(inA) - read
	return r, nil
}
