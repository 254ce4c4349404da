//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/tokenuse"
)

func TestTokens_InEveryCapture(t *testing.T) {
	// These clients send no prompts, or none of the results.
	contentless, resultless := []string{"agentmaker", "codex"}, []string{"voltagent"}
	defining := []string{"gemini-cli", "genkit", "google-adk", "langfuse", "langsmith", "openai-agents", "openinference", "openllmetry-openai", "vercel"}
	dirs, _ := filepath.Glob(filepath.Join(corpusDir(t), "..", "c[ao][pr]*", "*", "expected.json"))
	if len(dirs) < 20 {
		t.Fatalf("found only %d captures", len(dirs))
	}
	for _, dir := range dirs {
		name := filepath.Base(filepath.Dir(dir))
		among := func(list []string) bool {
			return slices.ContainsFunc(list, func(start string) bool { return strings.HasPrefix(name, start) })
		}
		t.Run(name, func(t *testing.T) {
			a := newAgentcol(t)
			files, _ := filepath.Glob(filepath.Join(filepath.Dir(dir), "[0-9]*"))
			a.Run(append([]string{"import"}, files...)...)
			r, parts, sum := runJSON[tokenuse.Report](a, "tokens"), map[tokenuse.Part]bool{}, int64(0)
			for _, share := range r.Shares {
				parts[share.Part], sum = true, sum+share.Tokens
			}
			if billed := runJSON[model.Summary](a, "summary").InputTokens; sum != billed {
				t.Errorf("the shares add up to %d, and the input is %d", sum, billed)
			}
			saysSo := strings.Contains(a.Run("tokens"), "was not captured")
			if among(contentless) && (len(parts) != 1 || !parts[tokenuse.NotCaptured] || !saysSo) {
				t.Errorf("want all input not captured, got %+v", r)
			}
			if !among(contentless) && (!parts[tokenuse.History] || (!parts[tokenuse.Results] && !among(resultless)) || parts[tokenuse.Definitions] != among(defining)) {
				t.Errorf("the parts are %v", parts)
			}
		})
	}
}
