package redact

import "strings"

// urlPassword masks the password of a URL whose authority starts at i. People
// paste passwords unescaped, so it may hold any of @ # ? and /.
func (sc *scanner) urlPassword(s string, i int) {
	colon, at, inPath := -1, -1, false
scan:
	for j := i; j < len(s); j++ {
		switch c := s[j]; {
		case is(s, j, space), c == '"', c == ':' && strings.HasPrefix(s[j:], "://"):
			break scan
		case c == ':' && colon < 0:
			colon = j
		case c == '@' && colon >= 0:
			at = j
		case c == '/' || c == '?' || c == '#' || c == ',' || c == '[' && colon < 0:
			if inPath && at < 0 {
				continue
			}
			if colon < 0 || at >= 0 && c != '#' || at < 0 && c != '#' && only(s[colon+1:j], digit) {
				break scan // a host, or a host and port
			}
			inPath = true
		}
	}
	if at > colon+1 && !isMask(s[colon+1:at]) && !isReference(s[colon+1:at]) {
		sc.add(colon+1, at, URLPassword)
	}
}

// bearerProse is what follows "Bearer" in a sentence about it.
var bearerProse = words(`token tokens tokenbased auth authentication authorization authorisation scheme header headers
	credential credentials prefix format realm error bonds`)

// bearer masks the token after "Bearer", if that word ends at the space i.
func (sc *scanner) bearer(s string, i int) {
	const name = "bearer"
	if i < len(name) || !strings.EqualFold(s[i-len(name):i], name) {
		return
	}
	start := skip(s, i, blank)
	end := skip(s, start, runChar|tilde|equals)
	if byteAt(s, end) == '|' || byteAt(s, end) == ':' { // between an id and its secret
		if more := skip(s, end+1, runChar); more-end > wake {
			end = more
		}
	}
	token := strings.TrimRight(s[start:end], ".")
	param, _, _ := strings.Cut(token, "=")
	switch {
	case token == "", bearerProse.has(param), proseWords.has(token):
	case only(token, letter) && only(token[1:], lower) && (len(token) < 6 || s[i-len(name)] == 'b' && len(token) < wake):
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
		if cl := sc.classify(name[2:]); cl > allowed {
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
	cl := sc.classify(s[start:i])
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
