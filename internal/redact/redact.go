// Package redact masks secrets in telemetry and bounds the length of its strings.
//
// A string that is a JSON document is taken apart, so that keys can be judged
// and the result is JSON again; any other string is scanned as text. Both take
// time linear in the input and allocate nothing when there is nothing to change.
// A string that did change is cleaned again until it stops changing, which is
// why a second pass over any output is a no-op.
//
// Most secrets are found by a name. names.go gives a name its class, and
// looks.go says how much a value must look like a secret under that class.
// The other rules only find which value belongs to which name: pairs.go after a
// separator; mentions.go, from a word in cues.go, in records, tables, code and
// sentences; commands.go in commands; siblings.go in data; and printed.go in
// what a command prints. Where one of them is unsure, it asks for the weaker class.
package redact

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

const (
	// Mask stands where a secret was.
	Mask = "***"
	// Dropped stands where a value could not be cleaned.
	Dropped = "(dropped by redact)"
	// MaxDepth is how many maps and lists may enclose a value, in attributes
	// and in the JSON they hold taken together.
	MaxDepth = 128
	// MaxEncodings is how many times over a value may be JSON-encoded.
	MaxEncodings = 8

	// maxRounds bounds the cleanings of one string. Masking, cutting and
	// confirming take one each; only a pattern that feeds on its own mask needs more.
	maxRounds = 8
)

// Options configures a Redactor. The zero value only repairs invalid UTF-8.
type Options struct {
	// Mask turns masking on.
	Mask bool
	// ExtraKeys are substrings of key names whose values are secret.
	ExtraKeys []string
	// ExtraPatterns are regular expressions whose matches are secret.
	ExtraPatterns []string
	// AllowedKeys are key names exempt from the key and random-run rules.
	AllowedKeys []string
	// PII names the kinds of personal data to mask: email, card, phone and iban.
	PII []string
	// PseudonymKey, if set, makes pseudonyms that only its holder can work out.
	PseudonymKey string
	// MaxValueLen is the most characters a string keeps; 0 keeps all.
	MaxValueLen int
	// AfterSecret, if set, is given the attributes of each span in which more than a home's name was masked.
	AfterSecret func(pcommon.Map)
}

// A Redactor cleans telemetry in place. It is safe for concurrent use.
type Redactor struct {
	mask         bool
	maxLen       int
	extraKeys    [][]byte        // folded
	allowed      map[string]bool // folded
	patterns     []*regexp.Regexp
	pii          kindSet
	pseudonymKey []byte
	afterSecret  func(pcommon.Map)
	cues         *cues
	memory       memory
	cleaners     sync.Pool
}

