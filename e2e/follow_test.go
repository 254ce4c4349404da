//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// eventLog is a file of events, rotated by renaming. Its lines have no identity.
type eventLog struct {
	t         *testing.T
	path      string
	written   int64
	rotations int
}

func newEventLog(t *testing.T) *eventLog {
	return &eventLog{t: t, path: filepath.Join(t.TempDir(), "events.jsonl")}
}

func (l *eventLog) follow() string { return "--set=receivers.agent_event.files=['" + l.path + "']" }

func (l *eventLog) write(lines int) {
	file, err := os.OpenFile(l.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		l.t.Fatal(err)
	}
	defer file.Close()
	// The lines are all alike, so only their place in a file tells them apart.
	if _, err := file.WriteString(strings.Repeat(`{"type":"graph_node","run_id":"r","api_key":"blue-horse"}`+"\n", lines)); err != nil {
		l.t.Fatal(err)
	}
	l.written += int64(lines)
}

func (l *eventLog) rotate() {
	for i := l.rotations; i >= 0; i-- {
		if err := os.Rename(strings.TrimSuffix(fmt.Sprint(l.path, ".", i), ".0"), fmt.Sprint(l.path, ".", i+1)); err != nil {
			l.t.Fatal(err)
		}
	}
	l.rotations++
	l.write(0)
}

func TestFollow_CrashesAndRotationNeitherLoseNorRepeat(t *testing.T) {
	for _, withStorage := range []bool{false, true} {
		t.Run(fmt.Sprint("storage=", withStorage), func(t *testing.T) {
			a, log := newAgentcol(t), newEventLog(t)
			args := []string{log.follow()}
			if withStorage {
				args = append(args, "--set=receivers.agent_event.storage=file_storage", "--set=extensions.file_storage.directory="+a.Dir,
					"--set=service.extensions=[http_guard, file_storage]")
			}
			catchUp := func() {
				a.Start(args...)
				eventually(t, "the lines to be stored", func() bool { return storedSteps(a) >= log.written })
				a.Stop()
				if got := storedSteps(a); got != log.written {
					t.Fatalf("stored %d steps of %d", got, log.written)
				}
			}

			log.write(3)
			catchUp()
			a.Start(args...)
			log.write(5000)
			eventually(t, "a first chunk", func() bool { return storedSteps(a) > 3 })
			a.Kill()
			for _, lines := range []int{2, 4} {
				log.write(lines)
				log.rotate()
			}
			log.write(5)
			catchUp()

			// Only saved offsets can keep the deleted run from being read again.
			a.Run("delete", "r")
			file, _ := os.OpenFile(log.path, os.O_APPEND|os.O_WRONLY, 0)
			fmt.Fprintln(file, `{"type":"graph_node","run_id":"later"}`)
			file.Close()
			log.written = 1
			catchUp()
			a.AssertAbsent("blue-horse")
		})
	}
}

func TestFollow_ANewDatabaseGetsTheWholeFile(t *testing.T) {
	a, log := newAgentcol(t), newEventLog(t)
	log.write(3)
	for _, name := range []string{"first.db", "second.db"} {
		a.DB = filepath.Join(a.Dir, name)
		a.Start(log.follow())
		eventually(t, "the lines in "+name, func() bool { return storedSteps(a) == 3 })
		a.Stop()
	}
}

// badProxy stands before a gateway. It takes only small requests and, until calm, spoils every other one.
type badProxy struct {
	t       *testing.T
	gateway *httputil.ReverseProxy
	mu      sync.Mutex
	random  *rand.Rand
	calm    bool
}

func (p *badProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	status := []int{302, 307, 401, 408, 429, 500, 502, 504, 0, 0, 0, 0, 0, 0, 0, 0}[p.random.IntN(16)]
	calm := p.calm
	p.mu.Unlock()
	switch {
	case r.URL.Path == "/login":
		p.t.Error("a redirect was followed")
	case r.ContentLength > 4000:
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	case calm || status == 0:
		p.gateway.ServeHTTP(w, r)
	default:
		if status == http.StatusGatewayTimeout { // It is stored, but the sidecar cannot know.
			p.gateway.ServeHTTP(httptest.NewRecorder(), r)
		}
		w.Header().Set("Location", "/login")
		w.WriteHeader(status)
	}
}

func TestFleet_OutagesErrorsRotationsAndKillsLoseNothing(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, log := rand.New(rand.NewPCG(seed, 0)), newEventLog(t)
			gateway := startAgentcol(t)
			proxy := &badProxy{t: t, random: rand.New(rand.NewPCG(seed, 1)), gateway: httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: gateway.HTTP})}
			proxy.gateway.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
			server := httptest.NewServer(proxy)
			defer server.Close()
			sidecar := newAgentcol(t)
			sidecar.Env = []string{"AGENTCOL_GATEWAY=" + server.URL, "AGENTCOL_INGEST_TOKEN=" + ingestToken}
			const retry = "--set=exporters.otlp_http/gateway.retry_on_failure."
			start := func() {
				sidecar.startSidecar(log.follow(), retry+"initial_interval=10ms", retry+"max_interval=50ms", "--set=receivers.agent_event.poll_interval=10ms")
			}
			log.write(1)
			start()

			posted, sidecarUp, gatewayUp := 0, true, true
			for range 80 {
				switch n := random.IntN(10); {
				case n < 3:
					log.write(1 + random.IntN(300))
				case n < 5:
					log.rotate()
				case n == 5 && gatewayUp:
					gateway.Kill()
					gatewayUp = false
				case n <= 6 && !gatewayUp:
					gateway.Start()
					gatewayUp = true
				case !sidecarUp:
					start()
					sidecarUp = true
				case n == 7:
					sidecar.Kill()
					sidecarUp = false
				default:
					sidecar.SendEvents(numberedCalls("posted", posted, 200, 100))
					posted += 200
				}
			}
			if !sidecarUp {
				start()
			}
			if !gatewayUp {
				gateway.Start()
			}
			want := log.written + int64(posted)
			eventually(t, "half of the steps", func() bool { return storedSteps(gateway) >= want/2 })
			proxy.mu.Lock()
			proxy.calm = true
			proxy.mu.Unlock()
			eventually(t, "every step", func() bool { return storedSteps(gateway) >= want && sidecar.metric("otelcol_exporter_queue_size") == 0 })
			sidecar.Stop()
			if got := storedSteps(gateway); got != want {
				t.Errorf("the gateway has %d steps, want %d", got, want)
			}
			sidecar.AssertAbsent("blue-horse", ingestToken)
		})
	}
}
