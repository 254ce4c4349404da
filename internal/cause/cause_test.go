package cause_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agentcol/agentcol/internal/cause"
	"github.com/agentcol/agentcol/internal/record"
)

// Each line is one cause, with its texts between " | ". No two lines are the same cause.
const causes = `order A-1001 not found | order A-7 not found | order 404 not found | order #W2378156 not found | Order ZFAQLB not found | order 'abc' not found
HTTP 404 from https://shop.test/orders/17?x=1&y=2 | HTTP 404 from https://shop.test/orders/abc
HTTP 500 from https://shop.test/orders/17
timed out after 30s | timed out after 1.5 seconds | timed out after 30000 ms | Timed out after 1 minute
Error code: 429 - {'error': {'message': 'Rate limit reached for gpt-4o in organization org-aB3 on tokens per min (TPM): Limit 30000, Used 29000. Please try again in 1.2s.', 'code': 'rate_limit_exceeded'}} | Error code: 429 - {'error': {'message': 'Rate limit reached for gpt-4o in organization org-x9 on tokens per min (TPM): Limit 30000, Used 1. Please try again in 20ms.', 'code': 'rate_limit_exceeded'}}
Error code: 429 - {'error': {'message': 'You exceeded your current quota, please check your plan and billing details.', 'code': 'insufficient_quota'}}
{"error":"payments answered 503 Service Unavailable","request":"abc"} | {"error": "payments answered 503 Service Unavailable", "request": "xyz"}
{"error":"payments answered 502 Bad Gateway","request":"abc"}
{"ok":false,"code":"card_declined"}
{"ok":false,"code":"expired_card"}
ENOENT: no such file or directory, open '/tmp/a.txt' | ENOENT: no such file or directory, open 'C:\\Users\\me\\b.md'
EACCES: permission denied, open '/tmp/a.txt'
cat: orders.txt: No such file or directory | cat: src/main.go: No such file or directory
KeyError: 'price'
KeyError: 'total'
AttributeError: 'NoneType' object has no attribute 'id'
AttributeError: 'str' object has no attribute 'get'
'city' is a required property
'date' is a required property
No results for "red running shoes" | No results for "hats"
RuntimeError('the warehouse is offline') | RuntimeError('the warehouse is offline')Traceback (most recent call last): File "/a/b.py", line 11, in run
RuntimeError('the ledger is locked')
No forecast for Lisbon | No forecast for New York | No forecast for São Paulo | No forecast for Paris, Texas
Unknown city: Atlantis | Unknown city: el dorado | Unknown city: 'Oz'
user alice not found | user bob_smith not found | user ann@example.com not found | user 550e8400-e29b-41d4-a716-446655440000 not found
user profile not found
Process exited with code 1
Process exited with code 127
dial tcp 10.0.0.7:5432: connect: connection refused | dial tcp 192.168.1.20:5433: connect: connection refused
dial tcp 10.0.0.7:5432: i/o timeout
token expired at 2026-03-01T12:00:00Z | token expired at Mon, 02 Jan 2027 15:30:40 GMT
订单12345不存在 | 订单A-9不存在
库存不足
1 item is out of stock | 12 items is out of stock
total price is 305, but paid 404 | total price is $1,002.50, but paid 957
request req_aBcDeFgHiJkLmNoPq failed | request req_011CabX9 failed
error TS2304: cannot find it
error TS2345: cannot find it
lock held by owner=ann pid=12 | lock held by owner=bob pid=7
bash: line 1: kiwi: command not found | bash: line 7: tango: command not found
no such table: kiwi | no such table: delta_force
ValueError: 'kiwi' is not in list | ValueError: 'tango' is not in list
the run reached MaxTurns
the run reached MaxTokens
payment amount does not match
payment currency does not match
<tool_use_error>File has not been read yet.</tool_use_error> | <tool_use_error>File has not been read yet. | File has not been read yet.
ls: cannot read it . ├── docs │ └── guide | ls: cannot read it . ├── source
unknown ids [1, 2, 3] | unknown ids [4]`

func id(text, arguments string) string {
	return cause.Of(text, cause.Echoes(text, arguments)).ID("tool_error", "agent", "tool")
}

func TestOf_GroupsByCause(t *testing.T) {
	taken := map[string]string{}
	for line := range strings.SplitSeq(causes, "\n") {
		texts := strings.Split(line, " | ")
		for _, text := range texts[1:] {
			if id(text, "") != id(texts[0], "") {
				t.Errorf("%q is apart from %q", cause.Of(text, "").Text, cause.Of(texts[0], "").Text)
			}
		}
		if other, merged := taken[id(texts[0], "")]; merged {
			t.Errorf("%q is one with %q", texts[0], other)
		}
		taken[id(texts[0], "")] = texts[0]
	}
}

func TestOf_KeepsTheTextReadable(t *testing.T) {
	for text, want := range map[string]string{
		"<title>502 Bad Gateway</title>":                  "502 Bad Gateway",
		"want a list, got <nil>":                          "want a list, got <nil>",
		"Error: order A-1001 not found":                   "Error: order <id> not found",
		`{"error": "can't reach 10.0.0.1", "code": 503}`:  `{"error": "can't reach <n>", "code": 503}`,
		"No forecast for New York (tried 3 times in 2 s)": "No forecast for <value> (tried <n> times in <n>)",
	} {
		if got := cause.Of(text, "").Text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEchoes_TakeOutWhatTheToolWasGiven(t *testing.T) {
	if id("nothing matches red shoes", `{"filter": {"q": "red shoes"}}`) != id("nothing matches hats", `"hats"`) {
		t.Error("the arguments' values set two failures apart")
	}
	for text, arguments := range map[string]string{"non-pending order": `{"state": "pending"}`, "user not found": `{"kind": "user"}`, "HTTP 404": `{"n": "404"}`} {
		if id(text, arguments) != id(text, "") {
			t.Errorf("%s changed the cause of %q", arguments, text)
		}
	}
}

func TestOf_DoesNotDependOnWhereATextWasCut(t *testing.T) {
	const text = "request %s was refused because" + " the account has too many open orders and none of them can be closed today"
	long := func(id string) string {
		return record.Clip(fmt.Sprintf(text, id)+strings.Repeat(" and so on", 30), 300)
	}
	if id(long("r1"), "") != id(long("r1234567890"), "") {
		t.Error("a longer id made another cause")
	}
}

func FuzzOf(f *testing.F) {
	for line := range strings.SplitSeq(causes, "\n") {
		f.Add(line, `{"a": "not found"}`)
	}
	f.Fuzz(func(t *testing.T, text, arguments string) {
		p := cause.Of(text, cause.Echoes(text, arguments))
		if utf8.ValidString(text) && !utf8.ValidString(p.Text) || len(p.Text) > 8*len(text)+3 {
			t.Errorf("%q became %q", text, p.Text)
		}
	})
}
