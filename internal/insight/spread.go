package insight

import (
	"math"
	"slices"
)

// exactValues is how many values a spread keeps as they are.
const exactValues = 4096

// The bins of a spread hold each number below 1,000, and the first three digits of any larger one.
const (
	smallBins  = 1000
	decadeBins = 900
	// decades reach past a year of microseconds.
	decades = 11
)

// spread holds numbers of 0 or more for their percentiles: exactly while they are few, and after that to three digits.
type spread struct {
	values []int64
	bins   []uint32
	n      int64
}

func binOf(value int64) int {
	decade := 0
	for ; value >= 10*smallBins; decade++ {
		value /= 10
	}
	if value < smallBins {
		return int(max(value, 0))
	}
	return min(smallBins+decade*decadeBins+int(value+5)/10-100, smallBins+decades*decadeBins)
}

func valueOf(bin int) int64 {
	if bin < smallBins {
		return int64(bin)
	}
	bin -= smallBins
	return int64(100+bin%decadeBins) * int64(math.Pow10(1+bin/decadeBins))
}

func (s *spread) add(value int64) {
	s.n++
	if s.n <= exactValues {
		s.values = append(s.values, value)
		return
	}
	s.toBins()
	s.bins[binOf(value)]++
}

func (s *spread) toBins() {
	if s.bins != nil {
		return
	}
	s.bins = make([]uint32, smallBins+decades*decadeBins+1)
	for _, value := range s.values {
		s.bins[binOf(value)]++
	}
	s.values = nil
}

func (s *spread) merge(other *spread) {
	for _, value := range other.values {
		s.add(value)
	}
	if other.bins != nil {
		s.toBins()
		s.n += other.n
		for bin, count := range other.bins {
			s.bins[bin] += count
		}
	}
}

// level is a value, and how often a spread has it.
type level struct{ value, count int64 }

// levels are in rising order. With coarse, they are those of the bins even if the values are known.
func (s *spread) levels(coarse bool) (levels []level) {
	slices.Sort(s.values)
	for _, value := range s.values {
		if coarse {
			value = valueOf(binOf(value))
		}
		if len(levels) == 0 || levels[len(levels)-1].value != value {
			levels = append(levels, level{value: value})
		}
		levels[len(levels)-1].count++
	}
	for bin, count := range s.bins {
		if count > 0 {
			levels = append(levels, level{valueOf(bin), int64(count)})
		}
	}
	return levels
}

// percentile is the least value that so many percent do not exceed. The spread must not be empty.
func (s *spread) percentile(percent int64) (value int64) {
	rank := (s.n*percent + 99) / 100
	for _, l := range s.levels(false) {
		if rank > 0 {
			value, rank = l.value, rank-l.count
		}
	}
	return value
}

// millis gives a percentile of microseconds in milliseconds, or nil.
func (s *spread) millis(percent int64) *float64 {
	if s.n == 0 {
		return nil
	}
	return new(float64(s.percentile(percent)) / 1e3)
}

// moments hold numbers for their mean and variance.
type moments struct{ n, sum, squares float64 }

func (m *moments) add(x float64) { m.merge(moments{1, x, x * x}) }

func (m *moments) merge(other moments) {
	m.n, m.sum, m.squares = m.n+other.n, m.sum+other.sum, m.squares+other.squares
}

func (m moments) mean() *float64 {
	if m.n == 0 {
		return nil
	}
	return new(digits(m.sum/m.n, 9))
}

// digits rounds to so many significant ones, which also hides the order in which a sum was made.
func digits(x float64, n float64) float64 {
	scale := math.Pow(10, n-math.Ceil(math.Log10(math.Abs(x))))
	if rounded := math.Round(x*scale) / scale; !math.IsNaN(rounded) && !math.IsInf(rounded, 0) {
		return rounded
	}
	return x
}

// ratio gives nil for a share of nothing.
func ratio(part, whole int64) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}
