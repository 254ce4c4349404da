//go:build linux

package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

var conversations = flag.String("conversations", "../shared/conversations", "the folder of recorded conversations, with its expand.py")

// requestBytes is the size at which a request of conversations is sent.
const requestBytes = 3 << 20

// recorded reads the conversations of every file.
func recorded() (runs []object) {
	for _, path := range must(filepath.Glob(filepath.Join(*conversations, "*.jsonl.gz"))) {
		for decoder := json.NewDecoder(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path)))))); decoder.More(); {
			var run object
			check(decoder.Decode(&run))
			runs = append(runs, run)
		}
	}
	if len(runs) == 0 {
		panic("there are no conversations in " + *conversations)
	}
	return runs
}

// copies gives the recorded conversations n times. Each copy after the first has
// every message but the system prompt changed, so that it shares nothing else.
func copies(n int) (runs []object) {
	for c := range n {
		for _, run := range recorded() {
			run["trial"] = fmt.Sprint(run["trial"], "-", c)
			for _, message := range run["messages"].([]any)[1:] {
				if c > 0 {
					alter(message.(object), fmt.Sprint(c))
				}
			}
			runs = append(runs, run)
		}
	}
	return runs
}

func alter(message object, salt string) {
	if text, _ := message["content"].(string); json.Valid([]byte(text)) && strings.Contains(text, `{"`) {
		message["content"] = strings.Replace(text, `{"`, `{"copy": `+salt+`, "`, 1)
	} else if text != "" {
		message["content"] = text + " " + salt
	}
	if id, ok := message["tool_call_id"].(string); ok {
		message["tool_call_id"] = id + salt
	}
	calls, _ := message["tool_calls"].([]any)
	for _, call := range calls {
		call.(object)["id"] = call.(object)["id"].(string) + salt
	}
}

// traffic is conversations as an agent would send them.
type traffic struct {
	form   string
	bodies [][]byte
	// counts is the number of records in each body.
	counts []int
}

func (t traffic) records() (n int) {
	for _, count := range t.counts {
		n += count
	}
	return n
}

// expand gives the runs as events, or as spans of a dialect. With calls, they are joined into conversations of that many.
func expand(runs []object, form string, calls ...string) traffic {
	s := newServer()
	defer s.stop()
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	for _, run := range runs {
		check(json.NewEncoder(zipper).Encode(run))
	}
	check(zipper.Close())
	cmd := exec.Command("python3", append([]string{filepath.Join(*conversations, "expand.py"), s.writeFile("runs.jsonl.gz", [][]byte{packed.Bytes()}), form}, calls...)...)
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	lines.Buffer(nil, 64<<20)
	check(cmd.Start())
	t := traffic{form: form}
	var pending [][]byte
	flush := func() {
		t.bodies, t.counts, pending = append(t.bodies, t.join(pending)), append(t.counts, len(pending)), nil
	}
	for size := 0; lines.Scan(); {
		pending, size = append(pending, slices.Clone(lines.Bytes())), size+len(lines.Bytes())
		if size >= requestBytes || len(pending) == batchSize {
			flush()
			size = 0
		}
	}
	flush()
	check(lines.Err())
	check(cmd.Wait())
	return t
}

func (t traffic) join(lines [][]byte) []byte {
	if t.form == "events" {
		return append(bytes.Join(lines, []byte("\n")), '\n')
	}
	all := ptrace.NewTraces()
	spans := all.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for _, line := range lines {
		must((&ptrace.JSONUnmarshaler{}).UnmarshalTraces(line)).ResourceSpans().At(0).ScopeSpans().At(0).Spans().MoveAndAppendTo(spans)
	}
	return must((&ptrace.ProtoMarshaler{}).MarshalTraces(all))
}

func (t traffic) sendTo(s *server) outcome {
	send := s.postOTLP
	if t.form == "events" {
		send = s.postEvents
	}
	return s.drive(t.records(), clients, t.bodies, send)
}

// intoAgentcol checks afterwards that every record is stored.
func (t traffic) intoAgentcol(s *server) outcome {
	o := t.sendTo(s.startAgentcol())
	s.halt()
	var summary struct{ Events, Runs int }
	check(json.Unmarshal(s.run("summary", "--json"), &summary))
	// A run's root is no step, and nor are its start and end.
	if markers := map[bool]int{true: 2, false: 1}[t.form == "events"]; summary.Events+markers*summary.Runs != t.records() {
		panic(fmt.Sprintf("%d steps in %d runs are stored, of %d records", summary.Events, summary.Runs, t.records()))
	}
	return o
}

