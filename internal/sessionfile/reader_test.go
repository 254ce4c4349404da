package sessionfile_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/sessionfile"
)

func samples(t *testing.T, folder string) (files []file) {
	root := filepath.Join("../../../shared/sessions", folder)
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if strings.Contains(path, ".json") {
			files = append(files, file{path, string(must(os.ReadFile(path)))})
		}
		return err
	})
	if err != nil {
		t.Log("there are no recorded sessions")
	}
	return files
}

func TestSamples(t *testing.T) {
	for folder, want := range map[string][4]int64{
		"claude-code": {27, 33, 488_145, 4_582}, "claude-code-subagent": {2, 2, 0, 0}, "gemini-cli": {3, 2, 23_924, 228}, "atif": {2, 2, 0, 0},
		"codex/tool-calls.jsonl": {4, 3, 0, 0},
	} {
		files := samples(t, folder)
		if files == nil {
			t.Skip()
		}
		whole, grown := newDatabase(t), newDatabase(t)
		result := whole.load(files...)
		grown.load(growth(1, files)...)
		sum := must(whole.Summary(t.Context()))
		if got := [4]int64{sum.LLMCalls, sum.ToolCalls, sum.InputTokens, sum.OutputTokens}; got != want || len(result.Rejected)+len(result.PassedOver) > 0 {
			t.Errorf("%s: got %v, want %v, with %+v", folder, got, want, result)
		}
		if whole.outline() != grown.outline() {
			t.Errorf("%s:%s\nbut as it grew:%s", folder, whole.outline(), grown.outline())
		}
	}
	if result := newDatabase(t).load(samples(t, "codex/record-types.jsonl")...); len(result.Rejected)+len(result.PassedOver) > 0 {
		t.Errorf("not all of Codex's types are known: %+v", result)
	}
}

func TestReader_FilesAsTheyAreSaved(t *testing.T) {
	clean := fileOf("", firstTurn...).text
	var indented bytes.Buffer
	for line := range strings.Lines(clean) {
		must(0, json.Indent(&indented, []byte(line), "", "\t"))
	}
	for name, text := range map[string]string{
		"from Windows": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		"UTF-16":       must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"indented":     indented.String(),
		"an array":     "[" + strings.ReplaceAll(strings.TrimSpace(clean), "\n", ",\n") + "]",
		"from Python":  strings.NewReplacer(`Z"`, `+0000"`, `"parentUuid":null`, `"parentUuid":-Infinity`).Replace(clean),
		"twice":        clean + clean,
		"padded":       strings.Replace(clean, "\n", "\n\x00\x00\x00", 1),
		"half emoji":   strings.Replace(clean, "Hmm.", `Hmm\ud83d`, 1),
	} {
		db := newDatabase(t)
		if result := db.load(file{"in", text}); len(result.Rejected) > 0 || db.outline() != firstOutline {
			t.Errorf("%s: %v%s", name, result.Rejected, db.outline())
		}
	}
}

func TestReader_ABadLineCostsOnlyItself(t *testing.T) {
	db := newDatabase(t)
	bad := []string{`{"type":"user","password":"blue`, "{\"a\":\"\xff\"}", strings.Repeat("[", 100_000), "{"}
	result := db.load(file{"in", fileOf("", slices.Concat(firstTurn[:2], bad, firstTurn[2:])...).text + `{"type":"assi`})
	want := []importer.Rejection{
		{File: "in", Line: 3, Error: "the record is cut off"}, {File: "in", Line: 4, Error: "the text is not UTF-8: save it as UTF-8"},
		{File: "in", Line: 5, Error: "the record is not valid JSON"}, {File: "in", Line: 6, Error: "the record is cut off"},
	}
	if !slices.Equal(result.Rejected, want) || result.PassedOver["Claude Code: unfinished last line"] != 1 || db.outline() != firstOutline {
		t.Errorf("got %+v%s", result, db.outline())
	}
}

