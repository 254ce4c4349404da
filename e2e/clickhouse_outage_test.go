//go:build e2e && clickhouse

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/model"
)

// A link passes connections on to the server, except while it is cut.
type link struct {
	address string

	mu    sync.Mutex
	isCut bool
	conns []net.Conn
}

func newLink(t *testing.T, server string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l := &link{address: listener.Addr().String()}
	t.Cleanup(func() { listener.Close(); l.cut(true) })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			l.pass(near, server)
		}
	}()
	return l
}

func (l *link) pass(near net.Conn, server string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	far, err := net.Dial("tcp", server)
	if err != nil {
		near.Close()
		return
	}
	l.conns = append(l.conns, near, far)
	for _, pair := range [][2]net.Conn{{near, far}, {far, near}} {
		if !l.isCut {
			go func() { _, _ = io.Copy(pair[0], pair[1]); pair[0].Close() }()
		} else {
			pair[0].Close()
		}
	}
}

func (l *link) cut(isCut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isCut = isCut
	for _, conn := range l.conns {
		conn.Close()
	}
}

// A gateway runs deploy/clickhouse/config.yaml.
type gateway struct {
	*agentcol
	client *http.Client
	config string
}

func (db clickHouse) gateway(server string) gateway {
	env, _, client := gatewayEnv(db.t)
	g := gateway{agentcol: newAgentcol(db.t), client: client}
	g.config, _ = filepath.Abs("../deploy/clickhouse/config.yaml")
	g.Env = append(slices.Clip(env), "CLICKHOUSE_ENDPOINT=tcp://"+server, "CLICKHOUSE_DATABASE="+db.name, "CLICKHOUSE_USER="+db.native.User.Username(), "CLICKHOUSE_PASSWORD="+db.password())
	return g
}

func (g gateway) start() { g.Start("--config=" + g.config) }

// took reports whether the gateway acknowledged the events.
func (g gateway) took(events string) bool {
	r, _ := http.NewRequest(http.MethodPost, "https://"+g.Events+"/v1/events", strings.NewReader(events))
	r.Header.Set("Content-Type", "application/json")
	status, _ := exchange(g.client, r, ingestToken)
	return status == http.StatusOK
}

func TestClickHouse_AGatewayIsKilledInMidLoad(t *testing.T) {
	db := newClickHouse(t)
	doomed, spared := db.gateway(db.native.Host), db.gateway(db.native.Host)
	doomed.start()
	spared.start()
	const senders, requests, calls, runs = 6, 12, 25, 5
	var acknowledged atomic.Int64
	var wg sync.WaitGroup
	for sender := range senders {
		wg.Go(func() {
			for n := range requests {
				// Each run passes through both gateways. What is not acknowledged is sent again, and nothing else is.
				events := numberedCalls(fmt.Sprint("run", n%runs), (sender*requests+n)*calls, calls, 400)
				if (sender+n)%3 != 0 && doomed.took(events) {
					if acknowledged.Add(1) == senders*requests/3 {
						doomed.Kill()
					}
				} else if !spared.took(events) {
					t.Error("the gateway that is left refused a request")
				}
			}
		})
	}
	wg.Wait()
	if acknowledged.Load() < senders*requests/3 {
		t.Fatal("no gateway was killed")
	}
	// On a very slow machine some requests wait in a queue, which the gateway must come back to.
	doomed.start()
	reader := db.process()
	eventually(t, "every call", func() bool { return runJSON[model.Summary](reader, "summary").LLMCalls >= senders*requests*calls })
	if got := runJSON[model.Summary](reader, "summary"); got.Runs != runs || got.Sessions != 1 || got.InputTokens != senders*requests*calls {
		t.Errorf("got %+v", got)
	}
	if _, run := fetch(spared.client, "https://"+spared.UI+"/api/runs/run0?view=lean", adminToken); gjson.Get(run, "llm_calls").Int() != senders*3*calls {
		t.Errorf("the gateway's own API gives %.300s", run)
	}
}

