package redact

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// personal masks the kinds of personal data that the rules ask for.
func (sc *scanner) personal(s string) {
	if sc.rules.pii == 0 {
		return
	}
	for i := 0; i < len(s); {
		start, end, kind := i, i, Email
		switch {
		case s[i] == '@':
			start, end = emailAround(s, i)
		case is(s, i-1, alnum) && escapeTail(s, i-1) != 1:
		case is(s, i, upper):
			end, kind = ibanEnd(s, i), IBAN
		case is(s, i, digit) || among(s, i, "+("):
			end, kind = cardEnd(s, i), Card
			if end == i {
				end, kind = phoneEnd(s, i), Phone
			}
		}
		if end > i && sc.rules.pii.has(kind) {
			sc.add(start, end, kind)
		}
		i = max(end, i+1)
	}
}

// emailAround finds the address whose @ is at i.
func emailAround(s string, at int) (start, end int) {
	const maxLocal, maxDomain = 64, 255
	start = at
	for at-start < maxLocal && start > 0 {
		r, size := utf8.DecodeLastRuneInString(s[:start])
		if !is(s, start-1, keyChar) && !among(s, start-1, "+%") && (!unicode.IsLetter(r) || isUnspaced(r)) &&
			(r != '\'' || !is(s, start-2, letter) || !is(s, start, letter)) {
			break
		}
		start -= size
	}
	start = min(start+escapeTail(s, start), at)
	for end = at + 1; end < len(s) && end-at < maxDomain; {
		r, size := utf8.DecodeRuneInString(s[end:])
		if !is(s, end, keyChar) && (!unicode.IsLetter(r) || isUnspaced(r)) {
			break
		}
		end += size
	}
	end = backAny(s, end, ".-_")
	domain := s[at+1 : end]
	top := domain[strings.LastIndexByte(domain, '.')+1:]
	// Not git@host:repo, icon@2x.png or package@1.2.3.
	if start == at || top == domain || len(top) < 2 || !only(top, letter|wide) || s[start:at] == "git" || imageScales.has(domain[:strings.IndexByte(domain, '.')]) {
		return at, at
	}
	return start, end
}

var imageScales = words("1x 2x 3x")

// ibanLengths gives the length of an IBAN in each country, from SWIFT's IBAN registry.
var ibanLengths = func() map[string]int {
	t := map[string]int{}
	for length, countries := range map[int]string{
		15: "NO", 16: "BE", 18: "DK FI FK FO GL NL SD", 19: "MK SI", 20: "AT BA EE KZ LT LU MN XK", 21: "CH HR LI LV",
		22: "BG BH CR DE GB GE IE ME RS VA", 23: "AE GI IL IQ OM SO TL", 24: "AD CZ ES MD PK RO SA SE SK TN VG", 25: "LY PT ST",
		26: "IS TR", 27: "BI DJ FR GR IT MC MR SM", 28: "AL AZ BY CY DO GT HN HU LB NI PL SV", 29: "BR EG PS QA UA",
		30: "JO KW MU YE", 31: "MT SC", 32: "LC", 33: "RU",
	} {
		for country := range strings.FieldsSeq(countries) {
			t[country] = length
		}
	}
	return t
}()

// ibanEnd returns the end of the IBAN at i, or i. It may be written in groups, and its checksum must hold.
func ibanEnd(s string, i int) int {
	if !is(s, i+2, digit) || !is(s, i+3, digit) {
		return i
	}
	var buf [34]byte
	chars, end := buf[:0], i
	for length := ibanLengths[s[i:i+2]]; len(chars) < length; end++ {
		if len(chars)%4 == 0 && among(s, end, " -") {
			end++
		}
		if !is(s, end, alnum) {
			return i
		}
		chars = append(chars, s[end])
	}
	remainder := 0
	for n := range chars {
		if c := chars[(n+4)%len(chars)]; c <= '9' {
			remainder = (remainder*10 + int(c-'0')) % 97
		} else {
			remainder = (remainder*100 + int(c|0x20-'a') + 10) % 97
		}
	}
	if remainder != 1 || is(s, end, alnum) {
		return i
	}
	return end
}

