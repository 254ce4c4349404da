package redact

import (
	"cmp"
	"strings"
)

// An invocation follows the words of a command, from a shell or a list, and tells which hold secrets.
type invocation struct {
	program   *program
	previous  string
	arguments int
	// expected describes the next word, if the last was an option that takes a secret.
	expected secretWord
	hasUser  bool
	// inProse is set once a word of a sentence is met, which may only name the command.
	inProse bool
	// readsPipe is set once the command is known to read a secret from its standard input.
	readsPipe bool
}

// A secretWord says what part of a word is to be judged as a secret.
type secretWord struct {
	class class
	// offset passes an option that the secret is attached to. The secret starts after the first of any separators.
	offset     int
	separators string
	// guess is set where no table says that a secret stands, so that the word must look like a password.
	guess bool
}

// in finds the secret in the text of a word, past its offset.
func (w secretWord) in(text string) (start, end int) {
	if w.separators != "" {
		start = strings.IndexAny(text, w.separators) + 1
		if start == 0 || hasAnyPrefix(text, "env:", "file:", "fd:") || only(text[:start-1], digit) || strings.HasPrefix(text[start:], "//") {
			return 0, 0
		}
	}
	end = len(text)
	if w.separators == ":" && start == end && vague.hides(text[:end-1]) { // a key as the user, and no password
		return 0, end - 1
	}
	if w.guess && !looksLikePassword(text[start:]) {
		return 0, 0
	}
	if at := strings.LastIndexByte(text, '@'); w.separators == "/" && at >= start { // scott/tiger@orcl
		end = at
	}
	if isPorts(text[start:end]) && w.separators == "" && w.offset == 0 {
		return 0, 0
	}
	return start, end
}

func isPorts(text string) bool {
	host, container, mapped := strings.Cut(text, ":")
	return only(host, digit|dot) && (len(host) <= 5 || mapped) && (!mapped || is(container, 0, digit))
}

func hasField(list, field string) bool {
	for f := range strings.FieldsSeq(list) {
		if f == field {
			return true
		}
	}
	return false
}

// next takes the next word, and says what in it is secret. last says that no word follows.
func (c *invocation) next(w string, last bool) secretWord {
	previous, expected := c.previous, c.expected
	c.previous, c.expected = w, secretWord{}
	switch {
	case expected.class != ordinary && !strings.HasPrefix(w, "-"):
		return expected
	case strings.HasPrefix(w, "-"), isWindowsOption(w):
		return c.option(w)
	}
	// After an option of a client, as in redis-cli -h mysql, a program's name is only that option's value.
	isValue := strings.HasPrefix(previous, "-") && c.program != nil && c.program.options+c.program.attached != "" && c.program.stdin == ""
	if p := findProgram(previous, w); p != nil && !isValue {
		*c = invocation{program: p, previous: w, readsPipe: c.readsPipe || p.stdin == "-"}
		return secretWord{}
	}
	if c.program == nil {
		c.hasUser = c.hasUser || isUserOption(previous)
		return guessAfter(previous, w)
	}
	c.arguments++
	c.inProse = c.inProse || proseWords[w]
	switch p := c.program; {
	case p.argument == anyArgument:
		return secretWord{class: vague}
	case p.argument == everyPair:
		return secretWord{class: likely, separators: "="}
	case p.argument != c.arguments && (p.argument != lastArgument || !last || !c.hasUser):
		return secretWord{}
	case p.separators == "" && (c.inProse || c.arguments == 1 || !last):
		return secretWord{class: likely}
	default:
		return secretWord{class: certain, separators: p.separators}
	}
}

// guessAfter describes a word of a program that the table lacks: user:password, or the value of an option that often takes a secret.
func guessAfter(previous, w string) secretWord {
	if user, _, ok := strings.Cut(w, ":"); ok {
		if !only(user, lower|digit|dash|dot|plusSlash) || identities.has(user) || classifyBuiltIn(user) == public {
			return secretWord{}
		}
		return secretWord{class: vague, separators: ":", guess: true}
	}
	if len(previous) == 2 && previous[0] == '-' && among(previous, 1, "aksStw") {
		return secretWord{class: vague, guess: true}
	}
	return secretWord{}
}

func isUserOption(w string) bool { return hasField("-u -U /u --user --username", w) }

func isWindowsOption(w string) bool { return w == "/u" || w == "/p" || strings.HasPrefix(w, "/p:") }

func findProgram(previous, w string) *program {
	var buf [2 * maxGap]byte
	w = strings.TrimSuffix(w[strings.LastIndexAny(w, `/\=`)+1:], ".exe")
	if dot := strings.IndexByte(w, '.'); dot > 0 {
		return cmp.Or(programs[w], programs[w[:dot+1]])
	}
	if len(previous) < maxGap && len(w) < maxGap {
		if p := programs[string(append(append(append(buf[:0], previous...), '/'), w...))]; p != nil {
			return p
		}
	}
	return programs[w]
}

