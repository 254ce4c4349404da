package redact

import (
	"slices"
	"strings"
)

var (
	// keywords begin an expression or a type.
	keywords = words("await new lambda func function async typeof not if match yield return require try mut ref readonly")
	// variableWords are what the variables and objects that hold a secret are named with.
	variableWords = words(`self this cls config conf cfg settings options opts opt args argv kwargs params props env request req response res resp
		body data form input value val raw user account client ctx context result var local module item row entry creds pw arg s v
		password passwd passphrase pass pwd secret token key apikey credential credentials auth authorization cookie cookies str string name`)
	declarers = words("const let var val final static self this")
)

// codeMarks are common in programs, and rare in settings and prose.
var codeMarks = []string{"def ", "return ", "self.", "this.", "const ", "func ", "function", "import ", "interface ", "exports.", " => ", " := ", ");", ") {", "):\n", "),\n"}

// inProgram reports whether the text around i reads as source code, where a bare word is a variable or a type.
func inProgram(s string, i int) bool {
	const reach = 300
	near := s[max(i-reach, 0):min(i+reach, len(s))]
	return slices.ContainsFunc(codeMarks, func(mark string) bool { return strings.Contains(near, mark) })
}

// isCode reports whether the unquoted text from start to end, after a secret's name, is an expression or a type.
func isCode(s string, start, end int, n name) bool {
	v := s[start:end]
	if n.link == operator || keywords[v] && byteAt(s, end) == ' ' {
		return lookOf(v) < generated || strings.ContainsAny(v, "(.")
	}
	from := skipAny(s, start, "&*!@$[]:")
	to := pathEnd(s, from)
	switch path := s[from:to]; {
	case is(path, 0, digit): // a count, a constant, or the number of a field
		return n.link != tight && n.quote == "" && lookOf(v) == wordy && (len(v) < 4 || byteAt(s, to) == ';' || strings.HasPrefix(s[to:], "<<") || inProgram(s, start))
	case path == "":
		return among(s, start, "({[<") && !n.isVariable() && lookOf(v) < scrambled
	case among(s, to, "([<{") || hasAnyPrefix(s[to:], "!(", "?.(", "?.["):
		return isCall(s, to, path)
	case skipAny(s, to, "!?,;:") < end:
		return false
	case from > start && lookOf(path) < mixed && !n.isVariable():
		return true
	}
	return isIdentifier(s, from, to, n)
}

// isCall reports whether the bracket at i makes a call, an index or a generic type of the path before it.
func isCall(s string, i int, path string) bool {
	rest := s[i+1 : lineEnd(clip(s, i, maxJudged), i)]
	closer := strings.IndexAny(rest, ")]>}")
	return strings.Contains(path, "::") || strings.ContainsAny(path, "._>") && lookOf(firstWord(path)) < mixed && !is(path, 0, upper) ||
		lookOf(path) < scrambled && (len(rest) < 2 || is(rest, 0, quote) || hasAnySuffix(rest, ",") || strings.Contains(rest, ", ") || closer >= 0 && !is(rest, closer+1, alnum))
}

// isIdentifier tells a variable or a type at s[start:end] from a password made of the same characters.
func isIdentifier(s string, start, end int, n name) bool {
	path := s[start:end]
	dotted, known := strings.ContainsAny(path, ".:>"), hasWord(path, variableWords)
	compound := strings.Contains(path, "_") || setsIn(path[1:])&letter == letter
	next := skip(s, end, blank)
	goesOn := among(s, next, ",)};?") || next > end && (among(s, next, "+|=&%*<{!") || hasAnyPrefix(s[next:], "or ", "if ", "and ", "as "))
	switch l := lookOf(path); {
	case dotted && (variableWords.has(firstWord(path)) || strings.Contains(path, "?.")) && l < generated:
		return true
	case l >= scrambled, n.isVariable() && !dotted, n.link == apart && !dotted:
		return false
	case n.link == tight && !dotted && (among(s, n.start-1, ";?&-") || byteAt(s, end) == ';' && !endsLine(s, end+1)):
		return false // a connection string, a query or an option
	case l == mixed:
		return known && inProgram(s, start)
	case dotted:
		return known || !n.isVariable() && (goesOn || n.link == spaced)
	case n.link == spaced:
		return known && !isCommonPassword(path) || compound || goesOn || len(path) < 4 || isDeclared(s, n) || inProgram(s, start)
	}
	return goesOn && (known || compound || len(path) < 4) || compound && strings.EqualFold(path, n.text) || (goesOn || known) && inProgram(s, start)
}

func isCommonPassword(v string) bool { return v == "secret" || v == "pass" }

// isDeclared reports whether a name is a variable's or a field's, by the word before it.
func isDeclared(s string, n name) bool {
	return declarers[wordBefore(s, n.start, " ")] || hasAnyPrefix(n.text, "self.", "this.") || byteAt(s, n.start-1) == '$'
}

// pathEnd passes an identifier with its members, as in self.a, A::b, a->b and a?.b.
func pathEnd(s string, i int) int {
	for {
		for is(s, i, alnum) || byteAt(s, i) == '_' {
			i++
		}
		next := i
		for _, mark := range [...]string{".", "::", "->", "?.", "!."} {
			if strings.HasPrefix(s[i:], mark) {
				next = i + len(mark)
			}
		}
		if next == i || !is(s, next, letter) && byteAt(s, next) != '_' {
			return i
		}
		i = next
	}
}