var forms = []string{"events", "genai", "openinference"}

// benchSizes measures the recorded conversations as they are.
func benchSizes() {
	for _, c := range []struct {
		name   string
		calls  []string
		target float64
	}{{"short", nil, 5}, {"400 calls", []string{"400"}, 60}} {
		for _, form := range forms {
			t, s := expand(copies(1), form, c.calls...), newServer()
			t.intoAgentcol(s)
			row(c.name+", "+form, "%.1f MB sent, %.2f MB on disk", totalBytes(t.bodies)/1e6, float64(fileSize(s.db()))/1e6)
			atLeast("  sent for each byte on disk", totalBytes(t.bodies)/float64(fileSize(s.db())), c.target)
			row("  a search that finds nothing", "%.0f ms", repeat(3, func() { s.run("search", "no such phrase") }).ms(0.5))
			s.stop()
		}
	}
}

func benchConversations() {
	for _, c := range []struct {
		name, form string
		copies     int
		calls      []string
		target     float64
	}{
		{"short", "genai", 10, nil, 4}, {"short", "openinference", 5, nil, 4}, {"short", "events", 10, nil, 0},
		{"400 calls", "genai", 2, []string{"400"}, 6}, {"400 calls", "openinference", 1, []string{"400"}, 4}, {"400 calls", "events", 2, []string{"400"}, 0},
	} {
		t := expand(copies(c.copies), c.form, c.calls...)
		megabytes := totalBytes(t.bodies) / 1e6
		row(c.name+", "+c.form, "%d records, %.0f MB", t.records(), megabytes)
		contenders := []contender{{"  agentcol", t.intoAgentcol}}
		if c.form != "events" { // No peer reads those.
			contenders = append(contenders, contender{"  stock Collector", func(s *server) outcome { return t.sendTo(s.startPeer(*stock, "stock.yaml")) }})
			if c.calls == nil { // Badger refuses the long ones.
				contenders = append(contenders, contender{"  Jaeger", func(s *server) outcome { return t.sendTo(s.startPeer(*jaeger, "jaeger.yaml")) }})
			}
		}
		got := race(contenders...)
		row("  agentcol's rate", "%.0f MB/s", megabytes/got[0].wall.Seconds())
		if len(got) > 1 {
			best := slices.MinFunc(got[1:], func(a, b outcome) int { return int(a.wall - b.wall) })
			row("  the faster peer's", "%.0f MB/s", megabytes/best.wall.Seconds())
			atLeast("  rate against that peer", got[0].rate()/best.rate(), c.target)
			atMost("  CPU against that peer", got[0].cpuMicro()/best.cpuMicro(), 0.5, "x")
		}
	}
}

// benchExport measures the memory of exporting one long conversation, and one run of very many steps.
func benchExport() {
	long := expand(copies(1), "genai", "600")
	many := traffic{form: "events", bodies: oneRun(newLoad(6), 1, 300_000, batchSize)}
	for _, c := range []struct {
		name   string
		load   traffic
		target float64
	}{{"600 calls", long, 200}, {"300,000 steps", many, 500}} {
		s := newServer()
		s.run("import", s.writeFile("input.jsonl", c.load.asLines()))
		for _, format := range []string{"jsonl", "otlp", "markdown"} {
			var latest []struct{ Ref string }
			check(json.Unmarshal(s.run("runs", "--json", "--limit=1"), &latest))
			o, _ := s.measure(*agentcol, "export", latest[0].Ref, "--format", format)
			atMost(fmt.Sprintf("%s as %s, in %.1f s", c.name, format, o.wall.Seconds()), o.peakMB, c.target, " MB")
		}
		s.stop()
	}
}

// asLines gives the bodies in a form that import reads.
func (t traffic) asLines() (lines [][]byte) {
	if t.form == "events" {
		return t.bodies
	}
	for _, body := range t.bodies {
		lines = append(lines, append(must((&ptrace.JSONMarshaler{}).MarshalTraces(must((&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(body)))), '\n'))
	}
	return lines
}
