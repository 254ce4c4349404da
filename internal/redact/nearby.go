package redact

import "strings"

// No list of forms is complete. Where the syntax is unknown, a word that looks like nothing but a
// password is taken for one if it stands near a name that leaves no doubt.
const (
	reachBefore = 60
	reachAfter  = 120
	linesAfter  = 3
)

// identities name what stands beside a secret and is none.
var identities = words("user username login email account name host server database db table model class version ref request for by from")

// nearby masks such words on the line of a name, which ends at end, and on the next few.
func (sc *scanner) nearby(s string, end int, n name) {
	from := max(n.start-reachBefore, 0)
	from = max(from+strings.LastIndexByte(s[from:n.start], '\n')+1, sc.nearbyEnd)
	for from < n.start && from > 0 && !endsWord(s, from-1) {
		from++
	}
	i := from
	for lines := 0; i < min(end+reachAfter, len(s)) && lines <= linesAfter; i++ {
		start := i
		for i < len(s) && !endsWord(s, i) {
			i++
		}
		start = min(start+escapeTail(s, start), i)
		if stop := backAny(s, i, "."); stop-start >= 8 && isLonePassword(s, start, stop) && sc.classOf(wordBefore(s, start, labelGap)) != public {
			sc.add(start, stop, SecretField)
		}
		if byteAt(s, i) == '\n' {
			lines++
		}
	}
	sc.nearbyEnd = i
}

func endsWord(s string, i int) bool {
	return is(s, i, space|quote|wide) || among(s, i, `,;:=()[]{}<>|\`)
}

// isLonePassword reports whether s[start:end] is scrambled, and not a path, a piece of code or the value of another name.
func isLonePassword(s string, start, end int) bool {
	w := s[start:end]
	if !looksLikePassword(w) || among(s, end, "(=:") || identities.has(lastWord(wordBefore(s, start, labelGap))) && !strings.ContainsAny(w, passwordSymbols) {
		return false
	}
	return is(s, start-1, quote) || !only(w, word) || !inProgram(s, start)
}

// looksLikePassword reports whether a word has both cases and digits, as no hash has, and is no path, id or name.
func looksLikePassword(w string) bool {
	return len(w) >= 8 && len(w) <= maxGap && setsIn(w)&alnum == alnum && !strings.ContainsAny(w, "/. \t\"'(),:;<=>[]{}|") && !among(w, 0, "-_$#@") && !isMask(w[:len(Mask)]) &&
		(len(w) <= minGenerated || !among(w, skip(w, 0, lower), "_-")) && lookOf(w) >= scrambled && (!only(w, word) || !hasWord(w, secretWords))
}

// commonUsers are the accounts that user:password is most often written for.
var commonUsers = words("admin administrator root user guest deploy ci app elastic postgres sa")

// login masks the password in user:password with no host after it, whose colon is at i.
func (sc *scanner) login(s string, i int) {
	if !is(s, i+1, letter) || !is(s, i-1, letter) {
		return
	}
	user := back(s, i, keyChar, maxGap)
	if among(s, user-1, ":/") || byteAt(s, user-1) != '@' && !commonUsers[s[user:i]] {
		return
	}
	end := i + 1
	for end < len(s) && end <= i+maxGap && !endsWord(s, end) {
		end++
	}
	if w := s[i+1 : end]; lookOf(w) == scrambled && !strings.ContainsAny(w, "/.") {
		sc.add(i+1, end, Password)
	}
}
