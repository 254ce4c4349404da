package redact

import (
	"cmp"
	"slices"
	"strings"
)

// A span is a stretch of text to replace.
type span struct {
	start, end int
	kind       Kind
	with       string // Mask if empty
}

// rules selects the rules that some places are exempt from.
type rules struct {
	random, patterns bool
	// opaque keeps JSON in base64, as a page token is.
	opaque    bool
	pii       kindSet
	originals []string
}

func (c *cleaner) rulesAt(at place) rules {
	if at.role == roleKey { // keys are cached across records
		return rules{random: true, patterns: true, pii: c.pii}
	}
	return rules{random: !at.allowed, opaque: at.allowed, patterns: true, pii: c.pii, originals: c.originals}
}

// maskText replaces each secret in s, taken as plain text.
func (c *cleaner) maskText(s string, at place) string {
	if s == "" {
		return s
	}
	spans := c.findSecrets(s, c.rulesAt(at))
	if c.scanner.asks && at.role != roleKey {
		c.notes |= asked
	}
	if len(spans) == 0 {
		return s
	}
	for _, sp := range spans {
		c.count(sp.kind, s[sp.start:sp.end])
	}
	return replace(s, spans)
}

// replace applies spans that are in order and do not overlap.
func replace(s string, spans []span) string {
	size := len(s)
	for _, sp := range spans {
		size += len(cmp.Or(sp.with, Mask)) - (sp.end - sp.start)
	}
	var b strings.Builder
	b.Grow(size)
	done := 0
	for _, sp := range spans {
		b.WriteString(s[done:sp.start])
		b.WriteString(cmp.Or(sp.with, Mask))
		done = sp.end
	}
	b.WriteString(s[done:])
	return b.String()
}

