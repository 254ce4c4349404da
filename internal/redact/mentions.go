package redact

import "strings"

// mention looks for the value of a secret's name that no separator need follow. s[start:end] is a part of the name.
func (sc *scanner) mention(s string, start, end int) {
	if end <= sc.mentionEnd || end <= sc.valueEnd {
		return
	}
	sc.named = true
	start = skipAny(s, start, " \t\"',;|")
	start, end = back(s, start, keyChar, maxKeyLen), skip(clip(s, end, maxKeyLen), end, keyChar)
	if first := skip(s, start, keyChar); first < end && is(s, first, wide) && is(s, end-1, keyChar) && isUnspaced(runeAt(s, first)) {
		end = back(s, end, keyChar, maxKeyLen) // 密码abc123
	}
	end = max(backAny(s, end, ".- "), start)
	sc.mentionEnd = end
	if dash := strings.IndexByte(s[start:end], '-'); dash > 0 && strings.HasSuffix(s[:start], "${") && setsIn(s[start:start+dash])&lower == 0 { // ${NAME-default}
		sc.fallback(s, start+dash, sc.classOf(s[start:start+dash]))
		return
	}
	n := sc.nameAt(s, start, end)
	if n.text == "SecureString" { // the type of a parameter in AWS
		n.class = certain
	}
	if next := skipAny(s, end, "\"' :="); max(n.class, sc.classOf(strings.TrimSuffix(n.text, ".txt"))) >= likely && (endsLine(s, next) || !strings.ContainsAny(s[end:next], ":=")) {
		sc.request(s, n.start, end)
	}
	if n.class < vague || hasExtension(n.text) && !strings.HasSuffix(n.text, ".key") {
		return
	}
	n.link = apart
	if q := skipAny(s, end, `\`); is(s, q, quote) && !is(s, q+1, alnum) {
		n.quote = s[end : q+1]
	}
	after := end + len(n.quote)
	if n.class >= certain {
		sc.nearby(s, end, n)
	}
	if sep := skipAny(s, after, " *"); among(s, sep, ":=") || strings.HasPrefix(s[sep:], wideColon) {
		if !only(n.text, keyChar) { // pair finds the others
			sc.assignment(s, sep, n)
		}
		if s[sep] != ':' || !among(s, sep+1, "<*") {
			return
		}
	}
	if n.class == vague {
		sc.sentence(s, end, n)
		return
	}
	if n.text == "Secret" && wordBefore(s, n.start, "\"'\\: ") == "kind" {
		sc.secretObject(s, n.start)
		return
	}
	if sc.record(s, end, n) || sc.insertion(s, end, n) || !inTemplate(s, n.start) && sc.table(s, end, n) {
		return
	}
	sc.adjacent(s, end, n)
	sc.sentence(s, end, n)
}

// inTemplate reports whether i is between a template's braces, where bars join filters and not a table's cells.
func inTemplate(s string, i int) bool {
	before := s[max(i-maxKeyLen, 0):i]
	return strings.LastIndex(before, "{{") > strings.LastIndexAny(before, "}\n")
}

var (
	// setters take a name and then its value, or a default for it.
	setters = words("set add put append get getenv fetch env define setenv putenv setdefault header property fill type string config default with setopt")
	// directives come before a name and its value, with only spaces between the three.
	directives = words("env arg define set setx setenv export config proxysetheader addheader requestheader fastcgiparam")
	// settings are followed by their value, and are no words of prose.
	settings = words("requirepass masterauth rootpw bindpw authpass")
)

// adjacent masks a value that code or a settings file puts right after the name, which ends at end.
func (sc *scanner) adjacent(s string, end int, n name) {
	after := end + len(n.quote)
	next := skip(s, after, blank)
	switch {
	case byteAt(s, next) == ',' && (n.quote != "" || isConstant(n.text)):
		sc.nextInList(s, skipLines(s, next+1), n)
	case byteAt(s, after) == '(': // setPassword("…")
		if leaf := n.text[strings.LastIndexByte(n.text, '.')+1:]; !setters.has(firstWord(leaf)) && !isPasswordWord(leaf) {
			n.class = min(n.class, vague)
		}
		sc.expression(s, after, n.class, false)
	case n.quote != "" && wordBefore(s, n.start, `"\ `) == "textbox": // a page as Playwright describes it
		if l := lineAround(s, end); l.end > end && strings.Contains(s[end:l.end], ": ") {
			sc.judge(s, end+strings.Index(s[end:l.end], ": ")+len(": "), l.end, n.class)
		}
	case n.quote != "" && among(s, next, ")]"), among(s, next, "|?[") || among(s, after, "]") && is(s, after+1, quote):
		sc.expression(s, skipAny(s, after, `]"'`), n.class, false) // getenv("PASSWORD") or "…"
	case strings.HasPrefix(s[next:], "<- "):
		sc.expression(s, next+len("<- "), n.class, true)
	case next == after || n.quote != "" || byteAt(s, n.start) == '-' || endsLine(s, next):
	case carriers.has(s[next:skip(s, next, word)]) && strings.HasPrefix(s[skip(s, next, word):], " = "): // var password string = "…"
		sc.expression(s, next, n.class, false)
	case wordBefore(s, n.start, " ") == "ENV": // all the rest of the line, in a Dockerfile
		n.link, n.start = colon, backAny(s, n.start, " ")-len("ENV")
		sc.value(s, next, n)
	case settings.has(n.text), isNetrc(s, n), followsUser(s, next, n), followsDirective(s, n.start) && !only(n.text[1:], lower):
		sc.value(s, next, n)
	case is(s, skipAny(s, next, `\NE`), quote) && isPasswordWord(lastWord(n.text)): // WITH PASSWORD '…'
		sc.value(s, next, n)
	}
}

