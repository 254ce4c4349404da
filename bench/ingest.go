//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/agentcol/agentcol/internal/model"
)

func standardLoad(encode func([]step) []byte) [][]byte {
	return newLoad(1).batches(*spans, batchSize, encode)
}

func totalBytes(bodies [][]byte) (n float64) {
	for _, body := range bodies {
		n += float64(len(body))
	}
	return n
}

// overOTLP sends the bodies to the server that start starts.
func overOTLP(name string, bodies [][]byte, start func(*server) *server) contender {
	return contender{name, func(s *server) outcome { return start(s).drive(*spans, clients, bodies, s.postOTLP) }}
}

// stored checks afterwards that agentcol has every step.
func stored(name string, run func(*server) outcome) contender {
	return contender{name, func(s *server) outcome {
		o := run(s)
		s.expectSteps(*spans)
		return o
	}}
}

func agentcolOverOTLP(name string, bodies [][]byte) contender {
	return stored(name, overOTLP(name, bodies, func(s *server) *server { return s.startAgentcol() }).run)
}

// benchIngest is the quick one, for work on the pipeline.
func benchIngest() {
	race(agentcolOverOTLP("agentcol, default pipeline", standardLoad(otlp(genAI))))
	idle := newServer().startAgentcol()
	defer idle.stop()
	time.Sleep(5 * time.Second)
	atMost("memory when idle", idle.memoryMB("VmRSS"), 60, " MB")
	row("  of which the mapped binary", "%.0f MB", idle.memoryMB("RssFile"))
}

func benchPeers() {
	bodies := standardLoad(otlp(genAI))
	row("load", "%d spans of %.0f bytes", *spans, totalBytes(bodies)/float64(*spans))
	got := race(
		agentcolOverOTLP("agentcol, default pipeline", bodies),
		overOTLP("stock Collector, redaction and file", bodies, func(s *server) *server { return s.startPeer(*stock, "stock.yaml") }),
		overOTLP("Jaeger v2 on Badger", bodies, func(s *server) *server { return s.startPeer(*jaeger, "jaeger.yaml") }))
	atLeast("rate against the faster peer", got[0].rate()/max(got[1].rate(), got[2].rate()), 3)
	atMost("CPU against the thriftier peer", got[0].cpuMicro()/min(got[1].cpuMicro(), got[2].cpuMicro()), 0.5, "x")
	atMost("memory under load", got[0].peakMB, 200, " MB")
}

// benchRedact takes a processor's cost to be the CPU that it adds to a pipeline with nothing else in it.
func benchRedact() {
	bodies := standardLoad(otlp(genAI))
	const pipeline = "service.pipelines.traces."
	ours := func(processors string) func(*server) *server {
		return func(s *server) *server {
			return s.startAgentcol(pipeline+"exporters=[nop]", pipeline+"processors="+processors)
		}
	}
	theirs := func(processors string) func(*server) *server {
		return func(s *server) *server {
			return s.startPeer(*stock, "stock.yaml", "--set="+pipeline+"exporters=[nop]", "--set="+pipeline+"processors="+processors)
		}
	}
	got := race(
		overOTLP("agentcol, no processor", bodies, ours("[]")), overOTLP("agentcol, redact", bodies, ours("[redact]")),
		overOTLP("stock, no processor", bodies, theirs("[]")), overOTLP("stock, redaction", bodies, theirs("[redaction]")))
	atLeast("redact against contrib's redaction", (got[3].cpuMicro()-got[2].cpuMicro())/(got[1].cpuMicro()-got[0].cpuMicro()), 10)
}

// rawCodec sends bodies that are already encoded, so that the client costs as little as it does over HTTP.
type rawCodec struct{}

func (rawCodec) Marshal(v any) ([]byte, error) { return v.([]byte), nil }
func (rawCodec) Unmarshal([]byte, any) error   { return nil }
func (rawCodec) Name() string                  { return "proto" }

