//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// benchOverload sends far more at once than fits in memory. The senders try
// again when told to, and any other refusal ends the benchmark.
func benchOverload() {
	overload("4 clients, 99,000 events a request", 4, manyEvents(8, 99_000), 8*99_000, eventSender)
	const spansIn5MiB, requests = 4000, 128
	overload("64 gRPC streams of 5 MiB", 64, newLoad(1).batches(requests*spansIn5MiB, spansIn5MiB, otlp(genAI)), requests*spansIn5MiB, grpcSender)
}

// A sender makes one attempt, and reports whether the body was taken.
type sender func(body []byte) bool

func overload(name string, clients int, bodies [][]byte, spans int, connect func(*server) sender) {
	s := newServer().startAgentcol()
	defer s.stop()
	send := connect(s)
	var retries atomic.Int64
	o := s.drive(spans, clients, bodies, func(body []byte) {
		for !send(body) {
			retries.Add(1)
			time.Sleep(time.Second)
		}
	})
	s.expectSteps(spans)
	row(name, "%v, %d retries", o, retries.Load())
	atMost("  peak memory", o.peakMB, 600, " MB")
}

// manyEvents makes requests that are just within both the limit on events and that on bytes.
func manyEvents(requests, each int) (bodies [][]byte) {
	for r := range requests {
		var body []byte
		for i := r * each; i < (r+1)*each; i++ {
			typ := "llm_call"
			if i%spansPerRun == spansPerRun-1 {
				typ = "run_end"
			}
			body = fmt.Appendf(body, `{"type":%q,"run_id":"run-%d","step_index":%d,"latency_ms":800,"model":"gpt-4o","input":"Where is order %d?",`+
				`"output":"On its way.","usage":{"prompt_tokens":300,"completion_tokens":20}}`+"\n", typ, i/spansPerRun, i%spansPerRun, i)
		}
		bodies = append(bodies, body)
	}
	return bodies
}

func eventSender(s *server) sender {
	return func(body []byte) bool {
		resp, err := httpClient.Post("http://"+s.events+"/v1/events", "application/json", bytes.NewReader(body))
		check(err)
		resp.Body.Close()
		if resp.StatusCode != http.StatusOK && resp.Header.Get("Retry-After") == "" {
			panic(resp.Status)
		}
		return resp.StatusCode == http.StatusOK
	}
}

func grpcSender(s *server) sender {
	conn := must(grpc.NewClient(s.grpc, grpc.WithTransportCredentials(insecure.NewCredentials())))
	return func(body []byte) bool {
		err := conn.Invoke(context.Background(), "/opentelemetry.proto.collector.trace.v1.TraceService/Export", body, new(any), grpc.ForceCodec(rawCodec{}))
		if status.Code(err) != codes.Unavailable {
			check(err)
		}
		return err == nil
	}
}
