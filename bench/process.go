//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// server is a collector under test, in a scratch folder of its own.
type server struct {
	cmd                    *exec.Cmd
	dir                    string
	grpc, otlp, events, ui string
	env                    []string
}

// running holds the servers to stop if the benchmark fails.
var running []*server

func newServer() *server {
	s := &server{dir: must(os.MkdirTemp(*scratch, "bench"))}
	for _, address := range []*string{&s.grpc, &s.otlp, &s.events, &s.ui} {
		l := must(net.Listen("tcp", "127.0.0.1:0"))
		defer l.Close()
		*address = l.Addr().String()
	}
	running = append(running, s)
	return s
}

func (s *server) command(binary string, args ...string) *exec.Cmd {
	cmd := exec.Command(must(filepath.Abs(binary)), args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "BENCH_OTLP="+s.otlp, "AGENTCOL_DB="+s.db())
	cmd.Env = append(cmd.Env, s.env...)
	if *profiles != "" && len(args) > 0 && (args[0] == "import" || strings.HasPrefix(args[0], "--set")) {
		cmd.Env = append(cmd.Env, fmt.Sprintf("AGENTCOL_CPU_PROFILE=%s/%02d.prof", must(filepath.Abs(*profiles)), len(running)))
	}
	return cmd
}

func (s *server) db() string { return filepath.Join(s.dir, "agentcol.db") }

func (s *server) start(binary string, args ...string) *server {
	s.cmd = s.command(binary, args...)
	log := must(os.Create(filepath.Join(s.dir, "log")))
	defer log.Close()
	s.cmd.Stderr = log
	check(s.cmd.Start())
	await("the start of "+binary, func() bool {
		conn, err := net.Dial("tcp", s.otlp)
		return err == nil && conn.Close() == nil
	})
	time.Sleep(300 * time.Millisecond) // Its other ports, and the end of its start-up work.
	return s
}

// startAgentcol runs the default configuration on this server's ports.
func (s *server) startAgentcol(sets ...string) *server {
	var args []string
	for _, set := range append(sets, "receivers.otlp.protocols.grpc.endpoint="+s.grpc, "receivers.otlp.protocols.http.endpoint="+s.otlp,
		"receivers.agent_event.endpoint="+s.events, "extensions.agent_ui.endpoint="+s.ui) {
		args = append(args, "--set="+set)
	}
	return s.start(*agentcol, args...)
}

func (s *server) startPeer(binary, config string, args ...string) *server {
	return s.start(binary, append(args, "--config="+must(filepath.Abs(filepath.Join("bench", "peers", config))))...)
}

func (s *server) halt() {
	if s.cmd != nil && s.cmd.Process != nil {
		_ = s.cmd.Process.Signal(syscall.SIGTERM)
		_ = s.cmd.Wait()
		s.cmd = nil
	}
}

func (s *server) stop() {
	s.halt()
	_ = os.RemoveAll(s.dir)
}

func await(what string, ok func() bool) {
	for deadline := time.Now().Add(2 * time.Minute); !ok(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			panic("gave up waiting for " + what)
		}
	}
}

func (s *server) proc(file string) string {
	return string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.cmd.Process.Pid, file))))
}

// cpu is the user and system time that the process has used, and the system time alone.
func (s *server) cpu() (all, system time.Duration) {
	_, after, _ := strings.Cut(s.proc("stat"), ") ")
	fields := strings.Fields(after)
	ticks := func(i int) time.Duration { return time.Duration(must(strconv.Atoi(fields[i]))) * 10 * time.Millisecond }
	return ticks(11) + ticks(12), ticks(12)
}

// memoryMB reads VmRSS, the resident memory now, or VmHWM, its peak.
func (s *server) memoryMB(field string) float64 {
	_, after, _ := strings.Cut(s.proc("status"), field+":")
	return must(strconv.ParseFloat(strings.Fields(after)[0], 64)) * 1024 / 1e6
}

func fileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128}}