func overGRPC(s *server, bodies [][]byte) outcome {
	conn := must(grpc.NewClient(s.startAgentcol().grpc, grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close()
	return s.drive(*spans, clients, bodies, func(body []byte) {
		check(conn.Invoke(context.Background(), "/opentelemetry.proto.collector.trace.v1.TraceService/Export", body, new(any), grpc.ForceCodec(rawCodec{})))
	})
}

func (s *server) writeFile(name string, bodies [][]byte) string {
	path := filepath.Join(s.dir, name)
	check(os.WriteFile(path, bytes.Join(bodies, nil), 0o600))
	syscall.Sync() // Or its writing would slow the commits that are being timed.
	return path
}

func byImport(s *server, bodies [][]byte) outcome {
	o, _ := s.measure(*agentcol, "import", s.writeFile("input.jsonl", bodies))
	o.spans = *spans
	return o
}

func byFollowing(s *server, bodies [][]byte) outcome {
	written, followed := s.writeFile("input", bodies), filepath.Join(s.dir, "input.jsonl")
	s.startAgentcol("receivers.agent_event.files=[" + followed + "]")
	return s.drive(*spans, 1, [][]byte{nil}, func([]byte) {
		check(os.Rename(written, followed))
		await("the followed file", func() bool {
			var overview model.Overview
			check(json.Unmarshal(s.get("/api/overview"), &overview))
			return int(overview.Total.LLMCalls+overview.Total.ToolCalls) == stepsIn(*spans)
		})
	})
}

func benchInputs() {
	proto, lines := standardLoad(otlp(genAI)), standardLoad(events)
	against := func(contenders ...contender) {
		got := race(append([]contender{agentcolOverOTLP("OTLP over HTTP", proto)}, contenders...)...)
		for i, c := range contenders {
			atLeast("  "+c.name, got[i+1].rate()/got[0].rate(), 0.7)
		}
	}
	otlpJSON := standardLoad(func(steps []step) []byte {
		return append(must((&ptrace.JSONMarshaler{}).MarshalTraces(traces(genAI, steps))), '\n')
	})
	against(
		stored("OTLP over gRPC", func(s *server) outcome { return overGRPC(s, proto) }),
		stored("events over HTTP", func(s *server) outcome { return s.startAgentcol().drive(*spans, clients, lines, s.postEvents) }),
		stored("events in a followed file", func(s *server) outcome { return byFollowing(s, lines) }),
		stored("import of events", func(s *server) outcome { return byImport(s, lines) }),
		stored("import of OTLP JSON", func(s *server) outcome { return byImport(s, otlpJSON) }))
	// A few at a time, since each one's load is held in memory.
	for group := range slices.Chunk(otherClients, 5) {
		var contenders []contender
		for _, c := range group {
			contenders = append(contenders, agentcolOverOTLP(c.name, standardLoad(c.otlp)))
		}
		against(contenders...)
	}
}

func benchSingleEvents() {
	s := newServer().startAgentcol()
	defer s.stop()
	l := newLoad(2)
	alone := s.drive(5000, 1, l.batches(5000, 1, events), s.postEvents)
	row("one client", "%.0f events/s, median %.2f ms", alone.rate(), alone.latencies.ms(0.5))
	atMost("one client, p99", alone.latencies.ms(0.99), 5, " ms")
	many := s.drive(40000, 64, l.batches(40000, 1, events), s.postEvents)
	row("64 clients", "%.0f events/s (%.1fx one client), median %.2f ms, p99 %.2f ms", many.rate(), many.rate()/alone.rate(), many.latencies.ms(0.5), many.latencies.ms(0.99))
	s.expectSteps(45000)
}

func benchOpenRuns() {
	s := newServer().startAgentcol()
	defer s.stop()
	const part = 250_000
	for from := 0; from < 4*part; from += part {
		bodies := make([][]byte, part/batchSize)
		for i := range part {
			bodies[i/batchSize] = fmt.Appendf(bodies[i/batchSize], `{"type":"tool_call","run_id":"%x","step_index":1,"tool":"search","latency_ms":5}`+"\n", uint64(from+i)*0x9e3779b97f4a7c15)
		}
		row(fmt.Sprint("after ", from+part, " open runs"), "%v", s.drive(part, clients, bodies, s.postEvents))
	}
	atMost("memory with a million open runs", s.memoryMB("VmHWM"), 200, " MB")
}
