package redact

import "strings"

// In a record such as {"name": "DB_PASSWORD", "value": "…"}, one field names another. The
// same two tables serve JSON and attributes, in siblings.go, and YAML, XML and the rest here.
var (
	namingFields = words(`name key id type label variable field fieldname header setting option
		selector element locator target placeholder xpath css autocomplete`)
	valueFields = words("value values val text default defaultvalue payload")
	// secretFlags say, when true, that their record's value is a secret.
	secretFlags = []string{"sensitive", "secured", "masked", "issecret", "is_secret", "noecho"}
	// These stand beside a key that is only a label or an object's name, and a token that is a piece of text.
	keyDescribers   = words("value values operator effect etag lastmodified bucket doccount severity summary modifiers")
	tokenDescribers = words("logprob logprobs toplogprobs logprobability startoffset tokenstr hasmore")
)

func isNamingField(field string) bool {
	return namingFields.has(field) || endsInWord(field, "name") || endsInWord(field, "key") || strings.HasPrefix(field, "element")
}
func isValueField(field string) bool { return valueFields.has(field) || endsInWord(field, "value") }

// endsInWord reports whether a field, other than a constant or a variable of the environment, has a last word.
func endsInWord(name, last string) bool {
	return len(name) > len(last) && is(name, len(name)-1, lower) && strings.EqualFold(name[len(name)-len(last):], last) && len(lastWord(name)) == len(last)
}

// maxRecord bounds the look from a name to the other fields of its record.
const maxRecord = 400

// record masks the value field beside a naming field that holds n, which ends at end.
func (sc *scanner) record(s string, end int, n name) bool {
	if next := skipAny(s, end, ": "); strings.HasPrefix(s[next:], "</") {
		sc.nextElement(s, next, n)
		return true
	}
	from := back(s, n.start, runChar, maxKeyLen)
	inPhrase := is(s, end, blank) && is(s, end+1, letter) || is(s, from-1, blank) && is(s, from-2, letter)
	if open := back(s, from, letter|blank, maxGap); inPhrase && is(s, open-1, quote) && isPasswordWord(n.text) { // "Password input field"
		from, inPhrase = open, false
	} else if strings.HasSuffix(s[:from], "https:") {
		from -= len("https:")
	}
	gap := backAny(s, from, "\"'\\#:= ")
	field := wordBefore(s, gap, "")
	if !isNamingField(field) || !namingFields.has(field) && sc.classOf(field) > vague || (inPhrase && !strings.Contains(s[gap:from], "=") || only(s[gap:from], blank)) && !strings.HasPrefix(field, "--") {
		return false
	}
	fieldStart := gap - len(field)
	if strings.Contains(s[from:end], "/secrets") { // a secret's address in a cloud's store
		n.class = max(n.class, holder)
	}
	to := recordEnd(clip(s, end, maxRecord), end, field)
	if byteAt(s, to) == '>' && s[to-1] != '/' {
		if inner := skipLines(s, to+1); strings.HasPrefix(s[inner:], "<value>") {
			to = inner + len("<value")
		}
		sc.text(s, to+1, n.class)
	}
	if !sc.valueFields(s, end, to, n) {
		sc.valueFields(s, recordStart(s, fieldStart), fieldStart, n)
	}
	return strings.ContainsAny(s[gap:from], "=:") && byteAt(s, fieldStart-1) != '[' // not a selector, after which code goes on
}

// flagged masks the value field of a record in which the flag at s[start:end] is true.
func (sc *scanner) flagged(s string, start, end int) {
	value := skipAny(s, end, "\\\"' :=")
	if is(s, start-1, word) || !strings.ContainsAny(s[end:value], ":=") || !hasAnyPrefix(s[value:], "true", "True") || end < sc.valueEnd {
		return
	}
	n := name{class: holder}
	if !sc.valueFields(s, end, recordEnd(clip(s, end, maxRecord), end, s[start:end]), n) {
		sc.valueFields(s, recordStart(s, start), start, n)
	}
}

// describersOf gives the fields that take the doubt from a name, which only key and token have.
func describersOf(name string) wordSet {
	switch {
	case strings.EqualFold(name, "key"):
		return keyDescribers
	case strings.EqualFold(name, "token"):
		return tokenDescribers
	}
	return nil
}

// isDescribed reports whether the field after the value at i shows it to be no secret.
func isDescribed(s string, i int, n name) bool {
	s = clip(s, i, maxJudged)
	_, end, quoted := quotedValue(s, i)
	if !quoted {
		end = bareEnd(s, i, n)
	}
	next := skipAny(s, end, "\\\"', \r\n")
	end = skip(s, next, word)
	return describersOf(n.text).has(s[next:end]) && among(s, skipAny(s, end, "\\\"' "), ":=")
}

