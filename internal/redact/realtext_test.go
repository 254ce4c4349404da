package redact

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

var tree = flag.String("tree", "", "a folder of source code for TestSourceTree to list the masks in")

var sourceFiles = words("go py js ts tsx mjs java rs rb c h sh md rst yaml yml toml cfg ini xml html sql tf pm")

// TestSourceTree masks code that was written with no thought of these rules: packages of Go's own
// library, which have much to say of passwords, cookies and tokens. With -tree it lists the masks in any other.
func TestSourceTree(t *testing.T) {
	roots := []string{*tree}
	if *tree == "" {
		out, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
		if err != nil {
			t.Fatal(err)
		}
		src := strings.TrimSpace(string(out)) + "/src/"
		roots = []string{src + "net/http", src + "net/smtp", src + "database", src + "go"}
	}
	c := defaults(t).cleaner()
	files, lines, masks, alarms := 0, 0, 0, 0
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !sourceFiles.has(filepath.Ext(path)) || *tree == "" && strings.Contains(path, "test") {
			return err
		}
		data, err := os.ReadFile(path)
		text := string(data)
		if err != nil || len(text) > 256<<10 || !utf8.ValidString(text) {
			return err
		}
		files, lines = files+1, lines+strings.Count(text, "\n")
		alarm := false
		for _, found := range c.findSecrets(text, rules{random: true}) {
			value := text[found.start:found.end]
			credential := isCredential(value, found.kind)
			masks, alarm = masks+1, alarm || credential
			before := text[max(found.start-50, 0):found.start]
			t.Logf("%s %v %q«%.50q»%.12q %s", found.kind, credential, before[strings.LastIndexByte(before, '\n')+1:], value, text[found.end:], path)
		}
		if alarm {
			alarms++
		}
		return nil
	}
	for _, root := range roots {
		if err := filepath.WalkDir(root, visit); err != nil {
			t.Fatal(err)
		}
	}
	t.Logf("TOTAL %d masks in %d lines; %d of %d files would raise secret_exposed", masks, lines, alarms, files)
	if *tree == "" && (masks > lines/10_000 || alarms > 0) {
		t.Error("want at most one mask in 10,000 lines, and no alarm")
	}
}

// TestRecordedRuns reads real agents' runs. They hold no secret, so only the names of homes may go.
func TestRecordedRuns(t *testing.T) {
	r, lines := mustNew(t, Options{Mask: true}), 0
	for _, folder := range []string{"sessions", "conversations"} {
		err := filepath.WalkDir("../../../shared/"+folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.Contains(path, ".json") {
				return err
			}
			for line := range strings.Lines(readMaybeZipped(t, path)) {
				c := r.cleaner()
				c.clean(line, place{})
				c.Masked[HomePath] = 0
				if stats := c.release(); stats != (Stats{}) {
					t.Errorf("%s: %+v in %.200s", path, stats, line)
				}
				lines++
			}
			return nil
		})
		if errors.Is(err, fs.ErrNotExist) && os.Getenv("CI") == "" {
			t.Skip("the recordings are missing")
		} else if err != nil {
			t.Fatal(err)
		}
	}
	t.Logf("%d lines", lines)
}

func readMaybeZipped(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil && strings.HasSuffix(path, ".gz") {
		var unzipped io.Reader
		unzipped, err = gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(unzipped)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
