package redact

import "strings"

// A look is what a value seems to be, taken alone.
type look uint8

const (
	// standIn is where a secret would be and is none: a placeholder, a reference, a path.
	standIn look = iota
	// wordy is words, a name or a number.
	wordy
	// mixed has letters with digits or symbols, as most passwords and some ids have: hunter2.
	mixed
	// scrambled is mixed in a way that names are not: Maple8Snow31.
	scrambled
	// generated was drawn by a machine.
	generated
)

// maxJudged is how much of a value its look is taken from.
const maxJudged = 256

// hides reports whether a name of this class makes a secret of value, a string
// or a number as written. The weaker the name, the more the value must look like one.
func (cl class) hides(value string) bool {
	if cl == phone {
		return isPhoneNumber(value)
	}
	if cl <= allowed || isMask(value) {
		return false
	}
	if cl == custom {
		return true
	}
	value = withoutScheme(value)
	switch l := lookOf(value); cl {
	case pin:
		return only(value, digit) && len(value) >= 3 && len(value) <= 8
	case faint:
		return l == generated && len(value) >= minRandom
	case vague:
		return l >= scrambled
	case likely:
		_, password, _ := strings.Cut(value, ":") // user:password
		return l >= mixed || l == wordy && (callsItselfSecret(value) || lookOf(password) >= mixed)
	default:
		return l >= wordy
	}
}

// callsItselfSecret reports whether a value is one such as my-secret-token or supersecret.
func callsItselfSecret(v string) bool {
	return len(v) > len("password") && only(v, lower|digit|dash) && (strings.Contains(v, "secret") || strings.Contains(v, "-token"))
}

// kindOf names what a class hid.
func (cl class) kindOf(value string) Kind {
	token := withoutScheme(value)
	if _, kind, ok := providerAt(token, 0); ok && kind <= lastRecognised {
		return kind
	}
	switch {
	case cl == phone:
		return Phone
	case token != value:
		return BearerToken
	case cl >= certain:
		return Password
	}
	return SecretField
}

var authSchemes = words("bearer basic token digest negotiate ntlm apikey key bot oauth sso ssws splunk aws4hmacsha256")

// withoutScheme takes "Bearer " or its like off a header's value.
func withoutScheme(value string) string {
	if end := skip(clip(value, 0, 20), 0, word); byteAt(value, end) == ' ' && authSchemes.has(value[:end]) {
		return value[end+1:]
	}
	return value
}

// terms have digits in them and are no one's password.
var terms = words(`sha1 sha224 sha256 sha384 sha512 sha3 md5 base32 base58 base64 base64url oauth1 oauth2 argon2 argon2i argon2id pbkdf2
	aes128 aes192 aes256 hs256 hs384 hs512 rs256 rs384 rs512 es256 es384 es512 ps256 ed25519 x25519 curve25519 secp256k1 secp256r1
	chacha20 poly1305 blake2b blake2s rsa2048 rsa4096 pkcs11 pkcs12 latin1 auth1 auth2 utf8 utf16 x509 int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 python3 sqlite3 varchar2 xf86 route53 win32 win64 amd64 arm64`)

const passwordSymbols = "!#$%^*?@&"

func lookOf(v string) look {
	v = strings.TrimSpace(clip(v, 0, maxJudged))
	sets := setsIn(v)
	switch {
	case isReference(v), isLocation(v):
		return standIn
	case sets&space == 0 && isGenerated(v):
		return generated
	case isPlaceholder(v):
		return standIn
	case len(v) < 6 || sets&space != 0 || isMeasure(v) || isAddress(v):
		return wordy
	case only(v, digit), isUUIDAt(v, 0) && len(v) == len(uuidForm):
		return mixed
	case len(v) >= minGenerated && strings.HasSuffix(v, "==") && only(v, b64Char|equals) && sets&digit == 0: // base64 that has no digit by chance
		return mixed
	case sets&letter == 0:
		return wordy
	}
	symbols := strings.ContainsAny(v[1:], passwordSymbols) && !strings.ContainsAny(v, `\/|{}<>`)
	best := wordy
	for i := 0; i < len(v); i++ {
		end := skip(v, i, alnum)
		piece := v[i:end]
		i = end
		switch in := setsIn(piece); {
		case in&digit == 0 || terms.has(piece) || looseDigits(piece) == 0:
		case symbols && len(v) >= 8 && sets&letter == letter, len(piece) >= 8 && in&letter == letter && looseDigits(piece) >= 2:
			return scrambled
		case symbols, len(piece) >= 6 && in&letter != 0, len(v) >= 10 && len(piece) >= 2 && sets&lower != 0 && only(v, word):
			best = mixed
		}
	}
	if symbols && len(v) >= 8 && sets&letter == letter && strings.ContainsAny(v[1:len(v)-1], passwordSymbols) {
		return mixed
	}
	return best
}

