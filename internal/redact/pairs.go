package redact

import "strings"

const (
	// maxKeyLen bounds the look back from a separator to the start of its name.
	maxKeyLen = 96
	wideColon = "："
)

// A name is a secret's name as it stands in text, with how it is joined to its value.
type name struct {
	text  string
	start int
	class class
	quote string // as written after the name, with its backslashes
	link  link
}

// A link is what stands between a name and its value. It says much about the language of the text.
type link uint8

const (
	// tight is name=value: a shell, a query, a connection string, a keyword argument.
	tight link = iota
	// spaced is name = value: a settings file, or code.
	spaced
	// colon is name: value: YAML, a header, an object in code, or a sentence.
	colon
	// operator is := or => or ==, which only code has.
	operator
	// apart is white space or markup, after which the value is one word.
	apart
)

// isVariable reports whether the name is set as an environment variable is.
func (n name) isVariable() bool { return n.link == tight && setsIn(n.text)&letter == upper }

// pair masks the value after the separator at sep, if the name before it is a secret's.
func (sc *scanner) pair(s string, sep int) {
	if sep < sc.valueEnd-1 {
		return
	}
	end := back(s, sep, blank, 32)
	for n := 0; n < 2 && among(s, end-1, "]*"); n++ { // env["KEY"], **Password**
		end--
	}
	if byteAt(s, end-1) == '?' && is(s, end-2, blank) { // make's ?=
		end = back(s, end-1, blank, 32)
	}
	quoteEnd := end
	if is(s, end-1, quote) {
		end = backAny(s, end-1, `\`)
	}
	start := back(s, end, keyChar, maxKeyLen)
	if start == end {
		start = back(s, end, wide, maxKeyLen)
	}
	if end-start < 2 && len(sc.extraKeys) == 0 || start == end {
		return
	}
	if n := sc.nameAt(s, start, end); n.class > allowed {
		n.quote = s[end:quoteEnd]
		sc.assignment(s, sep, n)
	}
}

// nameAt judges s[start:end] as a name, together with the word before it, as in "API key".
func (sc *scanner) nameAt(s string, start, end int) name {
	n := name{text: s[start:end], start: start, class: sc.classOf(s[start:end])}
	if tail := escapeTail(s, start); tail > 0 && tail < end-start {
		if cl := sc.classOf(s[start+tail : end]); cl >= n.class {
			n = name{text: s[start+tail : end], start: start + tail, class: cl}
		}
	}
	if n.class > allowed && n.class < holder && byteAt(s, start-1) == ' ' && only(n.text, letter) {
		both := s[back(s, start-1, letter, 16):end]
		if cl := sc.classOf(both); is(both, 0, letter) && (cl < faint || cl > n.class && setsIn(both)&lower != 0) {
			n.class = cl
		}
	}
	sc.named = sc.named || n.class >= likely
	return n
}

// assignment masks what the separator at sep gives to a name.
func (sc *scanner) assignment(s string, sep int, n name) {
	next := sep + 1
	if strings.HasPrefix(s[sep:], wideColon) {
		next = sep + len(wideColon)
	}
	if s[sep] == ':' && strings.HasPrefix(s[next:], "** ") { // **Password:** in Markdown
		next += len("**")
	}
	op := next
	for op < next+2 && (byteAt(s, op) == '=' || byteAt(s, op) == '>' && s[op-1] == '=') {
		op++
	}
	start := skip(s, op, blank)
	switch {
	case s[sep] == ':' && strings.HasSuffix(s[:n.start], "${"):
		sc.fallback(s, sep, n.class)
		return
	case op > next && byteAt(s, n.start-1) == '[' && n.quote == "" && s[next] == '>': // as PHP prints an array
		n.link = apart
	case op > next:
		n.link = operator
		if s[sep] == '=' && s[next] == '=' && n.class < certain {
			return
		}
	case s[sep] != '=':
		n.link = colon
		n.class = classAtColon(s, sep, start, n)
		if n.class <= allowed {
			return
		}
	case among(s, sep-1, " \t?"):
		n.link = spaced
	case start > op && isAssignment(s, start): // PASSWORD= USER=bob
		return
	}
	if n.quote == "" && s[backAny(s, sep, " \t")-1] == ']' && n.link == spaced { // cache[key] = …
		n.class = n.class.weaker()
	}
	switch {
	case n.class == likely && isLogin(s, start, n):
		n.class = holder
	case describersOf(n.text) != nil && n.class < holder && isDescribed(s, start, n), n.text == "PASS" && n.link == colon && n.quote == "": // a test's verdict
		n.class = faint
	}
	if endsLine(s, start) && byteAt(s, start) != '#' {
		sc.below(s, start, n)
		return
	}
	sc.value(s, start, n)
}

var userWords = words("user username login")

// isLogin reports whether the surroundings of a likely name leave little doubt: STRIPE_KEY=, ?token=, or a pass after a user.
func isLogin(s string, value int, n name) bool {
	switch {
	case n.isVariable():
		return len(n.text) > len("TOKEN") && !hasAnySuffix(n.text, "_ID", "_AUTH")
	case n.link == tight && among(s, n.start-1, "?&"):
		return skip(clip(s, value, maxGap), value, lower|dash)-value >= len("secret")
	}
	return strings.EqualFold(n.text, "pass") && hasWord(s[max(n.start-maxGap, 0):n.start], userWords)
}

// classAtColon allows for the other uses of a colon: a line number, a path in a message, a scope, a resource's name.
func classAtColon(s string, sep, value int, n name) class {
	switch joined := value == sep+1 && n.quote == ""; {
	case byteAt(s, sep+1) == ':', joined && is(s, value, digit) && among(s, skip(s, value, digit), ":)") && strings.ContainsAny(n.text, "./"):
		return ordinary
	case n.class == custom:
		return custom
	case isChecksumOf(s[:n.start]):
		return ordinary
	case n.quote != "" && byteAt(s, backAny(s, n.start, "\"' ")-1) == '?': // shown ? "password" : "text"
		return ordinary
	case joined && byteAt(s, n.start-1) == ':' && !opensLine(s, n.start), hasExtension(n.text) && !strings.HasSuffix(n.text, ".key"):
		return faint
	case byteAt(s, n.start-1) == '/' && (n.quote == "" || byteAt(s, back(s, n.start-1, word, maxGap)-1) == '@'), joined && !is(s, value, quote) && !opensLine(s, n.start):
		return n.class.weaker()
	}
	return n.class
}

// fallback masks the default in ${NAME:-default} or ${name:default}, whose colon is at i.
func (sc *scanner) fallback(s string, i int, cl class) {
	start := skipAny(clip(s, i, 2), i+1, "-=")
	if n := strings.IndexByte(clip(s, start, maxJudged)[start:], '}'); n > 0 && !among(s, start, "?+") {
		sc.judge(s, start, start+n, cl)
	}
}

// below masks a value that stands on the line after its name, or each of a list of them.
func (sc *scanner) below(s string, i int, n name) {
	if !is(s, i, newline) {
		return
	}
	for l, ok := (line{end: i}).next(s); ok; l, ok = l.next(s) {
		start, end, quoted := quotedValue(s[:l.end], l.body)
		if !quoted {
			start, end = l.body, bareEnd(s[:l.end], l.body, n)
		}
		if !endsLine(s, skipAny(s, end, "\"',")) || !quoted && strings.ContainsAny(s[start:end], ":=(.") {
			return
		}
		cl := n.class.weaker()
		if n.quote != "" && quoted {
			cl = n.class
		}
		sc.judge(s, start, end, cl)
		if !l.item {
			return
		}
	}
}

// judge masks s[start:end] if a name of the class makes a secret of it.
func (sc *scanner) judge(s string, start, end int, cl class) bool {
	value := s[start:end]
	if !cl.hides(value) || strings.HasPrefix(value, `\u003c`) { // <, to be judged once it is decoded
		return false
	}
	if cl < custom {
		start = end - len(withoutScheme(value))
	}
	sc.add(start, end, cl.kindOf(value))
	return true
}
