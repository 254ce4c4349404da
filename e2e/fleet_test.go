//go:build e2e

package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/spantest"
)

var ingestToken, adminToken = strings.Repeat("ingest-", 4), strings.Repeat("admin-", 4)

// gatewayEnv gives the variables of a gateway on loopback, and a client that trusts its certificate.
func gatewayEnv(t *testing.T) (env []string, certFile string, client *http.Client) {
	source := httptest.NewTLSServer(nil) // Its certificate is for 127.0.0.1.
	source.Close()
	dir := t.TempDir()
	certFile, keyFile := filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")
	key, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	if err := errors.Join(err,
		os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw}), 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)); err != nil {
		t.Fatal(err)
	}
	return []string{
		"AGENTCOL_HOST=127.0.0.1", "AGENTCOL_TLS_CERT=" + certFile, "AGENTCOL_TLS_KEY=" + keyFile,
		"AGENTCOL_INGEST_TOKEN=" + ingestToken, "AGENTCOL_ADMIN_TOKEN=" + adminToken,
	}, certFile, source.Client()
}

// statusPortArgs is PortArgs for a configuration that has agent_status in place of the UI.
func (a *agentcol) statusPortArgs() []string {
	args := slices.DeleteFunc(a.PortArgs(), func(arg string) bool { return strings.Contains(arg, "agent_ui") })
	return append(args, "--set=extensions.agent_status.endpoint="+a.UI)
}

func newSidecar(t *testing.T, gateway, caFile string) *agentcol {
	a := newAgentcol(t)
	a.Env = []string{"AGENTCOL_GATEWAY=https://" + gateway, "AGENTCOL_INGEST_TOKEN=" + ingestToken, "AGENTCOL_TLS_CA=" + caFile}
	return a
}

func (a *agentcol) startSidecar(args ...string) {
	a.t.Helper()
	a.Launch(a.Command(slices.Concat([]string{"--config=builtin:sidecar"}, a.statusPortArgs(), args)...))
}

// distinctCaptures leaves out the capture that has agentmaker-otlp's runs under
// no agent's name, since which copy is kept depends on which arrives first.
func distinctCaptures(t *testing.T) []string {
	return slices.DeleteFunc(liveCaptures(t), func(name string) bool { return name == "agentmaker-jsonl" })
}

func TestFleet_TotalsSurviveOutages(t *testing.T) {
	gateway, alone := newAgentcol(t), startAgentcol(t)
	env, caFile, _ := gatewayEnv(t)
	gateway.Env = env
	gateway.Start("--config=builtin:gateway")
	var sidecars []*agentcol
	for i := range 3 {
		sidecars = append(sidecars, newSidecar(t, gateway.HTTP, caFile))
		sidecars[i].startSidecar()
	}

	secrets := []string{ingestToken, adminToken}
	for i, name := range distinctCaptures(t) {
		if i == 3 {
			gateway.Kill()
		}
		sendCapture(alone, name, func() {})
		sendCapture(sidecars[i%3], name, func() {})
		secrets = append(secrets, readTruth(t, name).Secrets...)
	}
	for i, sidecar := range sidecars { // One run passes through all three.
		alone.SendEvents(numberedCalls("shared", 10*i, 10, 0))
		sidecar.SendEvents(numberedCalls("shared", 10*i, 10, 0))
		sidecar.AssertAbsent(secrets...)
		sidecar.Run("health", "http://"+sidecar.UI+"/healthz")
	}
	sidecars[0].Stop()
	sidecars[1].Kill()

	// The gateway returns with another token at first.
	gateway.Env = append(slices.Clone(env), "AGENTCOL_INGEST_TOKEN=rotated-too-soon")
	gateway.Start("--config=builtin:gateway")
	sidecars[0].startSidecar()
	sidecars[1].startSidecar()
	eventually(t, "a refusal", func() bool { return strings.Contains(sidecars[0].Log(), "401 Unauthorized") })
	gateway.Stop()
	gateway.Env = env
	gateway.Start("--config=builtin:gateway")
	for _, sidecar := range sidecars {
		eventually(t, "an empty queue", func() bool { return sidecar.metric("otelcol_exporter_queue_size") == 0 })
		sidecar.Stop()
		if files, _ := filepath.Glob(sidecar.DB + "*"); len(files) > 0 {
			t.Errorf("a sidecar made %v", files)
		}
	}

	want := runJSON[model.Summary](alone, "summary")
	if diff := cmp.Diff(want, runJSON[model.Summary](gateway, "summary")); diff != "" || want.Runs < 30 {
		t.Errorf("the gateway's summary of %d runs differs from one collector's:\n%s", want.Runs, diff)
	}
	if diff := cmp.Diff(outlines(alone), outlines(gateway)); diff != "" {
		t.Errorf("the gateway's runs differ from one collector's:\n%s", diff)
	}
	gateway.AssertAbsent(secrets...)
}

