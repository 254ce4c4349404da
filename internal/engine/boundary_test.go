package engine_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// A surface that reached into the store would work on that engine alone.
func TestNoOtherPackageImportsTheStore(t *testing.T) {
	const module = "github.com/agentcol/agentcol/"
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	var importers []string
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); slices.Contains(fields[1:], module+"internal/store") {
			importers = append(importers, strings.TrimPrefix(fields[0], module))
		}
	}
	if want := []string{"internal/engine"}; !slices.Equal(importers, want) {
		t.Errorf("internal/store is imported by %q, want only %q", importers, want)
	}
}
