package sessionfile_test

import (
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"
)

// row is a record of the session s, with more members.
func row(kind, uuid string, at int, more string) string {
	return fmt.Sprintf(`{"parentUuid":null,"sessionId":"s","cwd":"/work/shop","version":"2.1.9","gitBranch":"fix","type":%q,"uuid":%q,"timestamp":@%d,%s}`, kind, uuid, at, more)
}

func said(uuid string, at int, text string) string {
	return row("user", uuid, at, fmt.Sprintf(`"message":{"role":"user","content":%q}`, text))
}

// block is one of a reply's, which has 100 input tokens of which 90 are cached.
func block(id string, at, output int, stop, content string) string {
	return row("assistant", fmt.Sprint(id, "-", at), at, fmt.Sprintf(`"requestId":"req_%s","message":{"id":%[1]q,"model":"claude-haiku-4-5","stop_reason":%q,"content":[%s],`+
		`"usage":{"input_tokens":10,"cache_read_input_tokens":90,"output_tokens":%d}}`, id, stop, content, output))
}

func text(s string) string { return fmt.Sprintf(`{"type":"text","text":%q}`, s) }

func use(id, tool, input string) string {
	return fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, id, tool, input)
}

func result(id string, at int, content string, failed bool) string {
	return row("user", "r"+id, at, fmt.Sprintf(`"message":{"content":[{"type":"tool_result","tool_use_id":%q,"content":%q,"is_error":%t}]}`, id, content, failed))
}

// with adds members to each record.
func with(members string, records ...string) []string {
	var more []string
	for _, record := range records {
		more = append(more, "{"+members+","+record[1:])
	}
	return more
}

var firstTurn = []string{
	said("p1", 0, "fix it"),
	block("m1", 100, 1, "", `{"type":"thinking","thinking":"Hmm.","signature":"c2ln"}`),
	block("m1", 200, 1, "", use("t1", "Read", `{"file_path":".env"}`)),
	result("t1", 250, "DB_PASSWORD=blue-horse-battery", false),
	block("m1", 300, 40, "tool_use", use("t2", "Bash", `{"command":"make"}`)),
	result("t2", 400, "Exit code 2", true),
	block("m2", 500, 7, "end_turn", text("Fixé.")),
}

const firstOutline = `
fix it in s: completed after 500ms
  llm claude-haiku-4-5 100+40
  tool Read
  tool Bash error
  llm claude-haiku-4-5 100+7`

func TestClaudeCode_CountsAReplyOnceAndKeepsItWhole(t *testing.T) {
	db := expect(t, firstOutline, fileOf("s.jsonl", append(firstTurn, `{"type":"hologram","sessionId":"s"}`, `{"type":"summary","leafUuid":"x"}`)...))
	run := db.runs()[0]
	if want := map[string]string{"project": "shop", "directory": "/work/shop", "branch": "fix", "version": "2.1.9"}; !maps.Equal(run.Attributes, want) {
		t.Errorf("got the attributes %v", run.Attributes)
	}
	reply, read, next := run.Timeline[0], run.Timeline[1], run.Timeline[3]
	for _, c := range [][2]string{
		{string(reply.Input), "fix it"}, {string(reply.Output), `"reasoning","content":"Hmm."`}, {string(reply.Output), `{"command":"make"}`},
		{string(read.Output), "DB_PASSWORD="}, {string(next.Input), "Exit code 2"}, {run.Output.Text(), "Fixé."},
	} {
		if !strings.Contains(c[0], c[1]) || strings.Contains(c[0], "blue-horse") {
			t.Errorf("want %s, and no secret, in %s", c[1], c[0])
		}
	}
	if got := db.load(fileOf("s.jsonl", firstTurn[0], `{"type":"hologram"}`)).PassedOver; !maps.Equal(got, map[string]int{"Claude Code: hologram": 1}) {
		t.Errorf("passed over %v", got)
	}
}

func TestClaudeCode_ALongResultIsStoredOnce(t *testing.T) {
	db, long := newDatabase(t), strings.Repeat("word ", 1000)
	db.load(fileOf("s.jsonl", firstTurn[0], firstTurn[2], result("t1", 250, long, false), firstTurn[6]))
	if steps := db.runs()[0].Timeline; steps[1].Output.Text() != long || !strings.Contains(string(steps[2].Input), "…(+5002)") {
		t.Errorf("got %.50s and %s", steps[1].Output, steps[2].Input)
	}
}

