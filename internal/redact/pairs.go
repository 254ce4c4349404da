package redact

import "strings"

const (
	// maxKeyLen bounds the look back from a separator to the start of its key.
	maxKeyLen = 96
	wideColon = "："
)

// A pairKey is the left side of a pair such as password=..., "token": ... or --api-key ...
type pairKey struct {
	name  string
	class class
	quote string // as written after the name, with its backslashes
	// spaced means that a colon or nothing but a space leads to the value, as in a sentence.
	spaced bool
	// opensLine means that only indentation precedes the name, as in YAML or a header.
	opensLine bool
}

var (
	// signedQuery names the query values that make a URL a credential.
	signedQuery = words("sig signature xamzsignature xgoogsignature jwt pass")
	keyKinds    = words("api access private secret")
	authSchemes = words("bearer basic token digest negotiate ntlm apikey key bot oauth aws4hmacsha256")
	// nonValues are what code and configuration put where a value would be.
	nonValues = words("true false null none nil undefined str string int bool boolean bytes any optional secretstr lambda await")
	// proseWords follow a colon in a sentence and are nobody's password.
	proseWords = words(`a an and are at be by can cannot do does flag for from has how i if in invalid is it its may
		missing must never no not of on option or our please required see should that the these they this to use
		used was we what when which will with you your`)
)

// pair masks the value after the separator s[sep:next], if the key before it is secret-like.
func (sc *scanner) pair(s string, sep, next int) {
	if sep < sc.valueEnd-1 || byteAt(s, next) == ':' && s[sep] == ':' {
		return
	}
	key, ok := sc.keyBefore(s, sep)
	if !ok {
		return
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
	case s[sep] == '=' && byteAt(s, next) == '=' && (key.class != certain || !is(s, start, quote)): // a comparison
	case key.class != certain && key.quote == "" && strings.HasSuffix(s[:sep], "] "): // cache[key] = ...
	case s[sep] == '=' && op == next && start > op && !is(s, sep-1, blank) && isAssignment(s, start): // an empty value
	default:
		key.spaced = s[sep] != '=' && op == next && key.quote == "" && (start > op || s[sep] != ':')
		if key.quote != "" && s[sep] == ':' {
			start = skip(s, start, space)
		}
		sc.value(s, start, key)
	}
}

// keyBefore reads and judges the key that ends before sep.
func (sc *scanner) keyBefore(s string, sep int) (key pairKey, secret bool) {
	end := back(s, sep, blank, 32)
	for n := 0; n < 2 && (byteAt(s, end-1) == ']' || byteAt(s, end-1) == '*'); n++ { // env["KEY"], **Password**
		end--
	}
	if quoteEnd := end; is(s, end-1, quote) {
		for end--; byteAt(s, end-1) == '\\'; {
			end--
		}
		key.quote = s[end:quoteEnd]
	}
	start := back(s, end, keyChar, maxKeyLen)
	if start == end && len(sc.extraKeys) > 0 { // which may be in any script
		for start > end-maxKeyLen && byteAt(s, start-1) >= 0x80 {
			start--
		}
	}
	if end-start < 3 && len(sc.extraKeys) == 0 || start == end {
		return key, false
	}
	key.name = s[start:end]
	key.class = sc.classes.of(sc.Redactor, key.name)
	if tail := escapeTail(s, start); key.class == ordinary && tail > 0 && tail < end-start {
		key.name = key.name[tail:]
		key.class = sc.classes.of(sc.Redactor, key.name)
	}
	switch before := byteAt(s, start-1); {
	case key.class == ordinary && (before == '?' || before == '&') && signedQuery.has(key.name):
		key.class = vague
	case key.class == vague && before == ' ' && keyKinds.has(s[back(s, start-1, letter, 8):start-1]):
		key.class = certain
	}
	indent := back(s, start, blank, 32)
	key.opensLine = indent == 0 || is(s, indent-1, newline)
	return key, key.class > allowed
}

// value masks the value of a secret-like key, which starts at i.
func (sc *scanner) value(s string, i int, key pairKey) {
	if t := skip(clip(s, i, 16), i, letter); key.spaced && nonValues.has(s[i:t]) && strings.HasPrefix(s[t:], " = ") {
		i, key.spaced = t+len(" = "), false // password: str = ...
	}
	start, end, quoted := quotedValue(s, i)
	if !quoted {
		start, end = bareValue(s, i, key)
	}
	sc.valueEnd = end
	value := s[start:end]
	kind, hidden := key.class.hides(value)
	if !hidden || isReference(value) || !quoted && key.class != certain && isCall(value) {
		return
	}
	switch {
	case start > i && !quoted && is(s, i, letter):
		kind = min(kind, BearerToken)
	case !quoted && kind == Password && (strings.ContainsAny(value, "([") || isVariable(value, key)):
		kind = SecretField // more likely code that fetches a secret than the secret
	}
	with := ""
	if key.quote != "" && start == i {
		with = key.quote + Mask + key.quote // quoted JSON stays JSON
	}
	sc.spans = append(sc.spans, span{start, end, kind, with})
}

// isCall reports whether value is code that holds no literal, such as lexer.next(line) or keys[i].
func isCall(value string) bool {
	open := skip(value, 0, letter|dash|dot)
	return open > 0 && strings.IndexByte("([", byteAt(value, open)) >= 0 && strings.IndexByte(")]", value[len(value)-1]) >= 0 &&
		!strings.ContainsAny(value, "=:'\"`")
}

// isVariable reports whether value repeats the key's name, as in api_key=self.api_key.
func isVariable(value string, key pairKey) bool {
	_, leaf := splitLeaf(key.name)
	return len(value) >= len(leaf) && strings.EqualFold(value[len(value)-len(leaf):], leaf) &&
		!is(value, len(value)-len(leaf)-1, alnum)
}

// isReference reports whether a value only says where the secret is, as $TOKEN and {{ token }} do.
func isReference(v string) bool {
	if len(v) < 3 {
		return false
	}
	last := v[len(v)-1]
	switch {
	case v[0] == '$' && only(v[1:], upper|digit|dash):
		return is(v, 1, upper) && (setsIn(v)&digit == 0 || strings.Contains(v, "_"))
	case hasAnyPrefix(v, "${", "{{") && last == '}', v[0] == '<' && last == '>':
		return only(strings.Trim(v, "${}<>"), letter|dash|dot|blank)
	}
	name, ok := strings.CutPrefix(v, "process.env.")
	return ok && only(name, word)
}
