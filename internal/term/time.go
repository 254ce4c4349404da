package term

import (
	"errors"
	"regexp"
	"strconv"
	"time"
)

// ParseTime reads a time as people give it: an age before now, a date in UTC, or RFC 3339.
func ParseTime(text string, now time.Time) (time.Time, error) {
	if age, err := ParseAge(text); err == nil {
		return now.Add(-age), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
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