func TestClaudeCode_AForkRepeatsNothing(t *testing.T) {
	moved := func(records []string, pairs ...string) string {
		return strings.NewReplacer(append(pairs, `"sessionId":"s"`, `"sessionId":"fork"`)...).Replace(strings.Join(records, "\n"))
	}
	next := moved([]string{said("p2", 9010, "again"), block("m3", 9100, 5, "end_turn", text("Yes."))})
	const want = firstOutline + `
again in fork: completed after 90ms
  llm claude-haiku-4-5 100+5`
	var branched []string
	for i, record := range firstTurn {
		_, uuid, _ := strings.Cut(record, `"uuid":`)
		uuid, _, _ = strings.Cut(uuid, ",")
		branched = append(branched, fmt.Sprintf(`{"forkedFrom":{"sessionId": "s","messageUuid":%s},"uuid":"new%d",%s`, uuid, i, record[1:]))
	}
	for name, copied := range map[string]string{
		"other prompt ids": moved(with(`"promptId":"b","turnPromptId":"a"`, firstTurn...)),
		"an earlier queue": `{"type":"queue-operation","sessionId":"fork","timestamp":@9000}` + "\n" + moved(firstTurn),
		"other uuids":      moved(branched),
		"other times":      moved(firstTurn, "2.1.9", "1.0.9", "@0,", "@9000,", "@100,", "@9000,", "@200,", "@9000,", "@250,", "@9000,", "@300,", "@9000,", "@400,", "@9000,", "@500,", "@9000,"),
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, want, fileOf("fork.jsonl", copied, next), fileOf("s.jsonl", firstTurn...))
		})
	}
}

func delegation(input1, input2 string) []string {
	return []string{said("p1", 0, "look"), block("m1", 100, 9, "tool_use", use("t1", "Task", input1)+","+use("t2", "Task", input2))}
}

const delegationOutline = `
look in s: completed after 900ms
  llm claude-haiku-4-5 100+9
  tool Task
    agent finder
      llm claude-haiku-4-5 100+2
  tool Task
    agent finder
      llm claude-haiku-4-5 100+3
  llm claude-haiku-4-5 100+4`

func TestClaudeCode_SubagentsInTheirOwnFiles(t *testing.T) {
	agent := func(id string, records ...string) file {
		return fileOf("s/subagents/agent-"+id+".jsonl", with(`"isSidechain":true,"attributionAgent":"finder","agentId":"`+id+`"`, records...)...)
	}
	parent := append(delegation("{}", "{}"), with(`"toolUseResult":{"agentId":"a"}`, result("t1", 700, "A", false))[0],
		with(`"toolUseResult":{"agentId":"b"}`, result("t2", 800, "B", false))[0], block("m4", 900, 4, "end_turn", text("Done.")))
	expect(t, delegationOutline, fileOf("s.jsonl", parent...),
		agent("a", said("pa", 300, "left"), block("m2", 600, 2, "end_turn", text("A"))),
		agent("b", said("pb", 200, "right"), block("m3", 500, 3, "end_turn", text("B"))),
		// A side question is given a copy of its parent's messages.
		agent("c", parent[0], block("m4", 900, 4, "end_turn", text("Done."))))
}

func TestClaudeCode_SubagentsOnSideChains(t *testing.T) {
	side := func(parent, record string) string {
		return with(`"isSidechain":true,"parentUuid":"`+parent+`"`, record)[0]
	}
	expect(t, delegationOutline, fileOf("s.jsonl", append(delegation(`{"prompt":"left","subagent_type":"finder"}`, `{"prompt":"right","subagent_type":"finder"}`),
		side("", said("pb", 200, "right")), side("", said("pa", 300, "left")),
		side("pb", block("m3", 500, 3, "end_turn", text("B"))), side("pa", block("m2", 600, 2, "end_turn", text("A"))),
		result("t1", 700, "A", false), result("t2", 800, "B", false), block("m4", 900, 4, "end_turn", text("Done.")))...))
}

