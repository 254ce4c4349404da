//go:build linux

package main

import (
	"crypto/rand"
	"flag"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// One load at a time is held in memory, so this is the way to a large database.
var loadsInTenth = flag.Int("clickhouse-loads", 1, "standard loads in each tenth of the ClickHouse benchmark")

// clickHouseReads are the questions to time, with their targets in milliseconds, or 0 for none.
var clickHouseReads = []struct {
	route string
	limit float64
}{
	{"/api/runs", 100}, {"/api/sessions", 100}, {"/api/runs?sort=cost", 100}, {"/api/runs?where=tenant=tenant-7", 100}, {"/api/sessions?sort=cost", 100},
	{"/api/runs/$A", 0}, {"/api/overview", 0}, {"/api/stats?by=service.version", 1000}, {"/api/stats?by=model", 1000}, {"/api/issues", 0},
}

// benchClickHouse fills one gateway's database with the standard load, again and again. "make bench-clickhouse" starts its server.
func benchClickHouse() {
	address, pid := os.Getenv("AGENTCOL_TEST_CLICKHOUSE"), os.Getenv("AGENTCOL_TEST_CLICKHOUSE_PID")
	if address == "" || pid == "" {
		row("not run", "it takes `make bench-clickhouse`")
		return
	}
	clickHouse := &server{cmd: &exec.Cmd{Process: must(os.FindProcess(must(strconv.Atoi(pid))))}}
	l, random := newLoad(5), mathrand.New(mathrand.NewPCG(5, 5))
	bodies := l.batches(*spans, batchSize, described(0, random))
	const senders = 16 // As many sidecars as keep a gateway busy.
	onSQLite := race(stored("a collector on SQLite", func(s *server) outcome { return s.startAgentcol().drive(*spans, senders, bodies, s.postOTLP) }))[0]

	database := "bench_" + rand.Text()
	s := newServer()
	s.env = []string{"AGENTCOL_DB=" + address + "/" + database}
	defer s.startAgentcol().stop()
	var routes []string
	for _, read := range clickHouseReads {
		routes = append(routes, read.route)
	}
	// The CPU time of a tenth is counted up to when its runs are settled, which a list waits for.
	fillTenth := func(version int) (gateway outcome, serverCPU time.Duration) {
		before, _ := s.cpu()
		serverBefore, _ := clickHouse.cpu()
		for range *loadsInTenth {
			o := s.drive(*spans, senders, l.batches(*spans, batchSize, described(version, random)), s.postOTLP)
			gateway.spans, gateway.peakMB = gateway.spans+o.spans, o.peakMB
			gateway.wall, gateway.system = gateway.wall+o.wall+timed(func() { s.get("/api/runs?limit=1") }), gateway.system+o.system
		}
		after, _ := s.cpu()
		serverAfter, _ := clickHouse.cpu()
		gateway.cpu = after - before
		return gateway, serverAfter - serverBefore
	}
	var small []timings
	var sent int
	for tenth := range 10 {
		o, serverCPU := fillTenth(tenth / 5)
		sent += o.spans
		row(fmt.Sprint("a gateway, up to ", sent, " spans"), "%v", o)
		row("  ClickHouse itself", "%.1f µs CPU/span, %.0f MB peak", serverCPU.Seconds()*1e6/float64(o.spans), clickHouse.memoryMB("VmHWM"))
		atLeast("  spans for each core, against SQLite", onSQLite.cpuMicro()/o.cpuMicro(), 1)
		if tenth == 0 {
			small = s.timeRoutes(7, routes)
		}
	}
	s.expectSteps(sent)
	for i, large := range s.timeRoutes(7, routes) {
		target := ""
		if limit := clickHouseReads[i].limit; limit > 0 {
			target = fmt.Sprintf(" (target at most %v ms: %s)", limit, verdict(large.ms(0.5) <= limit))
		}
		row("GET "+routes[i], "%.0f ms, and %.0f ms at a tenth%s", large.ms(0.5), small[i].ms(0.5), target)
	}
	// It is not among the reads, since the first tenth has only one version.
	row("GET /api/compare", "%.0f ms", s.timeRoutes(7, []string{"/api/compare?by=service.version"})[0].ms(0.5))
	size := call(http.MethodPost, os.Getenv("AGENTCOL_TEST_CLICKHOUSE_HTTP"), "text/plain", []byte("SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = '"+database+"' FORMAT TSV"))
	row("disk", "%.0f bytes a span, of %.0f sent", must(strconv.ParseFloat(strings.TrimSpace(string(size)), 64))/float64(sent), totalBytes(bodies)/float64(*spans))
}
