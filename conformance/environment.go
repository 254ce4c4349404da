package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// A language says how its agents are installed and run. Every command runs in the set-up's environment:
// a folder with a copy of the set-up's files, and of those that the language's agents share.
type language struct {
	dir, title string
	// install gets the locked versions, and upgrade first replaces the copy of the lock with the latest.
	install, upgrade string
	// check is the type checker, or for a language that installing compiles, the linter.
	check string
	run   string
	// lock is the file in which version, given a package's name, finds its version.
	lock, version string

	// The docs give installLine, the shared helpers, a set-up's tracing files, and the marked lines of its agent.
	installLine      func(dir string) (string, error)
	helpers, tracing []string
	agent            string
	syntax, comment  string
}

var languages = []*language{
	{
		dir: "python", title: "Python",
		install: "uv venv -q --allow-existing --python 3.12 .venv && uv pip sync -q --python .venv requirements.txt",
		upgrade: "uv pip compile -q --upgrade --universal --python-version 3.12 --no-header --no-annotate requirements.in -o requirements.txt",
		check:   "mypy --python-executable .venv/bin/python agent.py",
		run:     ".venv/bin/python agent.py",
		lock:    "requirements.txt", version: `(?m)^%s==(\S+)`,
		installLine: pipLine, helpers: []string{"otel.py", "spans.py"}, tracing: []string{"tracing.py"},
		agent: "agent.py", syntax: "python", comment: "#",
	},
	{
		dir: "js", title: "JavaScript",
		install: "cmp -s package-lock.json node_modules/.installed || { npm ci && cp package-lock.json node_modules/.installed; }",
		upgrade: "rm -rf package-lock.json node_modules && npm install --package-lock-only",
		check:   "tsc",
		run:     "node agent.ts",
		lock:    "package-lock.json", version: `"node_modules/%s": \{\s*"version": "([^"]+)"`,
		installLine: npmLine, helpers: []string{"otel.ts"}, tracing: []string{"tracing.ts"},
		agent: "agent.ts", syntax: "ts", comment: "//",
	},
	{
		dir: "java", title: "Java",
		install: "mvn -q -B compile dependency:build-classpath -Dmdep.outputFile=classpath",
		upgrade: "mvn -q -B versions:update-parent versions:update-properties '-Dmaven.version.ignore=.*-(M|RC).*'",
		check:   "rm -r target && mvn -q -B compile pmd:check -Dmaven.compiler.failOnWarning",
		run:     `java -XX:TieredStopAtLevel=1 -cp "target/classes:$(cat classpath)" shop.Agent`,
		lock:    "pom.xml", version: `<%s.version>([^<]+)<`,
		installLine: mavenLine, tracing: []string{"src/main/resources/application.properties", "src/main/java/shop/Tracing.java"},
		agent: "src/main/java/shop/Agent.java", syntax: "java", comment: "//",
	},
}

// install makes the set-up's environment in dir.
func (s *setup) install(ctx context.Context, dir string, latest bool) error {
	// What an earlier install copied must not outlive its source.
	const stage = `find . -maxdepth 1 -mindepth 1 ! -name .venv ! -name node_modules -exec rm -r {} + &&
		find "$1/.." -maxdepth 1 -type f -exec cp {} . \; && cp -R "$1/." .`
	source, err := filepath.Abs(s.dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	steps := []string{stage, s.language.install}
	if latest {
		steps = []string{stage, s.language.upgrade, s.language.install}
	}
	for _, step := range steps {
		if err := shell(ctx, dir, step, source); err != nil {
			// What is left must not pass for the versions that were asked for.
			return errors.Join(err, os.RemoveAll(dir))
		}
	}
	return nil
}

// shell runs a script in dir. Its output is shown only if it fails.
func shell(ctx context.Context, dir, script string, args ...string) error {
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", script, "sh"}, args...)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", script, err, out)
	}
	return nil
}
