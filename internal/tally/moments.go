package tally

import "math"

// Moments hold numbers for their mean and variance.
type Moments struct{ N, Sum, Squares float64 }

// Add takes in a number.
func (m *Moments) Add(x float64) { m.Merge(Moments{1, x, x * x}) }

// Merge takes in all of other's.
func (m *Moments) Merge(other Moments) {
	m.N, m.Sum, m.Squares = m.N+other.N, m.Sum+other.Sum, m.Squares+other.Squares
}

// Mean is nil if there are no numbers.
func (m Moments) Mean() *float64 {
	if m.N == 0 {
		return nil
	}
	return new(Digits(m.Sum/m.N, 9))
}

// Digits rounds to so many significant ones, which also hides the order in which a sum was made.
func Digits(x float64, n float64) float64 {
	scale := math.Pow(10, n-math.Ceil(math.Log10(math.Abs(x))))
	if rounded := math.Round(x*scale) / scale; !math.IsNaN(rounded) && !math.IsInf(rounded, 0) {
		return rounded
	}
	return x
}
