package cause

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// echoed stands in a text for one of its Echoes.
const echoed = "\x1a"

type kind uint8

const (
	// word may yet turn out to vary; fixed is one that does not.
	word kind = iota
	fixed
	mark
	variable
)

type token struct {
	// space is what stood before text: one space, or nothing.
	space, text, lower string
	kind               kind
}

func (t token) isWord() bool { return t.kind <= fixed }

func (t *token) vary(placeholder string) { t.kind, t.text, t.lower = variable, placeholder, "" }

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// isUnspaced reports whether r is of a script that puts no spaces between words.
func isUnspaced(r rune) bool {
	return r >= 0xE00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

func endsWord(r rune) bool {
	if r < utf8.RuneSelf {
		return r <= ' ' && r != rune(echoed[0]) || strings.IndexByte("()[]{}<>,;=|\"`", byte(r)) >= 0
	}
	return r != '’' && (unicode.IsSpace(r) || unicode.IsPunct(r))
}

// wordLen gives the length of the word that text starts with, or 0.
func wordLen(text string) int {
	first, _ := utf8.DecodeRuneInString(text)
	end := strings.IndexFunc(text, func(r rune) bool { return endsWord(r) || isUnspaced(r) != isUnspaced(first) })
	if end < 0 {
		end = len(text)
	}
	if strings.Contains(text[:end], "://") { // A URL's query has marks of its own.
		end = strings.IndexAny(text+" ", " \"'<>)")
	} else if colon := strings.IndexByte(text[:end], ':'); colon > 1 && !strings.ContainsAny(text[:colon], "0123456789/\\") {
		end = colon // As in "status:404".
	}
	if first == '\'' || first == ':' {
		return 0
	}
	return len(strings.TrimRight(text[:end], ".:!?'"))
}

var closers = map[rune]string{'"': `"`, '\'': "'", '`': "`", '“': "”", '‘': "’", '«': "»", '「': "」"}

// quoted splits text that starts with a quotation into its inside, its closer, which is empty if it was cut off, and the rest.
func quoted(text string) (inside, closer, rest string, ok bool) {
	opener, size := utf8.DecodeRuneInString(text)
	closer = closers[opener]
	if closer == "" {
		return "", "", "", false
	}
	for i := size; i < len(text); i++ {
		after, closes := strings.CutPrefix(text[i:], closer)
		switch {
		case text[i] == '\\':
			i++
		case closes && (opener != '\'' || after == "" || !isAlphanumeric(after[0])): // Not the one in "can't".
			return text[size:i], closer, after, true
		}
	}
	return text[size:], "", "", true
}

var unescape = strings.NewReplacer(`\n`, " ", `\t`, " ", `\r`, " ", `\"`, `"`, `\'`, `'`, `\\`, `\`)

// tokenise appends the tokens of text, which lies within depth quotations.
func tokenise(tokens []token, text string, depth int) []token {
	for {
		trimmed := strings.TrimLeftFunc(text, unicode.IsSpace)
		if trimmed == "" {
			return tokens
		}
		t := token{kind: mark}
		if len(trimmed) < len(text) {
			t.space = " "
		}
		_, size := utf8.DecodeRuneInString(trimmed)
		if n := wordLen(trimmed); n > 0 {
			t.kind, size = word, n
		}
		t.text, t.lower, text = trimmed[:size], strings.ToLower(trimmed[:size]), trimmed[size:]
		tokens = append(tokens, t)
		if inside, closer, rest, ok := quoted(trimmed); ok {
			tokens = append(appendQuotation(tokens, inside, strings.TrimSpace(rest), depth), token{text: closer, kind: mark})
			text = rest
		}
	}
}

// appendQuotation adds what stands between quotes. That is a value, unless what is around it shows it to be a message or a name in the code.
func appendQuotation(tokens []token, inside, rest string, depth int) []token {
	const maxDepth = 4
	before := ""
	for i := len(tokens) - 1; i >= 0 && before == "" && tokens[i].kind != variable; i-- {
		if tokens[i].isWord() {
			before = tokens[i].lower
		}
	}
	oneWord := !strings.Contains(inside, " ")
	opening := ""
	if len(tokens) > 1 {
		opening = tokens[len(tokens)-2].text
	}
	isKey := strings.HasPrefix(rest, ":") && (opening == "{" || opening == ",")
	isName := oneWord && (isKey || before == "keyerror" || namesCode[before] && opening != ":" || hasAnyPrefix(rest, "object", "is a required", "is not defined"))
	startsSentence := oneWord && rest != "" && isAlphanumeric(rest[0])
	isMessage := (messageKeys[before] || isErrorType(before)) && !startsSentence || !oneWord && (len(tokens) == 1 && rest == "" || opening == "(")
	switch {
	case inside == "":
		return tokens
	case isName && !strings.ContainsAny(inside, "0123456789/@"+echoed):
		return append(tokens, token{text: inside, lower: strings.ToLower(inside), kind: fixed})
	case isMessage && depth < maxDepth:
		return tokenise(tokens, unescape.Replace(inside), depth+1)
	}
	return append(tokens, token{text: "<value>", kind: variable})
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
