package redact

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// value masks the value of a secret's name, which starts at i. It reads far only in a value that it masks, or
// will not come back to, so that a name inside another's value is still found and "a=a=a=…" stays linear.
func (sc *scanner) value(s string, i int, n name) {
	if start, end, ok := blockAt(s, i); ok && n.link == colon {
		if sc.judge(s, start, end, n.class) {
			sc.valueEnd = end
		}
		return
	}
	near := clip(s, i, 2*maxJudged)
	start, end, cl := sc.readValue(near, i, n)
	tooLong := end == len(near) && len(near) < len(s)
	if tooLong && cl.hides(s[start:end]) {
		start, end, cl = sc.readValue(s, i, n)
		sc.valueEnd = end
	}
	if !sc.judge(s, start, end, cl) {
		if tooLong && setsIn(s[start:end])&space == 0 {
			sc.valueEnd = max(sc.valueEnd, start+(end-start)/2)
		}
		return
	}
	sc.valueEnd = end
	if last := &sc.spans[len(sc.spans)-1]; n.quote != "" && n.link == colon && last.start == i { // quoted JSON stays JSON
		last.with = n.quote + Mask + n.quote
	}
}

// readValue finds the value at i, and the class by which to judge it there.
// If code stands there instead, it masks the literals in that and returns nothing.
func (sc *scanner) readValue(s string, i int, n name) (start, end int, cl class) {
	start, end, quoted := quotedValue(s, i)
	if !quoted {
		start, end = i, bareEnd(s, i, n)
	}
	if def := skip(s, start+len("${"), keyChar); strings.HasPrefix(s[start:end], "${") && byteAt(s, def) == ':' {
		sc.fallback(s, def, n.class)
	}
	switch first := s[start:end]; {
	case quoted && n.class < custom && (spellsName(first, n.text) || s[i] == '`' && n.link == tight && strings.Contains(first, " ")):
		return i, i, ordinary
	case quoted:
		return start, end, n.class
	case strings.HasPrefix(first, Mask), strings.Contains(first, `\u00`): // masked already, or judged once it is decoded
		return i, i, ordinary
	case byteAt(s, end) == ' ' && authSchemes.has(first) && (n.link == colon || n.class == holder) && authNames.has(lastWord(n.text)):
		start = skip(s, end, blank)
		if next := s[start:skip(s, start, letter)]; bearerProse.has(next) && !isAssignment(s, start) || proseWords.has(next) {
			return i, i, ordinary
		}
		return i, listEnd(s, start, n), max(n.class, holder)
	case n.class == holder && isAssignment(s, i):
		return i, listEnd(s, i, n), n.class
	case byteAt(s, i) == '[' && byteAt(s, i-1) == ':' && n.quote == "" && strings.HasSuffix(first, "]"): // as Go prints a header
		return i + 1, end - 1, n.class
	case n.class < custom && among(s, i, "[{(") && (n.quote != "" || n.link != apart && is(s, skip(s, i+1, space), quote)) && !isReference(first):
		sc.collection(s, i, n)
		return i, i, ordinary
	case n.class < custom && isCode(s, i, end, n):
		sc.expression(s, i, n.class, n.link != colon)
		return i, i, ordinary
	case n.class < holder || n.link == apart && !proseWords.has(first):
		return start, withoutStop(s, start, end), n.class
	}
	end, cl = phrase(s, start, end, n)
	return start, end, cl
}

var (
	authNames = words("authorization auth token")
	// proseWords are found in most sentences and messages, and in few passwords.
	proseWords = words(`a an and are as at be been but by can cannot could did do does for from has have how i if in into is it its may
		must never no not of on only or our should so than that the their them then these they this to was we what when where which will with you your
		argument cannot confirm current denied empty enter error expired failed flag forgot found given incorrect invalid missing name new
		option parameter please provided required see set too unable use used using changed expiry success successful successfully unchanged updated`)
	// owners are the words that can precede a secret's name when its value follows. Others make it part of a message.
	owners = words(`my your the our his her their new old and with admin root user db database account login temporary temp initial default
		generated api access secret private auth client master wifi export set`)
	commandNames = words("aws bash bundle curl docker env go java make node npm npx python python3 rails sh ssh sudo terraform uv yarn psql")
)

// spellsName reports whether a value only spells its name, or several words at its end, as in RefreshToken = "refresh_token".
func spellsName(value, name string) bool {
	var a, b [maxKeyLen]byte
	return value != name && strings.EqualFold(value, name) && setsIn(name)&lower != 0 || len(value) <= maxKeyLen && strings.ContainsAny(value, "-_.") && bytes.HasSuffix(fold(a[:0], name), fold(b[:0], value))
}

// withoutStop leaves out the full stop that ends a sentence after a value.
func withoutStop(s string, start, end int) int {
	if end-start > 1 && s[end-1] == '.' && s[end-2] != '.' {
		return end - 1
	}
	return end
}

// phrase decides whether an unquoted value goes on past its first word, which ends at end, or is the start of a sentence.
func phrase(s string, start, end int, n name) (int, class) {
	first := s[start:end]
	r, _ := utf8.DecodeRuneInString(first)
	if proseWords.has(strings.TrimRight(first, ".")) || isUnspaced(r) && n.class < custom || setsIn(first)&(alnum|wide) == 0 && len(first) < 3 {
		return end, ordinary
	}
	last := phraseEnd(s, end, n)
	rest, l := s[end:last], lookOf(first)
	inList := n.link == tight && (byteAt(s, n.start-1) == ';' || byteAt(s, last) == ';' && isAssignment(s, last+1))
	switch sentence := hasWord(clip(rest, 0, maxJudged), proseWords); {
	case last == end || l == standIn:
	case n.link == tight && !inList && (isCommand(rest) || !opensLine(s, n.start) && !is(s, n.start-1, quote)):
	case inList, (n.link == tight || opensLine(s, n.start)) && !sentence && !isMeasurement(first, rest):
		return last, n.class
	case l > wordy || n.link != colon || n.class == custom:
	case opensLine(s, n.start), !owners.has(wordBefore(s, n.start, " ")) && is(s, n.start-2, letter), !only(first, lower):
		return end, ordinary // "api_key: Key for the service", "read password: connection refused"
	}
	return end, n.class
}

// phraseEnd finds the end of the words that follow i on its line, before any comment or further pair.
func phraseEnd(s string, i int, n name) int {
	for byteAt(s, i) == ' ' && !endsLine(s, i) {
		next := skip(s, i, blank)
		end := bareEnd(s, next, n)
		if end == next || isAssignment(s, next) || s[end-1] == ':' || strings.HasPrefix(s[end:], wideColon) || among(s, next, "|;(") {
			break
		}
		i = end
	}
	return i
}

// isCommand reports whether the words after NAME=value are a command that is run with it.
func isCommand(rest string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(rest, " "), " ")
	return commandNames[first] || programs[first] != nil || strings.Contains(rest, " -") || strings.ContainsAny(rest, `/\$&>_.`)
}

// isMeasurement recognises "16 bytes", which kubectl prints in a secret's place.
func isMeasurement(first, rest string) bool {
	return only(first, digit) && hasAnyPrefix(rest, " bytes", " char")
}
