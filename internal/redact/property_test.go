package redact

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

// checkString asserts what must hold of any input.
func checkString(t *testing.T, r *Redactor, in string) {
	t.Helper()
	c := r.cleaner()
	out := in
	c.whole(func() { out = c.clean(out, place{}) })
	if stats := c.release(); stats.Dropped[Unsettled]+stats.Dropped[Unreadable] > 0 {
		t.Fatalf("limit %d: %q was dropped: %v", r.maxLen, in, stats.Dropped)
	}
	if !utf8.ValidString(out) {
		t.Fatalf("limit %d: %q gave invalid UTF-8 %q", r.maxLen, in, out)
	}
	if again := r.String(out); again != out {
		t.Fatalf("limit %d: %q gave %q, then %q", r.maxLen, in, out, again)
	}
	if opensJSON(in) && json.Valid([]byte(in)) && !json.Valid([]byte(out)) {
		t.Fatalf("limit %d: JSON %q gave %q", r.maxLen, in, out)
	}
}

func redactors(t testing.TB) (all []*Redactor) {
	for _, limit := range []int{0, 1, 7, 33, 200, minTailed} {
		all = append(all, mustNew(t, Options{Mask: true, MaxValueLen: limit}))
	}
	return append(all, mustNew(t, Options{MaxValueLen: 9}), mustNew(t, Options{Mask: true, PII: kindNames[Email:]}))
}

// randomText joins pieces of the table tests' inputs, cut anywhere.
func randomText(rng *rand.Rand) string {
	var b strings.Builder
	for range 1 + rng.IntN(4) {
		s := expand(maskedCases[rng.IntN(len(maskedCases))][0])
		if n := rng.IntN(6); n == 0 {
			s = keptCases[rng.IntN(len(keptCases))]
		} else if n < 4 {
			s = labelled()[rng.IntN(len(labelled()))].text
		}
		s = clip(s, 0, 300)
		if rng.IntN(2) == 0 {
			from := rng.IntN(len(s))
			s = s[from : from+rng.IntN(len(s)-from+1)]
		}
		b.WriteString(s + []string{"", " ", "\n"}[rng.IntN(3)])
	}
	return b.String()
}

func randomValue(rng *rand.Rand, depth int) any {
	switch n := rng.IntN(7); {
	case rng.IntN(4) == 0:
		return []string{"password", "--password", "mysql", "-pabc123", "Secret", "Maple8Snow31", "/home/al/x", testHex}[rng.IntN(8)]
	case depth == 0 || n < 2:
		return randomText(rng)
	case n == 2:
		return rng.Int64()
	case n == 3:
		return []any{randomValue(rng, depth-1), randomValue(rng, depth-1), randomValue(rng, 0)}
	case n == 4:
		b, _ := json.Marshal(randomValue(rng, depth-1))
		return string(b)
	}
	return randomMap(rng, depth-1)
}

func randomMap(rng *rand.Rand, depth int) map[string]any {
	keys := []string{"api_key", "properties", "type", "run_id", "user.id", "agentcol.input", "pwd", "name", "value", "kind", "data", "token", "command", "args", testKey, testHex, Mask, randomText(rng)}
	m := map[string]any{}
	for range rng.IntN(5) {
		m[keys[rng.IntN(len(keys))]] = randomValue(rng, depth)
	}
	return m
}

func TestString_Properties(t *testing.T) {
	rng, all := rand.New(rand.NewPCG(1, 2)), redactors(t)
	for range 4000 {
		doc, _ := json.Marshal(randomValue(rng, 3))
		r := all[rng.IntN(len(all))]
		checkString(t, r, randomText(rng))
		checkString(t, r, string(doc))
	}
}

