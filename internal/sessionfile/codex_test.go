package sessionfile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func entry(at int, kind, payload string) string {
	return fmt.Sprintf(`{"timestamp":@%d,"type":%q,"payload":{%s}}`, at, kind, payload)
}

func heading(at int, id, more string) []string {
	return []string{entry(at, "session_meta", `"id":"`+id+`","cwd":"C:\\work\\shop","cli_version":"0.9"`+more), entry(at, "turn_context", `"model":"gpt-5"`)}
}

func message(at int, role, s string) string {
	return entry(at, "response_item", fmt.Sprintf(`"type":"message","role":%q,"content":[{"type":"input_text","text":%q}]`, role, s))
}

func asked(at int, s string) []string {
	return []string{message(at, "user", "<environment_context>x</environment_context>"), message(at, "user", s), entry(at, "event_msg", fmt.Sprintf(`"type":"user_message","message":%q`, s))}
}

// counted gives running totals, and the last call's input unless that is 0. Each call puts out a tenth of its input.
func counted(at, total, last int) string {
	info := fmt.Sprintf(`"total_token_usage":{"input_tokens":%d,"output_tokens":%d}`, total, total/10)
	if last > 0 {
		info += fmt.Sprintf(`,"last_token_usage":{"input_tokens":%d,"output_tokens":%d}`, last, last/10)
	}
	return entry(at, "event_msg", `"type":"token_count","info":{`+info+"}")
}

func called(at int, id, tool string) string {
	return entry(at, "response_item", fmt.Sprintf(`"type":"function_call","call_id":%q,"name":%q,"arguments":"{\"cmd\":\"ls\"}"`, id, tool))
}

func returned(at int, id, output string) string {
	return entry(at, "response_item", fmt.Sprintf(`"type":"function_call_output","call_id":%q,"output":%q`, id, output))
}

func started(at int, turn string) []string {
	return []string{entry(at, "event_msg", `"type":"task_started","turn_id":"`+turn+`"`)}
}

// v7 is a UUID that was made at a time.
func v7(at int) string { return fmt.Sprintf("019b0000-%04x-7000-8000-000000000000", at) }

const listOutline = `
list in s: completed after 4000ms
  llm gpt-5 100+10
  tool shell
  llm gpt-5 200+20`

func TestCodex_WhereverTheCountsStand(t *testing.T) {
	call, output, answer := called(1000, "c", "shell"), returned(2000, "c", "a.txt"), message(4000, "assistant", "One file.")
	record := func(at, n int) string {
		return entry(at, "token_usage_record", fmt.Sprintf(`"usage":{"input_tokens":%d,"output_tokens":%d}`, n, n/10))
	}
	for name, records := range map[string][]string{
		"before the items":  {counted(1000, 100, 100), call, output, entry(2000, "turn_context", ""), counted(3000, 100, 100), counted(4000, 300, 200), answer},
		"after the items":   {call, counted(1000, 100, 100), output, counted(3000, 100, 100), answer, counted(4000, 300, 200)},
		"after the results": {call, output, counted(2000, 100, 100), answer, counted(4000, 300, 200), counted(4000, 300, 200)},
		"as totals alone":   {call, counted(1000, 100, 0), output, answer, counted(4000, 300, 0)},
		"twice":             {call, record(1000, 100), output, counted(2000, 100, 100), answer, record(4000, 200), counted(4000, 300, 200)},
		"from nothing":      {call, counted(1000, 900, 100), output, answer, counted(4000, 200, 0)},
	} {
		t.Run(name, func(t *testing.T) {
			db := expect(t, listOutline, fileOf("r.jsonl", slices.Concat(heading(0, "s", ""), asked(0, "list"), records)...))
			if run := db.runs()[0]; run.Attributes["project"] != "shop" || run.Timeline[1].Input != `{"cmd":"ls"}` || !strings.Contains(string(run.Output), "One file.") {
				t.Errorf("got %v, %s and %s", run.Attributes, run.Timeline[1].Input, run.Output)
			}
		})
	}
}

