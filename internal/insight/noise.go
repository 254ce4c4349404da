package insight

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/agentcol/agentcol/internal/tally"
)

// Each test gives the chance of a difference at least as large as this one, in
// either direction, between two samples of the same thing. Runs are taken to be independent.

// fisher is Fisher's exact test of two rates.
func fisher(hitsA, ofA, hitsB, ofB int64) float64 {
	hits := hitsA + hitsB
	chance := func(inA int64) float64 {
		return math.Exp(logChoose(ofA, inA) + logChoose(ofB, hits-inA) - logChoose(ofA+ofB, hits))
	}
	// The chances fall away on both sides of the likeliest count, so each side ends where they no longer add anything.
	seen, p := chance(hitsA)*(1+1e-7), 0.0
	likeliest := (hits + 1) * (ofA + 1) / (ofA + ofB + 2)
	for step, start := range map[int64]int64{1: likeliest, -1: likeliest - 1} {
		for inA := start; inA >= max(0, hits-ofB) && inA <= min(hits, ofA); inA += step {
			c := chance(inA)
			if c <= seen {
				p += c
			}
			if c <= seen*1e-12 {
				break
			}
		}
	}
	return min(p, 1)
}

func logChoose(n, k int64) float64 {
	logFactorial := func(n int64) float64 { x, _ := math.Lgamma(float64(n) + 1); return x }
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

// pooledLevel is a value with its count in each of two spreads.
type pooledLevel struct{ value, a, b int64 }

func pool(a, b *tally.Spread) (pooled []pooledLevel) {
	// Rounding only one side would tell equal values apart.
	coarse := a.IsCoarse() || b.IsCoarse()
	var all []pooledLevel
	for _, l := range a.Levels(coarse) {
		all = append(all, pooledLevel{value: l.Value, a: l.Count})
	}
	for _, l := range b.Levels(coarse) {
		all = append(all, pooledLevel{value: l.Value, b: l.Count})
	}
	slices.SortFunc(all, func(x, y pooledLevel) int { return cmp.Compare(x.value, y.value) })
	for _, l := range all {
		if last := len(pooled) - 1; last >= 0 && pooled[last].value == l.value {
			pooled[last].a, pooled[last].b = pooled[last].a+l.a, pooled[last].b+l.b
		} else {
			pooled = append(pooled, l)
		}
	}
	return pooled
}

// mannWhitney tests whether one spread's values tend to be the larger, by the normal approximation with ties and continuity allowed for.
func mannWhitney(a, b *tally.Spread) float64 {
	var u, below, ties float64
	for _, l := range pool(a, b) {
		tied := float64(l.a + l.b)
		u, below, ties = u+float64(l.a)*(below+float64(l.b)/2), below+float64(l.b), ties+tied*tied*tied-tied
	}
	pairs, n := float64(a.N())*float64(b.N()), float64(a.N()+b.N())
	variance := pairs / 12 * (n + 1 - ties/(n*(n-1)))
	if pairs == 0 || variance < 1e-9 {
		return 1
	}
	return math.Erfc(max(0, math.Abs(u-pairs/2)-0.5) / math.Sqrt(2*variance))
}

// tails tests whether one spread has more than its share of the slowest twentieth of both.
func tails(a, b *tally.Spread) float64 {
	rank, aboveA, aboveB := ((a.N()+b.N())*95+99)/100, a.N(), b.N()
	for _, l := range pool(a, b) {
		if rank > 0 {
			rank, aboveA, aboveB = rank-l.a-l.b, aboveA-l.a, aboveB-l.b
		}
	}
	return fisher(aboveA, a.N(), aboveB, b.N())
}

// welch is Welch's test of two means. A handful of values says too little of their variance to go by.
func welch(a, b tally.Moments) float64 {
	const handful = 5
	if a.N < handful || b.N < handful {
		return 1
	}
	ofMean := func(m tally.Moments) float64 { return max(0, m.Squares-m.Sum*m.Sum/m.N) / (m.N - 1) / m.N }
	difference, va, vb := *a.Mean()-*b.Mean(), ofMean(a), ofMean(b)
	freedom := (va + vb) * (va + vb) / (va*va/(a.N-1) + vb*vb/(b.N-1))
	switch {
	case difference == 0 || math.IsInf(va+vb, 0) || math.IsNaN(va+vb):
		return 1
	case math.IsNaN(freedom): // Neither varies.
		return 0
	}
	return mathext.RegIncBeta(freedom/2, 0.5, freedom/(freedom+difference*difference/(va+vb)))
}
