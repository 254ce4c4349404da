package redact

import (
	"slices"
	"strings"
)

// What follows is random text that opens nothing, and that a reader needs: ids, digests and public keys.

var (
	// idPrefixes begin the ids that model providers give to calls and responses, which tie a tool's result to its request.
	idPrefixes = []string{"call_", "toolu_", "srvtoolu_", "tooluse_", "fc_", "chatcmpl-", "resp_", "msg_", "req_", "rs_", "ws_"}
	// publicPrefixes begin a run that is public as a whole: a digest in base64, an SSH public key, a
	// mangled symbol, or an address with an id in it.
	publicPrefixes = []string{
		"sha1-", "sha256-", "sha384-", "sha512-", "AAAAB3Nza", "AAAAC3Nza", "AAAAE2Vj", "_Z", "__Z", "_RN",
		"/nix/store/", "/_next/static/", "//Qm", "//bafy", "//docs.google.com/", "//drive.google.com/", "//www.youtube.com/", "//www.notion.so/",
	}
)

const (
	maxProviderID = 64
	// labelGap is what may stand between a name and its value.
	labelGap = "\"'\\:=> "
	uuidForm = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
)

// isPublic reports whether the run s[start:end] says itself that it is no secret, or the name before it does.
func (sc *scanner) isPublic(s string, start, end int) bool {
	const alphabet = "abcdefghijklmnopqrstuvwxyz"
	run := strings.TrimLeft(s[start:end], "+-") // in a diff
	if end <= sc.publicEnd || hasAnyPrefix(run, publicPrefixes...) || strings.Contains(run, alphabet) && strings.Contains(run, strings.ToUpper(alphabet)) {
		return true
	}
	if open := backAny(s, start, `"'\`); byteAt(s, open-1) == '(' && carriers.has(lastWord(wordBefore(s, open-1, ""))) { // aws.String("…")
		start = back(s, open-1, keyChar, maxKeyLen)
	}
	label := wordBefore(s, start, labelGap)
	return label != "" && sc.classOf(label) == public
}

// isFileName reports whether a file's extension follows i.
func isFileName(s string, i int) bool {
	return byteAt(s, i) == '.' && extensions[s[i+1:skip(s, i+1, alnum)]] && hasExtension(s[:skip(s, i, keyChar)])
}

// keptAt returns the end of a UUID, a digest in hexadecimal or a provider's id at i, or i.
func keptAt(s string, i int) int {
	if isUUIDAt(s, i) {
		return i + len(uuidForm)
	}
	if end := digestEnd(s, i); end > i && !endsToken(s, i) {
		return end
	}
	if end := shardedEnd(s, i); end > i {
		return end
	}
	if !is(s, i-1, word) && hasAnyPrefix(s[i:], idPrefixes...) {
		if end := skip(clip(s, i, maxProviderID+1), i, word); end-i <= maxProviderID {
			return end
		}
	}
	return i
}

// digestEnd returns the end of the digest in hexadecimal at i, or i.
func digestEnd(s string, i int) int {
	start := i
	if hasAnyPrefix(s[i:], "0x") {
		start += len("0x")
	} else if among(s, i, "gI") { // as git describe and Gerrit write a commit
		start++
	}
	end := skip(clip(s, start, 129), start, hexChar)
	if slices.Contains(digestLengths, end-start) && !is(s, end, alnum) && (setsIn(s[start:end])&letter != letter || start > i) {
		return end
	}
	return i
}

// digestLengths are those of MD5, SHA-1 and SHA-2 in hexadecimal.
var digestLengths = []int{32, 40, 56, 64, 96, 128}

// shardedEnd returns the end of a digest at i whose first digits name folders, as in git's objects/3f/a1…, or i.
func shardedEnd(s string, i int) int {
	const maxShards = 3
	start, shards := i, 0
	for shards < maxShards && byteAt(s, start+2) == '/' && only(s[start:start+2], hexChar) {
		start, shards = start+len("3f/"), shards+1
	}
	if end := skip(clip(s, start, 129), start, hexChar); shards > 0 && slices.Contains(digestLengths, end-i-shards) && !is(s, end, alnum) {
		return end
	}
	return i
}

// idKinds come before an underscore and an id in hexadecimal.
var idKinds = words(`id run trace span thread task job step event evt msg call req resp item file doc chunk node user org group
	tmp temp test cache build layer blob snapshot backup commit sha hash md`)

// endsToken reports whether the digits at i end a token of an issuer that we do not know, such as acme_… or one with its id before a dot.
func endsToken(s string, i int) bool {
	switch prefix := s[back(s, max(i-1, 0), keyChar, maxGap):max(i-1, 0)]; byteAt(s, i-1) {
	case '_':
		return prefix != "" && !hasWord(prefix, idKinds) && byteAt(s, i-len(prefix)-2) != '/'
	case '.':
		return !strings.HasSuffix(prefix, ".") && digestEnd(prefix, 0) == 0 && lookOf(prefix) >= scrambled || len(prefix) >= minGenerated && only(prefix, alnum) && !only(prefix, hexChar) && !isWords(prefix)
	}
	return false
}

func isUUIDAt(s string, i int) bool {
	if !is(s, i+8, dash) || is(s, i+len(uuidForm), alnum) {
		return false
	}
	for n := range len(uuidForm) {
		if uuidForm[n] == 'x' && !is(s, i+n, hexChar) || uuidForm[n] == '-' && byteAt(s, i+n) != s[i+8] {
			return false
		}
	}
	return true
}

// certificateEnd returns the end of the certificate or public key in PEM armour at i, or 0.
func certificateEnd(s string, i int) int {
	if !hasAnyPrefix(s[i:], "-----BEGIN CERTIFICATE", "-----BEGIN PUBLIC KEY", "-----BEGIN RSA PUBLIC KEY") {
		return 0
	}
	body := skipAny(s, skip(s, i+len("-----"), upper|blank), "-")
	if n := strings.Index(s[body:], "-----"); n >= 0 && strings.HasPrefix(s[body+n:], "-----END ") {
		return body + n
	}
	return 0
}
