package event

import (
	"errors"
	"math"
	"strings"
	"time"
)

var (
	errTimestamp = errors.New("must be RFC 3339, such as 2026-01-02T15:04:05Z, or epoch seconds, ms, µs or ns")
	errNoZone    = errors.New("has no time zone: add Z or an offset, such as +02:00")
	errTimeRange = errors.New("is not between 1970 and 2262")
)

// parseTimestamp gives nanoseconds since the epoch, or 0 for the values that
// stand for "no time": 0 and Go's zero time.
func parseTimestamp(f field) (int64, error) {
	if f.kind == kindString {
		return parseDate(strings.TrimSpace(f.text))
	}
	x, ok := f.float()
	if !ok {
		return 0, errTimestamp
	}
	// The ranges of the units do not overlap for any date after 1973.
	unit := int64(1e9)
	for limit := 1e11; x >= limit && unit > 1; limit *= 1000 {
		unit /= 1000
	}
	if x < 0 || x*float64(unit) >= math.MaxInt64-1e9 {
		return 0, errTimeRange
	}
	if f.kind == kindInt {
		return f.n * unit, nil
	}
	// A double holds today's time to a microsecond; the rest is noise.
	whole, fraction := math.Modf(x)
	return int64(whole)*unit + int64(math.Round(fraction*float64(unit)/1000))*1000, nil
}

func parseDate(text string) (int64, error) {
	const dateTime = "2006-01-02T15:04:05"
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, dateTime + "Z0700", dateTime + "Z07"} {
		switch t, err := time.Parse(layout, text); {
		case err != nil:
		case t.IsZero():
			return 0, nil
		case t.Unix() < 0 || t.Unix() >= math.MaxInt64/int64(time.Second):
			return 0, errTimeRange
		default:
			return t.UnixNano(), nil
		}
	}
	if _, err := time.Parse(dateTime, text); err == nil {
		return 0, errNoZone
	}
	return 0, errTimestamp
}
