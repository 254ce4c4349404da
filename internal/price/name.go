package price

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// lazy compiles a pattern at its first use, so that starting costs nothing.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// packaging is what a host adds to a name: Bedrock's region, vendor and
	// revision, and Claude Code's mark for a long context window.
	packaging = lazy(`^((us|eu|apac|jp|au|global|us-gov)[.-])?(anthropic|amazon|openai)[.-]|-v\d+:\d+$|\[1m\]$`)
	// snapshot is a suffix that picks a release of a model and not another
	// model. Words such as -mini or -pro are never cut.
	snapshot    = lazy(`[-@.](20\d{6}|20\d\d-\d\d-\d\d|latest|00\d|0|v1)$`)
	compactDate = lazy(`-(20\d\d)(0[1-9]|1[0-2])([0-3]\d)\b`)
	// bedrockID is vendor.model, with or without a region in front.
	bedrockID = lazy(`(^|/)((us|eu|apac|jp|au|ca|in|global|us-gov)\.)?[a-z]+\d*\.[a-z][a-z0-9]*[-.][^/]*\d[^/]*$`)
)

func lower(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// fold evens out the spellings of a version: claude-haiku-4.5 is claude-haiku-4-5.
func fold(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(lower(name), ".", "-"), "@", "-")
}

func lastWord(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }

// stems gives a name, then that name without its path, its packaging and its snapshot.
func stems(name string) []string {
	bare := packaging().ReplaceAllString(lastWord(name), "")
	return []string{name, lastWord(name), bare, snapshot().ReplaceAllString(bare, "")}
}

// spellings lists the names under which a list may have a model, most exact first.
func spellings(name string) []string {
	name = strings.TrimSuffix(name, "[1m]")
	// A router puts one word in front of a host's own name, which may have a path too.
	_, routed, _ := strings.Cut(name, "/")
	var all []string
	for _, stem := range slices.Insert(stems(name), 1, routed) {
		for _, s := range []string{stem, compactDate().ReplaceAllString(stem, "-$1-$2-$3")} {
			if s != "" && !slices.Contains(all, s) {
				all = append(all, s)
			}
		}
	}
	return all
}

// prefix gives the word before a name's first slash, where LiteLLM puts the host.
func prefix(name string) string {
	if word, _, found := strings.Cut(name, "/"); found {
		return word
	}
	return ""
}

// family gives a provider's name without its API, as in the AI SDK's "openai.chat".
func family(provider string) string {
	word, _, _ := strings.Cut(provider, ".")
	return word
}

// squash evens out the spellings of a provider: x_ai is x-ai, and togetherai is together.
func squash(provider string) string {
	return strings.TrimSuffix(strings.ReplaceAll(strings.ReplaceAll(provider, "_", ""), "-", ""), "ai")
}
