//go:build linux

package main

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// The shape of the standard load.
const (
	spansPerRun     = 20
	interleavedRuns = 50
	runsPerSession  = 4
	secretEvery     = 50
	batchSize       = 500
	clients         = 4
)

// step is one span of the load, before it is put into a dialect.
type step struct {
	trace            pcommon.TraceID
	span, parent     pcommon.SpanID
	index            int
	kind             string // agent, llm or tool
	session, name    string
	callID           string
	start, end       time.Time
	system           string
	input, output    string
	tokensIn, tokens int
	// history is the conversation before input, as alternating user and assistant turns.
	history []string
}

// load is an endless, seeded stream of steps from interleaved runs. Each run is
// model and tool calls in turn, and last its root.
type load struct {
	random *rand.Rand
	// promptBytes is the size of a call's input. With replay, each call repeats the earlier ones of its run.
	promptBytes int
	replay      bool

	runs     [interleavedRuns]step
	sessions [interleavedRuns]string
	steps    int
	clock    time.Time
}

func newLoad(seed uint64) *load {
	return &load{random: rand.New(rand.NewPCG(seed, 1)), promptBytes: 560, clock: time.Now().Add(-7 * 24 * time.Hour)}
}

var (
	words = strings.Fields(`the of and to in is that for it with as on be at by this from or have an order customer refund flight booking
		weather account please check status invoice shipping address policy search result error retry database query table file report summary
		yesterday tomorrow number amount total between after before should could would because however São Paulo 北京 café 2027 A-1001 #42 $19.99`)
	models = []string{"gpt-4o", "gpt-4o-mini", "claude-sonnet-4-5", "gemini-2.5-flash"}
	tools  = []string{"search_orders", "get_weather", "read_file", "run_query", "send_email", "lookup_policy"}
)

func (l *load) text(size int) string {
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(words[l.random.IntN(len(words))])
		b.WriteString([]string{". ", ", ", "\n", " "}[min(3, l.random.IntN(36))])
	}
	return b.String()
}

func (l *load) token(n int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[l.random.IntN(len(alphabet))]
	}
	return string(b)
}

func (l *load) spanID() (id pcommon.SpanID) {
	binary.BigEndian.PutUint64(id[:], l.random.Uint64())
	return id
}

func (l *load) next() step {
	lane, round := l.steps%interleavedRuns, l.steps/interleavedRuns
	run, index := &l.runs[lane], round%spansPerRun
	l.steps++
	l.clock = l.clock.Add(20 * time.Millisecond)
	if index == 0 {
		high, low := l.spanID(), l.spanID()
		if round/spansPerRun%runsPerSession == 0 {
			l.sessions[lane] = "sess-" + l.token(16)
		}
		*run = step{
			trace: pcommon.TraceID(append(high[:], low[:]...)), span: l.spanID(), kind: "agent", session: l.sessions[lane],
			name: models[lane%len(models)], start: l.clock.Add(-time.Second),
		}
	}
	s := step{
		trace: run.trace, span: l.spanID(), parent: run.span, index: index, session: run.session,
		start: l.clock.Add(-time.Duration(50+l.random.IntN(900)) * time.Millisecond), end: l.clock,
	}
	switch {
	case index == spansPerRun-1:
		s.kind, s.name, s.span, s.parent, s.start = "agent", "support", run.span, pcommon.SpanID{}, run.start
		s.input, s.output = l.text(l.promptBytes), l.text(340)
	case index%2 == 0:
		s.kind, s.name, s.callID, s.history = "llm", run.name, "chatcmpl-"+l.token(29), run.history
		s.system, s.input, s.output = l.text(60), l.text(l.promptBytes-160), l.text(170)
		s.tokensIn, s.tokens = 200+l.random.IntN(4000), 20+l.random.IntN(400)
		if l.replay {
			run.history = append(run.history, s.input, s.output)
		}
	default:
		s.kind, s.name, s.callID = "tool", tools[l.random.IntN(len(tools))], "call_"+l.token(24)
		s.input, s.output = l.text(140), l.text(l.promptBytes+220)
	}
	if l.random.IntN(secretEvery) == 0 {
		s.input += " my key is sk-" + l.token(40)
	}
	return s
}

// batches gives n steps as requests of up to size steps each.
func (l *load) batches(n, size int, encode func([]step) []byte) (bodies [][]byte) {
	for ; n > 0; n -= size {
		steps := make([]step, min(n, size))
		for i := range steps {
			steps[i] = l.next()
		}
		bodies = append(bodies, encode(steps))
	}
	return bodies
}

type object = map[string]any

func toJSON(v any) string { return string(must(json.Marshal(v))) }

// otlp encodes steps as an OTLP request, with the attributes of one dialect.
func otlp(d dialect) func([]step) []byte {
	return func(steps []step) []byte { return must((&ptrace.ProtoMarshaler{}).MarshalTraces(traces(d, steps))) }
}

func traces(d dialect, steps []step) ptrace.Traces {
	td := ptrace.NewTraces()
	rs := td.ResourceSpans().AppendEmpty()
	rs.Resource().Attributes().PutStr("service.name", "support-agent")
	ss := rs.ScopeSpans().AppendEmpty()
	ss.Scope().SetName("bench")
	for _, s := range steps {
		span := ss.Spans().AppendEmpty()
		span.SetTraceID(s.trace)
		span.SetSpanID(s.span)
		span.SetParentSpanID(s.parent)
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(s.start))
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(s.end))
		name, attrs := d(s)
		span.SetName(name)
		for i := 0; i < len(attrs); i += 2 {
			check(span.Attributes().PutEmpty(attrs[i].(string)).FromRaw(attrs[i+1]))
		}
	}
	return td
}

// events encodes steps as JSON Lines of agent events.
func events(steps []step) (body []byte) {
	for _, s := range steps {
		e := object{
			"run_id": s.trace.String(), "step_index": s.index, "session_id": s.session, "agent": "support-agent",
			"timestamp": s.end.UnixMilli(), "latency_ms": s.end.Sub(s.start).Milliseconds(),
		}
		switch s.kind {
		case "llm":
			e["type"], e["model"], e["finish_reason"], e["input"], e["output"] = "llm_call", s.name, "stop", s.inputMessages(), s.outputMessages()
			e["usage"] = object{"prompt_tokens": s.tokensIn, "completion_tokens": s.tokens}
		case "tool":
			e["type"], e["tool"], e["status"], e["params"], e["result"] = "tool_call", s.name, "success", s.arguments(), s.result()
		default:
			e["type"], e["latency_ms"], e["input"], e["output"] = "run_end", 0, s.input, s.output
		}
		body = fmt.Appendln(body, toJSON(e))
	}
	return body
}
