package price

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tidwall/gjson"
)

// A rate is the price of a unit. Past a step's count of input tokens, the whole call pays that step's price.
type rate struct {
	base  float64
	steps []step
}

type step struct{ above, price float64 }

func (r *rate) at(input float64) float64 {
	for _, s := range slices.Backward(r.steps) {
		if input > s.above {
			return s.price
		}
	}
	return r.base
}

// rates is one set of prices. A unit that has no rate is charged as the whole that it is within.
type rates struct {
	of [unitCount]*rate
	// foreign is the key of a rate for something that we cannot count, if there is one.
	foreign string
}

func (r *rates) isFree() bool { return *r == rates{} }

// isLong reports whether so many input tokens change any rate.
func (r *rates) isLong(input float64) bool {
	return slices.ContainsFunc(r.of[:], func(x *rate) bool { return x != nil && x.at(input) != x.base })
}

// charge prices each count once, at the rate of the narrowest unit that has one. The
// rates are those for a context of so many tokens, and factor applies to tokens but not to fees.
func (r *rates) charge(left Counts, context, factor float64) float64 {
	left[requests] = 1
	// Where cached and audio tokens together exceed the input, some must be both.
	left[CacheAudio] = max(left[CacheAudio], min(left[CacheRead]+left[InputAudio]-left[Input], left[CacheRead], left[InputAudio]))
	var usd float64
	for u, rate := range slices.Backward(r.of[:]) {
		if rate == nil || left[u] <= 0 {
			continue
		}
		for _, whole := range units[u].within {
			left[whole] -= left[u]
		}
		amount := left[u] * rate.at(context) / units[u].per
		if Unit(u).isTokens() {
			amount *= factor
		}
		usd += amount
	}
	// Rounding to a millionth of a microdollar removes binary noise from the stored digits.
	return math.Round(usd*1e12) / 1e12
}

var errRate = errors.New("a price is a number of US dollars, 0 or more")

func validPrice(usd float64) bool { return usd >= 0 && !math.IsInf(usd, 0) }

func parseRates(doc gjson.Result) (r rates, err error) {
	if !doc.IsObject() {
		return r, errors.New("prices must be an object, such as {\"input_mtok\": 3, \"output_mtok\": 15}")
	}
	for key, value := range doc.ForEach {
		if value.Type == gjson.Null {
			continue
		}
		parsed, ok := parseRate(value)
		if !ok {
			return r, fmt.Errorf("%s: %w", key.Str, errRate)
		}
		u := unitOf(key.Str)
		switch {
		case key.Str == "input_audio_hours": // The narrower of two rates for the same seconds.
			r.of[AudioSeconds] = parsed
		case u == unitCount:
			r.foreign = key.Str
		case r.of[u] == nil:
			r.of[u] = parsed
		}
	}
	return r, nil
}

// unitOf gives unitCount for a key that it does not know.
func unitOf(key string) (u Unit) {
	for u < unitCount && units[u].key != key {
		u++
	}
	return u
}

func parseRate(doc gjson.Result) (*rate, bool) {
	ok := true
	number := func(v gjson.Result) float64 {
		ok = ok && v.Type == gjson.Number && validPrice(v.Num)
		return v.Num
	}
	if !doc.IsObject() {
		r := &rate{base: number(doc)}
		return r, ok
	}
	r := &rate{base: number(doc.Get("base"))}
	for _, tier := range doc.Get("tiers").Array() {
		r.steps = append(r.steps, step{number(tier.Get("start")), number(tier.Get("price"))})
	}
	slices.SortFunc(r.steps, func(a, b step) int { return cmp.Compare(a.above, b.above) })
	return r, ok
}
