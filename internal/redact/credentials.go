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
	if at > colon+1 && certain.hides(s[colon+1:at]) && !isSampleLogin(s[i:colon], s[colon+1:at]) {
		sc.add(colon+1, at, URLPassword)
	}
	// A token may stand as the user, alone or with a password that is only for show.
	if user := skip(s, i, keyChar); (byteAt(s, user) == '@' || user == colon && at > 0) && (vague.hides(s[i:user]) || isUUIDAt(s, i) && user != colon) {
		sc.add(i, user, URLPassword)
	}
}

// addressPassword masks the password in user:password@host, where no scheme comes before the @ at i.
func (sc *scanner) addressPassword(s string, at int) {
	start := at
	for start > at-maxKeyLen && start > 0 && !is(s, start-1, space|quote) && !among(s, start-1, "=(,;<") && !strings.HasSuffix(s[:start], "→") {
		start--
	}
	if start == 0 || s[start-1] == '\n' {
		start = min(marginEnd(s[:at], start), at)
	}
	login, separator := s[start:at], ":"
	host := skip(clip(s, at, maxJudged), skipAny(s, at+1, "/("), keyChar)
	switch i := strings.Index(login, "oracle:thin:"); {
	case i >= 0:
		start, separator = start+i+len("oracle:thin:"), "/"
	case strings.Contains(login, "://"):
		return
	case !strings.Contains(login, ":") && (hasAnyPrefix(s[host:], ":152") || hasAnyPrefix(s[at:], "@localhost")): // Oracle's user/password@host
		separator = "/"
	}
	n := strings.Index(s[start:at], separator)
	if n <= 0 || host == at+1 || !only(s[start:start+n], keyChar|plusSlash) || notUsers.has(s[start:start+n]) || terms.has(s[at+1:host]) {
		return
	}
	cl := vague // user:ann@example.com is a member, not a login
	if separator == "/" || byteAt(s, host) == '(' || byteAt(s, host) == ':' && is(s, host+1, digit) || byteAt(s, host) == '/' && is(s, at+1, letter) {
		cl = certain
	}
	if password := s[start+n+1 : at]; cl.hides(password) && !isSampleLogin(s[start:start+n], password) && (cl == vague || !strings.Contains(password, "/")) {
		sc.add(start+n+1, at, URLPassword)
	}
}

// isSampleLogin recognises user:password, as manuals write it.
func isSampleLogin(user, password string) bool {
	return (user == "user" || user == "username") && (password == "pass" || password == "password")
}

// notUsers come before a colon and an address or a package.
var notUsers = words("mailto sip sips xmpp acct npm jsr pkg github git")

// pgpass masks the last field of a line host:port:database:user:password, whose first colon is at i.
func (sc *scanner) pgpass(s string, i int) {
	port := skipAny(s, i+1, "0123456789*")
	if byteAt(s, port) != ':' || port-i <= 4 && s[port-1] != '*' {
		return
	}
	cl := vague
	if hasAnyPrefix(s[i+1:], "*:", "543", "6432:") {
		cl = certain
	}
	end := port
	for range 2 {
		field := end + 1
		end = skipAny(s, skip(s, skipAny(s, field, "${"), keyChar), "*}")
		if byteAt(s, end) != ':' || end == field || is(s, field, digit) {
			return
		}
	}
	last := end + 1
	for last < len(s) && last < end+maxJudged && !is(s, last, space) && !hasAnyPrefix(s[last:], `\n`, `" `, "' ") {
		last++
	}
	host := s[back(s, i, keyChar, maxKeyLen):i]
	if (host == "localhost" || strings.Contains(host, ".")) && opensLine(s, i-len(host)) && endsLine(s, last) {
		cl = certain
	}
	if !hasExtension(host) || hasAnySuffix(host, ".com", ".org", ".net", ".io", ".db") {
		sc.judge(s, end+1, backAny(s, last, `"'`), cl)
	}
}

// userList masks the passwords in the lines of "user" "password" that follow the name of PgBouncer's file.
func (sc *scanner) userList(s string, _, end int) {
	if end < sc.tableEnd || !endsLine(s, skipAny(s, end, `"'`)) {
		return
	}
	for l, ok := lineAround(s, end).next(s); ok && byteAt(s, l.body) == '"'; l, ok = l.next(s) {
		sc.tableEnd = l.end
		_, user, _ := quotedValue(s[:l.end], l.body)
		if start, stop, quoted := quotedValue(s[:l.end], skip(s, user+1, blank)); quoted {
			sc.judge(s, start, stop, certain)
		}
	}
}

// hashSchemes begin a password's hash in /etc/shadow, htpasswd files and databases, which can be cracked at leisure.
var hashSchemes = []string{"$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$y$", "$apr1$", "$argon2"}

func (sc *scanner) passwordHash(s string, i int) (end int) {
	end = i + 1
	if !hasAnyPrefix(s[i:], hashSchemes...) {
		return end
	}
	for is(s, end, b64Char|dot) || among(s, end, "$=,") && is(s, end+1, b64Char|dot) {
		end++
	}
	if end-i >= minRandom {
		sc.add(i, end, SecretField)
	}
	return end
}

func isHost(s string) bool { return s == "localhost" || strings.ContainsAny(s, ".:") }

// bearerProse is what follows "Bearer" in a sentence about it.
var bearerProse = words(`token tokens tokenbased auth authentication authorization authorisation scheme header headers
	credential credentials prefix format realm error bonds`)

// bearer masks the token after the word "Bearer" at s[from:to].
func (sc *scanner) bearer(s string, from, to int) {
	if is(s, from-1, letter) && escapeTail(s, from-1) == 0 { // OAUTHBEARER
		return
	}
	start := skip(s, to, blank)
	end := skip(s, start, runChar|equals)
	if among(s, end, "|:") { // between an id and its secret
		if more := skip(s, end+1, runChar); more-end > minRun {
			end = more
		}
	}
	token := strings.TrimRight(s[start:end], ".")
	param, _, _ := strings.Cut(token, "=")
	switch {
	case token == "", bearerProse.has(param), proseWords.has(token), lookOf(token) == standIn, param != token && only(param, lower|dash) && len(param) < minRandom:
	case only(token, lower) && byteAt(s, end) == ' ' && proseWords.has(s[end+1:skip(s, end+1, letter)]):
	// After a lower-case "bearer", any plain word is taken for prose.
	case only(token, letter) && only(token[1:], lower) && (len(token) < 6 || s[from] == 'b' && len(token) < minRun):
	default:
		sc.add(start, start+len(token), BearerToken)
	}
}
