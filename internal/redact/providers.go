package redact

import "strings"

// shapes lists the credentials that announce themselves: their prefixes, the
// characters that follow, and the fewest of those. A long key of letters and
// digits would fall to the random-run rule anyway; being here gets it masked
// whole, in ids too, and reported as a secret.
var shapes = []struct {
	prefixes string
	body     charset
	least    int
}{
	// OpenAI, Anthropic, OpenRouter, DeepSeek and the many that follow them; Langfuse; LangSmith.
	{"sk-", word, 8},
	{"lsv2_pt_ lsv2_sk_ nvapi- pcsk_ tgp_v1_", word, 24},
	// Other model and search providers.
	{"gsk_ hf_ api_org_ r8_ xai- pplx- csk- fw_ tvly- tvly-dev- tvly-prod- sk_", alnum, 24},
	// Clouds.
	{"AKIA ASIA ABIA ACCA", upper | digit, 16},
	{"A3T", upper | digit, 17},
	{"ABSK bedrock-api-key-", b64Char | equals, 24},
	{"AIza GOCSPX- HRKU- fo1_ tk-us- sha256~", word, 24},
	{"ya29.", keyChar, 20},
	{"LTAI", alnum, 12},
	{"dop_v1_ doo_v1_ dor_v1_ dapi pul- s-s4t2ud- s-s4t2af-", hexChar, 32},
	{"fm1a_ fm1r_ fm2_", b64Char | equals, 40},
	{"v1.0-", hexChar | dash, 100},
	// Code hosts and registries.
	{"ghp_ gho_ ghu_ ghs_ ghr_ npm_ rubygems_ CLOJARS_ AKCp cmVmd", alnum, 20},
	{"github_pat_ pypi-AgE dckr_pat_ GR1348941 sgp_", word, 20},
	{"glpat- gldt- glrt- glptt- glcbt- glft- glffct- glimt- gloas- glsoat- glagent-", keyChar, 20},
	// Chat and mail.
	{"xoxa- xoxb- xoxe- xoxo- xoxp- xoxr- xoxs- xoxe.xoxb- xoxe.xoxp- xapp-", word, 8},
	{"hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/ discord.com/api/webhooks/", word | plusSlash, 24},
	{"SG.", keyChar | equals, 40},
	{"xkeysib-", word, 40},
	{"SK", hexChar, 32},
	// Payments and shops.
	{"sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_", alnum, 10},
	{"sq0atp- sq0csp- EAAA duffel_live_ duffel_test_", word | equals, 22},
	{"shpat_ shpca_ shppa_ shpss_ shippo_live_ shippo_test_", hexChar, 32},
	{"FLWSECK- FLWSECK_TEST-", word, 12},
	// Secret stores, databases and monitoring.
	{"hvs. hvb. dp.pt. dp.st. dt0c01. pscale_tkn_ pscale_pw_ pscale_oauth_", keyChar | equals, 24},
	{"AGE-SECRET-KEY-1", upper | digit, 40},
	{"A3-", upper | digit | dash, 34},
	{"ops_eyJ glc_ sntrys_", b64Char | dash | equals, 32},
	{"glsa_ sntryu_ sb_secret_ PMAK- fio-u-", word | equals, 24},
	{"sbp_ lin_api_ ntn_ pnu_ rdme_ ico- p8e- EZAK EZTK", alnum, 32},
	{"sm_aat_ sm_pat_ sm_sat_", alnum, 16},
	{"API-", upper | digit, 26},
	// Addresses that end in a key, which would pass for a digest.
	{"infura.io/v3/ infura.io/ws/v3/ quiknode.pro/ key-", hexChar, 32},
	// The start of a JSON object in base64.
	{jwtPrefix, keyChar | equals, 16},
}

const jwtPrefix = "eyJ"

type shape struct {
	prefix string
	body   charset
	least  int
}