// looseDigits counts the digits of a piece, other than those of a term, as in toBase64String.
func looseDigits(piece string) (digits int) {
	for i := 0; i < len(piece); i++ {
		if end := skip(piece, i, digit); end > i {
			if !terms.has(piece[i-len(lastWord(piece[:i])) : end]) {
				digits += end - i
			}
			i = end
		}
	}
	return digits
}

// minGenerated is the length from which chance can be told from a name.
const minGenerated = 16

func isGenerated(v string) bool {
	if _, _, ok := providerAt(v, 0); ok {
		return true
	}
	v = strings.TrimPrefix(strings.TrimRight(v, "="), "0x")
	if len(v) < minGenerated || isAddress(v) || setsIn(v)&letter == 0 {
		return false
	}
	for i := 0; i < len(v); i++ {
		if isUUIDAt(v, i) {
			return false
		}
		end := skip(v, i, alnum)
		if piece := v[i:end]; len(piece) >= minGenerated && only(piece, hexChar) && setsIn(piece)&letter != 0 && setsIn(piece)&digit != 0 {
			return !isLabel(v[:i])
		}
		i = end
	}
	p := measure(v)
	return only(v, runChar|equals) && p.odd >= minOdd && p.score >= len(v)/2 && (p.sets&letter == letter || only(v, alnum))
}

// isLabel reports whether what precedes a hash is two words or more, as in the key of a cache: Linux-node-.
func isLabel(prefix string) bool {
	return strings.Count(prefix, "-") >= 2 && strings.HasSuffix(prefix, "-") && len(prefix) >= 8 && !hasWord(prefix, keyMarks)
}

// keyMarks are in the prefixes of keys.
var keyMarks = words("sk pk api key secret token live test")

// isMeasure reports whether v is a number with at most a unit, a version or a time.
func isMeasure(v string) bool {
	if digits, ok := strings.CutPrefix(v, "0x"); ok {
		return len(digits) <= 8 && only(digits, hexChar)
	}
	end := skipAny(v, skipAny(v, 0, "v^~<>=-"), "0123456789.:,_-+TZ")
	if v[0] == 'v' && strings.Count(v[:end], ".") == 2 { // with a pre-release or a commit after it
		return true
	}
	return setsIn(v[:end])&digit != 0 && !only(v, digit) && (end == len(v) || len(v)-end <= 3 && only(v[end:], lower))
}

var extensions = words(`js mjs cjs ts tsx jsx css map html json jsonl yaml yml toml xml txt md csv tsv log pdf png jpg jpeg gif svg webp ico
	woff woff2 ttf wasm mp3 mp4 wav zip gz tgz tar jar whl parquet bin so py pyc go rs rb java php sh sql db env ini conf cfg
	pem key crt cer pub p12 pfx jks gpg docx xlsx com org net io`)

func hasExtension(v string) bool {
	i := back(v, len(v), alnum, 8)
	return i > 1 && v[i-1] == '.' && extensions[v[i:]]
}

// isAddress reports whether v names a thing by a path or a file name, as an object's or a cache's key does.
func isAddress(v string) bool {
	if suffix := back(v, len(v), lower, 4); hasExtension(v) || len(v)-suffix >= 3 && byteAt(v, suffix-1) == '.' && strings.Count(v, ".") == 1 && isWordAt(v[strings.LastIndexByte(v, '/')+1:]) {
		return true
	}
	first := skip(v, 0, word)
	switch head := v[:first]; {
	case first < 3 || !among(v, first, "/:#"):
		return false
	case only(head, lower|dash) || only(head, digit):
		return v[first] != '#' || only(v[first+1:], digit|dash)
	}
	return v[first] == '/' && isWordAt(v) && isWordAt(v[first+1:])
}

// isWordAt reports whether v starts with what reads as a word.
func isWordAt(v string) bool {
	w := v[:skip(v, skip(clip(v, 0, 1), 0, upper), lower)]
	return len(w) >= 4 && measure(w).odd <= len(w)/6
}
