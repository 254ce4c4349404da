package redact

import (
	"embed"
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A sample is one entry of a file in testdata/labelled: a line "=== name", then its text. «kind» or «kindLENGTH» there
// stands for a made-up value, so that no file holds what a secret scanner would report; «=text» stands for the text.
// In secrets-*.txt every made-up value must go. In harmless-*.txt the whole text must stay.
type sample struct {
	file, name, text string
	values           []string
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
	madeUpWords = strings.Fields("walnut heron quartz velvet tundra maple falcon ember cobalt juniper otter saffron glacier plum")
)

func madeUp(rng *rand.Rand, kind string, length int) string {
	word := func() string { return madeUpWords[rng.IntN(len(madeUpWords))] }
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

//go:embed testdata/labelled/*.txt
var labelledFiles embed.FS

var labelled = sync.OnceValue(func() []sample { return readAllSamples(1) })

func readAllSamples(seed uint64) (all []sample) {
	files, _ := fs.Glob(labelledFiles, "testdata/labelled/*.txt")
	for _, file := range files {
		all = append(all, readSamples(file, seed)...)
	}
	return all
}

func readSamples(file string, seed uint64) (samples []sample) {
	data, _ := labelledFiles.ReadFile(file)
	for _, entry := range strings.Split(strings.TrimSuffix(string(data), "\n"), "\n=== ")[1:] {
		name, text, _ := strings.Cut(entry, "\n")
		hash := fnv.New64a()
		hash.Write([]byte(name))
		rng := rand.New(rand.NewPCG(seed, hash.Sum64()))
		s := sample{file: path.Base(file), name: name}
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

func (s sample) isSecret() bool { return strings.HasPrefix(s.file, "secrets") }

// eachLine rewrites a text line by line, as a tool that shows a file does.
func eachLine(format string) func(string) string {
	return func(text string) string {
		lines := strings.Split(text, "\n")
		for i, l := range lines {
			lines[i] = fmt.Sprintf(format, i+8, l)
		}
		return strings.Join(lines, "\n")
	}
}

// wrappings are the forms in which an agent meets a text.
var wrappings = map[string]func(string) string{
	"as written":     func(s string) string { return s },
	"in JSON twice":  func(s string) string { return `{"result":` + encode(`{"content":`+encode(s, 1)+`}`, 1) + `}` },
	"in quoted JSON": func(s string) string { return `the tool said {"content":` + encode(s, 1) + `} and stopped` },
	"among lines":    func(s string) string { return "Here it is.\n\n" + s + "\n\nThat is all." },
	"with CRLF":      func(s string) string { return strings.ReplaceAll(s+"\n", "\n", "\r\n") },
	"by cat -n":      eachLine("%6d\t%s"),
	"with arrows":    eachLine("%6d→%s"),
	"by grep -n":     eachLine("deploy/notes.txt:%d:%s"),
	"in a diff":      eachLine("+%[2]s"),
}

// TestLabelledSets scores the secrets and the harmless texts in each wrapping, with several draws of the made-up values.
func TestLabelledSets(t *testing.T) {
	const draws, least = 5, 0.98
	r := defaults(t)
	for _, form := range slices.Sorted(maps.Keys(wrappings)) {
		right, all, shown := map[string]int{}, map[string]int{}, map[string]bool{}
		for seed := range uint64(draws) {
			for _, s := range readAllSamples(seed + 1) {
				s.text = wrappings[form](s.text)
				out := r.String(s.text)
				set, _, _ := strings.Cut(s.file, "-")
				all[set]++
				if s.isSecret() && !s.leaks(out) || !s.isSecret() && out == s.text {
					right[set]++
				} else if !shown[s.name] {
					shown[s.name] = true
					t.Logf("%s, %s: %q", form, s.name, out)
				}
			}
		}
		for _, set := range slices.Sorted(maps.Keys(all)) {
			t.Logf("%s, %s: %d of %d right", form, set, right[set], all[set])
			if float64(right[set]) < least*float64(all[set]) {
				t.Errorf("%s, %s: want %v%%", form, set, 100*least)
			}
		}
	}
}

func TestTable_ReadsAnyLineEnd(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		in := strings.ReplaceAll("user,password,team\nann,%s,ops\nbob,%s,web\n", "\n", end)
		equal(t, defaults(t).String(fmt.Sprintf(in, "walnutheron", "plumotter")), fmt.Sprintf(in, Mask, Mask))
	}
}