// findSecrets returns what to replace in s, in order. The result is valid until the next call.
func (c *cleaner) findSecrets(s string, use rules) (found []span) {
	// A fault in a rule must cost one value, and not the collector: its sender would bring it again after each restart.
	defer func() {
		if recover() != nil {
			found = []span{{0, len(s), SecretField, c.drop(Unreadable)}}
		}
	}()
	sc := &c.scanner
	sc.Redactor, sc.rules, sc.spans = c.Redactor, use, sc.spans[:0]
	sc.scan(s)
	if sc.escaped || sc.stringQuote != 0 && (sc.named || sc.commandEnd > 0 || use.pii != 0) || sc.named && endsLinesWithCR(s) {
		sc.scanUnescaped(s)
	}
	if len(sc.spans) < 2 {
		return sc.spans
	}
	slices.SortStableFunc(sc.spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	merged := sc.spans[:1]
	for _, sp := range sc.spans[1:] {
		last := &merged[len(merged)-1]
		if sp.start >= last.end {
			merged = append(merged, sp)
			continue
		}
		if sp.end > last.end || last.kind == Blob && sp.kind != Blob {
			last.with = ""
		}
		last.end, last.kind = max(last.end, sp.end), min(last.kind, sp.kind)
	}
	return merged
}

// A scanner finds secrets in text. Its rules report spans that may overlap.
type scanner struct {
	*Redactor
	rules rules
	spans []span
	progress
	classes classCache

	plain   []byte  // the text with its escapes decoded
	origins []int32 // for each byte of plain, its index in the text
}

// progress is what a scanner knows of the text so far.
type progress struct {
	// escaped is set on meeting an escape that could hide a secret, and named on a secret's name.
	escaped, named bool
	// asks is set if the text is a command that prints a secret.
	asks bool
	// stringQuote is the quote around the first string met that has an escaped line break, tab or quote.
	stringQuote byte
	// Each of these is how far a rule has read. It does not start again before that, which keeps a scan linear.
	valueEnd, mentionEnd, collectionEnd, columnsEnd, nearbyEnd, objectEnd, tagEnd, commandStart, commandEnd, requestEnd int
	// publicEnd is the end of a certificate, whose lines are not judged as random runs.
	publicEnd int
	// row is the last line that was taken for a table's.
	row        line
	namesInRow int
	// settingEnd is the end of the last row that was tried as a setting, and inSettings says whether it was one.
	settingEnd int
	inSettings bool
	// headingStart and tableEnd bound the last table whose column was read.
	headingStart, tableEnd int
}

func (sc *scanner) classOf(name string) class { return sc.classes.of(sc.Redactor, name) }

func (sc *scanner) add(start, end int, kind Kind) {
	sc.spans = append(sc.spans, span{start: start, end: end, kind: kind})
}

// Prose is passed over a block at a time. A secret either has one of a few
// telltale characters, or is a run of at least minRun token characters and so fills a block.
const (
	block  = 8
	minRun = 2 * block
)

// weights makes either case add up to block.
var weights = func() (t [256]uint8) {
	for c := range t {
		if charsets[c]&runChar != 0 {
			t[c] = 1
		}
	}
	for _, c := range []byte("-/:=>@$&\\%\x1b" + wideColon[2:]) {
		t[c] = block
	}
	return t
}()

// nextStop returns the next index from i at which a rule could apply.
func nextStop(s string, i int) int {
	for ; i+block <= len(s); i += block {
		b, w := s[i:i+block], &weights
		sum := w[b[0]] + w[b[1]] + w[b[2]] + w[b[3]] + w[b[4]] + w[b[5]] + w[b[6]] + w[b[7]]
		if sum < block {
			continue
		}
		if sum == block && w[b[0]] == 1 && w[b[1]] == 1 {
			return i
		}
		break
	}
	for i < len(s) && weights[s[i]] < block {
		i++
	}
	return i
}

func (sc *scanner) scan(s string) {
	sc.progress = progress{}
	for from := 0; ; {
		i := nextStop(s, from)
		if i == len(s) {
			break
		}
		next := i + 1
		switch s[i] {
		case ':':
			if strings.HasPrefix(s[i:], "://") {
				sc.urlPassword(s, i+len("://"))
			} else if end, ok := sc.dataURL(s, i); ok {
				next = end
			} else {
				sc.pair(s, i)
				sc.pgpass(s, i)
				sc.login(s, i)
			}
		case '=':
			sc.pair(s, i)
		case '@':
			sc.addressPassword(s, i)
		case '$':
			next = sc.passwordHash(s, i)
		case wideColon[2]:
			if strings.HasSuffix(s[:next], wideColon) {
				sc.pair(s, next-len(wideColon))
			}
		case '>':
			sc.element(s, i)
		case '\\':
			sc.home(s, i)
			fallthrough
		case '%', '&', '\x1b':
			sc.noteEscape(s, i)
		default:
			next = sc.run(s, back(s, i, runChar, i-from), skip(s, i, runChar))
		}
		from = next
	}
	sc.valueEnd, sc.collectionEnd = 0, 0
	sc.followCues(s)
	sc.personal(s)
	sc.copies(s)
	if sc.rules.patterns {
		for _, re := range sc.patterns {
			for _, m := range re.FindAllStringIndex(s, -1) {
				if !isMask(s[m[0]:m[1]]) {
					sc.add(m[0], m[1], Pattern)
				}
			}
		}
	}
}

// run applies the rules for a run of token characters, and returns where to go on.
func (sc *scanner) run(s string, start, end int) int {
	if end, ok := sc.blob(s, start, end); ok {
		return end
	}
	first := start + escapeTail(s, start)
	rest := first // where the text not yet claimed by a rule begins
	for i := start; i < end; {
		secretEnd, kind, ok := providerAt(s, i)
		switch {
		case ok:
			ok = kind != Random || !sc.rules.opaque && !sc.isPublic(s, first, end)
		case strings.HasPrefix(s[i:], "-----"):
			secretEnd, ok = pemAt(s, i)
			sc.publicEnd = max(sc.publicEnd, certificateEnd(s, i))
			kind = PrivateKey
		case s[i] == '/':
			sc.home(s, i)
		}
		switch {
		case ok:
			sc.randomRuns(s, rest, i)
			sc.add(i, secretEnd, kind)
			i, rest = secretEnd, secretEnd
		case i < first:
			i = first
		case is(s, i, alnum):
			i = skip(s, i, alnum)
		default:
			i++
		}
	}
	sc.randomRuns(s, rest, end)
	if s[start] == '-' && is(s, skipAny(s, start, "-"), letter) && rest < end {
		sc.option(s, start, end)
		sc.command(s, start)
	}
	if s[start:end] == "/p" {
		sc.command(s, start)
	}
	return max(rest, end)
}