// shapesByStart finds the shapes from a hash of their first two characters.
var shapesByStart = func() (t [1024][]shape) {
	for _, row := range shapes {
		for _, prefix := range strings.Fields(row.prefixes) {
			slot := &t[startHash(prefix)]
			*slot = append(*slot, shape{prefix, row.body, row.least})
		}
	}
	return t
}()

func startHash(s string) uint { return (uint(s[0])<<5 ^ uint(s[1])) % 1024 }

// providerAt matches a well-known credential at i. It fails within a bounded number of characters.
func providerAt(s string, i int) (end int, kind Kind, ok bool) {
	if len(s)-i < 2 {
		return 0, 0, false
	}
	for _, sh := range shapesByStart[startHash(s[i:])] {
		if !strings.HasPrefix(s[i:], sh.prefix) {
			continue
		}
		body := i + len(sh.prefix)
		head := s[body:bodyEnd(clip(s, body, max(sh.least, minRun)), body, sh.body)]
		if len(head) < sh.least || sh.prefix == "sk-" && isSKWord(head) {
			continue
		}
		if is(s, i-1, dash) && isWords(clip(s, i, minRandom)[i:]) {
			continue // the middle of a name, such as docs-sk-translation-notes
		}
		if isPlaceholderKey(s[body:bodyEnd(clip(s, body, maxGap), body, sh.body)]) {
			continue
		}
		end = bodyEnd(s, body, sh.body)
		if s[end-1] == '.' { // a full stop
			end--
		}
		switch {
		case sh.prefix != jwtPrefix:
			return end, ProviderKey, true
		case strings.Contains(s[i:end], "."):
			return end, JWT, true
		}
		return end, Random, true
	}
	return 0, 0, false
}

// bodyEnd reads on past an ellipsis, since a client that shortens a key for display leaves its tail.
func bodyEnd(s string, i int, body charset) int {
	i = skip(s, i, body)
	for _, ellipsis := range [...]string{"...", "…"} {
		if tail := i + len(ellipsis); strings.HasPrefix(s[i:], ellipsis) && is(s, tail, body) {
			return skip(s, tail, body)
		}
	}
	return i
}

// isPlaceholderKey reports whether what follows a key's prefix is for the reader to replace, as in sk-your-key-here.
func isPlaceholderKey(body string) bool {
	const kindLen = len("ant-api03-")
	return len(body)-len(strings.TrimRight(body, "xX-_")) >= max(len(body)-kindLen, 8) ||
		only(body, letter|dash) && hasWord(body, placeholderWords) && hasWord(body, secretWords)
}

// isSKWord tells sk-learn and its like from the start of a key.
func isSKWord(head string) bool {
	return hasAnyPrefix(head, "learn", "ssh-", "ecdsa-") || len(head) < minRun && setsIn(head)&(digit|upper) == 0
}

// pemAt matches a private key in PEM or PGP armour, even one that was cut short.
func pemAt(s string, i int) (end int, ok bool) {
	const fence, begin = "-----", "-----BEGIN "
	if !strings.HasPrefix(s[i:], begin) {
		return 0, false
	}
	i += len(begin)
	labelEnd := skip(clip(s, i, 64), i, alnum|blank)
	if !strings.Contains(s[i:labelEnd], "PRIVATE KEY") || !strings.HasPrefix(s[labelEnd:], fence) {
		return 0, false
	}
	body := labelEnd + len(fence)
	if n := strings.Index(s[body:], fence); n >= 0 && strings.HasPrefix(s[body+n:], fence+"END ") {
		end = body + n + len(fence)
		end = skip(clip(s, end, 64), end, alnum|blank)
		return len(s) - len(strings.TrimPrefix(s[end:], fence)), true
	}
	// With no end marker, take the lines of base64, of which only the last may be short.
	for end = body; ; {
		line := skip(s, end, space)
		for byteAt(s, line) == '\\' {
			line++
		}
		lineEnd := skip(s, line, b64Char|equals)
		if lineEnd == line || lineEnd-line < minRun && lineEnd < len(s) && s[lineEnd] != '\\' {
			return end, end > body
		}
		end = lineEnd
	}
}
