//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// recentRuns gives the refs of the latest runs and the session of the last.
func (s *server) recentRuns() (a, b, session string) {
	var runs []struct {
		Ref     string
		Session string `json:"session_ref"`
	}
	check(json.Unmarshal(s.get("/api/runs?limit=2"), &runs))
	return runs[0].Ref, runs[len(runs)-1].Ref, runs[0].Session
}

// views are the reads with a target, and others the rest. In both, $A and $B
// stand for recent runs and $S for a session.
var (
	views  = []string{"/api/sessions", "/api/runs", "/api/runs/$A", "/api/overview"}
	others = []string{
		"/api/sessions?sort=cost", "/api/sessions?status=failed", "/api/runs?sort=tokens", "/api/runs?finding=tool_error", "/api/runs?agent=nobody", "/api/sessions/$S", "/api/facets",
	}
	runRoutes   = []string{"/api/runs/$A", "/api/runs/$A?view=lean", "/api/runs/$A/diagnosis", "/api/compare?a=$A&b=$B", "/api/runs/$A/export?format=jsonl", "/api/runs/$A/export?format=otlp"}
	runCommands = []string{"show $A", "show $A --json", "diagnose $A --no-llm", "diff $A $B", "export $A"}
)

func (s *server) placeholders() *strings.Replacer {
	a, b, session := s.recentRuns()
	return strings.NewReplacer("$A", a, "$B", b, "$S", url.PathEscape(session))
}

func (s *server) timeRoutes(n int, routes []string) (all []timings) {
	fill := s.placeholders()
	for _, route := range routes {
		all = append(all, repeat(n, func() { s.get(fill.Replace(route)) }))
	}
	return all
}

func (s *server) reportReads(routes, commands []string) {
	for i, t := range s.timeRoutes(5, routes) {
		row("GET "+routes[i], "%.1f ms", t.ms(0.5))
	}
	fill := s.placeholders()
	for _, command := range commands {
		row("agentcol "+command, "%.0f ms", repeat(3, func() { s.run(strings.Fields(fill.Replace(command))...) }).ms(0.5))
	}
}

// watchWAL gives the largest size that the write-ahead log reaches while f runs.
func (s *server) watchWAL(f func()) (peak int64) {
	done := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(10 * time.Millisecond):
				peak = max(peak, fileSize(s.db()+"-wal"))
			}
		}
	})
	defer wg.Wait()
	defer close(done)
	f()
	return peak
}

func benchScale() {
	s := newServer().startAgentcol()
	defer s.stop()
	const part, parts = 100_000, 10
	l := newLoad(3)
	var rates []outcome
	var small []timings
	var sent, slowest float64
	var wal int64
	ingest := func() outcome {
		bodies := l.batches(part, batchSize, otlp(genAI))
		var o outcome
		wal = max(wal, s.watchWAL(func() { o = s.drive(part, clients, bodies, s.postOTLP) }))
		sent, slowest = sent+totalBytes(bodies), max(slowest, o.latencies.ms(1))
		return o
	}
	for i := range parts {
		rates = append(rates, ingest())
		if i == 0 {
			small = s.timeRoutes(200, views)
		}
	}
	s.expectSteps(part * parts)
	row("the first 100,000", "%v", rates[0])
	row("the last 100,000 of a million", "%v", rates[parts-1])
	atMost("ingest slows by", rates[0].rate()/rates[parts-1].rate(), 1.3, "x")
	for i, large := range s.timeRoutes(200, views) {
		atMost("GET "+views[i]+", p95", large.ms(0.95), 20, " ms")
		atMost("  against 100,000 steps", large.ms(0.95)/small[i].ms(0.95), 2, "x")
	}
	atMost("disk against OTLP bytes", float64(fileSize(s.db()))/sent, 1.3, "x")
	for _, query := range []string{"no such phrase", "上海"} {
		atMost("search for "+query+", full pass", repeat(3, func() { s.run("search", query) }).ms(0.5)/1000, 3.5, " s")
	}
	s.reportReads(others, []string{"search refund --limit 20", "summary", "runs", "sessions", "cost --by model", "cost --by session", "show"})
	atMost("slowest write, ingest alone", slowest, 200, " ms")

	// Writes, while a search runs back to back and retention deletes the oldest runs.
	s.halt()
	s.startAgentcol(fmt.Sprint("exporters.sqlite.retention.max_size=", fileSize(s.db())-100e6, "B"))
	searching, stop := sync.WaitGroup{}, make(chan struct{})
	searching.Go(func() {
		for {
			select {
			case <-stop:
				return
			default:
				s.get("/api/search?q=absent")
			}
		}
	})
	busy := ingest()
	close(stop)
	searching.Wait()
	row("with search and retention", "%v", busy)
	atMost("slowest write, with search and retention", busy.latencies.ms(1), 200, " ms")
	atMost("write-ahead log", float64(wal)/1e6, 64, " MB")
}