func (c *invocation) option(w string) secretWord {
	name, _, joined := strings.Cut(w, "=")
	p := c.program
	if p == nil {
		p = &program{}
	} else {
		c.hasUser = c.hasUser || isUserOption(name)
	}
	if p.argument == lastArgument { // htpasswd takes a password only with -b
		c.hasUser = c.hasUser || strings.Contains(w, "b")
	}
	c.readsPipe = c.readsPipe || hasField(p.stdin, w) || w == "--password-stdin"
	for attached := range strings.FieldsSeq(p.attached) {
		if len(w) > len(attached) && strings.HasPrefix(w, attached) {
			return secretWord{class: certain, offset: len(attached)}
		}
	}
	found := secretWord{class: certain}
	switch short := clip(w, 0, 2); {
	case hasField(p.options, name):
	case hasField(p.pairs, name):
		found.separators = p.separators
	case hasField(p.options, short) && !strings.HasPrefix(w, "-pass"):
		return secretWord{class: likely, offset: len(short)}
	case hasField(p.pairs, short):
		return secretWord{class: certain, offset: len(short), separators: p.separators}
	case name == "-u" || name == "--user":
		found = secretWord{class: likely, separators: ":"}
	case name == "-p" && c.hasUser && c.program == nil: // a client that the table lacks
	case hasField("-p -P /p", name) && (c.hasUser || c.program == nil):
		found.class = vague
	default:
		return secretWord{}
	}
	if joined {
		found.offset = len(name) + 1
		return found
	}
	c.expected = found
	return secretWord{}
}

// command masks the secrets in the commands on the line that holds i. A quote is taken for a
// space, except around a secret, so that a command inside another's argument or in a list is read too.
func (sc *scanner) command(s string, i int) {
	if i < sc.commandEnd && i >= sc.commandStart {
		return
	}
	from := max(i-maxJudged, 0)
	sc.commandStart = from + strings.LastIndexByte(s[from:i], '\n') + 1
	if i >= sc.commandEnd {
		sc.commandStart = max(sc.commandStart, sc.commandEnd)
	}
	for range 8 { // lines that this one continues
		if !hasAnySuffix(s[:sc.commandStart], "\\\n", "\\\r\n") || sc.commandStart <= sc.commandEnd+1 {
			break
		}
		sc.commandStart = lineAround(s, sc.commandStart-1).start
	}
	var c invocation
	var echoed span
	for i = min(lineFrom(s, sc.commandStart).body, i); i < len(s) && s[i] != '\n'; {
		switch {
		case hasAnyPrefix(s[i:], "\\\n", "\\\r\n", ",\n"):
			i = lineFrom(s, i+strings.IndexByte(s[i:], '\n')+1).margin
			i = skipAny(clip(s, i, 1), i, "+")
		case among(s, i, "|;&") || strings.HasPrefix(s[i:], `\n`) && !among(s, i-1, `\`):
			if s[i] != '|' {
				echoed = span{}
			} else if byteAt(s, i+1) != '|' && looksLikePassword(s[echoed.start:echoed.end]) { // whatever reads it
				sc.add(echoed.start, echoed.end, SecretField)
			}
			c, i = invocation{}, i+1+escapeTail(s, i+1)
		case hasAnyPrefix(s[i:], `""`, "''") && !is(s, i+2, alnum|quote): // an empty word
			c.next("", false)
			i += 2
		case among(s, i, wordGaps):
			i++
		default:
			i = sc.commandWord(s, i, &c, &echoed)
		}
	}
	sc.commandEnd = i
}

const wordGaps = " \t\r\"'`,[]()>\\"

// commandWord takes the word at i, and returns its end. echoed is the text last written to a pipe.
func (sc *scanner) commandWord(s string, i int, c *invocation, echoed *span) int {
	end := i
	for end < len(s) && !among(s, end, wordGaps+"|;&\n") {
		end++
	}
	open := i
	if is(s, i-1, quote) {
		open = backAny(s, i-1, `\`)
	}
	piped := c.previous == "<<<" || (c.previous == "echo" || c.previous == "printf") && !among(s, i, "-%")
	previous := c.previous
	w := c.next(s[i:end], endsLine(s, end) || is(s, end, quote) || open < i || among(s, skip(s, end, blank), "|;&"))
	if (previous == "echo" || previous == "printf") && !piped {
		c.previous = previous // echo -n, printf %s
	}
	if w.offset > 0 {
		open = i + w.offset
	} else if p := c.program; p != nil && is(s, end, quote) && hasField(p.attached, s[i:end]) && !among(s, end+1, ",] ") { // -p'two words'
		w, open = secretWord{class: certain}, end
	}
	if w.class != ordinary || piped {
		near := clip(s, open, maxLine)
		start, stop, quoted := quotedValue(near, open)
		if !quoted {
			start, stop = open, bareEnd(near, open, name{})
		}
		from, to := w.in(s[start:stop])
		if piped {
			*echoed = span{start: start, end: stop}
		} else if (quoted || !proseWords.has(s[start:stop])) && sc.judge(s, start+from, start+to, w.class) {
			end = max(end, stop)
		}
	}
	if c.readsPipe && echoed.end > 0 {
		w = secretWord{}
		if c.program != nil {
			w.separators = c.program.separators
		}
		from, to := w.in(s[echoed.start:echoed.end])
		sc.judge(s, echoed.start+from, echoed.start+to, certain)
		*echoed = span{}
	}
	return end
}

// option masks the argument of an option that is named for a secret, which is s[start:end].
func (sc *scanner) option(s string, start, end int) {
	if start < sc.valueEnd || end-start > maxKeyLen || end-start < len("-pw") {
		return
	}
	n := name{text: s[start:end], start: start, class: sc.classOf(s[start:end]), link: apart}
	value := skip(s, end, blank)
	if is(s, end, newline) { // the next item of a list in YAML
		if l, ok := (line{end: end}).next(s); ok && l.item {
			value = l.body
		}
	}
	if proseWords.has(wordBefore(s, start, " ")) { // a sentence about the option
		n.class = n.class.weaker()
	}
	if n.class > allowed && value > end && !among(s, value, "-|<>&") && !hasAnyPrefix(s[value:], "pass:", "env:", "file:", "id=", aligned) {
		sc.value(s, value, n)
	}
}
