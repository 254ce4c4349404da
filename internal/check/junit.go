package check

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/term"
)

const suiteName = "agentcol check"

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func problemOf(reasons []string) *junitProblem {
	return &junitProblem{term.Text(reasons[0]), term.Text(strings.Join(reasons, "\n"))}
}

// WriteJUnit writes a test case for each run. A check that did not pass though
// no run failed gets a case in error, so that the report does not read as green.
func (r *Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{Name: suiteName, Failures: r.Counts.Failed, Skipped: r.Counts.Unjudged}
	var totalMS float64
	// CI servers follow a test by its name, and a run's id is new each time, so a task names its cases.
	trials := map[string]int{}
	for _, run := range r.Runs {
		c := junitCase{Class: term.Line(cmp.Or(run.Agent, "agent"), 200), Name: term.Line(cmp.Or(run.Task, run.RunID), 200), Time: seconds(run.DurationMS)}
		trials[c.Name]++
		if n := trials[c.Name]; n > 1 {
			c.Name += fmt.Sprintf(" (%d)", n)
		}
		switch {
		case run.Passed == nil:
			c.Skipped = problemOf(run.details())
		case !*run.Passed:
			c.Failure = problemOf(run.details())
		}
		suite.Cases, totalMS = append(suite.Cases, c), totalMS+run.DurationMS
	}
	if !r.Passed && r.Counts.Failed == 0 {
		suite.Errors++
		suite.Cases = append(suite.Cases, junitCase{Class: "agentcol", Name: "check", Time: seconds(0), Error: problemOf(append([]string{"the check did not pass"}, r.Notes...))})
	}
	suite.Tests, suite.Time = len(suite.Cases), seconds(totalMS)
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func (r *Result) details() []string {
	lines := append(slices.Clone(r.Reasons), "run: "+r.RunID)
	if r.FirstBadStep != nil {
		lines = append(lines, fmt.Sprint("first bad step: ", *r.FirstBadStep))
	}
	if r.Baseline != "" {
		lines = append(lines, "nearest good run: "+r.Baseline)
	}
	return lines
}

func seconds(ms float64) string { return fmt.Sprintf("%.3f", ms/1000) }