// listing is a turn whose records are a step apart.
func listing(from, step int) []string {
	return append(asked(from, "list"), called(from+step, "c", "shell"), counted(from+step, 100, 100), returned(from+2*step, "c", "a.txt"),
		message(from+4*step, "assistant", "One file."), counted(from+4*step, 300, 200))
}

func TestCodex_AForkReplaysItsParent(t *testing.T) {
	const want = listOutline + `
more in fork: completed after 1000ms
  llm gpt-5 400+40`
	own := append(asked(9020, "more"), counted(9400, 300, 200), message(10020, "assistant", "No more."), counted(10020, 700, 0))
	parent := fileOf("a.jsonl", append(heading(0, "s", ""), listing(0, 1000)...)...)
	for name, replay := range map[string][]string{
		"dated afresh":   append(heading(9000, "fork", `,"forked_from_id":"s"`), listing(9000, 1)...),
		"with its times": append(heading(9000, "fork", `,"forked_from_id":"s"`), listing(0, 1000)...),
		"by its heading": slices.Concat(heading(9000, "fork", ""), heading(9000, "s", ""), listing(9000, 1)),
	} {
		t.Run(name, func(t *testing.T) { expect(t, want, fileOf("b.jsonl", append(replay, own...)...), parent) })
	}
}

func TestCodex_Subagent(t *testing.T) {
	parent, child := v7(0), v7(1100)
	files := []file{
		fileOf("a.jsonl", slices.Concat(heading(0, parent, ""), started(0, v7(1)), asked(0, "split"), []string{
			called(1000, "c", "spawn_agent"), counted(1000, 100, 100), returned(1200, "c", `{"agent_id":"`+child+`"}`),
			message(4000, "assistant", "Done."), counted(4000, 300, 200), entry(4000, "event_msg", `"type":"task_complete"`),
		})...),
		// The replay is slow and the model quick, so only the turns' ids tell them apart.
		fileOf("b.jsonl", slices.Concat(heading(1100, child, `,"source":{"subagent":{"thread_spawn":{"parent_thread_id":"`+parent+`","agent_role":"explorer"}}}`),
			started(1100, v7(1)), asked(1100, "split"), []string{counted(1900, 100, 100)},
			started(1910, v7(1910)), asked(1910, "part"), []string{message(1920, "assistant", "Half."), counted(1920, 150, 50)})...),
	}
	want := "\nsplit in " + parent + `: completed after 4000ms
  llm gpt-5 100+10
  tool spawn_agent
    agent explorer
      llm gpt-5 50+5
  llm gpt-5 200+20`
	expect(t, want, files...)
	reply := "event.name codex.sse_event event.kind response.completed model gpt-5 conversation.id "
	expect(t, want, append(files, logs("0 event.name codex.user_prompt conversation.id "+parent,
		"1001 "+reply+parent+" input_token_count 100 output_token_count 10", "1921 "+reply+child+" input_token_count 50 output_token_count 5"))...)
}

func TestCodex_Outcomes(t *testing.T) {
	expect(t, `
try in s: stopped after 400ms
  llm gpt-5 100+10
  tool shell error
  tool shell rejected
retry in s: failed after 100ms
  llm gpt-5 error`, fileOf("r.jsonl", slices.Concat(heading(0, "s", ""), started(0, v7(1)), asked(0, "try"), []string{
		called(100, "a", "shell"), called(100, "b", "shell"), counted(100, 100, 100),
		entry(200, "event_msg", `"type":"item_completed","item":{"type":"CommandExecution","id":"a","exit_code":1}`),
		returned(200, "a", "no"), returned(300, "b", "exec command rejected by user"),
		entry(400, "event_msg", `"type":"turn_aborted"`), message(400, "user", "You were interrupted."),
	}, started(5000, v7(5000)), asked(5000, "retry"), []string{entry(5100, "event_msg", `"type":"task_complete","error":{"message":"400"}`)})...))
}

func TestCodex_BareItems(t *testing.T) {
	expect(t, `
hi in s: completed after 0ms
  llm chat`, fileOf("r.jsonl", `{"id":"s","timestamp":@0,"instructions":null}`, `{"record_type":"state"}`,
		`{"type":"message","role":"user","content":[{"type":"input_text","text":"hi"}]}`, `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Hello."}]}`))
}
