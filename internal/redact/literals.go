package redact

import "strings"

// carriers pass a literal on unchanged: types, wrappers, defaults, and the ways of typing into a field.
var carriers = words(`str string byte bytes char const static optional secretstr secret field some new from securestring
	or default unwrapor unwraporelse orelse orelseget getorelse fill type sendkeys presssequentially setvalue val value`)

// expression masks the literals in the code at i that go to a name of the class. linked says that an operator has
// joined the two already. A literal that passes through anything but carriers must look like a secret by itself.
func (sc *scanner) expression(s string, i int, cl class, linked bool) {
	s = clip(s, i, maxJudged)
	for depth := 0; i < len(s) && depth >= -2; {
		start, end, quoted := quotedValue(s, i)
		switch c := s[i]; {
		case quoted:
			if !linked || start == end && !is(s, end, quote) || strings.HasSuffix(s[start:end], ": ") || sc.judge(s, start, end, cl) {
				return
			}
			cl, i = min(cl, vague), skipAny(s, end, `\`)+1
			continue
		case is(s, i, alnum) || c == '_':
			end = skip(s, i, word)
			if !carriers.has(s[i:end]) && s[i:end] != "_" {
				if !linked && depth < 0 {
					return
				}
				if linked || among(s, end, "(.") {
					cl = min(cl, vague)
				}
			}
			linked = linked || s[i:end] == "or"
			i = end
			continue
		case c == '(' || c == '[':
			depth++
			linked = linked || c == '('
			if c == '[' && byteAt(s, i+1) != ']' {
				cl = min(cl, vague)
			}
		case c == ')' || c == ']':
			depth--
		case c == '=' || c == '|' && byteAt(s, i+1) == '|' || c == '?' && among(s, i+1, "?:"),
			c == '{' && depth < 0 && is(s, skip(s, i+1, blank), quote): // Ruby gives a default in a block
			linked = true
		case c == ',' && depth <= 0, c == ';', c == '{', c == '}', c == '#', c == '+', c == '\\',
			is(s, i, newline) && !among(s, backAny(s, i, " \r")-1, "(="):
			return
		}
		i++
	}
}

// collection masks the strings in the list or map that opens at i, but for its keys and what only describes it.
func (sc *scanner) collection(s string, i int, n name) {
	if i < sc.collectionEnd || n.class < likely && s[i] == '{' {
		return
	}
	key := ""
	for depth := 0; i < len(s); i++ {
		if start, end, quoted := quotedValue(s, i); quoted && start < end {
			i = skipAny(s, end, `\`)
			switch {
			case byteAt(s, skip(s, i+1, blank)) == ':':
				key = s[start:end]
			case !schemaWords.has(key) && sc.classOf(clip(s[start:end], 0, maxKeyLen)) < holder:
				sc.judge(s, start, end, n.class)
			}
			continue
		}
		end := skip(s, i, alnum)
		switch {
		case among(s, i, "[{("):
			depth++
		case among(s, i, "]})"):
			depth--
		case is(s, i, letter) && !nonValues.has(s[i:end]) && escapeTail(s, i) == 0:
			depth = 0 // code, and no data
		case end > i:
			i = end - 1
		}
		if depth == 0 {
			break
		}
	}
	sc.collectionEnd = i
}

// passwordArguments gives, for the functions that take a password by position, which argument it is, from 0.
var passwordArguments = map[string]int{
	"basicauth": 1, "digestauth": 1, "ntlmauth": 1, "networkcredential": 1, "passwordcredentials": 1, "plaincredentials": 1,
	"passwordauthentication": 1, "userpassword": 1, "awscredentials": 1, "basic_auth": 1, "login": 1, "authenticate": 1, "auth=": 1,
	" crypt": 0, "hashpw": 0, "checkpw": 0, "bcrypt.hash": 0, "bcrypt.hashsync": 0, "password_hash": 0, "make_password": 0, "hash_password": 0,
	"createhmac": 1, "jwt.sign": 1, "jwt.verify": 1, "jwt.encode": 1, "jwt.decode": 1,
	"store.load": 1, "dbi->connect": 2, "getconnection": 2, "plainauth": 2, "mysqli": 2, "mysqli_connect": 2, "mysql_connect": 2, "new pdo": 2, "new sequelize": 2,
}

// argument masks the nth value, if it is a literal, in the brackets that open at i. It returns where they close.
func (sc *scanner) argument(s string, i, nth int, cl class) int {
	const maxNesting = 8
	s = clip(s, i, maxLine)
	for depth, opens := 0, false; i < len(s); i++ {
		start, end, quoted := quotedValue(s, i)
		switch {
		case quoted:
			if opens && nth == 0 {
				sc.judge(s, start, end, cl)
			}
			i = skipAny(s, end, `\`)
		case among(s, i, "([{"):
			depth++
		case among(s, i, ")]}"):
			depth--
		case s[i] == ',' && depth == 1:
			nth--
		case is(s, i, space):
			continue
		}
		if depth == 0 || depth > maxNesting {
			return i
		}
		opens = depth == 1 && !quoted && among(s, i, "(,")
	}
	return len(s)
}

// insertion masks the values that an SQL INSERT gives to the column whose name ends at i.
func (sc *scanner) insertion(s string, i int, n name) bool {
	const columnChars = keyChar | space | quote
	if i < sc.columnsEnd {
		return false
	}
	for near := clip(s, i, maxLine); is(near, i, columnChars) || byteAt(near, i) == ','; {
		i++
	}
	keyword := skip(s, min(i+1, len(s)), space)
	if byteAt(s, i) != ')' || !strings.EqualFold(clip(s, keyword, len("values"))[keyword:], "values") {
		sc.columnsEnd = i
		return false
	}
	nth, open := 0, back(s, n.start, columnChars, maxKeyLen)
	for byteAt(s, open-1) == ',' && n.start-open < maxLine {
		nth, open = nth+1, back(s, open-1, columnChars, maxKeyLen)
	}
	if byteAt(s, open-1) != '(' {
		return false
	}
	for i = skip(s, keyword+len("values"), space); byteAt(s, i) == '('; {
		i = skipAny(s, sc.argument(s, i, nth, n.class)+1, ", \t\r\n")
	}
	return true
}
