package insight

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/tally"
)

// The wanted values are SciPy 1.17's: fisher_exact, mannwhitneyu (asymptotic) and ttest_ind (unequal variances).
func TestNoise_AgreesWithSciPy(t *testing.T) {
	var spreads [2]tally.Spread
	var means [2]tally.Moments
	for side, sample := range [2][4]int64{{30, 7, 20, 10}, {40, 11, 25, 12}} {
		for i := range sample[0] {
			value := i*sample[1]%sample[2] + sample[3]
			spreads[side].Add(value)
			means[side].Add(float64(value))
		}
	}
	for i, p := range [][2]float64{
		{fisher(2, 100, 3, 100), 1}, {fisher(1, 20, 8, 20), 0.019656019656}, {fisher(0, 50, 12, 60), 0.000432362511},
		{fisher(500, 25000, 600, 25000), 0.002526680694}, {fisher(5, 5, 0, 5), 0.007936507937}, {fisher(0, 10, 0, 10), 1},
		{mannWhitney(&spreads[0], &spreads[1]), 0.004789615112}, {welch(means[0], means[1]), 0.001812771765},
	} {
		if !(math.Abs(p[0]/p[1]-1) < 1e-6) {
			t.Errorf("case %d: got %v, want %v", i, p[0], p[1])
		}
	}
}

func TestNoise_SeldomTellsEqualsApart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	const trials = 500
	alarms := map[string]int{}
	for range trials {
		var sides [2]sample
		for i := range sides {
			for range 10 + random.IntN(200) {
				// Times and tokens have long tails.
				s := tally.Share{Runs: 1, Failed: random.Int64N(10) / 9}
				sides[i].Micros.Add(int64(1e6 * math.Exp(random.NormFloat64())))
				s.Sums.Input = int64(1e4 * math.Exp(random.NormFloat64()))
				sides[i].Add(&s)
				sides[i].perRun.add(&query.Profile{Status: []model.RunStatus{model.RunCompleted, model.RunFailed}[s.Failed]}, &s)
			}
		}
		for _, d := range differences("", &sides[0], &sides[1]) {
			if !d.WithinNoise {
				alarms[d.Metric]++
			}
		}
	}
	t.Log(alarms)
	for metric, n := range alarms {
		if n > trials*7/100 { // One in twenty, give or take two standard errors.
			t.Errorf("%s differed in %d of %d trials", metric, n, trials)
		}
	}
}
