package redact

import (
	"encoding/hex"
	"regexp"
	"strings"
)

// blobMark matches what stands for a file: [image/png, 3.0 MB].
var blobMark = regexp.MustCompile(`\[[a-z]+/[\w.+-]+, [\d.]+ [kMG]?B\]`)

// Incomplete reports whether some of a value was masked, cut or replaced, by a collector or by a client that marks
// it in the same way, as agentmaker does. Two such values are not known to be equal, though they read the same.
// homes says to overlook the masked names of home directories, for which attr.HomeCheck can stand.
func Incomplete(text string, homes bool) bool {
	for i := 0; ; {
		n := strings.Index(text[i:], Mask)
		if n < 0 {
			break
		}
		start := i + n
		i = len(text) - len(strings.TrimLeft(text[start:], "*"))
		switch {
		case i-start > len(Mask): // a banner
		case hasAnySuffix(text[:start], "make: ", "]: ") && byteAt(text, i) == ' ': // how make reports an error
		case homes && homeDirs.has(wordBefore(text, start, `/\`)), homes && hasAnySuffix(text[:start], "-Users-", "-home-"):
		default:
			return true
		}
	}
	return strings.Contains(text, cutOpen) || strings.Contains(text, `\u2026(+`) || strings.Contains(text, Dropped) ||
		strings.Contains(text, "B]") && blobMark.MatchString(text)
}

var homeDirs = words("home users")

// homeCheck returns attr.HomeCheck for a tool's arguments, or nothing if they name no home or a client has masked one.
func (c *cleaner) homeCheck(arguments string) string {
	var names strings.Builder
	for _, found := range c.findSecrets(arguments, rules{}) {
		if found.kind == HomePath {
			names.WriteString(arguments[found.start:found.end] + "/")
		}
	}
	if !c.mask || names.Len() == 0 || Incomplete(arguments, false) {
		return ""
	}
	return hex.EncodeToString(c.digest(names.String())[:1])
}
