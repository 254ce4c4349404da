package price

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

// A schedule is all the prices of one model.
type schedule struct {
	// Of the periods that hold, the last counts, and the first if none does.
	periods []period
	// variants replace some rates for a service tier. For each rate, the first that holds counts.
	variants []period
}

// A period is a set of rates, and when it holds.
type period struct {
	rates
	since time.Time
	// from and to are a daily window, as times since midnight in UTC. They are equal if there is none.
	from, to time.Duration
	tier     string
}

func (p *period) isDaily() bool { return p.from != p.to }

func (p *period) covers(t time.Time) bool {
	clock := sinceMidnight(t)
	if p.from < p.to {
		return p.from <= clock && clock < p.to
	}
	return clock >= p.from || clock < p.to
}

func (p *period) holds(t time.Time) bool { return !t.Before(p.since) && p.covers(t) }

func sinceMidnight(t time.Time) time.Duration { return t.Sub(t.Truncate(24 * time.Hour)) }

// at gives the rates at a time. If offPeak is set, daily windows are passed over.
// peakUnknown says that t is within a daily window whose price for that date is not on record.
func (s *schedule) at(t time.Time, offPeak bool) (_ rates, peakUnknown bool) {
	inLaterWindow := false
	for i := len(s.periods) - 1; i > 0; i-- {
		switch p := &s.periods[i]; {
		case p.isDaily() && offPeak:
		case p.holds(t):
			return p.rates, inLaterWindow
		case p.isDaily() && p.covers(t):
			inLaterWindow = true
		}
	}
	return s.periods[0].rates, false
}

// vary lays a tier's rates over r, and reports whether any held at t. flat says
// that they replaced a rate that rises with the context by one that does not.
func (s *schedule) vary(r *rates, tier string, t time.Time) (found, flat bool) {
	standard := *r
	for i := range slices.Backward(s.variants) {
		v := &s.variants[i]
		if v.tier != tier || !v.holds(t) {
			continue
		}
		found = true
		for u, rate := range v.of {
			r.of[u] = cmp.Or(rate, r.of[u])
		}
	}
	return found, found && standard.of[Input] != nil && len(standard.of[Input].steps) > len(r.of[Input].steps)
}

func parseSchedule(model gjson.Result) (*schedule, error) {
	s, prices := &schedule{}, model.Get("prices")
	if !prices.IsArray() {
		r, err := parseRates(prices)
		if err != nil {
			return nil, err
		}
		s.periods = []period{{rates: r}}
	}
	var latest time.Time
	for _, doc := range model.Get("prices.#(prices)#").Array() {
		p, err := parsePeriod(doc)
		if err != nil {
			return nil, err
		}
		// The format cannot give a window a date. One that follows a dated price belongs to that price.
		if p.isDaily() && p.since.IsZero() {
			p.since = latest
		}
		latest = p.since
		s.periods = append(s.periods, p)
	}
	if len(s.periods) == 0 {
		return nil, errors.New("it has no prices")
	}
	for _, doc := range model.Get("price_variants").Array() {
		p, err := parsePeriod(doc)
		if err != nil {
			return nil, err
		}
		// Other conditions, such as OpenRouter's route, are not reported by any client.
		when := doc.Get("when").Map()
		p.tier = cmp.Or(when["service_tier"].Str, when["processing"].Str, when["speed"].Str)
		if len(when) == 1 && p.tier != "" {
			s.variants = append(s.variants, p)
		}
	}
	return s, nil
}

func parsePeriod(doc gjson.Result) (p period, err error) {
	p.rates, err = parseRates(doc.Get("prices"))
	if err != nil {
		return p, err
	}
	for key, value := range doc.Get("constraint").Map() {
		switch key {
		case "start_date":
			p.since, err = time.Parse(time.DateOnly, value.Str)
		case "start_time":
			p.from, err = parseClock(value.Str)
		case "end_time":
			p.to, err = parseClock(value.Str)
		default:
			err = errors.New("this version of agentcol does not know that constraint")
		}
		if err != nil {
			return p, fmt.Errorf("%s: %w", key, err)
		}
	}
	return p, nil
}

func parseClock(text string) (time.Duration, error) {
	t, err := time.Parse(time.TimeOnly+"Z07:00", text)
	return sinceMidnight(t), err
}
