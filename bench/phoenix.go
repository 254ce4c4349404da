//go:build linux

package main

import (
	"crypto/sha256"
	"database/sql"
	"flag"
	"net"
	"path/filepath"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	_ "modernc.org/sqlite" // Phoenix keeps its spans in SQLite too.
)

var phoenix = flag.String("phoenix", ".tools/phoenix/bin/phoenix", "Arize Phoenix")

// startPhoenix runs it with its own telemetry, and all that it would download, turned off.
func (s *server) startPhoenix() *server {
	port := func(address string) string {
		_, port, err := net.SplitHostPort(address)
		check(err)
		return port
	}
	s.env = []string{
		"PHOENIX_HOST=127.0.0.1", "PHOENIX_PORT=" + port(s.otlp), "PHOENIX_GRPC_PORT=" + port(s.grpc), "PHOENIX_WORKING_DIR=" + s.dir,
		"PHOENIX_TELEMETRY_ENABLED=false", "PHOENIX_ALLOW_EXTERNAL_RESOURCES=false", "PHOENIX_DISABLE_AGENT_ASSISTANT=true", "PHOENIX_ALLOWED_SANDBOX_PROVIDERS=NONE",
	}
	return s.start(*phoenix, "serve")
}

// intoPhoenix is timed until the spans can be queried, since Phoenix answers before it stores them.
func (t traffic) intoPhoenix(s *server) outcome {
	s.startPhoenix()
	db := must(sql.Open("sqlite", "file:"+filepath.Join(s.dir, "phoenix.db")+"?mode=ro&_busy_timeout=10000"))
	defer db.Close()
	return s.drive(t.records(), 1, [][]byte{nil}, func([]byte) {
		t.sendTo(s)
		for stored := 0; stored < t.records(); {
			await("Phoenix to store more", func() bool {
				before := stored
				check(db.QueryRow(`SELECT count(*) FROM spans`).Scan(&stored))
				return stored > before
			})
		}
	})
}

// withUniqueIDs mixes each trace's id into its spans', since Phoenix keeps one span of an id in all traces together.
func (t traffic) withUniqueIDs() traffic {
	for i, body := range t.bodies {
		td := must((&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(body))
		for _, span := range td.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
			mixed := func(id pcommon.SpanID) pcommon.SpanID {
				sum := sha256.Sum256([]byte(span.TraceID().String() + id.String()))
				return pcommon.SpanID(sum[:])
			}
			span.SetSpanID(mixed(span.SpanID()))
			if !span.ParentSpanID().IsEmpty() {
				span.SetParentSpanID(mixed(span.ParentSpanID()))
			}
		}
		t.bodies[i] = must((&ptrace.ProtoMarshaler{}).MarshalTraces(td))
	}
	return t
}

// benchPhoenix uses smaller loads than the other peers get, to end in minutes.
func benchPhoenix() {
	const smallSpans = 5000
	small := traffic{bodies: newLoad(1).batches(smallSpans, batchSize, otlp(genAI)), counts: []int{smallSpans}}
	for _, c := range []struct {
		name string
		load traffic
	}{{"small spans", small}, {"short, openinference", expand(copies(1), "openinference").withUniqueIDs()}, {"400 calls, genai", expand(copies(1), "genai", "400").withUniqueIDs()}} {
		row(c.name, "%d records, %.0f MB", c.load.records(), totalBytes(c.load.bodies)/1e6)
		var disk int64
		got := race(contender{"  agentcol", c.load.intoAgentcol}, contender{"  Phoenix", func(s *server) outcome {
			o := c.load.intoPhoenix(s)
			s.halt()
			disk = fileSize(filepath.Join(s.dir, "phoenix.db"))
			return o
		}})
		row("  rate against Phoenix", "%.0fx; it takes %.0f MB on disk", got[0].rate()/got[1].rate(), float64(disk)/1e6)
	}
}
