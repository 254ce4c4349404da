package redact

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCut_KeepsBothEnds(t *testing.T) {
	text := "start " + strings.Repeat("é ", 5000) + "Error: disk full"
	r := mustNew(t, Options{Mask: true, MaxValueLen: 2000})
	once := r.String(text)
	twice := mustNew(t, Options{Mask: true, MaxValueLen: 1000}).String(once)
	for out, limit := range map[string]int{once: 2000, twice: 1000} {
		got := splitCut(out)
		head, tail := utf8.RuneCountInString(got.head), utf8.RuneCountInString(got.tail)
		if !strings.HasPrefix(text, got.head) || !strings.HasSuffix(text, got.tail) || head != limit*3/4 || tail != limit/4 ||
			head+tail+int(got.missing) != utf8.RuneCountInString(text) || r.String(out) != out {
			t.Errorf("limit %d: kept %d and %d, and counted %d", limit, head, tail, got.missing)
		}
	}
	small := mustNew(t, Options{Mask: true, MaxValueLen: 200})
	if want := text[:prefixLen(text, 200)] + "…(+9822)"; small.String(text) != want || small.String(once) != want {
		t.Errorf("a small limit gave %q and %q", small.String(text), small.String(once))
	}
	if got := mustNew(t, Options{MaxValueLen: 1000}).String(strings.Repeat("a", 1500) + "…(+7)"); got != strings.Repeat("a", 1000)+"…(+507)" {
		t.Errorf("a text whose end was lost before ends in %q", got[990:])
	}
}

func TestCut_SettlesWhereverItFalls(t *testing.T) {
	rng, r := rand.New(rand.NewPCG(7, 8)), mustNew(t, Options{Mask: true, MaxValueLen: minTailed})
	for range 500 {
		var text strings.Builder
		for text.Len() < 2*minTailed {
			text.WriteString(randomText(rng) + " " + testKey + " ")
		}
		checkString(t, r, text.String())
		if out := r.String(text.String()); strings.Contains(out, testKey[len(testKey)-8:]+" "+testKey[:3]) || strings.Contains(out, testKey) {
			t.Fatalf("the key survived in %q", out)
		}
	}
}

func TestIncomplete(t *testing.T) {
	for text, want := range map[string][2]bool{
		"ls -l":                         {false, false},
		"make: *** [all] Error 1 *****": {false, false},
		`{"path":"/home/***/a"}`:        {true, false},
		`"C:\\Users\\***\\a"`:           {true, false},
		`/home/***/a password=***`:      {true, true},
		"abc…(+3)":                      {true, true},
		`["abc\u2026(+3)"]`:             {true, true},
		"see [image/png, 3.0 MB]":       {true, true},
	} {
		if got := [2]bool{Incomplete(text, false), Incomplete(text, true)}; got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
