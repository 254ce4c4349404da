package cli

import "testing"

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
