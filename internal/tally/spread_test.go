package tally

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSpread_IsExactThenWithinHalfAPercent(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, n := range []int{1, 2, 20, ExactValues, ExactValues + 1, 50_000} {
		var whole, half, merged Spread
		values := make([]int64, n)
		for i := range values {
			values[i] = int64(math.Exp(random.Float64() * 30))
			whole.Add(values[i])
			[]*Spread{&half, &merged}[i%2].Add(values[i])
		}
		merged.Merge(&half)
		slices.Sort(values)
		for _, percent := range []int64{50, 95} {
			got, want := whole.percentile(percent), values[int(math.Ceil(float64(n)*float64(percent)/100))-1]
			if n <= ExactValues && got != want || math.Abs(float64(got-want)) > 0.005*float64(want) || merged.percentile(percent) != got {
				t.Errorf("p%d of %d: got %d, and %d when merged; want %d", percent, n, got, merged.percentile(percent), want)
			}
		}
	}
}
