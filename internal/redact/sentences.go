package redact

import "strings"

var (
	// copulas join a name to its value in a sentence.
	copulas     = words("is was be to as now ist lautet est es é è jest är er adalah là это - – — → ->")
	wideCopulas = []string{"是", "为", "為", "は", "는", "은"}
)

// sentence masks a word that looks like a secret and comes straight after the name, or after "is" a few words on.
func (sc *scanner) sentence(s string, i int, n name) {
	const maxWords = 7
	s = clip(s, i, 2*maxJudged)
	linked := true
	for range maxWords {
		next := skip(s, i, blank)
		for _, copula := range wideCopulas {
			if strings.HasPrefix(s[next:], copula) {
				next, linked = skipAny(s, next+len(copula), " :"), true
			}
		}
		if next == i && !is(s, i-1, wide) || next >= len(s) {
			return
		}
		cl := n.class.weaker()
		start, end, quoted := quotedValue(s, skipAny(s, next, "*"))
		if !quoted {
			start = skipAny(s, next, "*")
			end = max(backAny(s, bareEnd(s, start, name{}), ".*"), start)
		} else if linked && isPasswordWord(lastWord(n.text)) && copulas.has(wordBefore(s, next, " ")) {
			cl = n.class
		}
		text := s[start:end]
		if len(text) > maxJudged { // no word, and the random-run rule's to judge
			sc.mentionEnd = end - maxJudged/2
			return
		}
		if linked && (quoted || !isTerm(s, start, end)) && sc.judge(s, start, end, cl) || quoted || text == "" {
			return
		}
		linked, i = copulas.has(strings.TrimSuffix(text, ":")) || strings.HasSuffix(text, ":") && n.class >= certain, end
	}
}

// isTerm reports whether a word in a sentence is a piece of code or a pair, which other rules judge.
func isTerm(s string, start, end int) bool {
	return isAssignment(s, start) || among(s, start, "-([{<&*") || strings.ContainsAny(s[start:end], "([") ||
		strings.Contains(s[start:end], "_") && hasWord(s[start:end], variableWords) || strings.Contains(s[start:end], ".") && pathEnd(s, start) >= end && lookOf(s[start:end]) < generated
}

// identified masks the password in SQL's IDENTIFIED [WITH plugin] BY password.
func (sc *scanner) identified(s string, _, i int) {
	for range 3 {
		end := skip(s, i, word)
		if strings.EqualFold(s[i:end], "by") {
			n := name{class: certain, link: apart}
			i = skip(s, end, blank)
			before := s[max(end-maxKeyLen, 0):end]
			if s[end-1] != 'Y' && (!among(s, i, `'\`) || !strings.Contains(before, "user ") && !strings.Contains(before, "' ")) {
				n.class = vague // "identified by" in prose
			}
			sc.value(s, i, n)
			return
		}
		i = skipAny(s, end, " '")
	}
}
