//go:build e2e

package e2e

import (
	"compress/gzip"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/check"
	"github.com/agentcol/agentcol/internal/compare"
	"github.com/agentcol/agentcol/internal/diagnose"
	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/query"
)

// trial is a recorded run of a real model, and whether it did its task.
type trial struct {
	Task  string `json:"task"`
	Trial int    `json:"trial"`
	OK    bool   `json:"ok"`
	ref   string
}

// loadTrials imports one file of ../shared/conversations in one of expand.py's forms.
func loadTrials(t *testing.T, name, form string) (*agentcol, []trial) {
	t.Helper()
	a, dir := newAgentcol(t), filepath.Join(corpusDir(t), "..", "conversations")
	path := filepath.Join(dir, name+".jsonl.gz")
	expand, load := exec.Command(needTool(t, "python3"), filepath.Join(dir, "expand.py"), path, form), a.Command("import", "-")
	load.Stdin, _ = expand.StdoutPipe()
	if err := expand.Start(); err != nil {
		t.Fatal(err)
	}
	if out, err := load.CombinedOutput(); err != nil || expand.Wait() != nil {
		t.Fatalf("%v: %s", err, out)
	}
	text, err := gzip.NewReader(strings.NewReader(readFile(t, path)))
	if err != nil {
		t.Fatal(err)
	}
	var trials []trial
	for lines := json.NewDecoder(text); lines.More(); {
		var next trial
		if err := lines.Decode(&next); err != nil {
			t.Fatal(err)
		}
		next.ref = fmt.Sprint(next.Task, "-", next.Trial)
		if form != "events" {
			next.ref = fmt.Sprintf("%x", md5.Sum([]byte(next.ref)))
		}
		trials = append(trials, next)
	}
	return a, trials
}

// score counts the runs that a judge flags, of those that failed their task and those that did it.
type score struct{ caught, failed, alarms, good int }

func scoreOf(trials []trial, flags func(trial) bool) (s score) {
	for _, trial := range trials {
		flagged, all := &s.caught, &s.failed
		if trial.OK {
			flagged, all = &s.alarms, &s.good
		}
		*all++
		if flags(trial) {
			*flagged++
		}
	}
	return s
}

// String gives the cells of a row in docs/diagnosis.md.
func (s score) String() string {
	percent := func(part, whole int) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
	return fmt.Sprintf("%d of %d (%.0f%%) | %d of %d (%.0f%%) | %.0f%% |",
		s.caught, s.failed, percent(s.caught, s.failed), s.alarms, s.good, percent(s.alarms, s.good), percent(s.caught, s.caught+s.alarms))
}

// The figures in docs/diagnosis.md are these, whichever way the runs were traced.
func TestVerdicts_OnRecordedRuns(t *testing.T) {
	const mostFalseAlarms = 0.05
	manual := readFile(t, "../docs/diagnosis.md")
	for _, name := range []string{"airline", "retail"} {
		for _, form := range []string{"events", "genai", "openinference"} {
			t.Run(name+"/"+form, func(t *testing.T) {
				a, trials := loadTrials(t, name, form)
				db, err := engine.OpenExisting(a.DB)
				if err != nil {
					t.Fatal(err)
				}
				defer db.Close()
				for judge, s := range scoreJudges(t, a, db, trials) {
					row := fmt.Sprintf("| %s | %s | %s", judge, name, s)
					if !strings.Contains(manual, row) || (judge == alone && float64(s.alarms) > mostFalseAlarms*float64(s.good)) {
						t.Errorf("docs/diagnosis.md lacks, or should not have: %s", row)
					}
				}
			})
		}
	}
}

const alone = "`diagnose`, alone"

func scoreJudges(t *testing.T, a *agentcol, db query.Reader, trials []trial) map[string]score {
	unhealthy := func(trial trial) bool {
		_, v, err := diagnose.Inspect(t.Context(), db, trial.ref)
		if err != nil || (v.Healthy && v.Confidence == "high") || (v.Healthy && v.GoodRun == "" && v.Confidence != "low") {
			t.Fatalf("%s: %+v, %v", trial.ref, v, err)
		}
		return !v.Healthy
	}
	scores := map[string]score{alone: scoreOf(trials, unhealthy)}

	// Each task's first good run is its baseline, and its other runs are judged.
	first := map[string]string{}
	var labels string
	for _, trial := range trials {
		if trial.OK && first[trial.Task] == "" {
			first[trial.Task] = trial.ref
			labels += fmt.Sprintf(`{"type":"label","run_id":%q,"name":"outcome","value":"good"}`+"\n", trial.ref)
		}
	}
	var others []trial
	for _, trial := range trials {
		if good := first[trial.Task]; good != "" && good != trial.ref {
			others = append(others, trial)
		}
	}
	if len(others) == 0 {
		return scores // No task of retail has a good run and another.
	}
	if err := os.WriteFile(filepath.Join(a.Dir, "labels.jsonl"), []byte(labels), 0o600); err != nil {
		t.Fatal(err)
	}
	a.Run("import", "labels.jsonl")
	scores["`diagnose`, with a good run"] = scoreOf(others, unhealthy)

	out, stderr, _ := a.Try("check", "--json")
	var report check.Report
	if err := json.Unmarshal([]byte(out), &report); err != nil || report.Counts.Passed+report.Counts.Failed != len(others) {
		t.Errorf("check judged %+v, want %d runs: %v %s", report.Counts, len(others), err, stderr)
	}
	failed := map[string]bool{}
	for _, run := range report.Runs {
		failed[run.RunID] = run.Passed != nil && !*run.Passed
	}
	scores["`check`"] = scoreOf(others, func(trial trial) bool { return failed[trial.ref] })

	scores["`diff`"] = scoreOf(others, func(trial trial) bool {
		r, err := compare.Stored(t.Context(), db, first[trial.Task], trial.ref)
		if err != nil {
			t.Fatal(err)
		}
		return r.FirstDivergence != nil
	})
	return scores
}