// New checks the options, naming them in errors as the processor's settings.
func New(o Options) (*Redactor, error) {
	r := &Redactor{mask: o.Mask, maxLen: o.MaxValueLen, allowed: map[string]bool{}, pseudonymKey: []byte(o.PseudonymKey)}
	r.afterSecret = o.AfterSecret
	r.cues, r.memory = newCues(o.ExtraKeys), newMemory(r)
	r.cleaners.New = func() any { return &cleaner{Redactor: r, keys: keyCache{}, lastKey: &keyInfo{}} }
	var errs []error
	if o.MaxValueLen < 0 {
		errs = append(errs, errors.New("max_value_len is negative; use 0 for no limit"))
	}
	for i, k := range o.ExtraKeys {
		folded := fold(nil, k)
		if len(folded) == 0 {
			errs = append(errs, fmt.Errorf("extra_secret_keys[%d] is blank or only separators, so it would match every key", i))
		}
		r.extraKeys = append(r.extraKeys, folded)
	}
	for i, k := range o.AllowedKeys {
		folded := string(fold(nil, k))
		if folded == "" {
			errs = append(errs, fmt.Errorf("allowed_keys[%d] is blank or only separators", i))
		}
		r.allowed[folded] = true
	}
	for i, p := range o.ExtraPatterns {
		re, err := regexp.Compile(p)
		switch {
		case err != nil:
			errs = append(errs, fmt.Errorf("extra_secret_patterns[%d]: %w", i, err))
		case re.MatchString(""):
			errs = append(errs, fmt.Errorf("extra_secret_patterns[%d] matches the empty string", i))
		}
		r.patterns = append(r.patterns, re)
	}
	for i, name := range o.PII {
		kind := slices.Index(kindNames[Email:], name)
		if kind < 0 {
			errs = append(errs, fmt.Errorf("pii[%d] is %q; use email, card, phone or iban", i, name))
			continue
		}
		r.pii |= 1 << (Email + Kind(kind))
	}
	if n := len(o.PseudonymKey); n > 0 && n < minPseudonymKey {
		errs = append(errs, fmt.Errorf("pseudonym_key is shorter than %d characters, so it could be guessed", minPseudonymKey))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return r, nil
}

// String cleans one string as it would a log body.
func (r *Redactor) String(s string) string {
	c := r.cleaner()
	defer c.release()
	c.whole(func() { s = c.clean(s, place{}) })
	return s
}

// A cleaner holds the caches and buffers of one goroutine's use of a Redactor.
type cleaner struct {
	*Redactor
	tally
	scanner  scanner
	keys     keyCache
	lastKey  *keyInfo
	harmless harmlessCache
	// originals are the values that extra_secret_keys hides in the current record.
	originals []string
	// answering is set while a record that asks for a secret is cleaned of the answer.
	answering bool
	// heading is the column that the latest list would give a table, as its first row.
	heading column
	docs    [MaxEncodings]document // one for each level of encoding
}

func (r *Redactor) cleaner() *cleaner { return r.cleaners.Get().(*cleaner) }

func (c *cleaner) release() Stats {
	stats := c.Stats
	c.tally = tally{}
	c.cleaners.Put(c)
	return stats
}

// A place is what a value's surroundings say about how to clean it.
type place struct {
	depth     int32 // enclosing maps and lists
	encodings uint8 // enclosing JSON texts
	role      role
	// allowed turns off the random-run rule.
	allowed bool
	// isID marks the value of a name such as id or sha.
	isID bool
	// label marks a name that others match on, which a small max_value_len must not cut.
	label bool
	// remembered marks the inside of a value whose result is being kept, so that its parts need not be.
	remembered bool
	// inherited is the class of the name that holds the enclosing map or list.
	inherited class
	// peeks counts the enclosing maps whose members were read ahead.
	peeks uint8
	// column holds the secret in each row of a table.
	column column
	// isRow says that a list here is one of those rows, and not the list of them.
	isRow bool
	// program is the command that a list holds the arguments of.
	program *program
}

// clean returns s as valid UTF-8, masked and cut.
func (c *cleaner) clean(s string, at place) string {
	return c.settle(repair(s), at)
}

func repair(s string) string {
	if utf8.ValidString(s) { // several times faster than ToValidUTF8's own check
		return s
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// settle cleans s until it no longer changes. A mask or a cut can bring new
// neighbours together, or make JSON of text.
func (c *cleaner) settle(s string, at place) string {
	for range maxRounds {
		next := c.once(s, at)
		if next == s {
			return s
		}
		s = next
	}
	c.Dropped[Unsettled]++
	return c.cut(cutText{head: Dropped}, at)
}

// once takes s one step towards clean. It cuts only text in which it found
// nothing to mask, so that no cut goes through a secret.
func (c *cleaner) once(s string, at place) string {
	if s == Mask || (!c.mask || c.isOneWord(s) || len(c.originals) == 0 && c.harmless.has(s)) && !c.tooLong(s, at) {
		return s
	}
	if at.role != roleKey && opensJSON(s) && !slices.Contains(c.originals, s) {
		if at.encodings == MaxEncodings {
			return c.drop(TooDeep)
		}
		if out, ok := c.docs[at.encodings].clean(c, s, at); ok {
			return out
		}
	}
	text := splitCut(s)
	if c.mask {
		if head, tail := c.maskText(text.head, at), c.maskText(text.tail, at); head != text.head || tail != text.tail {
			return head + s[len(text.head):len(s)-len(text.tail)] + tail
		}
		start, end := lastPrintedWord(s)
		switch {
		case start < end:
			if out := c.answer(s, start, end, at); out != s {
				return out
			}
		case !at.allowed && !c.scanner.asks && text.head == s && !opensJSON(s):
			c.harmless.add(s)
		}
	}
	if c.exceeds(text, at) {
		c.Truncated++
		return c.cut(text, at)
	}
	return s
}

// isOneWord reports whether s is too short and plain for any rule, as most roles and types are.
func (c *cleaner) isOneWord(s string) bool {
	return len(s) < minRun && skip(s, 0, alnum) == len(s) && setsIn(s)&alnum != alnum && len(c.patterns)+len(c.originals) == 0 && c.pii == 0
}

func (c *cleaner) drop(cause Cause) string {
	c.Dropped[cause]++
	return Dropped
}
