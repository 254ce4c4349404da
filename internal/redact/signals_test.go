package redact

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/xpdata/entity"

	"github.com/agentcol/agentcol/internal/attr"
)

func spanWith(t testing.TB, attrs map[string]any) (ptrace.Traces, ptrace.Span) {
	t.Helper()
	td := ptrace.NewTraces()
	span := td.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	if err := span.Attributes().FromRaw(attrs); err != nil {
		t.Fatal(err)
	}
	return td, span
}

func cleanAttrs(t *testing.T, r *Redactor, attrs map[string]any) (map[string]any, Stats) {
	t.Helper()
	td, span := spanWith(t, attrs)
	stats := r.Traces(td)
	return span.Attributes().AsRaw(), stats
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) { // go-cmp takes exponential time on nested lists
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

// planter puts a key into fields and counts them, so that a test can ask for as many masks.
type planter struct{ n int }

func (p *planter) set(setters ...func(string)) {
	for _, set := range setters {
		set("a=" + testKey)
		p.n++
	}
}

func (p *planter) fill(maps ...pcommon.Map) {
	for _, m := range maps {
		p.set(m.PutEmpty("s").SetStr)
		p.set(m.PutEmptySlice("list").AppendEmpty().SetEmptyMap().PutEmpty("s").SetStr)
		p.set(func(s string) { m.PutInt(s, 1) })
		p.set(func(s string) { m.PutEmptyBytes("b").FromRaw([]byte("\xff" + s)) })
	}
}

func (p *planter) origin(r pcommon.Resource, s pcommon.InstrumentationScope, holders ...schemaHolder) {
	ref := entity.ResourceEntityRefs(r).AppendEmpty()
	p.set(s.SetName, s.SetVersion, holders[0].SetSchemaUrl, holders[1].SetSchemaUrl, ref.SetSchemaUrl, ref.SetType,
		func(s string) { ref.IdKeys().Append(s) }, func(s string) { ref.DescriptionKeys().Append(s) })
	p.fill(r.Attributes(), s.Attributes())
}

func (p *planter) check(t *testing.T, stats Stats, wire []byte, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if masks := bytes.Count(wire, []byte("a=***")); masks != p.n || bytes.Contains(wire, []byte(testKey)) {
		t.Errorf("%d masks for %d keys in %q", masks, p.n, wire)
	}
	equal(t, stats.Masked[ProviderKey], int64(p.n))
}

func TestTraces_EveryField(t *testing.T) {
	var p planter
	td, s := spanWith(t, nil)
	rs := td.ResourceSpans().At(0)
	ss := rs.ScopeSpans().At(0)
	p.origin(rs.Resource(), ss.Scope(), rs, ss)
	event, link := s.Events().AppendEmpty(), s.Links().AppendEmpty()
	p.set(s.SetName, s.Status().SetMessage, s.TraceState().FromRaw, event.SetName, link.TraceState().FromRaw)
	p.fill(s.Attributes(), event.Attributes(), link.Attributes())
	stats := defaults(t).Traces(td)
	wire, err := (&ptrace.ProtoMarshaler{}).MarshalTraces(td)
	p.check(t, stats, wire, err)
}

func TestLogs_EveryField(t *testing.T) {
	var p planter
	ld := plog.NewLogs()
	rl := ld.ResourceLogs().AppendEmpty()
	sl := rl.ScopeLogs().AppendEmpty()
	p.origin(rl.Resource(), sl.Scope(), rl, sl)
	l := sl.LogRecords().AppendEmpty()
	p.set(l.SetEventName, l.SetSeverityText, l.Body().SetStr)
	p.fill(l.Attributes(), sl.LogRecords().AppendEmpty().Body().SetEmptyMap())
	stats := defaults(t).Logs(ld)
	wire, err := (&plog.ProtoMarshaler{}).MarshalLogs(ld)
	p.check(t, stats, wire, err)
}

func TestMetrics_EveryField(t *testing.T) {
	var p planter
	md := pmetric.NewMetrics()
	rm := md.ResourceMetrics().AppendEmpty()
	sm := rm.ScopeMetrics().AppendEmpty()
	p.origin(rm.Resource(), sm.Scope(), rm, sm)
	add := sm.Metrics().AppendEmpty
	m := add()
	p.set(m.SetName, m.SetUnit, m.SetDescription)
	p.fill(m.Metadata(), m.SetEmptySummary().DataPoints().AppendEmpty().Attributes())
	for _, point := range []interface {
		Attributes() pcommon.Map
		Exemplars() pmetric.ExemplarSlice
	}{
		add().SetEmptyGauge().DataPoints().AppendEmpty(), add().SetEmptySum().DataPoints().AppendEmpty(),
		add().SetEmptyHistogram().DataPoints().AppendEmpty(), add().SetEmptyExponentialHistogram().DataPoints().AppendEmpty(),
	} {
		p.fill(point.Attributes(), point.Exemplars().AppendEmpty().FilteredAttributes())
	}
	stats := defaults(t).Metrics(md)
	wire, err := (&pmetric.ProtoMarshaler{}).MarshalMetrics(md)
	p.check(t, stats, wire, err)
}

func TestAttributes_SecretKeys(t *testing.T) {
	got, _ := cleanAttrs(t, defaults(t), map[string]any{
		"http.request.header.authorization": []any{"Basic x"}, "password": 1234, "credentials": map[string]any{"u": "a"},
		"token": []byte("abc123"), "api_key_enabled": true, "time_to_first_token": 0.5, "max_tokens": 64, "cookie.session_id": "a",
		"bad\xff": "a\xff", "bytes": []byte("\xff\x00"),
	})
	equal(t, got, map[string]any{
		"http.request.header.authorization": Mask, "password": Mask, "credentials": Mask,
		"token": Mask, "api_key_enabled": true, "time_to_first_token": 0.5, "max_tokens": int64(64), "cookie.session_id": Mask,
		"bad\uFFFD": "a\uFFFD", "bytes": []byte("\xff\x00"),
	})
}

func TestAttributes_CutValueIsJudgedAgain(t *testing.T) {
	got, _ := cleanAttrs(t, mustNew(t, Options{Mask: true, MaxValueLen: 1}), map[string]any{"pwd": `C:\app`})
	equal(t, got["pwd"], Mask)
}

func TestAttributes_KeysThatMaskAlikeAllSurvive(t *testing.T) {
	for _, n := range []int{3, 20000} {
		attrs := map[string]any{Mask: -1}
		for i := range n {
			attrs[fmt.Sprint(testKey, i)] = i
		}
		got, _ := cleanAttrs(t, defaults(t), attrs)
		values := map[any]bool{}
		for k, v := range got {
			values[v] = true
			if !strings.HasPrefix(k, Mask) {
				t.Fatalf("key %q", k)
			}
		}
		if len(values) != n+1 || got[Mask] != int64(-1) {
			t.Errorf("%d of %d values are left; the unchanged key holds %v", len(values), n+1, got[Mask])
		}
	}
}

func TestAttributes_OwnIDsAreExempt(t *testing.T) {
	r := mustNew(t, Options{Mask: true, MaxValueLen: 5, ExtraKeys: []string{"run", "call", "token"}, ExtraPatterns: []string{`\d{6}`}})
	own := map[string]any{attr.Key: int64(7), attr.InputTokens: int64(3), attr.StepIndex: int64(1), attr.Kind: "retrieval", attr.UserID: "alice@x.test"}
	for key := range strings.FieldsSeq(`run_id event_id step_id parent_step_id traceparent session_id session.id conversation.id
		gen_ai.conversation.id thread_id langfuse.session.id ai.telemetry.metadata.sessionId prompt.id prompt_id turn_id request_id
		call_id tool_use_id tool.id ai.toolCall.id gen_ai.tool.call.id gen_ai.tool.call_id gen_ai.response.id ai.response.id
		agentcol.call agentcol.step.span_id agentcol.origin.trace_id`) {
		own[key] = testHex
	}
	got, _ := cleanAttrs(t, r, own)
	equal(t, got, own)

	td, span := spanWith(t, map[string]any{
		"params": map[string]any{"session_id": testHex}, attr.UserID: testHex,
		attr.OutputMessages: expand(`[{"parts":[{"id":"HEX!","arguments":{"key":"HEX!"}}]}]`),
	})
	resource := td.ResourceSpans().At(0).Resource().Attributes()
	resource.PutStr("session.id", testHex)
	defaults(t).Traces(td)
	equal(t, resource.AsRaw(), map[string]any{"session.id": testHex})
	equal(t, span.Attributes().AsRaw(), map[string]any{
		"params": map[string]any{"session_id": Mask}, attr.UserID: testHex,
		attr.OutputMessages: expand(`[{"parts":[{"id":"HEX!","arguments":{"key":"***"}}]}]`),
	})
}

func TestAttributes_IDsThatCannotBeStoredStayDistinct(t *testing.T) {
	o := Options{Mask: true, MaxValueLen: 200, ExtraKeys: []string{"user"}, ExtraPatterns: []string{`bot-\w+`}}
	for key, stem := range map[string]string{
		attr.RunID: testKey, attr.SessionID: "/home/al", "step_id": strings.Repeat("x", 2000), attr.UserID: "al", attr.Deployment: "bot-",
	} {
		clean := func(s string) string {
			got, _ := cleanAttrs(t, mustNew(t, o), map[string]any{key: s})
			return got[key].(string)
		}
		a, b := clean(stem+"a"), clean(stem+"b")
		if !strings.HasPrefix(a, pseudonymPrefix) || len(a) != 20 || a == b || clean(stem+"a") != a || clean(a) != a {
			t.Errorf("%s: got %q and %q", key, a, b)
		}
	}
}

func TestRecord_ExtraKeysHideCopiesToo(t *testing.T) {
	const query, params = `where is "Ann"?`, `{"city":"Lima"}`
	td, span := spanWith(t, map[string]any{
		"query": query, attr.Input: query, attr.InputMessages: `[{"content":` + encode(query, 1) + `}]`,
		"params": params, attr.ToolArguments: params, "pin": "12", attr.Output: "12", "model": "m-12",
	})
	span.Status().SetMessage("no hits for " + query)
	next := td.ResourceSpans().At(0).ScopeSpans().At(0).Spans().AppendEmpty()
	next.SetName(query)
	mustNew(t, Options{Mask: true, ExtraKeys: []string{"query", "params", "pin"}}).Traces(td)
	equal(t, span.Attributes().AsRaw(), map[string]any{
		"query": Mask, attr.Input: Mask, attr.InputMessages: `[{"content":"***"}]`,
		"params": Mask, attr.ToolArguments: Mask, "pin": Mask, attr.Output: Mask, "model": "m-12",
	})
	equal(t, span.Status().Message(), "no hits for ***")
	equal(t, next.Name(), query)
}

func TestRecord_NotesSecretsSentToAModel(t *testing.T) {
	r := defaults(t)
	for _, c := range []struct {
		key, value string
		want       any
	}{
		{attr.InputMessages, `[{"parts":[{"content":"KEY! and JWT!"}]}]`, "jwt,provider_key"},
		{attr.InputMessages, `[{"parts":[{"arguments":{"api_key":"Maple8Snow31"}}]}]`, "password"},
		{attr.SystemInstructions, "PEM! Authorization: Basic YW5uOk1hcGxlOFNub3cz", "private_key,bearer_token"},
		{attr.Input, "db://a:Maple8Snow31@c password=Cedar5Wind77", "url_password,password"},
		{attr.Input, `db://postgres:postgres@c password="testpass123" AKIA` + `IOSFODNN7EXAMPLE, Bearer fake-token, secret: hello`, nil},
		{attr.Input, "/home/al/a HEX! key=1 password=*** api_key=self.api_key data:image/png;base64,AAAA", nil},
		{attr.OutputMessages, "KEY!", nil},
		{attr.ToolArguments, "KEY!", nil},
	} {
		td, span := spanWith(t, map[string]any{c.key: expand(c.value)})
		for pass := range 2 {
			r.Traces(td)
			if got := span.Attributes().AsRaw()[attr.Secrets]; got != c.want {
				t.Errorf("%s, pass %d: got %v, want %v", c.value, pass, got, c.want)
			}
		}
	}
	structured := []any{map[string]any{"content": testKey}, map[string]any{"content": "thanks"}}
	got, _ := cleanAttrs(t, r, map[string]any{attr.InputMessages: structured, attr.Secrets: "jwt"})
	equal(t, got[attr.Secrets], "jwt,provider_key")
}

func TestAttributes_DropsWhatIsTooDeep(t *testing.T) {
	nest := func(v any, n int) any {
		for range n {
			v = []any{v}
		}
		return v
	}
	got, stats := cleanAttrs(t, defaults(t), map[string]any{"ok": nest(testKey, MaxDepth-1), "deep": nest(testKey, 5000)})
	equal(t, got, map[string]any{"ok": nest(Mask, MaxDepth-1), "deep": nest(Dropped, MaxDepth-1)})
	equal(t, stats.Dropped[TooDeep], int64(1))
}

func TestAttributes_ImageBecomesPlaceholder(t *testing.T) {
	image := strings.Repeat("Zq8v", 1_000_000)
	got, stats := cleanAttrs(t, defaults(t), map[string]any{
		attr.InputMessages: `[{"url":"data:image/png;base64,` + image + `"},{"type":"blob","content":"/9j/4AAQ` + image + `"}]`,
	})
	equal(t, got[attr.InputMessages], `[{"url":"[image/png, 3.0 MB]"},{"type":"blob","content":"[image/jpeg, 3.0 MB]"}]`)
	equal(t, stats.Masked[Blob], int64(2))
}
