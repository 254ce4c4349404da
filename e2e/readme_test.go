//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// codeBlocks gives the fenced blocks of one language in a page of the manual.
func codeBlocks(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", page))
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return blocks
}

func TestManual_ExamplesWork(t *testing.T) {
	a := startAgentcol(t)
	script := strings.NewReplacer("127.0.0.1:4319", a.Events, "bin/agentcol", binary).Replace(strings.Join(codeBlocks(t, "README.md", "sh"), "\n"))
	cmd := a.Command("-ec", script+script) // Running it again must change no figure.
	cmd.Path = "/bin/sh"
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, want := range []string{`"accepted":5`, "demo-1", "lookup_order", "tool_error", "945", "gpt-4o-mini"} {
		if !strings.Contains(string(out), want) {
			t.Errorf("the README's example does not print %s:\n%s", want, out)
		}
	}
	a.AssertAbsent("blue-horse")

	wants := []string{"|gpt-4o-mini|2|945|0.00018|0|0", "demo-1|helper||completed|945|0.00018", "|llm_call|chat gpt-4o-mini|640|410|"}
	for i, query := range codeBlocks(t, "docs/storage.md", "sql") {
		if got := a.stockSQL(query); !strings.Contains(got, wants[i]) {
			t.Errorf("%s gives\n%s\nwant %s", query, got, wants[i])
		}
	}
}

func TestManual_LinksLeadSomewhere(t *testing.T) {
	var pages []string
	for _, pattern := range []string{"../*.md", "../*/*.md", "../*/*/README.md"} {
		found, _ := filepath.Glob(pattern)
		pages = append(pages, found...)
	}
	link := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, match[1])
			}
		}
	}
}
