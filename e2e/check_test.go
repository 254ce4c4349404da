//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/check"
	"github.com/agentcol/agentcol/internal/querytest"
)

func refundRun(id, prompt, amount string) string {
	return querytest.Events(id, `"type":"run_start","input":"`+prompt+`"`, `"type":"llm_call","model":"gpt-4o","usage":{"input_tokens":100,"output_tokens":10}`,
		querytest.Tool("refund", `{"amount":`+amount+`}`, `"done"`), `"type":"run_end"`)
}

// withRefunds gives an agentcol whose folder holds a baseline and runs to check against it.
func withRefunds(t *testing.T) *agentcol {
	t.Helper()
	a := newAgentcol(t)
	for name, text := range map[string]string{
		// The baseline and the runs share an id, as the runs of one test do.
		"good.jsonl":  refundRun("r1", "refund ann", "20"),
		"same.jsonl":  refundRun("r1", "refund ann", "20.0"),
		"wrong.jsonl": refundRun("r2", "refund ann", `"<b>]]> & \u001b[2J \uffff `+madeUpKey+`"`),
		"other.jsonl": refundRun("r3", "hello", "20"),
		"cut.jsonl":   refundRun("r1", "refund ann", "20") + `{"run_id":"r1","type":"tool_ca`,
		"label.jsonl": `{"type":"label","run_id":"r1","name":"outcome","value":"good"}`,
		"empty.jsonl": "",
	} {
		if err := os.WriteFile(filepath.Join(a.Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return a
}

func TestCheck_ExitStatus(t *testing.T) {
	a, scratch := withRefunds(t), t.TempDir()
	a.Env = []string{"TMPDIR=" + scratch}
	for args, want := range map[string]struct {
		status int
		says   string
	}{
		"same.jsonl --baseline good.jsonl":                      {0, "1 passed, 0 failed"},
		"same.jsonl other.jsonl --baseline good.jsonl":          {0, "1 not judged"},
		"same.jsonl --max-cost 1":                               {0, "1 passed"},
		"same.jsonl wrong.jsonl --baseline good.jsonl":          {1, "and 20 in the good run"},
		"same.jsonl other.jsonl --baseline good.jsonl --strict": {1, "no good run"},
		"same.jsonl --max-tokens 0":                             {1, "over the limit"},
		"other.jsonl --baseline good.jsonl":                     {2, "nothing could be judged"},
		"same.jsonl":                                            {2, "no baseline"},
		"other.jsonl --baseline good.jsonl --max-cost 1":        {2, "no task in common"},
		"empty.jsonl --max-cost 1":                              {2, "no runs"},
		"cut.jsonl --baseline good.jsonl":                       {2, "cut.jsonl:5"},
		"same.jsonl --baseline empty.jsonl --max-cost 1":        {2, "holds no agent run"},
		"same.jsonl --baseline lost.jsonl":                      {2, "lost.jsonl"},
		"lost.jsonl same.jsonl --max-cost 1":                    {2, "lost.jsonl"},
		"--max-cost 1":                                          {2, "no database"},
		"same.jsonl --max-cots 1":                               {2, "unknown flag"},
		"same.jsonl --max-cost NaN":                             {2, "number of dollars"},
		"same.jsonl --max-cost 1 --since never":                 {2, "want an age"},
		"same.jsonl --baseline good.jsonl --tools=":             {2, "at least one"},
	} {
		out, stderr, status := a.Try(strings.Fields("check " + args)...)
		if all := out + stderr; status != want.status || !strings.Contains(all, want.says) || strings.Contains(all, "\x1b") || strings.Contains(all, madeUpKey) {
			t.Errorf("%s: status %d, want %v\n%s", args, status, want, all)
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("the checks left %v", left)
	}
	if _, err := os.Stat(a.DB); err == nil {
		t.Error("the checks made a database")
	}
}

func TestCheck_ReadsTheDatabase(t *testing.T) {
	a := withRefunds(t)
	a.Run("import", "same.jsonl", "wrong.jsonl")
	report := runJSON[check.Report](a, "check", "--id", "r1", "--baseline", "good.jsonl")
	if !report.Passed || len(report.Runs) != 1 || report.Runs[0].RunID != "r1" {
		t.Errorf("got %+v", report)
	}
}

func TestCheck_TakesLabelledRunsAsItsBaseline(t *testing.T) {
	a := withRefunds(t)
	want := func(args string, status int, says string) {
		t.Helper()
		if out, stderr, got := a.Try(strings.Fields("check " + args)...); got != status || !strings.Contains(out, says) {
			t.Errorf("%s: status %d, want %d and %q\n%s%s", args, got, status, says, out, stderr)
		}
	}
	want("good.jsonl label.jsonl wrong.jsonl", 1, "0 passed, 1 failed, 1 not judged")
	a.Run("import", "good.jsonl", "label.jsonl")
	want("--strict", 2, "itself one of the good runs")
	want("same.jsonl", 0, "1 passed")
	a.Run("import", "wrong.jsonl", "other.jsonl")
	want("--where label.outcome!=good", 1, "0 passed, 1 failed, 1 not judged")
}

// readJUnit prints what a CI server would show, and fails if the totals are not those of the cases.
const readJUnit = `
import sys, junitparser
report = junitparser.JUnitXml.fromfile(sys.argv[1])
for suite in report:
    stated = suite.tests, suite.failures, suite.errors, suite.skipped
    suite.update_statistics()
    assert stated == (suite.tests, suite.failures, suite.errors, suite.skipped), stated
    for case in suite:
        print(case.name, *[type(r).__name__ + ": " + r.message for r in case.result])
`

func TestCheck_JUnitIsReadByARealParser(t *testing.T) {
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import junitparser").Run() != nil {
		missing(t, "python3-junitparser")
	}
	a := withRefunds(t)
	for args, wants := range map[string][]string{
		"same.jsonl wrong.jsonl other.jsonl": {"r1\n", `r2 Failure: at step 1 it called refund with other arguments: amount is "<b>]]> &`, "r3 Skipped: no good run"},
		"empty.jsonl":                        {"check Error: the check did not pass"},
		"lost.jsonl":                         {"check Error: the check did not pass"},
	} {
		a.Try(strings.Fields("check --baseline good.jsonl --junit reports/check.xml " + args)...)
		out, err := exec.Command(python, "-c", readJUnit, filepath.Join(a.Dir, "reports", "check.xml")).CombinedOutput()
		for _, want := range wants {
			if err != nil || !strings.Contains(string(out), want) {
				t.Errorf("%s: %v, want %q in\n%s", args, err, want, out)
			}
		}
	}
}