// A sidecar's queue is the only copy, so it may not accept what it cannot hold.
func TestFleet_AFullSidecarSaysSo(t *testing.T) {
	a := newSidecar(t, freeAddress(t), "")
	a.startSidecar("--set=exporters.otlp_http/gateway.sending_queue.queue_size=300000")
	for i := range 100 {
		if status, retryAfter := a.attempt(numberedCalls("r", i, 1, 10000)); status != http.StatusOK {
			a.assertRetryable(status, retryAfter)
			if i == 0 {
				t.Error("the first event was refused")
			}
			return
		}
	}
	t.Error("a queue of 300 KB took 1 MB")
}

func TestFleet_ASidecarTakesOnlyWhatReachesTheGateway(t *testing.T) {
	gateway, sidecar, _ := startFleet(t)
	// Many strings, since redact would cut one long one.
	call := func(text string, messages int) string {
		return `{"type":"llm_call","run_id":"large","input":[` + strings.Repeat(`{"role":"user","content":"`+text+`"},`, messages) + `{}]}`
	}
	words := strings.Repeat("word ", 2000)
	sidecar.SendEvents(call(words, 1100))
	sidecar.SendEvents(call(words, 1650))

	var fields strings.Builder
	for i := range 450 {
		fmt.Fprintf(&fields, `,"%x":1`, i)
	}
	sidecar.SendEvents(strings.Repeat(`{"type":"graph_node","run_id":"wide"`+fields.String()+"}\n", 5000))

	// Each of these characters is written as six.
	status, reply := post(t, "http://"+sidecar.Events+"/v1/events", "application/json", []byte(call(strings.Repeat("\x01", 10000), 1000)))
	if status != http.StatusRequestEntityTooLarge || !strings.Contains(reply, "record_limit") {
		t.Errorf("an event that grows past the gateway's limit: %d %s", status, reply)
	}
	eventually(t, "an empty queue", func() bool { return sidecar.metric("otelcol_exporter_queue_size") == 0 })
	if got := storedSteps(gateway); got != 5002 {
		t.Errorf("the gateway has %d steps, want 5002", got)
	}
}

func TestFleet_EveryPortAsksForItsToken(t *testing.T) {
	for config, scheme := range map[string]string{"gateway": "https://", "container": "http://"} {
		t.Run(config, func(t *testing.T) {
			a := newAgentcol(t)
			env, _, client := gatewayEnv(t)
			a.Env = env
			a.Start("--config=builtin:" + config)
			for _, port := range []struct{ method, url, body, token, wrong string }{
				{http.MethodPost, a.HTTP + "/v1/traces", "{}", ingestToken, adminToken},
				{http.MethodPost, a.Events + "/v1/events", `{"type":"x"}`, ingestToken, adminToken},
				{http.MethodGet, a.UI + "/api/runs", "", adminToken, ingestToken},
				{http.MethodGet, a.UI + "/metrics", "", adminToken, ingestToken},
			} {
				try := func(scheme, token string) int {
					r, _ := http.NewRequest(port.method, scheme+port.url, strings.NewReader(port.body))
					r.Header.Set("Content-Type", "application/json")
					status, _ := exchange(client, r, token)
					return status
				}
				if got := []int{try(scheme, ""), try(scheme, port.wrong), try(scheme, port.token)}; !slices.Equal(got, []int{401, 401, 200}) {
					t.Errorf("%s with no token, the other token and its own: got %v", port.url, got)
				}
				if scheme == "https://" && try("http://", port.token) == http.StatusOK {
					t.Errorf("%s works without TLS", port.url)
				}
			}
			if status, _ := fetch(client, scheme+a.UI+"/healthz", ""); status != http.StatusOK {
				t.Errorf("/healthz with no token: got %d", status)
			}
			if got := storedSteps(a); got != 1 {
				t.Errorf("got %d steps, want the one that had the token", got)
			}
		})
	}
}

func TestFleet_GRPCAsksForTheToken(t *testing.T) {
	a := newAgentcol(t)
	env, caFile, _ := gatewayEnv(t)
	a.Env = env
	a.Start("--config=builtin:gateway")
	trust, err := credentials.NewClientTLSFromFile(caFile, "")
	if err != nil {
		t.Fatal(err)
	}
	conn, err := grpc.NewClient(a.GRPC, grpc.WithTransportCredentials(trust))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for token, want := range map[string]codes.Code{adminToken: codes.Unauthenticated, ingestToken: codes.OK} {
		ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+token)
		request := ptraceotlp.NewExportRequestFromTraces(spantest.Traces(chats(int(want), 1, "")...))
		if _, err := ptraceotlp.NewGRPCClient(conn).Export(ctx, request); status.Code(err) != want {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if got := storedSteps(a); got != 1 {
		t.Errorf("got %d steps, want the one that had the token", got)
	}
}

func TestHealth_FailsUnlessTheCollectorAnswers(t *testing.T) {
	a := startAgentcol(t)
	a.Run("health", "http://"+a.UI+"/healthz")
	wantFailure(a, "404", "health", "http://"+a.HTTP+"/healthz")
	a.Stop()
	wantFailure(a, "refused", "health", "http://"+a.UI+"/healthz")
}

// postWithToken sends JSON with the ingest token, and expects 200.
func postWithToken(t *testing.T, client *http.Client, url, body string) {
	t.Helper()
	r, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	if status, reply := exchange(client, r, ingestToken); status != http.StatusOK {
		t.Fatalf("POST %s: %d %s", url, status, reply)
	}
}
