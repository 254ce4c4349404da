package term

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Containers and Windows have no zone files.

	"github.com/agentcol/agentcol/internal/query"
)

// ParsePeriod reads the bounds of a period and its time zone, any of which may be empty.
func ParsePeriod(since, until, zone string, now time.Time) (p query.Period, err error) {
	p.Zone, err = parseZone(zone)
	if err != nil {
		return p, err
	}
	p.Since, err = ParseTime(since, now, p.Zone)
	if err != nil {
		return p, fmt.Errorf("since: %w", err)
	}
	p.Until, err = ParseTime(until, now, p.Zone)
	if err != nil {
		return p, fmt.Errorf("until: %w", err)
	}
	if until != "" && p.Since.After(p.Until) {
		return p, errors.New("the period's start (since) is after its end (until)")
	}
	return p, nil
}

func parseZone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "local") {
		return time.Local, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, errors.New("tz: want a time zone's name, such as Europe/Berlin, UTC or local")
	}
	return zone, nil
}

// ParseTime reads a time as people give it: an age before now, a date in zone, or RFC 3339. No text is the zero time.
func ParseTime(text string, now time.Time, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if age, err := ParseAge(text); err == nil {
		return now.Add(-age), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("want an age (90m, 7d), a date (2027-01-31) or a time with its zone (2027-01-31T09:00:00Z)")
}

var daysPattern = regexp.MustCompile(`^(\d{1,4})([dw])$`)

// ParseAge reads a positive Go duration, or whole days or weeks.
func ParseAge(text string) (time.Duration, error) {
	if m := daysPattern.FindStringSubmatch(text); m != nil {
		n, _ := strconv.Atoi(m[1])
		text = strconv.Itoa(n*map[string]int{"d": 24, "w": 7 * 24}[m[2]]) + "h"
	}
	age, err := time.ParseDuration(text)
	if err != nil || age <= 0 {
		return 0, errors.New("want an age above zero, such as 90m, 12h, 30d or 2w")
	}
	return age, nil
}