func TestClickHouse_AnOutageLosesNothingAcknowledged(t *testing.T) {
	db := newClickHouse(t)
	way := newLink(t, db.native.Host)
	queued, plain, reader := db.gateway(way.address), db.process(), db.process()
	plain.DB = strings.Replace(plain.DB, db.native.Host, way.address, 1)
	queued.start()
	plain.Start()
	plain.SendEvents(numberedCalls("r", 0, 10, 0))

	way.cut(true)
	if status, _ := plain.attempt(numberedCalls("r", 10, 10, 0)); status != http.StatusServiceUnavailable {
		t.Errorf("with no queue, an event gets %d", status)
	}
	if status, body := fetch(http.DefaultClient, "http://"+plain.UI+"/healthz", ""); status == http.StatusOK {
		t.Errorf("with no queue, /healthz gives %d %s", status, body)
	}
	if !queued.took(numberedCalls("r", 20, 10, 0)) {
		t.Error("the gateway with a queue refused")
	}
	eventually(t, "the gateway to say what is wrong", func() bool {
		return strings.Contains(queued.Log(), "Records wait in the queue") && strings.Contains(queued.Log(), "cannot reach ClickHouse at clickhouse://tester@"+way.address)
	})
	queued.Kill()

	way.cut(false)
	queued.start()
	eventually(t, "a resend to be taken", func() bool { status, _ := plain.attempt(numberedCalls("r", 10, 10, 0)); return status == http.StatusOK })
	eventually(t, "the queue to be stored", func() bool { return runJSON[model.Summary](reader, "summary").LLMCalls >= 30 })
	if got := runJSON[model.Summary](reader, "summary").InputTokens; got != 30 {
		t.Errorf("got %d tokens, want 30", got)
	}
	queued.AssertAbsent(db.password())
	plain.AssertAbsent(db.password())
}

func TestClickHouse_SaysWhatIsWrongWithAnAddress(t *testing.T) {
	db := newClickHouse(t)
	const wrong = "wr0ng/p@ss"
	for address, want := range map[string]string{
		"clickhouse://tester:" + wrong + "@" + db.native.Host:      "refused the user or the password",
		"clickhouse+http://tester:" + wrong + "@" + db.http.Host:   "refused the user or the password",
		"clickhouse://" + db.native.Host + "?password=" + wrong:    "refused the user or the password",
		"clickhouse://tester:" + wrong + "@" + freeAddress(t):      "cannot reach ClickHouse at clickhouse://tester@127.0.0.1",
		"clickhouse://tester:" + wrong + "@" + db.http.Host:        "start the address with clickhouse+http://",
		"clickhouse://tester:" + wrong + "@":                       "write a ClickHouse address as",
		"postgres://tester:" + wrong + "@" + freeAddress(t) + "/x": "a file, or a clickhouse:// address",
	} {
		a := newAgentcol(t)
		a.DB = address
		for _, args := range [][]string{{"runs"}, a.PortArgs()} {
			if _, stderr, status := a.Try(args...); status != 1 || !strings.Contains(stderr, want) || strings.Contains(stderr, "wr0ng") {
				t.Errorf("%s: status %d, %s", address, status, stderr)
			}
		}
	}
}

// There is no container engine here, so each gateway's command runs outside one.
func TestClickHouse_Compose(t *testing.T) {
	db := newClickHouse(t)
	cmd := exec.Command(needTool(t, "docker-compose"), "--file=../deploy/clickhouse/compose.yaml", "config", "--format=json")
	cmd.Env = append(os.Environ(), "AGENTCOL_INGEST_TOKEN="+ingestToken, "AGENTCOL_ADMIN_TOKEN="+adminToken, "CLICKHOUSE_PASSWORD="+db.password())
	services := gjson.Get(mustRun(t, cmd), "services")
	if hosts := services.Get("@values.#.ports.#.host_ip|@flatten").Raw; strings.Count(hosts, `"127.0.0.1"`) != strings.Count(hosts, ",")+1 {
		t.Errorf("the ports are published on %s", hosts)
	}
	for i, name := range []string{"gateway-1", "gateway-2"} {
		a, command := newAgentcol(t), []string{}
		for name, value := range services.Get(name + ".environment").Map() {
			a.Env = append(a.Env, name+"="+strings.Replace(value.Str, "agentcol@clickhouse:9000/agentcol", "tester@"+db.native.Host+"/"+db.name, 1))
		}
		for _, arg := range services.Get(name + ".command").Array() {
			command = append(command, arg.Str)
		}
		a.Env = append(a.Env, "AGENTCOL_HOST=127.0.0.1")
		a.Start(command...)
		postWithToken(t, http.DefaultClient, "http://"+a.Events+"/v1/events", numberedCalls("r", 3*i, 3, 0))
		if _, run := fetch(http.DefaultClient, "http://"+a.UI+"/api/runs/r", adminToken); gjson.Get(run, "llm_calls").Int() != int64(3*i+3) {
			t.Errorf("%s gives %s", name, run)
		}
	}
}