// recordEnd finds the end of the record that goes on at i, before its naming field comes again.
func recordEnd(s string, i int, field string) int {
	for depth := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == '}', c == '>' && !among(s, i-1, "=-") && !is(s, i-1, blank), c == ')' && !is(s, i-1, alnum), c == '\\' && byteAt(s, i+1) == 'n':
			return i
		case c == '\n':
			if l := lineFrom(s, i+1); l.item || l.body == l.end && depth == 0 {
				return i
			}
		case c == field[0] && !is(s, i-1, word) && strings.HasPrefix(s[i:], field) && among(s, skipAny(s, i+len(field), "\\\"' "), ":="):
			return i
		}
	}
	return len(s)
}

// recordStart finds the start of the record that holds i: a bracket, or the dash of its item.
func recordStart(s string, i int) int {
	for j := i - 1; j >= max(i-maxRecord, 0); j-- {
		switch {
		case among(s, j, "{<"), s[j] == '-' && byteAt(s, j+1) == ' ' && !is(s, j+2, blank) && opensLine(s, j):
			return j
		case among(s, j, "}>"):
			return i
		}
	}
	return i
}

// valueFields masks the value of each value field in s[from:to], of which a diff shows two.
func (sc *scanner) valueFields(s string, from, to int, n name) (found bool) {
	for i := from; i < to; i++ {
		end := skip(s[:to], i, word)
		field := s[i:end]
		i = end
		if !isValueField(field) || !valueFields.has(field) && strings.Contains(field, "_") && !is(s, end, quote) { // a variable
			continue
		}
		sep := skipAny(s, end, "\\\"' ")
		switch {
		case byteAt(s, sep) == ':':
			n.link, n.quote = colon, strings.TrimSpace(s[end:sep])
		case byteAt(s, sep) == '=':
			n.link, n.quote = spaced, ""
			if !is(s, sep-1, blank) {
				n.link = apart
			}
		case strings.HasPrefix(field, "--"):
			n.link, n.quote, sep = apart, "", end
		default:
			continue
		}
		n.start, found = end-len(field), true
		sc.value(s, skip(s, min(sep+1, len(s)), blank), n)
	}
	return found
}

var (
	valueTags = words("value string")
	// noteTags may stand between a name and its value.
	noteTags = words("description type label comment")
)

// nextElement masks the text that follows the element which holds a name, and whose end tag is at i.
func (sc *scanner) nextElement(s string, i int, n name) {
	const maxTags = 6
	s = clip(s, i, maxRecord)
	cl := n.class.weaker()
	for range maxTags {
		end := strings.IndexByte(s[i:], '>')
		if end < 0 {
			return
		}
		if valueTags.has(lastWord(s[i+1 : skip(s, i+1, word)])) {
			cl = n.class
		}
		if n := strings.IndexByte(s[i+end:], '<'); n > 0 && noteTags.has(s[i+1:i+end]) && s[i+1] != '/' {
			i += end + n
			continue
		}
		next := skipLines(s, i+end+1)
		if byteAt(s, next) != '<' || strings.HasPrefix(s[next:], cdata) {
			if !sc.text(s, next, cl) {
				sc.judge(s, next, bareEnd(s, next, name{}), n.class.weaker())
			}
			return
		}
		i = next
	}
}

const cdata = "<![CDATA["

// text masks the text of an XML element, which starts at i.
func (sc *scanner) text(s string, i int, cl class) bool {
	closer := "<"
	i = skip(s, i, space)
	if strings.HasPrefix(s[i:], cdata) {
		i, closer = i+len(cdata), "]]>"
	}
	n := strings.Index(clip(s, i, 8*maxLine)[i:], closer)
	if n < 0 || closer == "<" && byteAt(s, i+n+1) != '/' {
		return false
	}
	return sc.judge(s, i, back(s, i+n, space, n), cl)
}

// element masks the text of an XML element such as <password>, whose start tag closes at i.
func (sc *scanner) element(s string, i int) {
	from := max(i-maxJudged, sc.tagEnd)
	open := from + strings.LastIndexByte(s[from:i], '<') + 1
	sc.tagEnd = i
	if open == from || s[i-1] == '/' {
		return
	}
	end := skip(s, open, keyChar)
	if byteAt(s, end) == ':' {
		end = skip(s, end+1, keyChar)
	}
	if tag := s[open:end]; tag != "" && (end == i || is(s, end, space)) {
		cl := sc.classOf(tag)
		if cl > allowed && strings.Contains(clip(s, i, 8*maxLine)[i:], tag+">") {
			sc.text(s, i+1, cl)
		}
	}
}
