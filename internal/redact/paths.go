package redact

import (
	"path"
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
	if end := userNameEnd(s, start, s[i]); end > start && !isRoute(s, i, s[start:end]) {
		sc.add(start, end, HomePath)
	}
}

var (
	// routeLeads come before the path of a web page or an API.
	routeLeads = words("get post put patch delete head options href action route to navigate redirect goto url fetch push replace")
	// pages are what such a path goes on with, and no one's name.
	pages = words(`dashboard index settings profile login about feed page search overview shared public account activity analytics billing
		calendar cart checkout contact details discover edit explore faq favorites help history inbox landing latest list logout main me
		messages new news notifications offers orders preferences pricing privacy products recent register reports signin signup start
		tabs terms timeline trending welcome`)
)

// isRoute reports whether the /home or /Users at i, which the name follows, is a site's and not a file system's.
func isRoute(s string, i int, name string) bool {
	lead := wordBefore(s, i, "\"'`\\(= ")
	verb := lead[strings.LastIndexByte(lead, '.')+1:]
	gap := s[backAny(s, i, "\"'`\\(= "):i]
	declares := verb == "route" || strings.HasSuffix(verb, "Mapping") || strings.HasSuffix(s[:i-len(gap)-len(lead)], "Route::")
	return pages.has(strings.TrimSuffix(name, path.Ext(name))) || declares && strings.Contains(gap, "(") ||
		routeLeads.has(verb) && (only(verb, upper) || strings.Contains(gap, "=") && verb != "to" || strings.Contains(gap, "(") && hasAnyPrefix(lead, "app.", "router.", "axios.", "fetch", "navigate", "redirect"))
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

func runeAt(s string, i int) rune {
	r, _ := utf8.DecodeRuneInString(s[i:])
	return r
}
