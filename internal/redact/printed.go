package redact

import "strings"

// What a tool prints alone has no name beside it, and may be as long as a commit's hash. It is a secret if a secret
// was asked for: on the line above, or elsewhere in the record, as in a tool's arguments or an earlier message.

// notes is what has been seen in the strings of a record.
type notes uint8

const (
	// asked is a command that prints a secret.
	asked notes = 1 << iota
	// printed is a string that ends in a word which could be one.
	printed
)

var (
	// printers are in commands that show what they name.
	printers = words("cat echo printenv type get getenv show read print view output query find export generate rand random urandom auth config rails")
	// sentenceWords tell a sentence from such a command.
	sentenceWords = words("the is are my your you to")
	// digesters are in commands and sentences that give a hash or an id, whatever else they name.
	digesters = words("git sha shasum md sum cksum hash hashes digest dgst checksum commit fingerprint thumbprint")
	// generators are cues to commands that draw a secret without naming one.
	generators = []string{"rand -hex", "randombytes(", "/dev/urandom", "securerandom.hex"}
)

// request takes the line that holds s[start:end], which names a secret and gives no value, for a request to print it.
func (sc *scanner) request(s string, start, end int) {
	path := s[start:skip(clip(s, end, maxJudged), end, runChar)]
	if end < sc.requestEnd || hasExtension(path) && !hasAnySuffix(path, ".txt", ".key") {
		return
	}
	l := lineAround(s, end)
	sc.requestEnd = l.end
	text := s[l.body:l.end]
	if len(text) > maxJudged {
		return
	}
	below, more := l.next(s)
	if more && below.body == below.end {
		below, more = below.next(s)
	}
	if user := skip(s[:below.end], below.body, lower); byteAt(s, user) == ':' && !digesters[s[below.body:user]] && !identities[s[below.body:user]] {
		below.body = min(user+1, below.end) // user:password
	}
	if from, to := printedWord(s[:below.end], below.body); more && from < to && !givesDigest(text) {
		sc.add(from, to, SecretField)
	}
	if len(s) <= maxJudged && (only(text, runChar) || hasWord(text, printers) && !hasWord(text, sentenceWords)) && !givesDigest(text) {
		sc.asks = true
	}
}

func givesDigest(text string) bool {
	return hasWord(text, digesters) || strings.Contains(text, " run ") || strings.Contains(text, " build ") // a container's or an image's id
}

// printedWord finds the word that is all of s from i, if it is in hexadecimal, a UUID or like a password.
func printedWord(s string, i int) (start, end int) {
	start, end = skipAny(s, i, `"'`), backAny(s, len(s), "\"'% \r\n")
	if end-start < 8 || end-start > 2*maxGap {
		return 0, 0
	}
	w := s[start:end]
	if only(w, hexChar) && isGenerated(w) || isUUIDAt(w, 0) && len(w) == len(uuidForm) || looksLikePassword(w) {
		return start, end
	}
	return 0, 0
}

// lastPrintedWord is printedWord for the last line of s.
func lastPrintedWord(s string) (start, end int) {
	end = backAny(s, len(s), "\r\n")
	start = end
	for start > 0 && end-start <= 2*maxGap && !is(s, start-1, space) {
		start--
	}
	if start > 0 && !is(s, start-1, newline) {
		return 0, 0
	}
	return printedWord(s, start)
}

// answer masks such a word, once the record is known to ask for a secret.
func (c *cleaner) answer(s string, start, end int, at place) string {
	if at.role == roleKey || at.allowed || at.isID {
		return s
	}
	c.notes |= printed
	if !c.answering {
		return s
	}
	c.count(SecretField, s[start:end])
	return s[:start] + Mask + s[end:]
}

// whole cleans a record, and again if it turns out to have both a request for a secret and a likely answer.
func (c *cleaner) whole(clean func()) {
	c.notes = 0
	clean()
	if c.notes == asked|printed {
		c.answering = true
		clean()
		c.answering = false
	}
}

// dependsOnRecord reports whether what a string cleans to depends on the rest of its record, and so cannot be remembered.
func (c *cleaner) dependsOnRecord() bool { return c.answering || len(c.originals) > 0 }
