package redact

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
)

// Made-up secrets, in pieces so that no scanner takes this file for a leak.
var (
	testKey    = "sk-" + "test-" + "Zq8vLw2XnR5tYb7KdM3cHj6F"
	testJWT    = "eyJ" + "hbGciOiJIUzI1NiJ9." + "eyJ" + "zdWIiOiIxIn0." + "c2lnbmF0dXJl"
	testPEM    = "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIBOgIBAAJBAKj34GkxFhD90vcNLYLInFEX6Ppy\n1tPf9Q==\n-----END RSA PRIVATE KEY-----"
	testHex    = "9f86d081884c7d65" + "9a2feaa0c55ad015"
	testRandom = "Zq8vLw2XnR5tYb7K" + "dM3cHj6FaB4xQ9sT"

	expand = strings.NewReplacer("KEY!", testKey, "JWT!", testJWT, "PEM!", testPEM, "HEX!", testHex, "RANDOM!", testRandom).Replace
)

func mustNew(t testing.TB, o Options) *Redactor {
	t.Helper()
	r, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func defaults(t testing.TB) *Redactor { return mustNew(t, Options{Mask: true, MaxValueLen: 32768}) }

var maskedCases = [][2]string{
	// Provider keys and other shapes.
	{"use KEY! now.", "use *** now."},
	{"密钥是KEY!请保密", "密钥是***请保密"},
	{`line\nKEY!\tnext`, `line\n***\tnext`},
	{"notes_KEY!.txt", "notes_***.txt"},
	{"sk-" + "abc12345 and sk-" + "abcdefghijklmnop", "*** and ***"},
	{"notes-" + testKey[:8] + "..." + testKey[20:] + ".txt", "notes-***.txt"},
	{"id AKIA" + "IOSFODNN7EXAMPLE.", "id ***."},
	{"xoxb" + "-1234-5678-abcd", "***"},
	{"got JWT!.", "got ***."},
	{"a\nPEM!\nb", "a\n***\nb"},
	{"private_key=PEM! b", "private_key=*** b"},
	{testPEM[:78], "***"},
	{testPEM[:72] + "\nThat was it", "***\nThat was it"},
	{"\x1b[31msk-" + "abc12345\x1b[0m", "\x1b[31m***\x1b[0m"},
	{`said {"a":"\u0073k-` + `abc12345"} then`, `said {"a":"***"} then`},
	{"https://x.test/?next=%2Fa%3Ftoken%3Dabc123%26b%3D1", "https://x.test/?next=%2Fa%3Ftoken%3D***%26b%3D1"},
	{"h=Bearer%20abc123", "h=Bearer%20***"},
	// Bearer and other headers.
	{"sent Bearer abc123, then", "sent Bearer ***, then"},
	{"bearer a1.b2-c3== x", "bearer *** x"},
	{"Bearer mysecrettoken", "Bearer ***"},
	{"Authorization: Basic dXNlcjpwdw==\nHost: a", "Authorization: Basic ***\nHost: a"},
	{`curl -H "Authorization: token hunter" x`, `curl -H "Authorization: token ***" x`},
	{`Authorization: Digest username="a b", response="6629" x`, "Authorization: Digest *** x"},
	{"X-Api-Key: abc123 was refused", "X-Api-Key: *** was refused"},
	{"Cookie: a=1; sid=xyz\nnext", "Cookie: ***\nnext"},
	// Pairs.
	{"password: 'w!nt@r#42'", "password: '***'"},
	{"with password=w!nt@r#42 next", "with password=*** next"},
	{"with password=a&b;c,d)e'f next", "with password=*** next"},
	{`PASSWORD = "two words \" more" x`, `PASSWORD = "***" x`},
	{"my password: swordfish and more", "my password: *** and more"},
	{"db:\n  password: correct horse battery\n  port: 1", "db:\n  password: ***\n  port: 1"},
	{"secret: |\n  one\n  two\nport: 1", "secret: |\n  ***\nport: 1"},
	{"**Password:** hunter2", "**Password:** ***"},
	{"我的password：hunter2，谢谢", "我的password：***，谢谢"},
	{"API key: swordfish works", "API key: *** works"},
	{"export OPENAI_KEY=abc DB_PASS=x1 GH_TOKEN=t", "export OPENAI_KEY=*** DB_PASS=*** GH_TOKEN=***"},
	{"Server=a;Uid=b;Pwd=c1;Port=1", "Server=a;Uid=b;Pwd=***;Port=1"},
	{`env["API_KEY"] = "abc"`, `env["API_KEY"] = "***"`},
	{`password: str = "abc"`, `password: str = "***"`},
	{`password := "abc"; 'token' => 'def456'`, `password := "***"; 'token' => '***'`},
	{`Client(api_key=SecretStr('a b'), n=1)`, `Client(api_key=SecretStr('***'), n=1)`},
	{`password="""a "b" c""" x`, `password="""***""" x`},
	{"key = connect(password=abc123) user[token]=abc123", "key = connect(password=***) user[token]=***"},
	{"login --password hunter2 --user bob", "login --password *** --user bob"},
	{"curl -u bob:hunter2 https://x.test", "curl -u bob:*** https://x.test"},
	{"<user>a</user><password>b c</password>", "<user>a</user><password>***</password>"},
	// Python's repr, and JSON that is quoted in prose or cut short.
	{`{'api_key': 'blue-horse', 'max_tokens': 64, 'auth': ('a', 'b)c4d5e6'), 'password': 1234, 'token': None}`,
		`{'api_key': '***', 'max_tokens': 64, 'auth': ('a', '***'), 'password': '***', 'token': None}`},
	{`{'secret': b'a\'b'}`, `{'secret': b'***'}`},
	{`body: "{\"api_key\":\"a\\\"b\",\"n\":1}"`, `body: "{\"api_key\":\"***\",\"n\":1}"`},
	{`{"n":1,"password":"blue-ho…(+9)`, `{"n":1,"password":"***…(+9)`},
	{"got {\"credentials\": {\n \"u\": \"a\"\n}, \"n\": 1}", "got {\"credentials\": {\n \"u\": \"***\"\n}, \"n\": 1}"},
	{`got "token":Bearer swordfish`, `got "token":Bearer ***`},
	// Tables as people save them.
	{"Accounts,,\nhost,user,password\n\ndb1,app,swordfish\n,,\ndb2,etl,walnut", "Accounts,,\nhost,user,password\n\ndb1,app,***\n,,\ndb2,etl,***"},
	{"user, password, secret,\napp, swordfish, walnut,", "user, password, secret,\napp, ***, ***,"},
	// URLs.
	{"postgres://app:hunter2@db.test/orders", "postgres://app:***@db.test/orders"},
	{"redis://:p@ss/w#rd@h:1/0", "redis://:***@h:1/0"},
	{"amqp://a:p/w?d@h/v and a@b.test", "amqp://a:***@h/v and a@b.test"},
	{"https://a:b@h.test/@scope/x", "https://a:***@h.test/@scope/x"},
	{"https://x.test/a?key=Zq8vLw2X&q=1&sig=d4e5f6%2Fe&access_token=f", "https://x.test/a?key=***&q=1&sig=***&access_token=***"},
	// Random runs.
	{"got RANDOM!.", "got ***."},
	{"the key is HEX!, salt=HEX!, and HEX!0a", "the key is ***, salt=***, and ***"},
	{"QhZkWmRtBvNcXpLd" + "JfGsYaEuKoTiHwMz", "***"},
	{"abcdefghijklmnopqrstuvwxyz0123456789", "***"},
	{"x wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY y", "x *** y"},
	{"n4bQgYhMfWWaL+qgxVrQFaO/" + "TxsrC4Is0V1sFbDwCgg= y", "*** y"},
	{"https://x.test/files/RANDOM!/download", "https://x.test/files/***/download"},
	{`a\nRANDOM!`, `a\n***`},
	// Home directories.
	{"open /Users/alice/code/a.go now", "open /Users/***/code/a.go now"},
	{"in /home/alice and /tmp/x", "in /home/*** and /tmp/x"},
	{"It is /home/alice. Then", "It is /home/***. Then"},
	{`C:\Users\Ann Lee\a.txt or c:\\users\\nancy\\b`, `C:\Users\***\a.txt or c:\\users\\***\\b`},
	{`in C:\Users\tom is a file`, `in C:\Users\*** is a file`},
	{"在/home/alice目录 /Users/张三/a /home/josé", "在/home/***目录 /Users/***/a /home/***"},
	{"file:///home/a/x /mnt/c/Users/b PATH=/bin:/home/c/bin", "file:///home/***/x /mnt/c/Users/*** PATH=/bin:/home/***/bin"},
	{"/Users/al/.claude/projects/-Users-al-app/1.jsonl", "/Users/***/.claude/projects/-Users-***-app/1.jsonl"},
	// JSON.
	{`{ "b": 9007199254740993, "API-Key" : "x", "a": 1234567890123456789012345 }`,
		`{ "b": 9007199254740993, "API-Key" : "***", "a": 1234567890123456789012345 }`},
	{`{"credentials":{"u":["a"]},"password":1234,"token":null,"secret":"","has_secret":true,"x":NaN}`,
		`{"credentials":"***","password":"***","token":null,"secret":"","has_secret":true,"x":NaN}`},
	{`["\u0073k-` + `abc12345","a\nKEY!"]`, `["***","a\n***"]`},
	{`{"\u0070assword":"x"}`, `{"\u0070assword":"***"}`},
	{`{"a":"\ud800 KEY! \u0000"}`, "{\"a\":\"\uFFFD *** \\u0000\"}"},
	{`{"KEY!":1,"KEY!x":2,"***":3}`, `{"*** (2)":1,"*** (3)":2,"***":3}`},
	{`{"auth":{"user":"ann","pass":"swordfish"}}`, `{"auth":{"user":"ann","pass":"***"}}`},
	{`{"args":["-pswordfish","shop"],"command":"mysql"}`, `{"args":["-p***","shop"],"command":"mysql"}`},
	{`{"rows":[["ann","abc123"],["bob9999","def456"]],"columns":["user","password"]}`, `{"rows":[["ann","***"],["bob9999","***"]],"columns":["user","password"]}`},
	{`[["user","password","role"],["ann1987","abc123","admin"]]`, `[["user","password","role"],["ann1987","***","admin"]]`},
	{`{"data":{"a":"YQ==","b":"Yg=="},"kind":"Secret"}`, `{"data":{"a":"***","b":"***"},"kind":"Secret"}`},
	{`[{"name":"DB_PASSWORD","value":"x"},{"name":"PORT","value":"1"}]`, `[{"name":"DB_PASSWORD","value":"***"},{"name":"PORT","value":"1"}]`},
	{`{"properties":{"api_key":{"type":"string","description":"The key","default":"x"},"token":"abc123"}}`,
		`{"properties":{"api_key":{"type":"string","description":"The key","default":"***"},"token":"***"}}`},
	{"{\"token\":\"abc123\"}\n{\"token\":\"def456\"}", "{\"token\":\"***\"}\n{\"token\":\"***\"}"},
	// Files.
	{"see data:image/png;base64,iVBORw0KGgo= here", "see [image/png, 8 B] here"},
	{`{"data":"` + base64.StdEncoding.EncodeToString([]byte("%PDF-1.7"+strings.Repeat("\x00", 1992))) + `"}`, `{"data":"[application/pdf, 2.0 kB]"}`},
}

func TestString_Masks(t *testing.T) {
	r := defaults(t)
	for _, c := range maskedCases {
		if got := r.String(expand(c[0])); got != c[1] {
			t.Errorf("%q\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

var keptCases = []string{
	"The token limit is 4096 tokens. Reset your password if you forgot it.",
	"Here is the key: keep calm. A token: the unit that models read. Password: must be long.",
	"Unexpected token: } at 3", "the bearer of bad news", "Send a Bearer token, as Bearer authentication needs.",
	`Bearer realm="api"`, "Authorization: Bearer $API_TOKEN", "api_key: ${OPENAI_API_KEY}", "token=<your-token>",
	"def login(password: str, token=None): return token == other", `input("Password: ")`, "PASSWORD= USER=bob",
	"key = make_key(args, n); cache[key] = link; token := lexer.Scan(); if key == 'DNS': pass",
	"type Provider =\n  | \"credentials\"\n  | \"google\"", "A string `json:\"password,omitempty\"`\nB string `json:\"realm,omitempty\"` // \\n",
	"use the --token flag", "docker run -u 1000:1000 app", "PWD=/srv/app", "std::token::Kind",
	"task-1234567890abcdef risk-assessment-2024-report disk-usage sk-learn-compatible docs-sk-translation-notes",
	"max_tokens=64 total_tokens: 12 llm.token_count.prompt=3 time_to_first_token=0.25 monkey=1 author: Ann",
	"3371e720-39d4-42d3-8cae-ac6205baac57 run-01A2D4B8-7BF6-7230-8353-7EFBA270D3E7-0",
	`a\n3371e720-39d4-42d3-8cae-ac6205baac57/01a2d4b8-7bf6-7230-8353-7efba270d3e7.json`,
	"AbstractSingletonProxyFactoryBeanConfigurationImpl test_user_can_reset_their_login_with_oauth2_v3",
	"XMLHttpRequestUploadProgressEventHandler TestHandshakeClientAES256GCMSHA384 OTEL_EXPORTER_OTLP_TRACES_CLIENT_CERTIFICATE",
	"us.anthropic.claude-3-5-sonnet-20241022-v2:0 meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8",
	"Qwen/Qwen3-Coder-480B-A35B-Instruct-FP8 mistralai/Mixtral-8x22B-Instruct-v0.1-GPTQ-Q4_K_M",
	"read_file__read_file_1798865115109_0 web-frontend-deployment-7d9f8b6c5d-x2k4p hf_hub_download_with_retries_and_backoff",
	"call_Zq8vLw2XnR5tYb7KdM3cHj6F toolu_vrtx_01Zq8vLw2XnR5tYb7KdM3cHj chatcmpl-Zq8vLw2XnR5tYb7KdM3cHj6FaB4xQ",
	"https://x.test/home/page src/home/index.ts ./home/x /api/Users/12 /homework/a /home/ /root/a",
	"http://localhost:8080/a@b git@x.test:a/b.git http://[::1]:80/a@b https://x.test,a:b@c",
	"123456789012345678901234567890123456789012345", strings.Repeat("x", 2000), strings.Repeat("ACGTTGCA", 200),
	strings.Repeat("abcdefghij", 200), "-----BEGIN CERTIFICATE-----", `if "-----BEGIN PRIVATE KEY-----" in text`,
	`{'properties': {'api_key': {'type': 'string'}}}`, "100% done, 50%ab", "[INFO] {not json}",
	`{"usage":{"total_tokens":384,"ms_per_token":1.5},"n":-1.5e+300,"s":"caf\u00e9\/"}`,
}

func TestString_Keeps(t *testing.T) {
	r := defaults(t)
	for _, s := range keptCases {
		if got := r.String(s); got != s {
			t.Errorf("%.200q\n got %.200q", s, got)
		}
	}
}

func TestString_CleanTextAllocatesNothing(t *testing.T) {
	c := defaults(t).cleaner()
	for _, s := range keptCases {
		if len(s) >= minBlob {
			continue // sniffed for a file type
		}
		if n := testing.AllocsPerRun(10, func() { c.clean(s, place{}) }); n > 0 {
			t.Errorf("%q: %v allocations", s, n)
		}
	}
}

func encode(s string, times int) string {
	for range times {
		b, _ := json.Marshal(s)
		s = string(b)
	}
	return s
}

func TestString_NestedEncodings(t *testing.T) {
	r := defaults(t)
	for times := range MaxEncodings + 2 {
		want := encode(`{"api_key":"***","max_tokens":64}`, times)
		if times >= MaxEncodings {
			want = encode(Dropped, MaxEncodings)
		}
		if got := r.String(encode(`{"api_key":"blue-horse","max_tokens":64}`, times)); got != want {
			t.Errorf("encoded %d times: got %.200s", times, got)
		}
	}
}

func TestString_DeepJSON(t *testing.T) {
	r := defaults(t)
	nest := func(s string, n int) string { return strings.Repeat("[", n) + s + strings.Repeat("]", n) }
	if got, want := r.String(nest(`"`+testKey+`"`, MaxDepth)), nest(`"***"`, MaxDepth); got != want {
		t.Errorf("at the limit: got %s", got)
	}
	if got, want := r.String(nest(`"`+testKey+`"`, 2_000_000)), nest(`"`+Dropped+`"`, MaxDepth); got != want {
		t.Errorf("past the limit: got %.400s", got)
	}
}

func TestString_Cuts(t *testing.T) {
	for _, c := range []struct {
		o        Options
		in, want string
	}{
		{Options{MaxValueLen: 4}, "abcd", "abcd"},
		{Options{MaxValueLen: 4}, "abc😀😀e", "abc😀…(+2)"},
		{Options{MaxValueLen: 4}, "abcd…(+7)", "abcd…(+7)"},
		{Options{MaxValueLen: 4}, "abcdef…(+7)", "abcd…(+9)"},
		{Options{MaxValueLen: 4}, `{"a long key":["abcdef",1234567890123456789012345]}`, `{"a long key":["abcd…(+2)",1234567890123456789012345]}`},
		{Options{MaxValueLen: 4}, `{"password":"a"}`, `{"password":"a"}`},
		{Options{}, "a\xff\xfeb KEY!", "a\uFFFDb KEY!"},
		{Options{Mask: true, MaxValueLen: 12}, "it was KEY! today", "it was *** t…(+4)"},
		{Options{Mask: true, MaxValueLen: 10}, "password=hunter2", "password=*…(+2)"},
		{Options{Mask: true, MaxValueLen: 10}, `secret\":\"a\"`, `secret\":\…(+6)`},
		{Options{Mask: true, MaxValueLen: 1}, `{"password":"a"}`, `{"password":"***"}`},
	} {
		r := mustNew(t, c.o)
		got := r.String(expand(c.in))
		if again := r.String(got); got != expand(c.want) || again != got {
			t.Errorf("%q: got %q, then %q, want %q", c.in, got, again, c.want)
		}
	}
}

func TestString_Options(t *testing.T) {
	r := mustNew(t, Options{
		Mask: true, ExtraKeys: []string{"Social_Security", "密码"}, AllowedKeys: []string{"commit", "key"},
		ExtraPatterns: []string{`ACME-\d+`, `\b4\d{15}\b`},
	})
	for _, c := range [][2]string{
		{`{"mySocialSecurityNo":"1","登录密码":"2"}`, `{"mySocialSecurityNo":"***","登录密码":"***"}`},
		{"social-security=1 密码：2 ACME-12", "social-security=*** 密码：*** ***"},
		{`{"card":4111111111111111,"n":1}`, `{"card":"***","n":1}`},
		{`{"commit":["RANDOM!"],"Key":"HEX!","other":"RANDOM!"}`, `{"commit":["RANDOM!"],"Key":"HEX!","other":"***"}`},
		{"{'social_security': [1, 2], 'n': 3}", "{'social_security': '***', 'n': 3}"},
		{"name,social_security\nann,123-45-6789", "name,social_security\nann,***"},
		{`{"key":"KEY!","commit":{"password":"a"}}`, `{"key":"***","commit":{"password":"***"}}`},
	} {
		if got := r.String(expand(c[0])); got != expand(c[1]) {
			t.Errorf("%q: got %q, want %q", c[0], got, c[1])
		}
	}
}

func TestString_DropsWhatNeverSettles(t *testing.T) {
	r := mustNew(t, Options{Mask: true, ExtraPatterns: []string{`\*a`}})
	if got := r.String("*" + strings.Repeat("a", 20)); got != Dropped {
		t.Errorf("got %q", got)
	}
}

func TestClassify(t *testing.T) {
	r := defaults(t)
	for key := range strings.FieldsSeq(`key Token AUTH authorization cookie credential credentials apiKey X-API-KEY
		my_api_key_2 client_secret dbPassword passwd refresh_token sessionToken csrftoken private_key privateKey Set-Cookie
		http.request.header.authorization http.request.header.cookie.0 headers[authorization] token.value credentials.user
		Ocp-Apim-Subscription-Key STRIPE_KEY aws_access_key_id`) {
		if !r.classify(key).hides("Maple8Snow31") {
			t.Errorf("%s is not secret", key)
		}
	}
	for key := range strings.FieldsSeq(`total_tokens max_tokens maxTokens llm.token_count.prompt input_token_count ttft ttft_ms
		gen_ai.usage.cache_read.input_tokens gen_ai.token.type gen_ai.server.time_to_first_token ai.usage.tokens
		llm.input_messages.0.message.content auth_type auth.mode author monkey keyboard cache_key PRIMARY_KEY bypass tokenizer`) {
		if r.classify(key).hides("Maple8Snow31") {
			t.Errorf("%s is secret", key)
		}
	}
}
