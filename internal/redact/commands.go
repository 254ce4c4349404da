package redact

import "strings"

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
		if sc.commandStart <= sc.commandEnd+1 || !hasAnySuffix(s[:sc.commandStart], "\\\n", "\\\r\n") && !joinsWords(s, sc.commandStart-1) {
			break
		}
		sc.commandStart = lineAround(s, sc.commandStart-1).start
	}
	var c invocation
	var echoed span
	for i = min(lineFrom(s, sc.commandStart).body, i); i < len(s) && (s[i] != '\n' || joinsWords(s, i)); {
		switch {
		case s[i] == '\n':
			i = lineFrom(s, i+1).body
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

// joinsWords reports whether the line break at i is between two items of a list that are one word each, as a command is in YAML.
func joinsWords(s string, i int) bool {
	isWord := func(l line) bool { return l.item && !strings.ContainsAny(s[l.body:l.end], " \t") }
	return s[i] == '\n' && isWord(lineFrom(s, i+1)) && isWord(lineAround(s, i))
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
