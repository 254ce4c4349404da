//go:build e2e

// Package e2e tests the real binary from outside, as its users meet it.
package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// binary is $AGENTCOL_BIN, or else a fresh build.
var binary = os.Getenv("AGENTCOL_BIN")

func TestMain(m *testing.M) {
	if binary == "" {
		binary, _ = filepath.Abs("../bin/agentcol")
		if out, err := exec.Command("make", "-C", "..", "build").CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "building agentcol: %v\n%s", err, out)
			os.Exit(1)
		}
	}
	os.Exit(m.Run())
}

// missing skips a test for want of something outside the repository, except in CI.
func missing(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing", what)
}

// corpusDir is the folder of captures from real clients.
func corpusDir(t *testing.T) string {
	t.Helper()
	dir, _ := filepath.Abs("../../shared/corpus")
	if _, err := os.Stat(dir); err != nil {
		missing(t, "the corpus")
	}
	return dir
}

// captureFiles lists the numbered files of one capture, in arrival order.
func captureFiles(t *testing.T, name string) []string {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(corpusDir(t), name, "[0-9]*"))
	if len(files) == 0 {
		t.Fatalf("capture %s has no files", name)
	}
	return files
}

// portsTried makes each address a new one.
var portsTried atomic.Int64

// freeAddress keeps below the ports that the system hands out, any of which a connection could take before it is used.
func freeAddress(t *testing.T) string {
	t.Helper()
	const first, count = 10_000, 20_000
	for range count {
		address := fmt.Sprint("127.0.0.1:", first+(int64(os.Getpid())*1000+portsTried.Add(1))%count)
		if l, err := net.Listen("tcp", address); err == nil {
			l.Close()
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

// eventually fails the test unless ok holds within a generous time.
func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !ok(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// agentcol is a folder with a database, on which commands and a collector run.
type agentcol struct {
	t *testing.T
	// Dir is the working directory and DB the database in it.
	Dir, DB string
	// The collector's addresses, as host:port. They stay the same across restarts.
	GRPC, HTTP, Events, UI string
	// Env holds KEY=VALUE pairs added to every process.
	Env []string

	cmd    *exec.Cmd
	exited chan struct{}
	log    *syncBuffer
}

// newAgentcol prepares a folder and free ports, and starts nothing.
func newAgentcol(t *testing.T) *agentcol {
	t.Helper()
	dir := t.TempDir()
	a := &agentcol{t: t, Dir: dir, DB: filepath.Join(dir, "agentcol.db")}
	a.GRPC, a.HTTP, a.Events, a.UI = freeAddress(t), freeAddress(t), freeAddress(t), freeAddress(t)
	t.Cleanup(func() {
		a.Kill()
		if t.Failed() && a.log != nil {
			t.Logf("collector output:\n%s", a.Log())
		}
	})
	return a
}

// startAgentcol starts a collector with the default configuration, changed by args.
func startAgentcol(t *testing.T, args ...string) *agentcol {
	t.Helper()
	a := newAgentcol(t)
	a.Start(args...)
	return a
}

// Command prepares a run of the binary on this folder's database.
func (a *agentcol) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir = a.Dir
	cmd.Env = append(append(os.Environ(), "AGENTCOL_DB="+a.DB), a.Env...)
	return cmd
}

// PortArgs moves the default listeners to this instance's addresses.
func (a *agentcol) PortArgs() []string {
	return []string{
		"--set=receivers.otlp.protocols.grpc.endpoint=" + a.GRPC,
		"--set=receivers.otlp.protocols.http.endpoint=" + a.HTTP,
		"--set=receivers.agent_event.endpoint=" + a.Events,
		"--set=extensions.agent_ui.endpoint=" + a.UI,
	}
}

// Start runs the collector on this instance's addresses and waits until it listens.
func (a *agentcol) Start(args ...string) {
	a.t.Helper()
	a.Launch(a.Command(append(a.PortArgs(), args...)...))
}

// Launch is Start for a command of the caller's own making.
func (a *agentcol) Launch(cmd *exec.Cmd) {
	a.t.Helper()
	a.log = &syncBuffer{}
	cmd.Stdout, cmd.Stderr = a.log, a.log
	if err := cmd.Start(); err != nil {
		a.t.Fatal(err)
	}
	exited := make(chan struct{})
	a.cmd, a.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // Stop reads the outcome from ProcessState.
		close(exited)
	}()
	eventually(a.t, "the collector to listen", func() bool {
		select {
		case <-exited:
			a.t.Fatalf("the collector exited:\n%s", a.Log())
		default:
		}
		return strings.Contains(a.Log(), "is ready")
	})
}

// Stop sends SIGTERM and expects a clean exit.
func (a *agentcol) Stop() {
	a.t.Helper()
	_ = a.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-a.exited:
	case <-time.After(time.Minute):
		a.t.Fatal("the collector ignored SIGTERM")
	}
	if !a.cmd.ProcessState.Success() {
		a.t.Fatalf("the collector ended with %v", a.cmd.ProcessState)
	}
}

// Kill is kill -9.
func (a *agentcol) Kill() {
	if a.cmd != nil {
		_ = a.cmd.Process.Kill()
		<-a.exited
	}
}

// Log is what the collector has printed since its last start.
func (a *agentcol) Log() string { return a.log.String() }

// Try runs a command to its end, whatever its exit status.
func (a *agentcol) Try(args ...string) (stdout, stderr string, status int) {
	a.t.Helper()
	cmd := a.Command(args...)
	var out, errOut strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errOut
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		a.t.Fatal(err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// Run gives the output of a command that must succeed.
func (a *agentcol) Run(args ...string) string {
	a.t.Helper()
	stdout, stderr, status := a.Try(args...)
	if status != 0 {
		a.t.Fatalf("agentcol %s: status %d\n%s%s", strings.Join(args, " "), status, stdout, stderr)
	}
	return stdout
}

// runJSON decodes the --json output of a command that must succeed.
func runJSON[T any](a *agentcol, args ...string) T {
	a.t.Helper()
	var v T
	if out := a.Run(append(args, "--json")...); json.Unmarshal([]byte(out), &v) != nil {
		a.t.Fatalf("agentcol %s: not the JSON of a %T:\n%s", strings.Join(args, " "), v, out)
	}
	return v
}

// post gives the status and body of the reply.
func post(t *testing.T, url, contentType string, body []byte) (int, string) {
	t.Helper()
	resp, err := http.Post(url, contentType, bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, string(reply)
}

func (a *agentcol) mustPost(url, contentType string, body []byte) string {
	a.t.Helper()
	status, reply := post(a.t, url, contentType, body)
	if status != http.StatusOK {
		a.t.Fatalf("POST %s: %d %s", url, status, reply)
	}
	return reply
}

// SendEvents posts JSON events, which must be answered with 200, and gives the reply.
func (a *agentcol) SendEvents(body string) string {
	a.t.Helper()
	return a.mustPost("http://"+a.Events+"/v1/events", "application/json", []byte(body))
}

// SendOTLP posts a protobuf or JSON request for one signal, which must be answered with 200.
func (a *agentcol) SendOTLP(signal string, body []byte) {
	a.t.Helper()
	contentType := "application/x-protobuf"
	if json.Valid(body) {
		contentType = "application/json"
	}
	a.mustPost("http://"+a.HTTP+"/v1/"+signal, contentType, body)
}

// Replay sends capture files as their client did: OTLP to the collector, the rest to import.
func (a *agentcol) Replay(files ...string) {
	a.t.Helper()
	for _, file := range files {
		signal := strings.Split(filepath.Base(file), ".")[1]
		if ext := filepath.Ext(file); ext == ".jsonl" || ext == ".db" {
			a.Run("import", file)
			continue
		}
		body, err := os.ReadFile(file)
		if err != nil {
			a.t.Fatal(err)
		}
		a.SendOTLP(signal, body)
	}
}

// AssertAbsent fails if a secret is in the collector's output or any file of its folder.
func (a *agentcol) AssertAbsent(secrets ...string) {
	a.t.Helper()
	check := func(where string, data []byte) {
		for i, secret := range secrets {
			if bytes.Contains(data, []byte(secret)) {
				a.t.Errorf("secret %d is in %s", i, where)
			}
		}
	}
	if a.log != nil {
		check("the collector's output", []byte(a.Log()))
	}
	err := filepath.WalkDir(a.Dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		check(path, data)
		return err
	})
	if err != nil {
		a.t.Fatal(err)
	}
}

type syncBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
