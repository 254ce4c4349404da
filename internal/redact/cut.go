package redact

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	cutOpen = "…(+"
	// maxCutDigits keeps a count read from input, plus our own, within an int64.
	maxCutDigits = 15
	// minLabelLen is the least that keys, ids and other labels keep, whatever max_value_len says.
	minLabelLen = 1024
	// minTailed is the limit from which a cut keeps a text's end too, and tailShare says how much: a quarter.
	minTailed = 1000
	tailShare = 4
	// cutResume follows the count where the end of the text comes next.
	cutResume = "…"
)

func (c *cleaner) limit(at place) int {
	if at.label {
		return max(c.maxLen, minLabelLen)
	}
	return c.maxLen
}

func (c *cleaner) tooLong(s string, at place) bool {
	return c.maxLen > 0 && len(s) > c.maxLen && prefixLen(s, c.limit(at)) < len(s)
}

// A cutText is a text that may lack some characters: head…(+N), or head…(+N)…tail.
type cutText struct {
	head, tail string
	missing    int64
}

func (c *cleaner) exceeds(t cutText, at place) bool {
	if t.tail == "" {
		return c.tooLong(t.head, at)
	}
	return c.maxLen > 0 && utf8.RuneCountInString(t.head)+utf8.RuneCountInString(t.tail) > c.limit(at)
}

// cut shortens a text to the limit.
func (c *cleaner) cut(t cutText, at place) string {
	if !c.exceeds(t, at) {
		return t.head
	}
	limit, tail := c.limit(at), ""
	// What was cut before, and kept no end, has none to keep.
	if limit >= minTailed && !at.label && (t.missing == 0 || t.tail != "") {
		tail = cmp.Or(t.tail, t.head)
		tail = tail[len(tail)-suffixLen(tail, limit/tailShare):]
	}
	head := t.head[:prefixLen(t.head, limit-utf8.RuneCountInString(tail))]
	// The cut itself may leave what reads as a secret, such as most of a UUID.
	// Masking that could pass the limit again, so it goes with the rest.
	for tries := 0; c.mask && tries < maxRounds; tries++ {
		if found := c.findSecrets(head, c.rulesAt(at)); len(found) > 0 {
			head = head[:found[0].start]
		} else if found := c.findSecrets(tail, c.rulesAt(at)); len(found) > 0 {
			tail = tail[found[0].end:]
		} else {
			break
		}
	}
	lost := utf8.RuneCountInString(t.head) + utf8.RuneCountInString(t.tail) - utf8.RuneCountInString(head) - utf8.RuneCountInString(tail)
	out := head + cutOpen + strconv.FormatInt(min(t.missing+int64(lost), 1e15-1), 10) + ")"
	if tail != "" {
		out += cutResume + tail
	}
	return out
}

// suffixLen returns the length in bytes of the last n characters of s.
func suffixLen(s string, n int) int {
	i := len(s)
	for ; n > 0 && i > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(s[:i])
		i -= size
	}
	return len(s) - i
}

// prefixLen returns the length in bytes of the first n characters of s.
func prefixLen(s string, n int) int {
	for i := range s {
		if n == 0 {
			return i
		}
		n--
	}
	return len(s)
}

// splitCut takes apart a text that was cut before, by us or by a client.
func splitCut(s string) cutText {
	for i := 0; ; {
		n := strings.Index(s[i:], cutOpen)
		if n < 0 {
			break
		}
		i += n + len(cutOpen)
		end := skip(clip(s, i, maxCutDigits), i, digit)
		if tail, ok := strings.CutPrefix(s[end:], ")"+cutResume); ok && end > i && tail != "" {
			head, missing := splitCount(s[:end+1], cutOpen)
			return cutText{head, tail, missing}
		}
	}
	head, missing := splitCount(s, cutOpen)
	return cutText{head: head, missing: missing}
}

// splitCount takes off a suffix made of open, a number and ")".
func splitCount(s, open string) (body string, n int64) {
	end := len(s) - 1
	if end < 0 || s[end] != ')' {
		return s, 0
	}
	i := back(s, end, digit, maxCutDigits)
	if i == end || !strings.HasSuffix(s[:i], open) {
		return s, 0
	}
	n, _ = strconv.ParseInt(s[i:end], 10, 64)
	return s[:i-len(open)], n
}
