package tally

import (
	"math"
	"slices"
)

// ExactValues is how many values a Spread keeps as they are.
const ExactValues = 4096

// The bins of a Spread hold each number below 1,000, and the first three digits of any larger one.
const (
	smallBins  = 1000
	decadeBins = 900
	// decades reach past a year of microseconds.
	decades = 11
)

// Spread holds numbers of 0 or more for their percentiles: exactly while they are few, and after that to three digits.
type Spread struct {
	values []int64
	bins   []uint32
	n      int64
}

// BinOf gives the bin in which a Spread of many values counts one.
func BinOf(value int64) int {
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

// N counts the values.
func (s *Spread) N() int64 { return s.n }

// IsCoarse reports whether only their bins are known.
func (s *Spread) IsCoarse() bool { return s.bins != nil }

// Add takes in a value.
func (s *Spread) Add(value int64) {
	s.n++
	if s.n <= ExactValues {
		s.values = append(s.values, value)
		return
	}
	s.toBins()
	s.bins[BinOf(value)]++
}

// AddBin takes in so many values of one bin.
func (s *Spread) AddBin(bin int, count int64) {
	s.toBins()
	s.n += count
	s.bins[bin] += uint32(count)
}

func (s *Spread) toBins() {
	if s.bins != nil {
		return
	}
	s.bins = make([]uint32, smallBins+decades*decadeBins+1)
	for _, value := range s.values {
		s.bins[BinOf(value)]++
	}
	s.values = nil
}

// Merge takes in all of other's values.
func (s *Spread) Merge(other *Spread) {
	for _, value := range other.values {
		s.Add(value)
	}
	for bin, count := range other.bins {
		s.AddBin(bin, int64(count))
	}
}

// Level is a value, and how often a Spread has it.
type Level struct{ Value, Count int64 }

// Levels are in rising order. With coarse, they are those of the bins even if the values are known.
func (s *Spread) Levels(coarse bool) (levels []Level) {
	slices.Sort(s.values)
	for _, value := range s.values {
		if coarse {
			value = valueOf(BinOf(value))
		}
		if len(levels) == 0 || levels[len(levels)-1].Value != value {
			levels = append(levels, Level{Value: value})
		}
		levels[len(levels)-1].Count++
	}
	for bin, count := range s.bins {
		if count > 0 {
			levels = append(levels, Level{valueOf(bin), int64(count)})
		}
	}
	return levels
}

// percentile is the least value that so many percent do not exceed. The Spread must not be empty.
func (s *Spread) percentile(percent int64) (value int64) {
	rank := (s.n*percent + 99) / 100
	for _, l := range s.Levels(false) {
		if rank > 0 {
			value, rank = l.Value, rank-l.Count
		}
	}
	return value
}

// Millis gives a percentile of microseconds in milliseconds, or nil.
func (s *Spread) Millis(percent int64) *float64 {
	if s.n == 0 {
		return nil
	}
	return new(float64(s.percentile(percent)) / 1e3)
}
