//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/agentcol/agentcol/internal/model"
)

// benchFiles measures following a backlog, and following many files to which nothing is written.
func benchFiles() {
	lines := standardLoad(events)
	got := race(agentcolOverOTLP("OTLP over HTTP", standardLoad(otlp(genAI))),
		stored("events in a followed file", func(s *server) outcome { return byFollowing(s, lines) }))
	atLeast("  against OTLP", got[1].rate()/got[0].rate(), 0.7)
	for _, files := range []int{0, 10_000} {
		row(fmt.Sprint(files, " quiet files"), "%.2f%% of a core", idleShare(files))
	}
}

func idleShare(files int) float64 {
	s := newServer()
	defer s.stop()
	for i := range files {
		dir := filepath.Join(s.dir, "logs", fmt.Sprint(i%100))
		check(os.MkdirAll(dir, 0o700))
		check(os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".jsonl")), fmt.Appendf(nil, `{"type":"tool_call","run_id":"%d"}`+"\n", i%100), 0o600))
	}
	s.startAgentcol("receivers.agent_event.files=['logs/**/*.jsonl']")
	await("the files", func() bool { return s.followedSteps() == files })
	// Long enough for the runs to fall idle, and then to hold one full scan.
	const period = 65 * time.Second
	time.Sleep(period)
	before, _ := s.cpu()
	time.Sleep(period)
	after, _ := s.cpu()
	return 100 * (after - before).Seconds() / period.Seconds()
}

func (s *server) followedSteps() int {
	var overview model.Overview
	check(json.Unmarshal(s.get("/api/overview"), &overview))
	return int(overview.Total.LLMCalls + overview.Total.ToolCalls)
}
