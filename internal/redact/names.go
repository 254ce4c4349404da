package redact

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A class is what a name says about its value. Later classes hide more: see class.hides.
type class uint8

const (
	ordinary class = iota
	// public names what looks random and opens nothing: a digest, a page token, an id.
	public
	// phone names a telephone number, where those are to be masked.
	phone
	// allowed is listed in allowed_keys.
	allowed
	// pin names a short number, unless it is a chip's or a map's.
	pin
	// faint only says that a long hexadecimal value is no digest: session, salt.
	faint
	// vague is an everyday word that is now and then a secret's name: key.
	vague
	// likely is a secret's name as often as not: token, auth.
	likely
	// holder has credentials in it, among other things: cookie, authorization.
	holder
	// certain leaves no doubt: password, api_key.
	certain
	// custom is listed in extra_secret_keys.
	custom
)

// weaker is the class that applies where a value only may belong to the name, as the next word of a sentence does.
func (cl class) weaker() class {
	switch {
	case cl >= holder:
		return likely
	case cl > faint:
		return cl - 1
	}
	return ordinary
}

// passwordWords are the word for password, and for a secret key, in the most used languages.
var passwordWords = strings.Split("password,passwd,passphrase,passcode,passwort,kennwort,mot de passe,motdepasse,mot_de_passe,"+
	"contraseña,contrasena,contrasenya,senha,palavra-passe,parola d'ordine,wachtwoord,hasło,haslo,heslo,jelszó,jelszo,lozinka,geslo,"+
	"lösenord,losenord,passord,adgangskode,salasana,şifre,sifre,parola,parolă,kata sandi,kata laluan,mật khẩu,mat khau,nenosiri,"+
	"пароль,парола,лозинка,κωδικός πρόσβασης,סיסמה,סיסמא,كلمة المرور,كلمة السر,رمز عبور,گذرواژه,پاس ورڈ,पासवर्ड,পাসওয়ার্ড,கடவுச்சொல்,รหัสผ่าน,"+
	"密码,密碼,口令,密钥,密鑰,秘钥,金鑰,パスワード,暗証番号,비밀번호,패스워드,암호", ",")

// endings class a name by its last two words or, failing that, its last.
var endings = func() map[string]class {
	t := map[string]class{}
	add := func(cl class, before, lasts string) {
		for b := range strings.SplitSeq(before, " ") {
			for last := range strings.FieldsSeq(lasts) {
				t[b+last] = cl
			}
		}
	}
	add(public, "", "id ids uuid guid sha md hash hashes digest checksum sum h integrity etag fingerprint thumbprint commit cursor marker continue pubkey")
	add(public, "page next sequence continuation pagination paging starting sync resume skip delta cursor idempotency request forward backward lock change update version", "token")
	add(public, "public pub cache idempotency partition sort row object foreign lookup dedup host site", "key")
	add(public, "recv receive", "key keys")
	add(ordinary, "first last per max min num eos bos pad unk sep cls mask stop start end cancel cancellation", "token")
	add(ordinary, "first second third next single one two multi render boarding", "pass")
	add(pin, "", "pin pincode cvv cvc")
	add(ordinary, "gpg pgp rsa dsa ecdsa eddsa", "key keys") // a fingerprint, or else long enough for the other rules
	add(ordinary, "existing", "secret")
	add(ordinary, "update", "password")
	add(faint, "", "session sessionid sid salt seed signature hmac appid license dsn")
	add(faint, "primary secondary", "key") // of a table, or of a service in Azure
	add(vague, "", "key keys pat")
	add(likely, "", "token auth pass jwt upw opw otp totp sig clave mdp токен ключ 令牌 トークン 토큰 phpsessid jsessionid secretid")
	add(likely, "account admin app application client consumer deploy license licence service shared ssh write stream webhook", "key")
	add(likely, "api access auth", "keys tokens")
	add(holder, "", "authorization cookie cookies credential credentials creds secrets passwords pw pswd psk")
	add(certain, "", "secret pwd userpwd requirepass masterauth rootpw bindpw storepass keypass sshpass mnemonic")
	add(certain, "api access auth private secret master signing encryption crypto hmac subscription preshared role", "key")
	add(certain, "api access auth refresh bearer session security secret private personal bot oauth admin app deploy", "token")
	add(certain, "admin auth become database db email ftp key ldap login mail mailserver mongo mqtt mysql pg proxy rabbitmq redis root smtp ssh store sudo user wifi default", "pass pw")
	add(certain, "seed recovery", "phrase")
	add(certain, "key", "data content")
	return t
}()