// everyFormat gives a turn in each format, with these words wherever a person, a model or a tool speaks. Its last call puts out 777 tokens.
func everyFormat(words string) []file {
	quoted := strconv.Quote(words)
	return []file{
		fileOf("claude", with(`"gitBranch":`+quoted, said("p", 0, words), block("m1", 1, 9, "tool_use", use("t", "Bash", `{"command":`+quoted+"}")),
			result("t", 2, words, true), block("m2", 3, 777, "end_turn", `{"type":"thinking","thinking":`+quoted+"},"+text(words)))...),
		fileOf("codex", slices.Concat(heading(0, "s", `,"base_instructions":{"text":`+quoted+"}"), asked(0, words),
			[]string{strings.Replace(called(1, "c", "shell"), "ls", words, 1), returned(2, "c", words), counted(2, 100, 0), message(3, "assistant", words), counted(3, 7870, 7770)})...),
		fileOf("gemini", geminiHeading+"}", geminiPrompt("1", 0, words),
			geminiReply("2", 1, `,"tokens":{"input":100,"output":777},"thoughts":[{"subject":`+quoted+"}]", geminiTool("error", `,"resultDisplay":`+quoted))),
		fileOf("atif", trajectory(`"session_id":"s",`, `,"extra":{"attributes":{"note":`+quoted+"}}", strings.Replace(task, "solve", words, 1),
			`{"source":"agent","message":`+quoted+`,"metrics":{"prompt_tokens":100,"completion_tokens":777},"observation":{"results":[{"content":`+quoted+"}]}}")),
	}
}

func TestReader_StoresNoSecret(t *testing.T) {
	const secret = "Zq7Lw2Xv9Tk4Rb8Nc3Hd6Mf1Pg5Sj0Ay2Ue7"
	for _, f := range everyFormat("push with ghp_" + secret) {
		db := newDatabase(t)
		db.load(f)
		var stored []byte
		for _, path := range must(filepath.Glob(db.path + "*")) {
			stored = append(stored, must(os.ReadFile(path))...)
		}
		if !bytes.Contains(stored, []byte("push with")) || bytes.Contains(stored, []byte(secret)) {
			t.Errorf("%s: want the words stored, without the secret", f.path)
		}
	}
}

func TestReader_ACountThatIsNotThereIsNoZero(t *testing.T) {
	for _, f := range everyFormat("hello") {
		for count, want := range map[string]int64{"777": 0, "null": 1, `"n/a"`: 1} {
			db := newDatabase(t)
			db.load(file{f.path, strings.ReplaceAll(f.text, ":777}", ":"+count+"}")})
			if got := must(db.Summary(t.Context())).UsageMissing; got != want {
				t.Errorf("%s, with %s output tokens: %d calls lack usage, want %d", f.path, count, got, want)
			}
		}
	}
}

func TestDetect_LeavesEventsAlone(t *testing.T) {
	for _, head := range []string{
		`{"type":"user","run_id":"r","sessionId":"s","message":{}}`, `{"type":"summary","text":"x"}`, `{"type":"llm_call","sessionId":"s","agent":{},"steps":[{"step_id":1}]}`,
	} {
		if reader := sessionfile.Detect("events.jsonl", []byte(head)); reader != nil {
			t.Errorf("%s is taken for %s", head, reader.Format)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, seed := range []file{
		fileOf("", firstTurn...), fileOf("", with(`"isSidechain":true`, delegation("{}", "1")...)...),
		fileOf("", slices.Concat(heading(0, v7(5), `,"forked_from_id":"a"`), started(0, v7(1)), listing(0, 1), started(9, v7(9)), listing(9, 900))...),
		fileOf("", geminiHeading+"}", geminiPrompt("1", 0, "a"), geminiReply("2", 1, geminiTokens), geminiReply("2", 1, geminiDone), `{"$rewindTo":"1"}`),
		fileOf("", trajectory("", `,"final_metrics":{"total_cost_usd":1},"subagent_trajectories":[`+trajectory("", "", task)+"]", task,
			`{"source":"agent","llm_call_count":0,"tool_calls":[{}],"observation":{"results":[{"subagent_trajectory_ref":[{}]}]}}`)),
	} {
		f.Add(seed.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reader := sessionfile.Detect("in", []byte(text))
		if reader == nil {
			return
		}
		reader.Continue(strings.NewReader(text))
		for err := error(nil); err == nil; {
			var chunk sessionfile.Chunk
			chunk, err = reader.NextRecord(false)
			for _, resource := range chunk.Traces.ResourceSpans().All() {
				for _, span := range resource.ScopeSpans().At(0).Spans().All() {
					for _, name := range []string{attr.InputMessages, attr.OutputMessages, attr.SystemInstructions, "attributes", "gen_ai.usage"} {
						if doc, ok := span.Attributes().Get(name); ok && !jsontext.Value(doc.Str()).IsValid(jsontext.AllowDuplicateNames(true)) {
							t.Fatalf("%s is not JSON: %s", name, doc.Str())
						}
					}
					if span.TraceID().IsEmpty() || span.EndTimestamp() < span.StartTimestamp() {
						t.Fatalf("%s has no trace, or ends before it starts", span.Name())
					}
				}
			}
		}
		if at := reader.Position().Offset; at > int64(len(text)) {
			t.Fatalf("read %d bytes of %d", at, len(text))
		}
	})
}
