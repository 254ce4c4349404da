package spantest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// Placements are spans whose runs depend on each other, with the runs they form.
func Placements() (spans []Span, want []string) {
	const llm, tool, agent, node = model.KindLLM, model.KindTool, model.KindAgent, model.KindNode
	span, event := New, Event
	add := func(runs string, more ...Span) {
		spans, want = append(spans, more...), append(want, strings.Split(runs, "; ")...)
	}
	inTrace := func(trace uint64, more ...Span) []Span {
		for i := range more {
			more[i].Trace = trace
		}
		return more
	}
	turn := func(session, how string) []any { return []any{attr.SessionID, session, attr.Turn, how} }
	opening := func(session, run string, id uint64, at int64) Span {
		return span("", id, 0, at, at).With(turn(session, attr.TurnOpen)...).With(attr.RunID, run, attr.Role, attr.RoleStart, attr.Key, int64(id))
	}

	// Runs inside runs in one trace; a guess at the run is ignored; the session is on one span.
	add("outer s1: 2 steps, 1 tokens; inner -: 2 steps, 6 tokens; 0100 -: 1 steps, 8 tokens", inTrace(1,
		span("", 1, 0, 0, 100), span(agent, 2, 1, 1, 90).With(attr.RunID, "outer"), span(node, 3, 2, 2, 80),
		span(llm, 4, 3, 3, 5).Tokens(1, 0).With(attr.SessionID, "s1", attr.RunID, "wrong", attr.RunInferred, true),
		span(agent, 5, 3, 10, 50).With(attr.RunID, "inner"), span(llm, 6, 5, 11, 12).Tokens(2, 0), span(llm, 7, 5, 13, 14).Tokens(4, 0),
		span(llm, 8, 1, 91, 95).Tokens(8, 0))...)
	// The span between a named root and its steps is lost. One that is only late still decides.
	add("whole -: 1 steps, 1 tokens; part -: 1 steps, 2 tokens", inTrace(24,
		span(agent, 1, 0, 0, 100).With(attr.RunID, "whole"), span(llm, 3, 2, 3, 5).Tokens(1, 0),
		span(agent, 4, 1, 10, 50).With(attr.RunID, "part"), span(llm, 5, 4, 11, 12).Tokens(2, 0))...)
	// A coding agent logs no prompt, so only its logged call links its spans to the run that it names.
	add("p1 s4: 1 steps, 5 tokens", inTrace(25,
		span(agent, 1, 0, 0, 9000).With(turn("s4", attr.TurnEcho)...),
		span(llm, 2, 1, 5000, 6000).Tokens(5, 0).With(turn("s4", attr.TurnMember)...).With(attr.ResponseID, "c"),
		span(llm, 3, 9, 5000, 6000).Tokens(5, 0).With(attr.SessionID, "s4", attr.RunID, "p1", attr.Key, 3, attr.ResponseID, "c").From(attr.LogScope))...)
	// No agent step: not listed.
	spans = append(spans, inTrace(2, span("", 1, 0, 0, 9), span("", 2, 1, 0, 5))...)
	// Lone copies of a call join its run; two lone copies of another call become one.
	call := func(id string) Span {
		return span(llm, 2, 0, 4290, 4300).Tokens(16, 0).With(attr.ResponseID, id)
	}
	nested := call("a")
	nested.Parent = 1
	add("0300 -: 2 steps, 16 tokens; 0600 -: 1 steps, 16 tokens",
		span(agent, 1, 0, 4000, 5000).In(3), nested.In(3), call("a").In(4).From("second"), span("", 3, 2, 4291, 4299).In(4), call("a").In(5).From("third"),
		span(llm, 1, 0, 10, 20).Tokens(16, 0).With(attr.ResponseID, "b").In(6), span(llm, 1, 0, 11, 19).Tokens(16, 0).With(attr.ResponseID, "b").In(7).From("second"))
	// A provider's SDK reports, each in a trace of its own, calls that the framework has no id for.
	sdk := func(trace uint64, at int64) Span {
		return span(llm, 1, 0, at+1, at+9).In(trace).From("sdk").With(attr.Preferred, true)
	}
	add("4000 -: 2 steps, 77 tokens", append(inTrace(64, span(agent, 1, 0, 0, 50), span(llm, 2, 1, 0, 10).Tokens(70, 7), span(llm, 3, 1, 20, 30).Failing("400")),
		sdk(65, 0).Tokens(70, 7).With(attr.ResponseID, "d"), sdk(66, 20).Failing("400"))...)
	// Turns: a member before any opening, an echo with a child, and an echo that opens a turn alone.
	member := func(trace uint64, at int64, tokens int) Span {
		return span(llm, 1, 0, at, at+5).In(trace).Tokens(tokens, 0).With(turn("s2", attr.TurnMember)...)
	}
	add("s2 s2: 1 steps, 1 tokens; t1 s2: 2 steps, 6 tokens; t2 s2: 2 steps, 24 tokens; 1100 s2: 1 steps, 32 tokens",
		member(8, 0, 1), opening("s2", "t1", 1, 10000), member(9, 10100, 2), member(10, 19000, 4), opening("s2", "t2", 2, 20000), member(11, 20100, 8),
		span(agent, 1, 0, 19990, 25000).In(12).With(turn("s2", attr.TurnEcho)...), span(llm, 2, 1, 21000, 21005).In(12).Tokens(16, 0),
		span(agent, 1, 0, 40000, 45000).In(17).With(turn("s2", attr.TurnEcho)...), member(18, 41000, 32))
	// A run that is interrupted twice and resumed in new traces.
	paused := []any{attr.SessionID, "s3", attr.Status, string(model.StatusInterrupted)}
	add("1300 s3: 5 steps, 64 tokens",
		span(node, 1, 0, 0, 10).In(19), span(node, 2, 1, 1, 10).In(19).With(paused...),
		span(node, 1, 0, 100, 110).In(20).With(turn("s3", attr.TurnResume)...), span(node, 2, 1, 101, 110).In(20).With(paused...),
		span(node, 1, 0, 200, 210).In(21).With(turn("s3", attr.TurnResume)...), span(llm, 2, 1, 201, 205).In(21).Tokens(64, 0))
	// The pause is used up, so a later trace that could be a resumption is a run of its own.
	add("1600 s3: 1 steps, 0 tokens", span(node, 1, 0, 300, 310).In(22).With(turn("s3", attr.TurnResume)...), span(tool, 2, 1, 301, 305).In(22))
	// A pause on a tool with no session, resumed twice; then a turn that resumes nothing.
	turnIn := func(trace uint64, at int64, status model.Status) []Span {
		return inTrace(trace, span(agent, 1, 0, at, at+10).With(turn("s5", attr.TurnResume)...), span(tool, 2, 1, at+1, at+2).With(attr.Status, string(status)))
	}
	add("3000 s5: 5 steps, 0 tokens; 3300 s5: 1 steps, 0 tokens", slices.Concat(
		turnIn(48, 0, model.StatusInterrupted), turnIn(49, 100, model.StatusInterrupted), turnIn(50, 200, ""), turnIn(51, 300, ""))...)
	// What may be a pause is none if an answer follows. An approval's id serves for a session.
	add("3400 s6: 2 steps, 0 tokens; 3500 s6: 1 steps, 0 tokens; 3600 -: 3 steps, 0 tokens", slices.Concat(
		inTrace(52, span(agent, 1, 0, 0, 10), span(tool, 2, 1, 1, 2).With(attr.SessionID, "s6", attr.MayWait, true), span(llm, 3, 1, 3, 4).With(turn("s6", attr.TurnAnswer)...)),
		inTrace(53, span(agent, 1, 0, 20, 30).With(turn("s6", attr.TurnResume)...), span(llm, 2, 1, 21, 22)),
		inTrace(54, span(agent, 1, 0, 0, 10).With(attr.CallKey, "a", attr.MayWait, true), span(llm, 2, 1, 1, 2)),
		inTrace(55, span(agent, 1, 0, 20, 30).With(attr.CallKey, "a", attr.Turn, attr.TurnResume), span(llm, 2, 1, 21, 22)))...)
	// Session files. A prompt's trace follows it, with its copy in a fork, into the run that the client reported.
	filed := func(trace uint64, key int64, s Span) Span {
		return s.In(trace).From(attr.FileScope).With(attr.Key, key)
	}
	prompt := func(trace uint64, key int64, session string, at int64) Span {
		return filed(trace, key, span(model.KindOther, trace, 0, at, at).With(turn(session, attr.TurnEcho)...).With(attr.Role, attr.RoleStart))
	}
	task := func(trace uint64, key int64, id, within string, start, end int64) Span {
		return filed(trace, key, span(agent, trace, 0, start, end).With(turn(id, attr.TurnEcho)...).With(attr.Within, within))
	}
	add("f1 s7: 1 steps, 3 tokens", opening("s7", "f1", 70, 10000), prompt(112, 701, "s7", 10001).With(attr.Revision, 1), prompt(112, 702, "fork", 10001),
		filed(112, 703, span(llm, 2, 112, 10001, 10100).Tokens(1, 0).With(attr.Revision, 1)), filed(112, 704, span(llm, 2, 112, 10001, 10200).Tokens(3, 0).With(attr.Revision, 2)))
	// A sub-agent, and its own, join the turn that they started in, however long they last. One whose parent is missing does not.
	add("7100 s8: 4 steps, 12 tokens; 7200 s8: 0 steps, 0 tokens; gone gone: 1 steps, 0 tokens", prompt(113, 711, "s8", 0), prompt(114, 712, "s8", 9000),
		task(115, 713, "a1", "s8", 100, 9900), filed(115, 714, span(llm, 3, 115, 9500, 9900).Tokens(4, 0).With(turn("s8", attr.TurnMember)...)),
		task(116, 715, "a2", "a1", 9100, 9300), filed(116, 716, span(llm, 4, 116, 9100, 9300).Tokens(8, 0)), task(117, 717, "a3", "gone", 0, 10))
	// Where the client reports the turns, a sub-agent's call goes where the client has it.
	add("f2 s9: 1 steps, 0 tokens; f3 s9: 0 steps, 0 tokens; f4 s9: 1 steps, 16 tokens",
		opening("s9", "f2", 72, 0), opening("s9", "f3", 73, 5000), opening("s9", "f4", 74, 10000),
		prompt(118, 721, "s9", 1), prompt(119, 722, "s9", 5001), prompt(120, 723, "s9", 10001),
		task(121, 724, "a4", "s9", 100, 10900), filed(121, 725, span(llm, 5, 121, 9900, 10900).Tokens(16, 0).With(turn("s9", attr.TurnMember)...)))
	// Spans of no known kind are a run if their client says so.
	add("named -: 1 steps, 0 tokens", span("", 1, 0, 0, 9).In(23).With(attr.RunID, "named"), span("", 2, 1, 0, 5).In(23))
	// Flat events, one of them with no run.
	add("flat -: 2 steps, 3 tokens; none -: 1 steps, 0 tokens",
		event("flat", 1, "llm_call", llm, 0, 5).Tokens(3, 0), event("flat", 2, "tool_call", tool, 5, 9), event("", 3, "tool_call", tool, 0, 1))
	slices.Sort(want)
	return spans, want
}

// DescribeRun gives a run in the form that Placements does. session is empty for none.
func DescribeRun(ref, session string, steps, tokens int64) string {
	if len(ref) == 32 {
		ref = ref[14:18]
	}
	return fmt.Sprintf("%s %s: %d steps, %d tokens", ref, cmp.Or(session, "-"), steps, tokens)
}

// Jumble gives spans in a random order, with some sent again.
func Jumble(random *rand.Rand, spans []Span) []Span {
	queue := slices.Clone(spans)
	for range random.IntN(len(spans)) {
		queue = append(queue, spans[random.IntN(len(spans))])
	}
	random.Shuffle(len(queue), func(i, j int) { queue[i], queue[j] = queue[j], queue[i] })
	return queue
}
