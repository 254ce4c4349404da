package cause

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// place is a token among its neighbours.
type place struct {
	tokens []token
	i      int
}

// at gives the token so many after this one, or a mark with no text.
func (p place) at(offset int) token {
	if i := p.i + offset; i >= 0 && i < len(p.tokens) {
		return p.tokens[i]
	}
	return token{kind: mark}
}

// wordBefore gives the nth word before this token, past any marks, or "" for a variable or none.
func (p place) wordBefore(n int) string {
	for i := p.i - 1; i >= 0; i-- {
		if p.tokens[i].kind == mark {
			continue
		}
		n--
		if n == 0 {
			return p.tokens[i].lower
		}
	}
	return ""
}

// following gives the next few tokens, in lower case.
func (p place) following() string {
	return p.at(1).lower + " " + p.at(2).lower + " " + p.at(3).lower
}

// classify finds the words that vary. It goes from the start, so each rule sees what came of the words before.
func classify(tokens []token) {
	for i := range tokens {
		t, p := &tokens[i], place{tokens, i}
		if t.kind != word {
			continue
		}
		switch {
		case strings.Contains(t.text, "://"):
			t.vary("<url>")
		case isPath(t.text):
			t.vary("<path>")
		case strings.Contains(t.text, echoed), strings.Contains(t.text, "***"), strings.Contains(t.text[1:], "@"):
			t.vary("<value>")
		case strings.IndexFunc(t.text, unicode.IsDigit) >= 0:
			p.classifyDigits(t)
		case strings.IndexFunc(t.text, unicode.IsLetter) < 0:
			t.kind = mark
		case units[t.lower] && p.at(-1).text == "<n>":
			t.vary("<n>")
		case p.isName(t):
			t.vary("<value>")
		}
	}
}

func (p place) classifyDigits(t *token) {
	switch {
	case numberedNames[t.lower] || p.isCode(t.text):
		t.kind = fixed
	case isNumber(strings.TrimRightFunc(t.text, unicode.IsLetter)):
		t.vary("<n>")
	default:
		t.vary("<id>")
	}
}

func isNumber(text string) bool {
	return text != "" && strings.Trim(text, "0123456789.:-+$%/") == ""
}

// isCode reports whether a word with digits says which error this is: an HTTP status, an exit status or a compiler's code.
func (p place) isCode(text string) bool {
	before, earlier := p.wordBefore(1), p.wordBefore(2)
	n, err := strconv.Atoi(text)
	switch {
	case things[before]:
		return false
	case err != nil:
		digits := strings.TrimLeft(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-")
		return strings.HasPrefix(text, "ORA-") || before == "sqlstate" || before == "error" && p.at(-1).text != ":" && len(digits) <= 5 && isNumber(digits)
	case before == "errno" || before == "sqlstate" || strings.HasPrefix(before, "exit") || before == "returncode" || before == "return_code":
		return true
	case before == "code" || before == "status":
		if strings.HasPrefix(earlier, "exit") || strings.HasPrefix(p.wordBefore(3), "exit") || earlier == "error" {
			return true
		}
	}
	reason := http.StatusText(n)
	if n < 300 || reason == "" && n != 529 || things[earlier] && before == "code" {
		return false
	}
	// "widget 404 not found" has no status in it, but "for 404 Not Found" has.
	phrase, _, _ := strings.Cut(reason, " ")
	explained := reason != "" && (p.at(1).text == phrase || n != http.StatusNotFound && strings.HasPrefix(p.following(), strings.ToLower(reason)))
	bracketed := p.at(-1).text+p.at(1).text == "()" || p.at(-1).text+p.at(1).text == "[]"
	return explained || bracketed || p.i == 0 || beforeStatus[before] || isErrorType(before) || strings.HasPrefix(before, "http")
}

func isPath(text string) bool {
	slashes := strings.Count(text, "/") + strings.Count(text, `\`)
	if slashes == 0 {
		return extensions[strings.ToLower(path.Ext(text))]
	}
	return !isNumber(text) && !isCommon(strings.ToLower(text)) && !strings.HasPrefix(text, "HTTP/") && len(text) > 1
}

// isName reports whether a word of letters names one of many things, such as a person or a city.
func (p place) isName(t *token) bool {
	if dates[t.text] {
		return true
	}
	if isCommon(t.lower) || isErrorType(t.lower) || isConstant(t.text) {
		return false
	}
	before := p.at(-1)
	first, _ := utf8.DecodeRuneInString(t.text)
	switch {
	case isUnspaced(first):
		return false
	case looksRandom(t.text):
		return true
	case before.text == "=":
		return !messageKeys[p.wordBefore(1)]
	case before.text == ":":
		return p.isSubjectOfError()
	case before.kind == mark:
		return before.text == "," && p.at(-2).kind == variable && unicode.IsUpper(first) // "Paris, Texas"
	case unicode.IsUpper(first):
		// Not in a heading such as "Service Temporarily Suspended", and not a name in the code such as "MaxTurns".
		return things[before.lower] || (before.kind == variable || before.text == before.lower && !isNumber(before.text)) && !camelCase.MatchString(t.text)
	case before.text == "<value>" && p.at(-2).text == ":":
		return p.at(1).kind == mark
	}
	return things[before.lower] && (strings.ContainsAny(t.text, "_.") || hasAnyPrefix(p.following(), saidOfOne...))
}

// isSubjectOfError recognises what follows a colon in "city not found: new york", "invalid time zone: mars" and "bash: foo: command not found".
func (p place) isSubjectOfError() bool {
	before, earlier := p.wordBefore(1), p.wordBefore(2)
	switch {
	case p.at(1).text == ":":
		return !isErrorType(before)
	case p.at(1).kind == mark && slices.ContainsFunc([]int{2, 3, 4}, func(n int) bool { return unacceptable[p.wordBefore(n)] }):
		return true
	}
	short := p.at(1).kind == mark || p.at(2).kind == mark || p.at(3).kind == mark
	return short && (things[before] && p.i > 2 || before == "for" || before == "found" && earlier == "not" || before == "exist" || before == "exists")
}

var camelCase = regexp.MustCompile(`^[A-Z][a-z]{2,}[A-Z][a-z]`)

func isErrorType(lower string) bool {
	return strings.HasSuffix(lower, "error") || strings.HasSuffix(lower, "exception")
}

// isConstant recognises names such as ECONNRESET and RESOURCE_EXHAUSTED.
func isConstant(text string) bool {
	return text == strings.ToUpper(text) && (strings.Contains(text, "_") || hasAnyPrefix(text, errnoStarts...))
}

// looksRandom recognises an id that happens to have no digit: it is long, and changes case more often than words do.
func looksRandom(text string) bool {
	changes := 0
	for i := 1; i < len(text); i++ {
		if isAlphanumeric(text[i]) && isAlphanumeric(text[i-1]) && text[i]&0x20 != text[i-1]&0x20 {
			changes++
		}
	}
	return len(text) >= 16 && 5*changes >= 2*len(text) || len(text) >= 7 && strings.Trim(text, "abcdef-") == ""
}
