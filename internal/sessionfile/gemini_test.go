package sessionfile_test

import (
	"fmt"
	"strings"
	"testing"
)

const geminiHeading = `{"sessionId":"s","projectHash":"h","startTime":@0`

func geminiPrompt(id string, at int, s string) string {
	return fmt.Sprintf(`{"id":%q,"timestamp":@%d,"type":"user","content":[{"text":%q}]}`, id, at, s)
}

func geminiReply(id string, at int, more ...string) string {
	return fmt.Sprintf(`{"id":%q,"timestamp":@%d,"type":"gemini","model":"gemini-2.5-flash","content":"Ok."%s}`, id, at, strings.Join(more, ""))
}

const geminiTokens = `,"tokens":{"input":100,"tool":5,"cached":50,"output":10,"thoughts":2}`

func geminiTool(status, more string) string {
	return `,"toolCalls":[{"id":"c","name":"invoke_agent","args":{},"timestamp":@900,"status":"` + status + `"` + more + `}]`
}

var geminiDone = geminiTool("success", `,"agentId":"a","result":[{"functionResponse":{"id":"other","response":{"output":"No."}}},{"functionResponse":{"id":"c","response":{"output":"Found."}}}]`)

func TestGemini_LaterRecordsUpdateEarlierOnes(t *testing.T) {
	db := expect(t, `
find in s: completed after 1000ms
  llm gemini-2.5-flash 105+12
  tool invoke_agent
    agent sub-agent
      llm gemini-2.5-flash 105+12
  llm gemini-2.5-flash 105+12
fail in s: abandoned after 0ms`,
		fileOf("shop/chats/session-1.jsonl", geminiHeading+"}", geminiPrompt("0", 0, "<session_context>x</session_context>"), geminiPrompt("1", 0, "find"),
			geminiReply("2", 100), geminiReply("2", 100, geminiTokens), geminiReply("2", 100, geminiTokens, geminiTool("scheduled", "")), geminiReply("2", 100, geminiTokens, geminiDone),
			`{"id":"3","timestamp":@900,"type":"user","content":[{"functionResponse":{"id":"c"}}]}`, geminiReply("4", 1000), `{"$patch":{"removeIds":["2"]}}`,
			// The history is compressed and restated.
			geminiPrompt("5", 5000, "find"), `{"id":"6","timestamp":@5000,"type":"gemini","content":[{"text":"Ok."}]}`,
			`{"$set":{"messages":[`+geminiPrompt("1", 0, "find")+","+geminiReply("4", 1000, geminiTokens)+`]}}`,
			geminiPrompt("7", 9000, "fail"), `{"$rewindTo":"7"}`),
		fileOf("shop/chats/s/a.jsonl", `{"sessionId":"a","projectHash":"h","kind":"subagent"}`, geminiPrompt("1", 200, "look"), geminiReply("2", 800, geminiTokens)))
	if run := db.runs()[0]; run.Attributes["project"] != "shop" || run.Timeline[1].Output != `"Found."` || run.CacheReadTokens != 150 || run.ReasoningTokens != 6 {
		t.Errorf("got %v, %s and %+v", run.Attributes, run.Timeline[1].Output, run.Totals)
	}
}

func TestGemini_ADocumentThatIsRewrittenAndThenContinuedAsLines(t *testing.T) {
	document := func(messages ...string) file {
		return fileOf("session-1.json", geminiHeading+",\n  \"messages\": [\n  "+strings.Join(messages, ",\n  ")+"\n  ]\n}")
	}
	prompt, done := geminiPrompt("1", 0, "find"), geminiReply("2", 100, geminiTokens, geminiDone)
	expect(t, `
find in s: completed after 1000ms
  llm gemini-2.5-flash 105+12
  tool invoke_agent
  llm gemini-2.5-flash 105+12`, document(prompt, geminiReply("2", 100)), document(prompt, done),
		fileOf("session-1.jsonl", geminiHeading+"}", prompt, done, geminiReply("3", 1000, geminiTokens)))
}
