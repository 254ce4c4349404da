package redact

import (
	"hash/fnv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A sample is one entry of a file in testdata/labelled: a line "=== name", then its text. «kind» or «kindLENGTH» there
// stands for a made-up value, so that no file holds what a secret scanner would report; «=text» stands for the text.
// In secrets-*.txt every made-up value must go. In harmless-*.txt the whole text must stay.
type sample struct {
	name, text string
	values     []string
}

var (
	slot      = regexp.MustCompile(`«(?:=([^»]*)|([a-z]+)(\d*))»`)
	alphabets = map[string]string{
		"digits": "123456789",
		"hex":    "0123456789abcdef",
		"upper":  "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567",
		"lownum": "abcdefghijklmnopqrstuvwxyz0123456789",
		"alnum":  "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789",
		"base":   "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
	}
	passwordWords = strings.Fields("walnut heron quartz velvet tundra maple falcon ember cobalt juniper otter saffron glacier plum")
)

func madeUp(rng *rand.Rand, kind string, length int) string {
	word := func() string { return passwordWords[rng.IntN(len(passwordWords))] }
	title := func() string { w := word(); return strings.ToUpper(w[:1]) + w[1:] }
	hex := func(n int) string { return madeUp(rng, "hex", n) }
	switch kind {
	case "pw":
		return title() + madeUp(rng, "digits", 2) + word()
	case "sym":
		return title() + string("!#%*^@$"[rng.IntN(7)]) + madeUp(rng, "digits", 1) + word() + "!"
	case "low":
		return word() + word()
	case "phrase":
		return word() + " " + word() + " " + madeUp(rng, "digits", 2) + " " + word()
	case "uuid":
		return hex(8) + "-" + hex(4) + "-4" + hex(3) + "-a" + hex(3) + "-" + hex(12)
	}
	value := make([]byte, length)
	for i := range value {
		value[i] = alphabets[kind][rng.IntN(len(alphabets[kind]))]
	}
	return string(value)
}

func readSamples(t testing.TB, file string, seed uint64) []sample {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var samples []sample
	for _, entry := range strings.Split(strings.TrimSuffix(string(data), "\n"), "\n=== ")[1:] {
		name, text, _ := strings.Cut(entry, "\n")
		hash := fnv.New64a()
		hash.Write([]byte(name))
		rng := rand.New(rand.NewPCG(seed, hash.Sum64()))
		s := sample{name: name}
		s.text = slot.ReplaceAllStringFunc(text, func(match string) string {
			parts := slot.FindStringSubmatch(match)
			if parts[2] == "" {
				return parts[1]
			}
			length, _ := strconv.Atoi(parts[3])
			s.values = append(s.values, madeUp(rng, parts[2], length))
			return s.values[len(s.values)-1]
		})
		samples = append(samples, s)
	}
	return samples
}

// leaks reports whether out shows four characters in a row of a made-up value, other than those that the rest of the
// text or a marker has too.
func (s sample) leaks(out string) bool {
	rest := s.text + "[REDACTED]"
	for _, value := range s.values {
		rest = strings.ReplaceAll(rest, value, "")
	}
	for _, value := range s.values {
		for i := 0; i+4 <= len(value); i++ {
			if piece := value[i : i+4]; strings.Contains(out, piece) && !strings.Contains(rest, piece) {
				return true
			}
		}
	}
	return false
}

func TestLabelledSets(t *testing.T) {
	r, err := New(Options{Mask: true})
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob("testdata/labelled/*.txt")
	for _, file := range files {
		samples, right := readSamples(t, file, 1), 0
		for _, s := range samples {
			out := r.String(s.text)
			wrong := out != s.text
			if strings.Contains(file, "secrets") {
				wrong = s.leaks(out)
			}
			if wrong {
				t.Logf("%s: %q", s.name, out)
			} else {
				right++
			}
		}
		t.Logf("%s: %d of %d right", file, right, len(samples))
	}
}
