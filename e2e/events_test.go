//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/model"
)

func TestEvents_BecomeARunAndAResendChangesNothing(t *testing.T) {
	a := startAgentcol(t)
	const body = `{"type":"run_start","run_id":"r1","event_id":"s","input":"Weather?","session_id":"chat","agent":"helper"}
{"type":"tool_call","run_id":"r1","step_index":2,"tool":"weather","latency_ms":"300","params":{"password":"blue-horse"}}
not json
{"type":"llm_call","run_id":"r1","step_index":1,"latency_ms":1200,"usage":{"prompt_tokens":"30","completion_tokens":12}}
{"type":"run_end","run_id":"r1","event_id":"e"}`
	for range 2 {
		if reply := a.SendEvents(body); reply != `{"accepted":4,"rejected":[{"line":3,"error":"an event must be a JSON object"}],"stop":[]}`+"\n" {
			t.Fatalf("reply: %s", reply)
		}
	}
	run := runJSON[model.RunDetail](a, "show")
	got := fmt.Sprintf("%s %s %s %q %d %v %s", run.Status, run.Agent, *run.SessionID, run.Prompt, run.TotalTokens, run.DurationMS, run.Timeline[1].Name)
	if want := `completed helper chat "Weather?" 42 1500 weather`; got != want || run.Steps != 2 {
		t.Errorf("got %s in %d steps, want %s", got, run.Steps, want)
	}
	a.Stop()
	a.AssertAbsent("blue-horse")
	if dropped := runJSON[model.Summary](a, "summary").Dropped; dropped["invalid_json"] != 2 {
		t.Errorf("dropped: %v", dropped)
	}
}

func TestEvents_OddValuesStayReadable(t *testing.T) {
	a := startAgentcol(t)
	a.SendEvents(`{"type":"tool_call","run_id":"r","tool":"nul\u0000","result":"half \ud83d"}
{"type":"tool_call","run_id":"r","tool":"n","params":{"a":9007199254740993,"b":1234567890123456789012345,"c":NaN},"score":-Infinity}`)
	for _, command := range [][]string{{"show", "r", "--json"}, {"export", "r"}} {
		out := a.Run(command...)
		for decoder := json.NewDecoder(strings.NewReader(out)); decoder.More(); {
			if err := decoder.Decode(new(any)); err != nil {
				t.Fatalf("%s: %v", command[0], err)
			}
		}
		for _, want := range []string{"9007199254740993", "1234567890123456789012345", `"NaN"`, `nul\u0000`, "half "} {
			if !strings.Contains(out, want) {
				t.Errorf("%s lacks %s:\n%s", command[0], want, out)
			}
		}
	}
}

func TestEvents_AnAgentHearsOfAStop(t *testing.T) {
	a := startAgentcol(t)
	asked := func() string {
		response, err := http.Get("http://" + a.Events + "/v1/runs/team%2Fr1/stop")
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		reply, _ := io.ReadAll(response.Body)
		return strings.TrimSpace(string(reply))
	}
	a.SendEvents(`{"type":"run_start","run_id":"team/r1"}{"type":"run_start","run_id":"r2"}`)
	before := asked()
	a.Run("stop", "team/r1")
	if after := asked(); before != `{"stop":false}` || after != `{"stop":true}` {
		t.Errorf("asking gave %s, then %s", before, after)
	}
	if reply := a.SendEvents(`{"type":"llm_call","run_id":"team/r1"}{"type":"llm_call","run_id":"r2"}`); !strings.Contains(reply, `"stop":["team/r1"]`) {
		t.Errorf("reply: %s", reply)
	}
}
