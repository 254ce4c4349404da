package redact

import "strings"

// secretFields hold the values of a Kubernetes Secret, whatever their names.
var secretFields = words("data stringdata")

// secretObject masks the data of the Kubernetes Secret whose kind is at i, in YAML or JSON.
func (sc *scanner) secretObject(s string, i int) {
	if i < sc.objectEnd {
		return
	}
	kind := lineAround(s, i)
	if strings.Contains(s[kind.body:min(i, kind.end)], "{") {
		sc.inlineSecretObject(s, kind)
		return
	}
	within := func(l line) bool {
		return l.body == l.end && !strings.Contains(s[l.margin:l.end], "---") || l.indent() >= kind.indent() && !strings.HasPrefix(s[l.margin:], "---")
	}
	opens := func(l line) bool { return l.item && l.indent() == kind.indent() }
	first := kind
	for l, ok := first.previous(s); ok && !opens(first) && l.start >= sc.objectEnd && within(l); l, ok = l.previous(s) {
		first = l
	}
	inData := false
	for l, ok := first, true; ok && within(l) && (l == first || !opens(l)); l, ok = l.next(s) {
		sc.objectEnd = l.end
		key := skipAny(s, l.body, `"`)
		keyEnd := skip(s[:l.end], key, keyChar)
		sep := skipAny(s, keyEnd, `"`)
		switch {
		case l.body == l.end:
		case l.indent() == kind.indent():
			inData = secretFields.has(s[key:keyEnd])
		case inData && byteAt(s, sep) == ':' && l.body >= sc.valueEnd:
			sc.wholeValue(s, skip(s, sep+1, blank), l.end)
		}
	}
}

// wholeValue masks a YAML value of any look, from i to the end of its line or block.
func (sc *scanner) wholeValue(s string, i, eol int) {
	start, end, ok := blockAt(s, i)
	if !ok {
		start, end, ok = quotedValue(s, i)
	}
	if !ok {
		start, end = i, max(i, eol)
	}
	sc.judge(s, start, end, holder)
	sc.valueEnd = end
}

// inlineSecretObject handles a Secret on one line, as kubectl's last-applied-configuration is.
func (sc *scanner) inlineSecretObject(s string, l line) {
	sc.objectEnd = l.end
	for i := l.body; i < l.end; i++ {
		if s[i] == '{' && secretFields.has(wordBefore(s, i, "\"'\\: ")) {
			sc.collection(s[:l.end], i, name{class: holder})
		}
	}
}
