package compare

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// paired checks that pairs holds each position once, in order, and counts the matches.
func paired(t testing.TB, a, b []int, pairs []pair) (matches int) {
	t.Helper()
	x, y := 0, 0
	for _, p := range pairs {
		if (p.a >= 0 && p.a != x) || (p.b >= 0 && p.b != y) || (p.a < 0 && p.b < 0) {
			t.Fatalf("pair %v where the next positions are %d and %d", p, x, y)
		}
		if p.a >= 0 && p.b >= 0 {
			matches++
			if a[x] != b[y] {
				t.Fatalf("pair %v joins %d and %d", p, a[x], b[y])
			}
		}
		if p.a >= 0 {
			x++
		}
		if p.b >= 0 {
			y++
		}
	}
	if x != len(a) || y != len(b) {
		t.Fatalf("covered %d of %d and %d of %d", x, len(a), y, len(b))
	}
	return matches
}

func longestCommon(a, b []int) int {
	row := make([]int, len(b)+1)
	for _, x := range a {
		above := slices.Clone(row)
		for j, y := range b {
			row[j+1] = max(row[j], above[j+1])
			if x == y {
				row[j+1] = above[j] + 1
			}
		}
	}
	return row[len(b)]
}

func randomKeys(r *rand.Rand, n, distinct int) []int {
	keys := make([]int, n)
	for i := range keys {
		keys[i] = r.IntN(distinct)
	}
	return keys
}

func TestAlign_PairsAsManyAsPossible(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		distinct := 1 + r.IntN(6)
		a, b := randomKeys(r, r.IntN(30), distinct), randomKeys(r, r.IntN(30), distinct)
		pairs, exact := align(a, b)
		if got, want := paired(t, a, b, pairs), longestCommon(a, b); got != want || !exact {
			t.Fatalf("align(%v, %v) pairs %d (exact %v), want %d", a, b, got, exact, want)
		}
	}
}

func TestAlign_StaysCloseOnLongRunsFarApart(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	a := randomKeys(r, 50_000, 8)
	b := slices.DeleteFunc(slices.Clone(a), func(int) bool { return r.IntN(10) == 0 })
	pairs, exact := align(a, b)
	if got := paired(t, a, b, pairs); exact || got < len(b)*99/100 {
		t.Errorf("paired %d of %d (exact %v), want nearly all and not exact", got, len(b), exact)
	}
	for _, n := range []int{0, 1, 50_000} {
		unrelated := slices.Repeat([]int{-7}, n)
		pairs, _ = align(a, unrelated)
		paired(t, a, unrelated, pairs)
	}
}

func BenchmarkAlign_Unrelated(b *testing.B) {
	r := rand.New(rand.NewPCG(5, 6))
	x, y := randomKeys(r, 50_000, 1000), randomKeys(r, 50_000, 1000)
	b.ReportAllocs()
	for b.Loop() {
		align(x, y)
	}
}
