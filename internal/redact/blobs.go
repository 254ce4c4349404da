package redact

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/dustin/go-humanize"
)

// minBlob is the length from which bare base64 is a file, not a key.
const minBlob = 1024

// dataURL replaces a base64 data: URL whose colon is at i.
func (sc *scanner) dataURL(s string, i int) (end int, ok bool) {
	const scheme, marker = "data", ";base64,"
	if !strings.HasSuffix(s[:i], scheme) {
		return 0, false
	}
	head := i + 1
	for head < i+256 && (is(s, head, runChar|equals) || byteAt(s, head) == ';' && !strings.HasPrefix(s[head:], marker)) {
		head++
	}
	if !strings.HasPrefix(s[head:], marker) {
		return 0, false
	}
	body := head + len(marker)
	end = skip(s, body, b64Char|dash)
	if end == body {
		return 0, false
	}
	mediaType, _, _ := strings.Cut(s[i+1:head], ";")
	return sc.addBlob(s, i-len(scheme), body, end, cmp.Or(mediaType, "text/plain")), true
}

// blob replaces a run that is a file in base64, as model APIs take images and audio.
func (sc *scanner) blob(s string, start, end int) (int, bool) {
	const sampleLen = 684 // the 512 bytes that DetectContentType reads
	if end-start < minBlob || !sc.rules.random {
		return 0, false
	}
	start += escapeTail(s, start)
	end = skip(s, start, b64Char|dash)
	if end-start < minBlob {
		return 0, false
	}
	sample := s[start : start+sampleLen]
	if _, _, isKey := providerAt(s, start); isKey && byteAt(s, end) == '.' {
		return 0, false // a JWT with a certificate in its header
	}
	head, _ := base64.StdEncoding.DecodeString(urlAlphabet.Replace(sample))
	mediaType, _, _ := strings.Cut(http.DetectContentType(head), ";")
	if !hasAnyPrefix(mediaType, "image/", "audio/", "video/", "application/pdf") {
		if p := measure(sample); p.score <= 0 || !p.varied() || p.sets&letter != letter {
			return 0, false
		}
	}
	return sc.addBlob(s, start, start, end, mediaType), true
}

var urlAlphabet = strings.NewReplacer("-", "+", "_", "/")

func (sc *scanner) addBlob(s string, start, body, end int, mediaType string) int {
	size := humanize.Bytes(uint64(base64.RawStdEncoding.DecodedLen(end - body)))
	end = padded(s, end)
	sc.spans = append(sc.spans, span{start, end, Blob, "[" + mediaType + ", " + size + "]"})
	return end
}
