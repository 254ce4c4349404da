package redact

import (
	"regexp"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

var slotOf = regexp.MustCompile("«.*?»")

// The cards are the networks' test numbers, and the IBANs the registry's examples.
func TestPersonal(t *testing.T) {
	r := mustNew(t, Options{Mask: true, PII: kindNames[Email:]})
	for _, text := range []string{
		"Write to «ann.o'neil+shop@mail.example.co.uk».", "<«josé@bücher.example»>", "邮箱是«ann@example.com»谢谢", `a\n«ann@example.com»`, "?to=«ann%40example.com»&a=1",
		"«4111111111111111», «5555 5555 5555 4444» 12/28 and «3782-822463-10005»", "«4242 4242 4242 4242» 123", "«6011111111111117» «2223003122003222»",
		"«DE89370400440532013000», «GB29 NWBK 6016 1331 9268 19» or «FR1420041010050500013M02606».", "«NO93 8601 1117 947» NOK",
		"«+44 20 7946 0958», «+14155550132», «+1 (415) 555-0132»", "«(415) 555-0132» or «415-555-0132» 9 to 5", "Tel: «030 1234567», 手机号：«13800138000»",
		`{"phone_number":"«4155550132»","email":"«ann@example.com»","n":4155550132}`,

		"4111111111111112 1700000000000000006 0.4111111111111111 order-4111111111111111 9111111111111110",
		"DE89370400440532013001 GB29NWBK601613319268190",
		"git@github.com:a/b.git icon@2x.png lodash@4.17.21 @types/node root@localhost",
		"2026-03-01 12:30:45 +0100, 192.168.100.200, +1234, 1.234.567, 123-45-6789, x+1234567890, +0.123456789, iPhone 15",
	} {
		in, want := strings.NewReplacer("«", "", "»", "").Replace(text), slotOf.ReplaceAllString(text, Mask)
		if got := r.String(in); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
		if got := defaults(t).String(in); got != in {
			t.Errorf("by default got %s", got)
		}
	}
}

func TestPersonal_OnlyTheKindsAskedFor(t *testing.T) {
	got, stats := cleanAttrs(t, mustNew(t, Options{Mask: true, PII: []string{"card"}}), map[string]any{
		"n": 4111111111111111, "json": `{"n":4111111111111111}`, "text": "ann@example.com +14155550132", attr.RunID: "4111111111111111",
	})
	equal(t, got, map[string]any{"n": Mask, "json": `{"n":"***"}`, "text": "ann@example.com +14155550132", attr.RunID: "4111111111111111"})
	equal(t, stats.Masked[Card], int64(2))
}

func TestPseudonym(t *testing.T) {
	const id = "ann@example.com"
	seen := map[any]bool{id: true}
	for _, key := range []string{"", "the first fleet's key", "the second fleet's key"} {
		r := mustNew(t, Options{Mask: true, PII: []string{"email"}, PseudonymKey: key})
		got, _ := cleanAttrs(t, r, map[string]any{attr.UserID: id, attr.SessionID: id})
		equal(t, got, map[string]any{attr.UserID: r.Pseudonym(id), attr.SessionID: r.Pseudonym(id)})
		if seen[got[attr.UserID]] {
			t.Errorf("key %q gives %v, as another does", key, got[attr.UserID])
		}
		seen[got[attr.UserID]] = true
	}
	// Stored ids must go on matching: SHA-256 of "test", and the first HMAC-SHA-256 case of RFC 4231.
	equal(t, defaults(t).Pseudonym("test"), "***-9f86d081884c7d65")
	equal(t, mustNew(t, Options{PseudonymKey: strings.Repeat("\x0b", 20)}).Pseudonym("Hi There"), "***-b0344c61d8db3853")
}
