//go:build e2e

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/model"
)

// startFleet starts a gateway with TLS and a token, and one sidecar.
func startFleet(t *testing.T, gatewayArgs ...string) (gateway, sidecar *agentcol, client *http.Client) {
	gateway = newAgentcol(t)
	env, caFile, client := gatewayEnv(t)
	gateway.Env = env
	gateway.Start(append(gatewayArgs, "--config=builtin:gateway")...)
	sidecar = newSidecar(t, gateway.HTTP, caFile)
	sidecar.startSidecar()
	return gateway, sidecar, client
}

func TestRelay_AStopInterruptsALongStep(t *testing.T) {
	forEachClient(t, func(t *testing.T, command []string) {
		gateway, sidecar, _ := startFleet(t)
		wantStopped := startLooper(t, "http://"+sidecar.Events, command, "600")
		run := waitForSteps(gateway, 2)
		// The sidecar forgets the run, and learns of it again from the agent's asking.
		sidecar.Kill()
		gateway.Run("stop", run.Ref)
		sidecar.startSidecar()
		wantStopped()
		eventually(t, "the run's end", func() bool {
			return outline(runJSON[model.RunDetail](gateway, "show")) == "stopped: gpt-4o-mini=success build_status=stopped"
		})
	})
}

func TestRelay_ABudgetStopsALoopingAgent(t *testing.T) {
	forEachClient(t, func(t *testing.T, command []string) {
		gateway, sidecar, _ := startFleet(t, "--set=exporters.sqlite.budgets=[{agent: looper, max_tokens: 450, stop: true}]")
		startLooper(t, "http://"+sidecar.Events, command, "0.05")()
		eventually(t, "an empty queue", func() bool { return sidecar.metric("otelcol_exporter_queue_size") == 0 })
		wantWholeStoppedRun(t, runJSON[model.RunDetail](gateway, "show"))
	})
}

func TestRelay_TheIngestTokenLearnsOnlyOfTheRunsThatItNames(t *testing.T) {
	gateway, sidecar, client := startFleet(t)
	for _, run := range []string{"mine", "theirs", "going"} {
		sidecar.SendEvents(`{"type":"run_start","run_id":"` + run + `"}` + numberedCalls(run, 0, 1, 0))
	}
	eventually(t, "the runs", func() bool { return storedSteps(gateway) == 3 })
	gateway.Run("stop", "mine")
	gateway.Run("stop", "theirs")
	ask := func(token, body string) (int, string) {
		r, _ := http.NewRequest(http.MethodPost, "https://"+gateway.HTTP+"/v1/stops", strings.NewReader(body))
		status, reply := exchange(client, r, token)
		return status, strings.TrimSpace(reply)
	}
	for body, want := range map[string]string{`{"runs":["mine","going","absent","the","%"]}`: `{"stop":["mine"]}`, `{}`: `{"stop":[]}`} {
		if status, reply := ask(ingestToken, body); status != http.StatusOK || reply != want {
			t.Errorf("%s: got %d %s", body, status, reply)
		}
	}
	if status, _ := ask("", `{"runs":["mine"]}`); status != http.StatusUnauthorized {
		t.Errorf("with no token: got %d", status)
	}
	eventually(t, "a stop in the sidecar's reply", func() bool {
		return strings.Contains(sidecar.SendEvents(numberedCalls("mine", 0, 1, 0)+numberedCalls("going", 0, 1, 0)), `"stop":["mine"]`)
	})
}

func TestRelay_WorksWithTheReleasedConfigurations(t *testing.T) {
	released, gateway := releasedConfigs(t), newAgentcol(t)
	env, caFile, _ := gatewayEnv(t)
	gateway.Env = env
	gateway.Start("--config=" + released["gateway"])
	sidecar := newSidecar(t, gateway.HTTP, caFile)
	sidecar.Launch(sidecar.Command(append(sidecar.statusPortArgs(), "--config="+released["sidecar"])...))
	sidecar.SendEvents(`{"type":"run_start","run_id":"r"}` + numberedCalls("r", 0, 1, 0))
	gateway.Run("stop", waitForSteps(gateway, 1).Ref)
	eventually(t, "the stop", func() bool {
		_, reply := fetch(http.DefaultClient, "http://"+sidecar.Events+"/v1/runs/r/stop", "")
		return strings.Contains(reply, "true")
	})
}
