package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// homeParents are the directories under which "home" or "Users" still holds
// homes. Under any other, as in src/home/page.tsx, it is part of a project or a URL.
var homeParents = words("var usr export data host hostfs mnt nfs rootfs ubuntu debian")

// home masks the user name in a home directory whose leading slash is at i.
func (sc *scanner) home(s string, i int) {
	rest := s[i+1:]
	// Claude Code names a project's folder after its path, with hyphens for slashes.
	if hasAnyPrefix(rest, "-Users-", "-home-") {
		start := skip(s, i+2, letter) + 1
		if end := skip(s, start, alnum); end > start {
			sc.add(start, end, HomePath)
		}
		return
	}
	onDrive := i >= 2 && (s[i-1] == ':' || s[i-1] == '\\')
	if !hasAnyPrefix(rest, "Users", "home") && (!onDrive || !hasAnyPrefix(rest, "users", "USERS")) {
		return
	}
	dirEnd := skip(s, i+1, letter)
	start := dirEnd
	for byteAt(s, start) == s[i] {
		start++
	}
	if dirEnd-i-1 > len("Users") || s[i+1:dirEnd] == "homes" || start == dirEnd || !isRoot(s, i) {
		return
	}
	if end := userNameEnd(s, start, s[i]); end > start {
		sc.add(start, end, HomePath)
	}
}

// isRoot reports whether the slash at i is where a file system starts.
func isRoot(s string, i int) bool {
	start := back(s, i, keyChar|tilde, 16)
	parent := s[min(start+escapeTail(s, start), i):i]
	// One letter is a drive (/mnt/c/Users) or an option (-I/home).
	return parent == "" || only(strings.TrimPrefix(parent, "-"), letter) && len(strings.TrimPrefix(parent, "-")) == 1 ||
		homeParents.has(parent)
}

// userNameEnd finds the end of a name. Only one that a slash closes may have
// spaces, as "Ann Lee" has, or mix scripts; otherwise those begin the rest of the sentence.
func userNameEnd(s string, start int, slash byte) int {
	const maxName = 256
	short := 0
	first, _ := utf8.DecodeRuneInString(s[start:])
	i := start
	for i < len(s) && i < start+maxName {
		r, size := utf8.DecodeRuneInString(s[i:])
		inName := is(s, i, keyChar) || r == '@' || unicode.IsLetter(r) || unicode.IsMark(r)
		if r == ' ' && i > start {
			next, _ := utf8.DecodeRuneInString(s[i+1:])
			inName = unicode.IsUpper(next) || slash == '\\' && unicode.IsLetter(next) && short == 0
		}
		if !inName {
			break
		}
		if short == 0 && (r == ' ' || isUnspaced(r) != isUnspaced(first)) {
			short = i
		}
		i += size
	}
	if byteAt(s, i) != slash && short > 0 {
		i = short
	}
	return start + len(strings.TrimRight(s[start:i], "."))
}

// isUnspaced reports whether r is of a script that puts no space after a word.
func isUnspaced(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}
