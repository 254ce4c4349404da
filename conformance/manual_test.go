package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func mustLoad(t *testing.T) []*setup {
	t.Helper()
	setups, err := loadSetups("agents", nil)
	if err != nil {
		t.Fatal(err)
	}
	return setups
}

func mustRead(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestDocsGiveTheSetups(t *testing.T) {
	if err := updateSetups(filepath.Join("..", docsFile), mustLoad(t), false); err != nil {
		t.Error(err)
	}
}

// An agent that passed thanks to a line that the docs lack would prove nothing to their reader.
func TestAgentsTraceOnlyAsDocumented(t *testing.T) {
	tracing := regexp.MustCompile(`(?i)otel|telemetry|instrument|openinference|langsmith|langfuse|mlflow|trac(e|ing)|observ|span|turn\.session`)
	loadsTracing := regexp.MustCompile(`^import (tracing|"\./tracing\.ts";)$`)
	for _, s := range mustLoad(t) {
		l := s.language
		shared, _ := filepath.Glob(filepath.Join(s.dir, "..", "*"+filepath.Ext(l.agent)))
		for _, file := range append(shared, filepath.Join(s.dir, l.agent)) {
			if slices.Contains(l.helpers, filepath.Base(file)) {
				continue
			}
			for line := range strings.SplitSeq(mustRead(t, file), "\n") {
				code := !strings.HasPrefix(line, `"""`) && !strings.HasPrefix(line, l.comment)
				if code && tracing.MatchString(line) && !docsMark.MatchString(line) && !loadsTracing.MatchString(line) {
					t.Errorf("%s: this line is not marked for the docs: %s", file, line)
				}
			}
		}
	}
}

// A formatter that wraps a marked line leaves the mark on its last piece.
func TestMarkedLinesAreWhole(t *testing.T) {
	for _, s := range mustLoad(t) {
		for line := range strings.SplitSeq(markedLines(mustRead(t, s.dir, s.language.agent)), "\n") {
			if strings.Count(line, "(") != strings.Count(line, ")") || strings.Count(line, "{") != strings.Count(line, "}") {
				t.Errorf("%s: this marked line is part of a statement: %s", s.name, line)
			}
		}
	}
}

func TestMarkedLines(t *testing.T) {
	source := "def ask():\n    with session():  # docs\n        log()\n        run()  # docs\nflush()  # docs: at the end\n# see the docs\n"
	if got, want := markedLines(source), "with session():\n    run()\nflush()  # at the end\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Locks must install from whichever registry the machine is set to use.
func TestLocksNameNoRegistry(t *testing.T) {
	address := regexp.MustCompile(`"resolved"|--(extra-)?index-url|--find-links|<repository>`)
	for _, s := range mustLoad(t) {
		if found := address.FindString(mustRead(t, s.dir, s.language.lock)); found != "" {
			t.Errorf("%s: %s holds %s", s.name, s.language.lock, found)
		}
	}
}
