package cli

import (
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/term"
)

func TestParseTime(t *testing.T) {
	now := time.Date(2027, 1, 31, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"90m": "01-31 10:30", "7d": "01-24 12:00", "2w": "01-17 12:00", "2027-01-02": "01-02 00:00", "2027-01-02T09:00:00+02:00": "01-02 07:00",
		"": "", "7": "", "-1h": "", "0d": "", "01/02/2027": "", "2027-01-02T09:00:00": "",
	} {
		got, err := term.ParseTime(text, now)
		if (err != nil) != (want == "") || (err == nil && got.UTC().Format("01-02 15:04") != want) {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, want)
		}
	}
}

func TestSizeFlag(t *testing.T) {
	for text, want := range map[string]int64{"500MB": 500e6, "1.5 GiB": 3 << 29, "2g": 2e9, "500": 0, "1,5GB": 0, "0MB": 0, "-1GB": 0, "9EiB": 0} {
		var got int64
		if err := sizeFlag(&got).Set(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestSpreadsheetText(t *testing.T) {
	for name, want := range map[string]string{"gpt-4o": "gpt-4o", "=1+1": "'=1+1", "\t@x": "'@x", "-2": "'-2", "a;+b": "a;'+b", "a\n=b": "a =b", "": ""} {
		if got := spreadsheetText(name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestShortRefs_StayApart(t *testing.T) {
	const a, b, c = "0123456789abcdef0123456789abcde0", "0123456789abcdef0123456789abcde1", "f123456789abcdef0123456789abcdef"
	short := shortRefs([]string{a, b, a, c, c}, func(ref string) string { return ref })
	if short(a) != a || short(b) != b || short(c) != c[:13] {
		t.Errorf("got %s, %s and %s", short(a), short(b), short(c))
	}
}
