package price

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// OwnSource is the Source of a user's own price.
const OwnSource = "own"

// Tariff is what one seller charges for one model. It never changes.
type Tariff struct {
	// Source is OwnSource, or the date of the list that has the model.
	Source string

	schedule
	seller, model string
	factors       map[string]float64
	// region is the endpoint's, unless a call names its own.
	region string
	// doubt says why every quote is only a bound.
	doubt string
}

// A reckoning is a quote in the making.
type reckoning struct {
	*Tariff
	call    Call
	rates   rates
	factor  float64
	bound   string
	details []string
}

// Quote prices a call.
func (t *Tariff) Quote(call *Call) Quote {
	r := reckoning{Tariff: t, call: *call, factor: 1, bound: t.doubt}
	var peakUnknown bool
	r.rates, peakUnknown = t.at(call.Time, t.isOffPeakDay(call.Time))
	if peakUnknown {
		r.lacks("peak hours on that date")
	}
	if r.rates.isFree() {
		return Quote{Known: true, Bound: r.bound}
	}
	known := true
	// An own price is what the user pays, in any tier or region.
	if t.Source != OwnSource {
		known = r.applyTier(standardised(call.Tier))
		r.applyRegion(cmp.Or(standardised(call.Region), t.region))
	}
	counts, context := r.billable(), call.Counts[Input]
	if call.Summed && r.rates.isLong(context) {
		r.atLeast("the tokens are a sum of calls, of which some may have had a long context")
		context = 0
	}
	known = r.checkCounts(&counts) && known
	q := Quote{Known: known, Bound: r.bound, Details: strings.Join(r.details, ", ")}
	if known {
		q.USD = r.rates.charge(counts, context, r.factor)
	}
	return q
}

// ShortContext is the input up to which PlainRates hold.
const ShortContext = 100_000

// PlainRates gives the dollars for a million input, output, cache read and
// cache write tokens, if those alone decide what a short call at a time costs.
func (t *Tariff) PlainRates(at time.Time) (usd [4]float64, ok bool) {
	for unit := range usd {
		call := Call{Time: at}
		call.Counts[unit] = ShortContext
		if Unit(unit) != Output {
			call.Counts[Input] = ShortContext
		}
		q := t.Quote(&call)
		if !q.Known || q.Bound != "" {
			return usd, false
		}
		usd[unit] = math.Round(q.USD/ShortContext*1e15) / 1e9
	}
	r, _ := t.at(at, false)
	return usd, r.of[requests] == nil && !r.isLong(ShortContext)
}

func (r *reckoning) atLeast(why string) { r.bound = cmp.Or(r.bound, why) }

func (r *reckoning) lacks(what string) { r.atLeast("no rate is known for " + what) }

// maxWord is far above the name of any tier or region.
const maxWord = 40

// standardised gives a tier's or region's name as the lists have it, and "" for the ordinary one.
func standardised(name string) string {
	name = strings.TrimPrefix(lower(name), "on_demand_") // Vertex's ON_DEMAND_FLEX
	switch name {
	case "default", "standard", "standard_only", "auto", "on_demand", "global", "not_available":
		return ""
	}
	if len(name) > maxWord {
		return "unknown"
	}
	if strings.HasSuffix(name, "unspecified") {
		return ""
	}
	return name
}

// applyTier reports whether the call can be priced. Without its rates, a tier
// that is dearer than the standard one has that for a bound, and any other has none.
func (r *reckoning) applyTier(tier string) bool {
	if tier == "" {
		return true
	}
	what := "the " + tier + " tier"
	r.details = append(r.details, tier+" tier")
	long := r.rates.isLong(r.call.Counts[Input])
	if found, flat := r.vary(&r.rates, tier, r.call.Time); found {
		if flat && long {
			r.lacks("a long context in " + what)
		}
		return true
	}
	if factor, found := r.factors[tier]; found {
		r.factor *= factor
		if slices.ContainsFunc(r.variants, func(v period) bool { return v.tier == tier }) {
			r.lacks(what + " on that date")
		}
		return true
	}
	r.bound = ""
	r.lacks(what)
	return tier == "priority" || tier == "fast" || tier == "ultrafast"
}

// applyRegion relies on no region being cheaper than the global endpoint.
func (r *reckoning) applyRegion(region string) {
	if region == "" {
		return
	}
	switch factor, found := r.factors[region]; {
	case !found:
		r.lacks("the " + region + " endpoint")
	case factor != 1:
		r.factor *= factor
		r.details = append(r.details, region+" endpoint")
	}
}

// checkCounts compares what the call used with what the rates are for, and reports whether it can be priced.
func (r *reckoning) checkCounts(counts *Counts) bool {
	measured := r.rates.of[Input] != nil || r.rates.of[Output] != nil || r.rates.of[requests] != nil
	for u := CacheWriteHour; u < requests; u++ {
		byMeasure := u == AudioSeconds || u == Pages
		switch rated, used := r.rates.of[u] != nil, counts[u] > 0; {
		case rated && used:
			measured = true
			r.details = append(r.details, units[u].name+": "+strconv.FormatFloat(counts[u], 'f', -1, 64))
		case rated && byMeasure:
			r.atLeast("the number of " + units[u].name + " was not reported")
		case used && units[u].dearer && !r.isPlain(u):
			r.lacks(units[u].name)
		}
	}
	if r.rates.foreign != "" {
		r.atLeast("nothing is counted for the rate " + r.rates.foreign)
	}
	output := r.rates.of[Output]
	return measured && (!r.call.NoOutputCount || output == nil || output.base == 0)
}

// What follows are the sellers' rules that the lists' format cannot state.

// deepSeekWeekends is when DeepSeek's weekends became off-peak. Its peak hours fall on the same day in Beijing and UTC.
var deepSeekWeekends = time.Date(2026, time.August, 23, 0, 0, 0, 0, time.UTC)

func (t *Tariff) isOffPeakDay(at time.Time) bool {
	if t.seller != "deepseek" || at.Before(deepSeekWeekends) {
		return false
	}
	day := at.UTC().Weekday()
	return day == time.Saturday || day == time.Sunday
}

// billable gives the counts as the seller bills them.
func (r *reckoning) billable() Counts {
	counts := r.call.Counts
	switch {
	case r.seller == "google" && strings.HasPrefix(r.model, "gemini-2") && !r.call.Summed:
		// Before Gemini 3, a grounded prompt is one charge, however many queries it makes.
		counts[WebSearches] = min(counts[WebSearches], 1)
	case r.seller == "groq" && counts[AudioSeconds] > 0:
		counts[AudioSeconds] = max(counts[AudioSeconds], 10)
	}
	return counts
}

// isPlain reports whether a unit with no rate of its own truly costs what other tokens do.
// Google lists a rate for audio input only where it differs, and a model that
// reads or makes only one medium has that medium's price as its plain one.
func (t *Tariff) isPlain(u Unit) bool {
	is := func(word string) bool { return strings.Contains(t.model, word) }
	switch u {
	case InputAudio:
		return t.seller == "google" || is("transcribe") || is("translate")
	case OutputAudio:
		return is("tts") || is("translate")
	case OutputImage:
		return strings.HasPrefix(t.model, "gpt-image")
	default:
		return false
	}
}
