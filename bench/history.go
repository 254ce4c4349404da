//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

var (
	historyMB = flag.Int("history-mb", 1000, "the size of the coding agent's history")
	ccusage   = flag.String("ccusage", "", "the ccusage program, to time beside the import of a history")
)

// benchHistory imports a home folder full of Claude Code sessions. They are the recorded
// ones, each copy with other ids, times and words, so that nothing is stored only once for being the same.
func benchHistory() {
	s := newServer()
	defer s.stop()
	samples, _ := filepath.Glob("../shared/sessions/claude-code/*.jsonl") // The pattern is valid.
	if len(samples) == 0 {
		row("history", "skipped: there are no recorded sessions in ../shared")
		return
	}
	projects := filepath.Join(s.dir, ".claude", "projects")
	size, copies := writeHistory(projects, samples)
	row("history", "%.0f MB, %d copies of the samples", float64(size)/1e6, copies)
	s.env = []string{"HOME=" + s.dir, "CLAUDE_CONFIG_DIR=" + filepath.Dir(projects), "CODEX_HOME=" + s.dir, "GEMINI_CLI_HOME=" + s.dir, "XDG_CONFIG_HOME=" + s.dir}

	imported, _ := s.measure(*agentcol, "import", "--coding-agents")
	row("import", "%s", imported.cost())
	atMost("  time for each GB", imported.wall.Seconds()*1e9/float64(size), 15, " s")
	atMost("  peak memory", imported.peakMB, 300, " MB")
	row("  database", "%.0f MB", float64(fileSize(s.db()))/1e6)
	again, _ := s.measure(*agentcol, "import", "--coding-agents")
	row("import again", "%s", again.cost())
	var stored struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
	check(json.Unmarshal(s.run("summary", "--json"), &stored))
	const samplesInput, samplesOutput = 488_145, 4_582
	if stored.Input != copies*samplesInput || stored.Output != copies*samplesOutput {
		panic(fmt.Sprintf("%+v tokens are stored for %d copies", stored, copies))
	}
	if *ccusage != "" {
		peer, report := s.measure(*ccusage, "claude", "daily", "--offline", "--json")
		row("ccusage, which only counts", "%s", peer.cost())
		var counted struct{ Totals struct{ TotalTokens int } }
		check(json.Unmarshal(report, &counted))
		row("  tokens", "%d, and %d in agentcol", counted.Totals.TotalTokens, stored.Input+stored.Output)
	}
}

// variable is what differs between copies: the start of an id, a time, or a word of running text.
var variable = regexp.MustCompile(`"[0-9a-f]{8}-|"(?:msg|req|toolu)_\w{8}|"\d{4}-\d\d-\d\dT\d\d| the `)

// writeHistory writes files of one to sixteen copies of the samples.
func writeHistory(projects string, samples []string) (size, copies int) {
	var text string
	for _, sample := range samples {
		text += string(must(os.ReadFile(sample)))
	}
	text = regexp.MustCompile(`"sessionId":"[^"]*"`).ReplaceAllString(text, `"sessionId":"SESSION"`)
	between, found := variable.Split(text, -1), variable.FindAllString(text, -1)
	random := rand.New(rand.NewPCG(1, 2))
	for file := 0; size < *historyMB*1e6; file++ {
		session := fmt.Sprintf("%08x-0000-4000-8000-%012x", random.Uint32(), file)
		path := filepath.Join(projects, fmt.Sprint("-work-project", file%20), session+".jsonl")
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		out := must(os.Create(path))
		w := bufio.NewWriter(out)
		for range 1 + random.IntN(16) {
			var one strings.Builder
			for i, part := range found {
				one.WriteString(between[i] + vary(part, copies))
			}
			size += must(w.WriteString(strings.ReplaceAll(one.String()+between[len(found)], "SESSION", session)))
			copies++
		}
		check(w.Flush())
		check(out.Close())
	}
	return size, copies
}

// vary gives the nth copy's form of a variable part.
func vary(part string, n int) string {
	const layout = `"2006-01-02T15`
	if at, err := time.Parse(layout, part); err == nil {
		// Each sample lies within an hour, and they are from either side of day 250.
		day := time.Date(2025, 9, 1, 0, 0, 0, 0, time.UTC)
		return day.Add(time.Duration(2*n+at.YearDay()/250) * time.Hour).Format(layout)
	}
	switch {
	case part == " the ":
		return fmt.Sprintf(" the%d ", n)
	case strings.HasSuffix(part, "-"):
		return fmt.Sprintf(`"%s%05x-`, part[1:4], n)
	}
	return fmt.Sprintf("%s%x_", part, n)
}
