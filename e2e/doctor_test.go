//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/diagnose/provider/providertest"
)

const (
	raises   = `"type":"run_error","error_type":"APIError","message":"openai: Error code: 429 \u001b[2J\nRoot cause"`
	finishes = `"type":"run_end","status":"success"`
	declines = `"type":"tool_call","tool":"rm","status":"denied"`
)

func awaitDoctor(a *agentcol, text string) {
	a.t.Helper()
	eventually(a.t, "the doctor to say "+text, func() bool { return strings.Contains(a.Log(), text) })
}

func TestDoctor_SpeaksOfErrorsByDefault(t *testing.T) {
	server := providertest.New(t, providertest.Verdict("0"))
	a := newAgentcol(t)
	a.Env = []string{"OPENAI_API_KEY=k", "OPENAI_BASE_URL=" + server.URL}
	a.Start()
	a.SendEvents(eventsOfRun("fine", `"type":"llm_call"`, finishes) + eventsOfRun("warned", declines, finishes) + eventsOfRun("crashed", raises))
	awaitDoctor(a, "Run crashed first went wrong at step 0")
	a.SendEvents(eventsOfRun("just-ended", `"type":"tool_call","tool":"t","status":"error"`, finishes))
	a.Stop()
	log := a.Log()
	for text, want := range map[string]int{
		"Run crashed": 1, "Run just-ended": 1, "Run fine": 0, "Run warned": 0, "\n  What went wrong": 2, "\n  Root cause": 2, "\n  Suggested fix": 2, "\x1b": 0, "\nRoot cause": 0,
	} {
		if got := strings.Count(log, text); got != want {
			t.Errorf("%q appears %d times, want %d", text, got, want)
		}
	}
	if len(server.Requests()) > 0 {
		t.Error("a key in the environment started a call")
	}
	a.Start()
	a.SendEvents(eventsOfRun("later", raises))
	awaitDoctor(a, "Run later")
	if strings.Count(a.Log(), "doctor:") != 1 {
		t.Error("a restart repeated old diagnoses")
	}
}

func TestDoctor_WithWarningsAndAModel(t *testing.T) {
	server := providertest.New(t, providertest.Verdict("0"))
	a := startAgentcol(t, "--set=extensions.doctor.severity=warn", "--set=extensions.doctor.max_model_calls_per_hour=1",
		"--set=extensions.doctor.model.base_url="+server.URL, "--set=extensions.doctor.model.model=mock")
	a.SendEvents(eventsOfRun("first", declines, finishes))
	awaitDoctor(a, "It guessed the id.")
	a.SendEvents(eventsOfRun("second", declines, finishes))
	awaitDoctor(a, "max_model_calls_per_hour (1) is reached")
	if !strings.Contains(a.Log(), "Run second first went wrong") || len(server.Requests()) != 1 {
		t.Errorf("want the rules' verdict and no second request, got %d", len(server.Requests()))
	}
}
