package redact

import (
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

const prose = "The customer asked why order A-1001 has not arrived yet, and whether it can be sent to another address. "

// BenchmarkSpan cleans a model call of about 1.3 KB, in batches of 100.
func BenchmarkSpan(b *testing.B) {
	for name, extra := range map[string]string{"clean": "", "secret": testKey} {
		b.Run(name, func(b *testing.B) {
			source, span := spanWith(b, map[string]any{
				attr.RunID: testHex, attr.SessionID: "3371e720-39d4-42d3-8cae-ac6205baac57", attr.Kind: "llm", attr.Operation: "chat",
				attr.Provider: "openai", attr.RequestModel: "gpt-4o-mini", attr.ResponseModel: "gpt-4o-mini-2024-07-18",
				attr.InputTokens: 337, attr.OutputTokens: 47, attr.FinishReasons: []any{"stop"},
				attr.InputMessages: `[{"role":"system","parts":[{"type":"text","content":"` + prose + prose + `"}]},` +
					`{"role":"user","parts":[{"type":"text","content":"` + prose + `\n` + prose + extra + `"}]}]`,
				attr.OutputMessages: `[{"role":"assistant","parts":[{"type":"text","content":"` + prose + prose + `"}],"finish_reason":"stop"}]`,
			})
			span.SetName("chat gpt-4o-mini")
			const batch = 100
			for spans := source.ResourceSpans().At(0).ScopeSpans().At(0).Spans(); spans.Len() < batch; {
				span.CopyTo(spans.AppendEmpty())
			}
			td, _ := spanWith(b, nil)
			source.CopyTo(td)
			r := defaults(b)
			b.ReportAllocs()
			for b.Loop() {
				if r.Traces(td) != (Stats{}) {
					b.StopTimer()
					source.CopyTo(td)
					b.StartTimer()
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch), "ns/span")
		})
	}
}

// BenchmarkRepeated cleans a megabyte of each unit. A rule that reads the same
// text again and again shows here as a rate far below the others.
func BenchmarkRepeated(b *testing.B) {
	r := mustNew(b, Options{Mask: true})
	for _, unit := range []string{
		prose, "订单还没有到达。", "Zq8v", "a", "sk-", "-sk-a", "eyJ-", "token=", "token=(", "token='", `'token':{`, "token=${", "a:", "a://b:",
		"-----BEGIN PRIVATE KEY-----", "Bearer ", "Bearer a", "/home/", "/home/A ", "data:", "%41", `\`, `token=\`, "[", `"`, "<token>", "-u a:",
		"Cookie: a=b;", "call_", "x9Z/", testHex + " ", testHex + "-", "token: |\n ", `token="""`, "a.",
		"password ", "password,", "password,a\n", "password|", "a,b,password\n", "a,password\n\n", `"password",`, "password(", "secret=a.", "password: a ", "password:\n- ", "password=[", "name: password\n",
		"kind: Secret\n", "<password>", "mysql -p", "-a \\\n", "login(", "a:b@", ":5432:a", "$1$", "identified by ", "密码", `\n`, "(password) VALUES (", "-----BEGIN CERTIFICATE-----", "…(+",
		"token\n\n", "- -p\n", "masked: true ", "userlist.txt\n", "key: value\n", "password  a\n", "echo a|", "3f/",
	} {
		s := " ." + strings.Repeat(unit, 1<<20/len(unit))
		if unit == "Zq8v" {
			s = "data:image/png;base64," + s[2:]
		}
		b.Run(clip(unit, 0, 12), func(b *testing.B) {
			b.SetBytes(int64(len(s)))
			for b.Loop() {
				r.String(s)
			}
		})
	}
}
