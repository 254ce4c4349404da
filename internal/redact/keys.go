package redact

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A class is what a key's name says about its value. Later classes hide more.
type class uint8

const (
	ordinary class = iota
	// allowed is listed in allowed_keys.
	allowed
	// counter ends in "token" but may count them, as time_to_first_token does.
	counter
	// directory is pwd: a working directory in a shell, a password in a connection string.
	directory
	// vague is a name such as key or token, which is also an everyday word.
	vague
	// certain is a name such as password or api_key.
	certain
)

var (
	secretParts = [][]byte{
		[]byte("apikey"), []byte("secret"), []byte("passw"), []byte("passphrase"), []byte("privatekey"),
		[]byte("accesskey"), []byte("accesstoken"), []byte("refreshtoken"), []byte("authtoken"),
	}
	vagueNames = words("key token auth authorization cookie cookies credential credentials creds secret secrets")
	// secretEnds make any longer name secret: set-cookie, proxy_authorization, db_pwd.
	secretEnds = words("auth authorization cookie cookies credential credentials creds pwd")
	// keyOwners are the words before "key" that make it a secret, and keyIndexes those that do not in FOO_KEY.
	keyOwners  = words("account admin app application auth client consumer crypto deploy encryption hmac license master role service shared signing ssh subscription write")
	keyIndexes = words("cache foreign hot idempotency lookup map object partition primary pub public row sort storage")
	passOwners = words("admin db mail mysql proxy redis root smtp user")
	counted    = words("cached completion first input last max min num output per prompt reasoning total")
	// secretParents hide all that is flattened below them, as in credentials.user.
	secretParents = words("authorization cookie cookies credential credentials")
)

// fold appends a key in lower case and without separators, so that api_key,
// API-KEY and apiKey compare equal.
func fold(dst []byte, key string) []byte {
	for _, r := range key {
		switch {
		case r >= utf8.RuneSelf:
			if !unicode.IsSpace(r) {
				dst = utf8.AppendRune(dst, unicode.ToLower(r))
			}
		case charsets[r]&upper != 0:
			dst = append(dst, byte(r)|0x20)
		case charsets[r]&(dash|dot|space) == 0:
			dst = append(dst, byte(r))
		}
	}
	return dst
}

// classify judges a key, which may be a flattened path such as http.request.header.authorization.
func (r *Redactor) classify(key string) class {
	var buf [96]byte
	folded := fold(buf[:0], key)
	if r.allowed[string(folded)] {
		return allowed
	}
	if r.isExtraKey(folded) {
		return certain
	}
	return classifyBuiltIn(key, folded)
}

func classifyBuiltIn(key string, folded []byte) class {
	parents, leaf := splitLeaf(key)
	if vagueNames.has(leaf) {
		return vague
	}
	for _, part := range secretParts {
		if bytes.Contains(folded, part) {
			return certain
		}
	}
	for parent := range strings.SplitSeq(parents, ".") {
		if secretParents.has(parent) {
			return vague
		}
	}
	rest, last := splitLastWord(leaf)
	_, before := splitLastWord(rest)
	switch {
	case before == "" && strings.EqualFold(last, "pwd"):
		return directory
	case len(last) >= len("token") && strings.EqualFold(last[len(last)-len("token"):], "token"):
		if counted.has(before) {
			return counter
		}
		return vague // as often a page or cancellation token as a credential
	case secretEnds.has(last):
		return vague
	case strings.EqualFold(last, "pass") && passOwners.has(before):
		return certain
	case strings.EqualFold(last, "key") && (keyOwners.has(before) || last == "KEY" && !keyIndexes.has(before)):
		return vague
	}
	return ordinary
}

func (r *Redactor) isExtraKey(folded []byte) bool {
	for _, extra := range r.extraKeys {
		if bytes.Contains(folded, []byte(extra)) {
			return true
		}
	}
	return false
}

// splitLeaf finds the segment of a flattened key that names its value:
// "authorization" in headers.authorization.0 and "token" in token.value.
func splitLeaf(key string) (parents, leaf string) {
	for {
		i := strings.LastIndexAny(key, ".:/[")
		leaf = strings.TrimSuffix(key[i+1:], "]")
		if i < 0 {
			return "", leaf
		}
		if key = key[:i]; leaf != "value" && !only(leaf, digit) {
			return key, leaf
		}
	}
}

// splitLastWord splits at a separator or a capital, ignoring a trailing number.
func splitLastWord(name string) (rest, last string) {
	end := len(name)
	for end > 0 && !is(name, end-1, letter) {
		end--
	}
	start := back(name, end, lower, end)
	if start == end {
		start = back(name, end, upper, end)
	} else if is(name, start-1, upper) {
		start--
	}
	return name[:start], name[start:end]
}

// hides reports whether a key of this class makes a secret of value, a string
// or a number as written, and which kind.
func (cl class) hides(value string) (Kind, bool) {
	switch {
	case cl <= allowed, isMask(value),
		cl == counter && only(value, digit|dot),
		cl == directory && (value[0] == '/' || value[0] == '~' || strings.HasPrefix(value[1:], `:\`)):
		return 0, false
	}
	if _, kind, ok := providerAt(value, 0); ok && kind <= lastRecognised {
		return kind, true
	}
	return cl.kind(), true
}

func (cl class) kind() Kind {
	if cl == certain {
		return Password
	}
	return SecretField
}
