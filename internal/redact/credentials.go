package redact

import "strings"

// urlPassword masks the password of a URL whose authority starts at i. People
// paste passwords unescaped, so it may hold any of @ # ? and /.
func (sc *scanner) urlPassword(s string, i int) {
	colon, at := -1, -1
	// host is where the text that may be a host and port begins, until a delimiter shows whether it is.
	host := i
scan:
	for j := i; j < len(s); j++ {
		switch c := s[j]; {
		case is(s, j, space), c == '"', c == ':' && strings.HasPrefix(s[j:], "://"), c == '[' && j == i:
			break scan
		case c == ':' && colon < 0:
			colon = j
		case c == '@' && colon >= 0 && (at < 0 || s[j-1] != '/'):
			at, host = j, j+1
		case host >= 0 && (c == '/' || c == '?' || c == ',' || c == '#' && at >= 0):
			if colon < 0 || at < 0 && only(s[colon+1:j], digit) || at >= 0 && isHost(s[host:j]) {
				break scan
			}
			host = -1
		}
	}
	if at > colon+1 && !isMask(s[colon+1:at]) && !isReference(s[colon+1:at]) {
		sc.add(colon+1, at, URLPassword)
	}
}

func isHost(s string) bool { return s == "localhost" || strings.ContainsAny(s, ".:") }

// bearerProse is what follows "Bearer" in a sentence about it.
var bearerProse = words(`token tokens tokenbased auth authentication authorization authorisation scheme header headers
	credential credentials prefix format realm error bonds`)

const bearerWord = "bearer "

// bearers finds each "Bearer" by its first letter, which is rare and quick to search for.
func (sc *scanner) bearers(s string) {
	for _, first := range [...]byte{'B', 'b'} {
		for i := 0; i < len(s)-len(bearerWord); i++ {
			n := strings.IndexByte(s[i:len(s)-len(bearerWord)], first)
			if n < 0 {
				break
			}
			if i += n; s[i+len(bearerWord)-1] == ' ' && strings.EqualFold(s[i:i+len(bearerWord)], bearerWord) {
				sc.bearer(s, i+len(bearerWord), first == 'b')
			}
		}
	}
}

// bearer masks the token at i. After a lower-case "bearer", any plain word is taken for prose.
func (sc *scanner) bearer(s string, i int, lowerCase bool) {
	start := skip(s, i, blank)
	end := skip(s, start, runChar|equals)
	if byteAt(s, end) == '|' || byteAt(s, end) == ':' { // between an id and its secret
		if more := skip(s, end+1, runChar); more-end > minRun {
			end = more
		}
	}
	token := strings.TrimRight(s[start:end], ".")
	param, _, _ := strings.Cut(token, "=")
	switch {
	case token == "", bearerProse.has(param), proseWords.has(token):
	case only(token, letter) && only(token[1:], lower) && (len(token) < 6 || lowerCase && len(token) < minRun):
	default:
		sc.add(start, start+len(token), BearerToken)
	}
}

// flag masks the argument of a command-line option, which is s[start:end].
func (sc *scanner) flag(s string, start, end int) {
	value := skip(s, end, blank)
	if start < sc.valueEnd || end-start > maxKeyLen || byteAt(s, value) == '-' {
		return
	}
	switch name := s[start:end]; {
	case name == "-u" || name == "--user" || name == "--proxy-user":
		sc.userAndPassword(s, value)
	case strings.HasPrefix(name, "--"):
		if cl := sc.classes.of(sc.Redactor, name[2:]); cl > allowed {
			sc.value(s, value, pairKey{name: name[2:], class: cl, spaced: true})
		}
	}
}

// userAndPassword masks the password in curl's "user:password" at i.
func (sc *scanner) userAndPassword(s string, i int) {
	user := skip(clip(s, i, 1), i, quote)
	colon := user
	for is(s, colon, keyChar) || byteAt(s, colon) == '@' {
		colon++
	}
	if byteAt(s, colon) != ':' || only(s[user:colon], digit) || byteAt(s, colon+1) == '/' { // uid:gid, or a URL
		return
	}
	end := bareEnd(s, colon+1, pairKey{})
	if user > i {
		end, _ = quotedEnd(s, user, s[i], 0)
	}
	sc.valueEnd = end
	if password := s[colon+1 : end]; !isMask(password) && !isReference(password) {
		sc.add(colon+1, end, Password)
	}
}

// element masks the text of an XML element such as <password>, whose tag closes at i.
func (sc *scanner) element(s string, i int) {
	start := back(s, i, keyChar, maxKeyLen)
	if start == i || byteAt(s, start-1) != '<' {
		return
	}
	cl := sc.classes.of(sc.Redactor, s[start:i])
	if cl <= allowed {
		return
	}
	n := strings.IndexByte(s[i:], '<')
	if n < 0 || byteAt(s, i+n+1) != '/' || !strings.HasPrefix(s[i+n+2:], s[start:i+1]) {
		return
	}
	if text := strings.TrimSpace(s[i+1 : i+n]); !isReference(text) {
		if kind, ok := cl.hides(text); ok {
			sc.add(i+1, i+n, kind)
		}
	}
}