// issuers gives the first digits of payment cards, as ranges, and the lengths that each has.
var issuers = []struct {
	from, to string
	lengths  []int
}{
	{"4", "4", []int{13, 16, 19}},                                                         // Visa
	{"51", "55", []int{16}}, {"2221", "2720", []int{16}}, {"2200", "2204", []int{16, 19}}, // Mastercard, Mir
	{"34", "34", []int{15}}, {"37", "37", []int{15}}, // American Express
	{"300", "305", []int{14, 16}}, {"36", "36", []int{14, 16}}, {"38", "39", []int{14, 16}}, // Diners Club
	{"3528", "3589", []int{16, 19}},                                                       // JCB
	{"50", "50", []int{16, 19}}, {"56", "69", []int{16, 18, 19}}, {"81", "82", []int{16}}, // Maestro, Discover, UnionPay, RuPay
}

// cardEnd returns the end of the card number at i, or i. It may be written in groups, and its check digit must hold.
func cardEnd(s string, i int) int {
	if among(s, i-1, ".-_") && is(s, i-2, alnum) { // the decimals of a number, or a part of an id
		return i
	}
	var buf [19]byte
	digits := buf[:0]
	for at := i; ; at++ {
		end := skip(clip(s, at, len(buf)+1), at, digit)
		if end-at < 3 && end-at != 1 || at == i && end-at < 4 || len(digits)+end-at > len(buf) {
			return i
		}
		digits = append(digits, s[at:end]...)
		if isCard(view(digits)) && !is(s, end, alnum) && (!among(s, end, ".-") || !is(s, end+1, alnum)) {
			return end
		}
		if !among(s, end, " -") {
			return i
		}
		at = end
	}
}

func isCard(digits string) bool {
	sum := 0
	for n := range len(digits) {
		d := int(digits[len(digits)-1-n] - '0')
		if n%2 == 1 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	for _, issuer := range issuers {
		if first := clip(digits, 0, len(issuer.from)); first >= issuer.from && first <= issuer.to && slices.Contains(issuer.lengths, len(digits)) {
			return sum%10 == 0
		}
	}
	return false
}

var phoneWords = words("phone telephone tel mobile cell cellphone fax whatsapp msisdn telefon telefono teléfono téléphone telefone телефон")

func isPhoneName(name string) bool {
	within := func(w string) bool { return strings.Contains(name, w) }
	return len(name) <= maxKeyLen && (hasWord(name, phoneWords) || slices.ContainsFunc([]string{"电话", "手机", "電話", "전화"}, within))
}

// isPhoneNumber judges the whole value of a name such as phone_number.
func isPhoneNumber(v string) bool {
	return len(v) >= 7 && strings.Trim(v, "0123456789+-./() ext") == "" && len(v)-strings.Count(v, "-")-strings.Count(v, " ") >= 7
}

// phoneEnd returns the end of the telephone number at i, or i. Digits alone could be any number, so it must
// begin with + and a country's code, be written as only North American numbers are, or follow a word such as "phone".
func phoneEnd(s string, i int) int {
	const most = 15 // E.164
	var buf [4 * most]byte
	form, digits, end := buf[:0], 0, i
	for j := i; j < i+len(buf) && digits <= most; j++ {
		if is(s, j, digit) {
			form, digits, end = append(form, '9'), digits+1, j+1
			continue
		}
		joins := among(s, j, "-. ()") && is(s, j+1, digit) || hasAnyPrefix(s[j:], " (", ") ")
		if j > i && !joins {
			break
		}
		form = append(form, s[j])
	}
	shape := view(form[:end-i])
	for _, american := range [...]string{"(999) 999-9999", "(999)999-9999", "999-999-9999", "999.999.9999", "9-999-999-9999"} {
		if stop := i + len(american); strings.HasPrefix(shape, american) && !is(s, stop, word) && !among(s, i-1, "-.") {
			return stop
		}
	}
	switch {
	case digits < 7 || digits > most || is(s, end, alnum):
	case s[i] == '+' && digits >= 9 && among(s, i+1, "123456789") && strings.Count(shape, ".") != 1, isPhoneName(leadingWords(s, i)):
		return end
	}
	return i
}

// leadingWords returns the few words before i, back to the last digit or the end of a clause.
func leadingWords(s string, i int) string {
	const reach = 24
	before := s[max(i-reach, 0):i]
	return before[strings.LastIndexAny(before, "0123456789,;\n")+1:]
}
