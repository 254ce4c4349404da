package term_test

import (
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/term"
)

func TestParseTime(t *testing.T) {
	now := time.Date(2027, 1, 31, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"90m": "01-31 10:30", "7d": "01-24 12:00", "2w": "01-17 12:00", "2027-01-02": "01-02 00:00", "2027-01-02T09:00:00+02:00": "01-02 07:00",
		"7": "", "-1h": "", "0d": "", "01/02/2027": "", "2027-01-02T09:00:00": "",
	} {
		got, err := term.ParseTime(text, now, time.UTC)
		if (err != nil) != (want == "") || (err == nil && got.UTC().Format("01-02 15:04") != want) {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, want)
		}
	}
}

func TestParsePeriod(t *testing.T) {
	p, err := term.ParsePeriod("2027-07-01", "", "America/New_York", time.Now())
	if got := p.Since.UTC().Format(time.RFC3339); err != nil || got != "2027-07-01T04:00:00Z" || !p.Until.IsZero() {
		t.Errorf("got %s to %v, %v", got, p.Until, err)
	}
	for _, bad := range [][3]string{{"2027-07-02", "2027-07-01", ""}, {"", "", "Mars/Olympus"}, {"", "soon", ""}} {
		if _, err := term.ParsePeriod(bad[0], bad[1], bad[2], time.Now()); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
