package redact

import (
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

// cut shortens s to the limit. missing is how many characters an earlier cut took.
func (c *cleaner) cut(s string, missing int64, at place) string {
	if !c.tooLong(s, at) {
		return s
	}
	n := prefixLen(s, c.limit(at))
	// The cut itself may leave what reads as a secret, such as most of a UUID.
	// Masking that could pass the limit again, so it goes with the rest.
	for tries := 0; c.mask && tries < maxRounds; tries++ {
		found := c.findSecrets(s[:n], c.rulesAt(at))
		if len(found) == 0 {
			break
		}
		n = found[0].start
	}
	missing = min(missing+int64(utf8.RuneCountInString(s[n:])), 1e15-1)
	return s[:n] + cutOpen + strconv.FormatInt(missing, 10) + ")"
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

// splitCut takes off the suffix of an earlier cut, ours or a client's.
func splitCut(s string) (body string, missing int64) {
	return splitCount(s, cutOpen)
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