func TestTraces_SecondPassChangesNothing(t *testing.T) {
	rng, all := rand.New(rand.NewPCG(3, 4)), redactors(t)
	for range 3000 {
		r, raw := all[rng.IntN(len(all))], randomMap(rng, 3)
		td, span := spanWith(t, raw)
		r.Traces(td)
		first := span.Attributes().AsRaw()
		stats := r.Traces(td)
		changes("", first, span.Attributes().AsRaw(), func(path string, before, after any) {
			t.Fatalf("limit %d: a second pass made %q of %q at %s", r.maxLen, after, before, path)
		})
		if stats != (Stats{}) {
			t.Fatalf("limit %d: a second pass counted %+v on %q", r.maxLen, stats, first)
		}
	}
}

func TestString_AFailingRuleCostsOneValue(t *testing.T) {
	r := defaults(t)
	r.cues.add("poison", func(*scanner, string, int, int) { panic("out of range") })
	got, stats := cleanAttrs(t, r, map[string]any{"a": "poison " + testKey, "b": "fine " + testKey})
	equal(t, got, map[string]any{"a": Dropped, "b": "fine ***"})
	equal(t, stats.Dropped[Unreadable], int64(1))
}

func TestString_NoPartOfAKeySurvivesAnyLimit(t *testing.T) {
	in, masked := "😀 says "+testKey+" 😀 end", "😀 says *** 😀 end"
	for limit := 1; limit < len(in); limit++ {
		body := splitCut(mustNew(t, Options{Mask: true, MaxValueLen: limit}).String(in)).head
		if !strings.HasPrefix(masked, body) || !utf8.ValidString(body) {
			t.Errorf("limit %d: %q", limit, body)
		}
	}
}

func TestString_RandomRuns(t *testing.T) {
	const lowers, digits, tries = "abcdefghijklmnopqrstuvwxyz", "0123456789", 5000
	uppers := strings.ToUpper(lowers)
	r, rng := defaults(t), rand.New(rand.NewPCG(5, 6))
	for _, c := range []struct {
		alphabet     string
		length, miss int // the most of the tries that may leave 12 characters
	}{
		{digits + "abcdef", 48, 0},
		{digits + lowers + uppers, 32, 0},
		{digits + lowers, 32, 2},
		{digits[2:8] + uppers, 32, 10},
		{lowers + uppers, 32, 10},
		{lowers, 32, 150},
		{digits + lowers + uppers + "-_", 32, 25},
		{digits + lowers + uppers + "-_", 43, 2},
		{digits + lowers + uppers + "+/", 40, 10},
		{digits + lowers + uppers + "+/", 88, 10},
	} {
		missed, example := 0, ""
		for range tries {
			secret := make([]byte, c.length)
			for i := range secret {
				secret[i] = c.alphabet[rng.IntN(len(c.alphabet))]
			}
			if out := r.String(string(secret)); len(strings.ReplaceAll(out, Mask, "")) >= 12 {
				missed, example = missed+1, out
			}
		}
		t.Logf("%d of %s: %d of %d missed %s", c.length, c.alphabet, missed, tries, example)
		if missed > c.miss {
			t.Errorf("want at most %d", c.miss)
		}
	}
}

func FuzzString(f *testing.F) {
	for i, c := range maskedCases {
		f.Add(expand(c[0]), uint8(i))
	}
	for i, s := range keptCases {
		f.Add(clip(s, 0, 200), uint8(i))
	}
	for i, s := range labelled() {
		f.Add(s.text, uint8(i))
	}
	all := redactors(f)
	f.Fuzz(func(t *testing.T, in string, which uint8) {
		r := all[int(which)%len(all)]
		checkString(t, r, in)
		checkString(t, r, encode(in, 1))
		if out := r.String(in + " " + testKey); r.mask && strings.Contains(out, testKey) {
			t.Fatalf("%q hid the key after it: %q", in, out)
		}
	})
}

// A rule is most likely to read too far where a text stops short, as a cut or a stream's chunk does.
func TestString_EveryStartAndEnd(t *testing.T) {
	r := mustNew(t, Options{Mask: true, PII: kindNames[Email:]})
	for _, s := range labelled() {
		for i := range s.text {
			checkString(t, r, s.text[:i])
			checkString(t, r, s.text[i:])
		}
	}
}
