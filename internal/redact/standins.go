package redact

import (
	"slices"
	"strings"
)

// stores begin the relative path of a secret, on a disk or in a vault.
var stores = words("secret secrets keys certs creds credentials config ssl tls kv vault projects")

// isLocation reports whether v is a URL or the path of a file, which says where a secret is kept.
func isLocation(v string) bool {
	scheme := skip(v, 0, lower|digit)
	switch {
	case hasAnyPrefix(v, "~/", "./", "../", "arn:", "/Users/"), scheme > 0 && strings.HasPrefix(v[scheme:], "://"),
		byteAt(v, scheme) == '/' && stores[v[:scheme]] && setsIn(v)&(upper|space) == 0,
		is(v, 0, letter) && hasAnyPrefix(v[1:], `:\`, ":/"):
		return true
	case byteAt(v, 0) == '/':
		first := skip(v, 1, lower|digit|dash|dot)
		return first == len(v) && setsIn(v)&digit == 0 || first > 2 && byteAt(v, first) == '/' && (first > 4 || !isGenerated(v)) || hasExtension(v)
	}
	if name := skip(v, 0, lower|dash); name > 0 && strings.HasPrefix(v[name:], ":/") { // as a credential or a volume is mapped
		return isLocation(v[name+1:])
	}
	return only(v, keyChar|plusSlash) && hasAnySuffix(v, ".pem", ".key", ".json", ".p12", ".pfx", ".jks", ".txt", ".yaml", ".yml")
}

// isReference reports whether a value is filled in by a shell, a template or a format, as $TOKEN and {{ token }} are.
func isReference(v string) bool {
	if len(v) < 2 {
		return false
	}
	switch name := v[1:]; v[0] {
	case '$':
		name = strings.TrimPrefix(name, "env:")
		if only(name, keyChar) {
			return setsIn(name)&digit == 0 || strings.Contains(name, "_") || len(name) == 1
		}
	case '%':
		if len(name) <= 2 || among(name, 0, "sqvd") && !is(name, 1, alnum) || name[0] == '(' || name[len(name)-1] == '%' && only(name[:len(name)-1], word) {
			return true
		}
	}
	for _, brackets := range [...][2]string{{"${", "}"}, {"$(", ")"}, {"{{", "}}"}, {"#{", "}"}, {"<%", "%>"}, {"{%", "%}"}} {
		if before, after, ok := strings.Cut(v, brackets[0]); ok && setsIn(before)&digit == 0 && (before == "" || strings.Contains(after, brackets[1])) {
			return true
		}
	}
	before, after, ok := strings.Cut(v, "{")
	name, _, closed := strings.Cut(after, "}")
	return ok && closed && setsIn(before)&digit == 0 && setsIn(name)&digit == 0 || hasAnyPrefix(v, "process.env.", "os.environ", "env:", "!Ref ", "!Sub ", "@Microsoft.KeyVault(", "secretref:")
}

var (
	// nonValues are what code and configuration put where a value would be.
	nonValues = words(`0 1 true false yes no on off null none nil undefined empty unset notset n/a nan unknown required optional enabled disabled
		str string text int integer number bool boolean bytes any object array list dict char varchar void function never always
		include omit sameorigin inherit read write auto bearer basic nocheck files compat hashed encrypted confirmed nullable changeme example todo tbd`)
	// placeholderWords mark a value that the reader is to replace, or that someone else has hidden.
	placeholderWords = words("your yours here placeholder redacted masked hidden filtered removed sensitive insert replace xxx xxxx")
	// complaints begin what a form's validation says of a field.
	complaints  = []string{"must be ", "must contain ", "must have ", "should be ", "can't be ", "cannot be ", "is too ", "is required", "is invalid", "doesn't match"}
	secretWords = words("password passwords passwd passphrase pass pwd secret secrets token tokens key keys apikey credential credentials auth authorization cookie")
)

// isPlaceholder reports whether v is a blank to fill in, or a text about a secret such as a label or a variable's name.
func isPlaceholder(v string) bool {
	sets, n := setsIn(v), len(v)
	switch {
	case strings.Trim(v, "*xX.…•●#_-?:=,;/\\ ") == "" && v != "x", nonValues.has(strings.TrimRight(v, "!?")), hasAnyPrefix(v, "required|", "nullable|"), hasAnySuffix(v, "...", "…") && n < minGenerated:
		return true
	case strings.Contains(v, "xxxxx") || strings.Contains(v, "XXXXX") || strings.Contains(v, "*****"):
		return true
	case sets&digit != 0 && sets&space == 0:
		return false
	case among(v, 0, "<[(") && among(v, n-1, ">])"), hasWord(v, placeholderWords):
		return true
	case only(v, upper|dash) && strings.Count(v, "_") > 1 && hasWord(v, proseWords): // TO_BE_SET
		return true
	case sets&space != 0:
		return hasAnyPrefix(v, complaints...) || is(v, 0, upper) && hasWord(v, proseWords) && (hasWord(v, secretWords) || among(v, n-1, ".?:"))
	}
	// PASSWORD, ACME_API_KEY, X-Auth-Token, Password
	return only(v, word) && secretWords.has(lastWord(v)) && (sets&lower == 0 || hasAnyPrefix(v, "X-", "x-") || is(v, 0, upper) && secretWords.has(v))
}

var (
	// sampleParts mark a key from a manual, however well formed. The last is the payload of the sample token at jwt.io.
	sampleParts = strings.Fields("example abcdefgh 12345678 00000000 xxxxx ... dummy zdwiioiixmjm0nty3odkwiiwi")
	// dummyParts are found in the passwords of tests, examples and factory settings.
	dummyParts = strings.Fields(`test sample fake mock demo secret pass pwd token key change admin root user guest default
		foo bar baz 123 abc xyz qwerty asdf invalid wrong valid postgres mysql redis mongo local hello some`)
)

// isCredential reports whether a masked value is likely to open something, and so worth an alarm.
// What is masked only to be safe is not.
func isCredential(v string, kind Kind) bool {
	const leastKey, leastPassword = 100, 7
	if kind == PrivateKey {
		return len(v) > leastKey // more than its armour
	}
	v = withoutScheme(clip(v, 0, maxJudged))
	if kind > lastRecognised || len(v) < leastPassword || among(v, 0, "{[") {
		return false
	}
	lowered := strings.ToLower(v)
	within := func(part string) bool { return strings.Contains(lowered, part) }
	if slices.ContainsFunc(sampleParts, within) {
		return false
	}
	l := lookOf(v)
	return l == generated || l >= mixed && !slices.ContainsFunc(dummyParts, within)
}