var (
	// secretParts make a secret of a name wherever they stand in it, unless a later word says otherwise.
	// They are filed by their first two bytes.
	secretParts = func() (parts [1024][]string) {
		for _, w := range append(strings.Fields("secret apikey privatekey accesskey accesstoken refreshtoken authtoken apitoken"), passwordWords...) {
			part := string(fold(nil, w))
			parts[startHash(part)] = append(parts[startHash(part)], part)
		}
		return parts
	}()
	// qualifiers at the end of a name leave it the name of the same thing.
	qualifiers = words("material value val string str text plain plaintext raw b base hex enc encoded encrypted prod production dev staging live old new confirm confirmation again")
	// aspects at the end of a name make it the name of something about a secret.
	aspects = words(`file files filename path dir url uri endpoint name names arn ref type kind field header property param env var prefix
		length len size count ttl timeout expiry expiration expires age at date used changed policy pattern regex format method mode
		label hint prompt message error placeholder description title required enabled stdin command cmd provider helper manager store version
		ms seconds secs minutes mins hours days lifetime validity interval limit attempts retries rounds algorithm`)
	// questions at the start of a name make it the name of a switch or a text.
	questions = words("existing has is no use using show hide ask need needs require allow enable disable forgot forgotten invalid missing wrong")
	// headWords name a secret from the start of a name, in languages that put the noun first.
	headWords = words("clave mdp")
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

// classify judges a name, which may be a flattened path such as http.request.header.authorization.
func (r *Redactor) classify(name string) class {
	var buf [2 * maxKeyLen]byte
	folded := fold(buf[:0], name)
	if r.allowed[string(folded)] {
		return allowed
	}
	for _, extra := range r.extraKeys {
		if bytes.Contains(folded, extra) {
			return custom
		}
	}
	cl := classifyBuiltIn(name)
	if cl == ordinary && r.pii.has(Phone) && isPhoneName(name) {
		return phone
	}
	return cl
}

func classifyBuiltIn(name string) class {
	var buf [2 * maxKeyLen]byte
	parents, leaf := splitLeaf(name)
	for parent := range strings.SplitSeq(parents, ".") {
		if secretParents.has(parent) && !aspects.has(leaf) {
			return holder
		}
	}
	if isChecksumOf(name[:strings.LastIndexByte(name, '/')+1]) {
		return public
	}
	rest, last := splitLastWord(name)
	for rest != "" && qualifiers.has(last) {
		rest, last = splitLastWord(rest)
	}
	_, before := splitLastWord(rest)
	cl, known := endings[string(fold(fold(buf[:0], before), last))]
	if !known {
		cl = endings[string(fold(buf[:0], last))]
	}
	// A name in capitals is an environment variable's. Those and headers seldom hold a lexer's token or a map's key.
	variable := before != "" && (setsIn(leaf)&letter == upper || hasAnyPrefix(leaf, "X-", "x-")) && len(leaf) > len(last)
	ends, has := findPart(fold(buf[:0], name[:len(rest)+len(last)]))
	switch {
	case known && cl == ordinary:
	case ends, has && cl == public && strings.EqualFold(last, "hash"):
		cl = certain
	case has && aspects.has(last):
		return faint
	case has:
		cl = max(cl, likely)
	case known:
	case variable && cl == vague, headWords.has(firstWord(leaf)):
		cl = likely
	case variable && (strings.EqualFold(last, "token") || last == "PASS"):
		cl = certain
	case cl == ordinary && len(last) > len("token") && strings.EqualFold(last[len(last)-len("token"):], "token"):
		cl = likely // csrftoken
	}
	if cl > vague && questions.has(firstWord(leaf)) {
		return vague
	}
	return cl
}

// isChecksumOf reports whether what precedes a name makes it that of a digest, as in Helm's checksum/secret.
func isChecksumOf(before string) bool { return strings.HasSuffix(before, "checksum/") }

// findPart reports whether a folded name ends in one of the secretParts, and whether it has one at all.
func findPart(folded []byte) (ends, has bool) {
	for rest := view(folded); len(rest) > 1; rest = rest[1:] {
		for _, part := range secretParts[startHash(rest)] {
			ends, has = ends || rest == part, has || strings.HasPrefix(rest, part)
		}
	}
	return ends, has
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
		key = key[:i]
		if leaf != "value" && !only(leaf, digit) {
			return key, leaf
		}
	}
}

// splitLastWord splits at a separator or a capital, ignoring a trailing number.
func splitLastWord(name string) (rest, last string) {
	end := len(name)
	for end > 0 && !is(name, end-1, letter|wide) {
		end--
	}
	start := back(name, end, lower|wide, end)
	if start == end {
		start = back(name, end, upper|wide, end)
	} else if is(name, start-1, upper) {
		start--
	}
	return name[:start], name[start:end]
}

func lastWord(name string) string {
	_, last := splitLastWord(name)
	return last
}

func firstWord(name string) string {
	name = name[skip(name, 0, dash):]
	if is(name, 1, upper) {
		return name[:skip(name, 0, upper)]
	}
	return name[:skip(name, min(1, len(name)), lower|wide)]
}

// hasWord reports whether any word of a name or a sentence is in the set.
func hasWord(s string, set wordSet) bool {
	for s != "" {
		var last string
		s, last = splitLastWord(s)
		if set.has(last) {
			return true
		}
	}
	return false
}