func TestClaudeCode_WhatIsNoPromptAndNoModel(t *testing.T) {
	synthetic := func(id string, at int, s string) string {
		return strings.Replace(block(id, at, 0, "stop_sequence", text(s)), "claude-haiku-4-5", "<synthetic>", 1)
	}
	expect(t, `
/review all in s: stopped after 300ms
  llm claude-haiku-4-5 100+9
  tool Edit rejected
/compact in s: completed after 500ms
  context compaction
go on in s: failed after 200ms
  llm claude-haiku-4-5 error
  llm claude-haiku-4-5 error
hello? in s: abandoned after 0ms`, fileOf("s.jsonl",
		with(`"isMeta":true`, said("c1", 0, "Caveat: these come from local commands."))[0],
		said("c2", 0, "<command-name>/model</command-name>"), said("c3", 0, "<local-command-stdout>Set.</local-command-stdout>"),
		said("p1", 1000, "<command-message>review</command-message>\n<command-name>/review</command-name>\n<command-args>all</command-args>"),
		with(`"isMeta":true`, said("c4", 1000, "Review it all."))[0],
		block("m1", 1100, 9, "tool_use", use("t1", "Edit", "{}")), result("t1", 1200, "The user doesn't want to proceed with this tool use.", true),
		said("c5", 1300, "[Request interrupted by user for tool use]"), synthetic("x1", 5000, "No response requested."),
		row("system", "b1", 6500, `"subtype":"compact_boundary","compactMetadata":{"trigger":"manual","preTokens":900,"durationMs":400}`),
		with(`"isCompactSummary":true`, said("c6", 6500, "This session is being continued."))[0], said("p2", 6000, "<command-name>/compact</command-name>"),
		said("p3", 9000, "go on"), row("system", "e1", 9100, `"subtype":"api_error","error":{"status":529}`),
		with(`"isApiErrorMessage":true`, synthetic("x2", 9200, "API Error: 529"))[0], said("p4", 20000, "hello?")))
}

func TestClaudeCode_PricesWhatTheUsageSays(t *testing.T) {
	usage := `"cache_creation_input_tokens":1000,"cache_creation":{"ephemeral_1h_input_tokens":1000},` +
		`"iterations":[{"type":"message","input_tokens":10},{"type":"advisor_message","model":"claude-opus-4-5","input_tokens":200,"output_tokens":20}],`
	db := expect(t, `
ask in s: completed after 100ms
  llm claude-haiku-4-5 1100+10
  llm claude-opus-4-5 200+20`, fileOf("s.jsonl", said("p1", 0, "ask"), strings.Replace(block("m1", 100, 10, "end_turn", text("Ok.")), `"usage":{`, `"usage":{`+usage, 1)))
	// Haiku is $1, $0.10 cached, $2 to cache for an hour and $5 out, a million. Opus is $5 and $25.
	if got, want := *db.runs()[0].CostUSD, (10+9+2000+50+1000+500)/1e6; math.Abs(got-want) > 1e-9 {
		t.Errorf("the cost is %v, want %v", got, want)
	}
}

func TestClaudeCode_ACountFromTheStartOfTheStreamIsALowerBound(t *testing.T) {
	db := newDatabase(t)
	db.load(fileOf("s.jsonl", said("p1", 0, "a"), block("m1", 100, 1, "", text(strings.Repeat("word ", 50))), said("p2", 200, "b"), block("m2", 300, 60, "", text(strings.Repeat("word ", 50)))))
	if runs := db.runs(); runs[0].UsageMissing != 1 || runs[1].UsageMissing != 0 {
		t.Errorf("got %d and %d", runs[0].UsageMissing, runs[1].UsageMissing)
	}
}

func TestClaudeCode_ATurnThatAlsoCameByOTLPCountsOnce(t *testing.T) {
	for name, ids := range map[string][3]string{
		"with ids":    {" prompt.id P", " request_id req_m1", " tool_use_id t1"},
		"with no ids": {},
	} {
		event := func(at int, kind, more string) string {
			return fmt.Sprintf("%d event.name claude_code.%s session.id s%s %s", at, kind, ids[0], more)
		}
		const call = "model claude-haiku-4-5 input_tokens 10 cache_read_tokens 90 "
		calls := []string{
			event(300, "api_request", call+"output_tokens 40 duration_ms 290"+ids[1]), event(250, "tool_result", "tool_name Read duration_ms 40"+ids[2]),
			event(500, "api_request", call+"output_tokens 7 duration_ms 90"),
		}
		t.Run(name, func(t *testing.T) {
			expect(t, firstOutline, fileOf("s.jsonl", firstTurn...), logs(append(calls, event(1, "user_prompt", ""))...))
			expect(t, firstOutline, fileOf("s.jsonl", firstTurn...), logs(calls...))
		})
	}
}