// isConstant reports whether a name is written as one in code, as CURLOPT_PASSWORD and Context.SECURITY_CREDENTIALS are.
func isConstant(name string) bool {
	leaf := name[strings.LastIndexByte(name, '.')+1:]
	return setsIn(leaf)&letter == upper && strings.ContainsAny(name, "._")
}

func isPasswordWord(w string) bool {
	return len(w) > 5 && strings.EqualFold(w[:5], "passw") || strings.EqualFold(w, "passphrase")
}

// isNetrc reports whether "password" follows a login or a machine, as in a .netrc file.
func isNetrc(s string, n name) bool {
	before := s[max(n.start-maxJudged, 0):n.start]
	if n.text != "password" || !strings.Contains(before, "machine") && !strings.Contains(before, "default") {
		return false
	}
	if host := wordBefore(s, n.start, " \t\r\n"); strings.Contains(host, ".") && wordBefore(before, strings.LastIndex(before, host), " \t") == "machine" {
		return true
	}
	login := max(strings.LastIndex(before, "login "), strings.LastIndex(before, "login\t"))
	return login >= 0 && !hasWord(before[login:], proseWords)
}

// followsDirective reports whether one of the directives comes before i, with at most an option between.
func followsDirective(s string, i int) bool {
	before := wordBefore(s, i, " \t")
	if strings.HasPrefix(before, "--") {
		before = wordBefore(s, backAny(s, i, " \t")-len(before), " \t")
	}
	return directives.has(before)
}

// followsUser reports whether a name and one word, at i, make up a line of settings below one such as "user ann".
func followsUser(s string, i int, n name) bool {
	if n.class < certain || !opensLine(s, n.start) || !endsLine(s, bareEnd(clip(s, i, maxJudged), i, n)) {
		return false
	}
	above, ok := lineAround(s, n.start).previous(s)
	user, value, _ := strings.Cut(s[above.body:above.end], " ")
	return ok && userWords[user] && only(strings.TrimSpace(value), keyChar) && !nonValues.has(value) && !inProgram(s, i)
}

// nextInList masks the literal at i, which follows a quoted name among a call's arguments or in a list.
func (sc *scanner) nextInList(s string, i int, n name) {
	open := backAny(s, back(s, n.start, runChar, maxKeyLen), "\"'`\\#b \n")
	callee := ""
	if byteAt(s, open-1) == '(' {
		callee = wordBefore(s, open-1, "")
		callee = callee[strings.LastIndexByte(callee, '.')+1:]
	}
	start, end, quoted := quotedValue(clip(s, i, maxLine), i)
	keyword := s[i:skip(clip(s, i, maxGap), i, word)]
	call := clip(s, i, maxJudged)[i:]
	switch def := strings.Index(call, "default="); {
	case n.quote != "" && (valueFields.has(keyword) || keyword == "with"): // value="…", with: "…"
		next := skip(s, i+len(keyword), blank)
		sc.expression(s, next, n.class, byteAt(s, next) == ':')
	case callee != "" && def > 0 && !strings.Contains(call[:def], ")"):
		sc.expression(s, i+def, n.class, false)
	case !quoted || byteAt(s, skipAny(s, end, "\\\"' ")) == ':':
	case setters.has(firstWord(callee)) || setters.has(lastWord(callee)):
		sc.judge(s, start, end, n.class)
	default:
		sc.judge(s, start, end, classInList(n.text, n.class, s[start:end]))
	}
}

// classInList returns the class of a string that follows a secret's name in a list, which may be a list of names.
func classInList(name string, cl class, next string) class {
	switch {
	case hasAnyPrefix(next, "-"):
		return ordinary
	case !hasAnyPrefix(name, "--") && only(next, lower|digit|dash) && len(next) <= maxKeyLen && classifyBuiltIn(next) >= likely:
		return ordinary
	case hasAnyPrefix(name, "-"), hasAnyPrefix(name, "x-", "X-") && is(next, 0, lower) && !strings.Contains(next, "-"),
		withoutScheme(next) != next, cl == holder && isAssignment(next, 0):
		return cl
	}
	return cl.weaker()
}