// call gives the body of a reply, which must be 200.
func call(method, url, contentType string, body []byte) []byte {
	req := must(http.NewRequest(method, url, bytes.NewReader(body)))
	req.Header.Set("Content-Type", contentType)
	resp, err := httpClient.Do(req)
	check(err)
	defer resp.Body.Close()
	reply := must(io.ReadAll(resp.Body))
	if resp.StatusCode != http.StatusOK {
		panic(fmt.Sprintf("%s %s: %s %.200s", method, url, resp.Status, reply))
	}
	return reply
}

func (s *server) postOTLP(body []byte) {
	call(http.MethodPost, "http://"+s.otlp+"/v1/traces", "application/x-protobuf", body)
}

func (s *server) postEvents(body []byte) {
	call(http.MethodPost, "http://"+s.events+"/v1/events", "application/json", body)
}

func (s *server) get(path string) []byte { return call(http.MethodGet, "http://"+s.ui+path, "", nil) }

// run gives the output of an agentcol command on this server's database.
func (s *server) run(args ...string) []byte { return must(s.command(*agentcol, args...).Output()) }

// measure runs a program to its end. A child's peak memory starts from its parent's, so GNU time stands between.
func (s *server) measure(binary string, args ...string) (o outcome, output []byte) {
	cmd, report := s.command(binary, args...), filepath.Join(s.dir, "peak")
	cmd.Path = must(exec.LookPath("time"))
	cmd.Args = append([]string{cmd.Path, "--format=%M", "--output=" + report}, cmd.Args...)
	o.wall = timed(func() { output = must(cmd.Output()) })
	o.system = cmd.ProcessState.SystemTime()
	o.cpu = cmd.ProcessState.UserTime() + o.system
	o.peakMB = must(strconv.ParseFloat(strings.TrimSpace(string(must(os.ReadFile(report)))), 64)) * 1024 / 1e6
	return o, output
}

// expectSteps makes sure that a rate was not reached by losing anything.
func (s *server) expectSteps(spans int) {
	var summary struct{ Events int }
	check(json.Unmarshal(s.run("summary", "--json"), &summary))
	if summary.Events != stepsIn(spans) {
		panic(fmt.Sprintf("%d steps are stored, not %d", summary.Events, stepsIn(spans)))
	}
}

// stepsIn leaves out each run's root.
func stepsIn(spans int) int { return spans - spans/spansPerRun }

// outcome is the result of sending some requests.
type outcome struct {
	spans             int
	wall, cpu, system time.Duration
	peakMB            float64
	latencies         timings
}

func (o outcome) rate() float64     { return float64(o.spans) / o.wall.Seconds() }
func (o outcome) cpuMicro() float64 { return o.cpu.Seconds() * 1e6 / float64(o.spans) }

func (o outcome) cost() string {
	return fmt.Sprintf("%.1f s, %.1f s of CPU, %.0f MB peak", o.wall.Seconds(), o.cpu.Seconds(), o.peakMB)
}

// drive sends the bodies in order from several clients, each waiting for its last answer.
func (s *server) drive(spans, clients int, bodies [][]byte, send func([]byte)) outcome {
	o := outcome{spans: spans, latencies: make(timings, len(bodies))}
	var next atomic.Int64
	var failure atomic.Value
	var wg sync.WaitGroup
	cpuBefore, systemBefore := s.cpu()
	start := time.Now()
	for range clients {
		wg.Go(func() {
			defer func() {
				if p := recover(); p != nil {
					failure.Store(fmt.Sprint(p))
				}
			}()
			for i := int(next.Add(1)) - 1; i < len(bodies); i = int(next.Add(1)) - 1 {
				o.latencies[i] = timed(func() { send(bodies[i]) })
			}
		})
	}
	wg.Wait()
	if failure.Load() != nil {
		panic(failure.Load())
	}
	o.wall = time.Since(start)
	cpu, system := s.cpu()
	o.cpu, o.system, o.peakMB = cpu-cpuBefore, system-systemBefore, s.memoryMB("VmHWM")
	return o
}

type timings []time.Duration

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func repeat(n int, f func()) (t timings) {
	for range n {
		t = append(t, timed(f))
	}
	return t
}

// ms gives a quantile in milliseconds.
func (t timings) ms(quantile float64) float64 {
	return slices.Sorted(slices.Values(t))[int(quantile*float64(len(t)-1))].Seconds() * 1000
}