// oneRun gives the load's next steps as the events of a single run.
func oneRun(l *load, id byte, steps, size int) [][]byte {
	index := 0
	return l.batches(steps, size, func(batch []step) []byte {
		for i := range batch {
			index++
			if batch[i].kind == "agent" {
				batch[i].kind = "tool"
			}
			batch[i].trace, batch[i].session, batch[i].index = [16]byte{id}, "", index
		}
		return events(batch)
	})
}

// benchGrowth compares the first and last tenth of a million events.
func benchGrowth() {
	const part, parts = 100_000, 10
	l := newLoad(7)
	var loads [parts][][]byte
	for i := range loads {
		loads[i] = l.batches(part, batchSize, events)
	}
	var ratios []float64
	for range *rounds {
		s := newServer().startAgentcol()
		var rates [parts]float64
		for i, bodies := range loads {
			rates[i] = s.drive(part, clients, bodies, s.postEvents).rate()
		}
		s.expectSteps(part * parts)
		s.stop()
		row("events a second, by 100,000", "%.0f", rates)
		ratios = append(ratios, rates[0]/rates[parts-1])
	}
	slices.Sort(ratios)
	atMost("ingest of events slows by", ratios[len(ratios)/2], 1.2, "x")
}

func benchLongRun() {
	s := newServer().startAgentcol()
	defer s.stop()
	const steps, edge = 50_000, 1000
	l := newLoad(4)
	var first, last timings
	for run, size := range []int{batchSize, 1} { // The first run is there to compare the second with.
		bodies := oneRun(l, byte(run+1), steps, size)
		if o := s.drive(steps, 1, bodies, s.postEvents); size == 1 {
			first, last = o.latencies[:edge], o.latencies[steps-edge:]
		}
	}
	row("the first 1,000 of 50,000 steps", "median %.2f ms, p99 %.2f ms", first.ms(0.5), first.ms(0.99))
	row("the last 1,000", "median %.2f ms, p99 %.2f ms", last.ms(0.5), last.ms(0.99))
	s.reportReads(runRoutes, runCommands)
}

func benchLargePrompts() {
	for _, c := range []struct {
		name               string
		promptBytes, spans int
		replay             bool
	}{{"100 KB prompts", 100_000, 4000, false}, {"replayed histories of 10 KB turns", 10_000, 10_000, true}} {
		l := newLoad(5)
		l.promptBytes, l.replay = c.promptBytes, c.replay
		bodies := l.batches(c.spans, 20, otlp(genAI))
		s := newServer().startAgentcol()
		o := s.drive(c.spans, clients, bodies, s.postOTLP)
		s.expectSteps(c.spans)
		row(c.name, "%v, %.0f MB/s", o, totalBytes(bodies)/1e6/o.wall.Seconds())
		s.reportReads(runRoutes, append(runCommands, "search absent"))
		s.stop()
	}
}
