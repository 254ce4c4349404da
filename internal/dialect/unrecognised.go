package dialect

import (
	"regexp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
)

// markUnrecognised marks a span that is no step if it looks like one, and gives the mark.
// One sure sign is enough, or two that could each be something else, such as a car's model.
func (r *Reader) markUnrecognised() string {
	if r.has(fUnrecognised) {
		return r.text(fUnrecognised)
	}
	var facts, guesses []string
	signs := 0
	for key, value := range r.attrs.All() {
		fact := r.factNamedBy(key)
		if fact == "" || slices.Contains(facts, fact) {
			continue
		}
		weight := weigh(fact, value)
		if weight == 0 {
			continue
		}
		signs, facts = signs+weight, append(facts, fact)
		if fact != anyTokens {
			guesses = append(guesses, key+" as "+fact)
		}
	}
	if signs < sureSign {
		return ""
	}
	mark := strings.Join(guesses, ", ")
	r.attrs.PutStr(attr.Unrecognised, mark)
	r.attrs.PutStr(attr.UnrecognisedScope, r.scope)
	return mark
}

const sureSign = 2

var modelFamily = regexp.MustCompile(`(?i)(^|[/.: ])(gpt-?[3-9o]|o[134]\b|claude|gemini|gemma|(meta-)?llama|mi[sx]tral|deepseek|qwen|grok|command-[ar]|nova-(micro|lite|pro)|phi-?[34]|text-embedding)`)

// weigh says how far a value shows that its attribute holds the fact that its name suggests.
func weigh(fact string, value pcommon.Value) int {
	switch fact {
	case "model":
		const longestName = 200
		if len(value.Str()) <= longestName && modelFamily.MatchString(value.Str()) {
			return sureSign
		}
	case "usage":
		if u := parseUsage(parse(Text(value))); u.reported() && strings.Contains(fold(u.doc.Raw), "token") {
			return sureSign
		}
		return 0
	case "input", "output":
		if Messages(Text(value)) != "" {
			return sureSign
		}
	default:
		if _, ok := Count(value); !ok {
			return 0
		}
		if fact != anyTokens {
			return sureSign
		}
		return 1
	}
	if value.Str() == "" {
		return 0
	}
	return 1
}

// anyTokens stands for a count of tokens that is neither input nor output, and so cannot be mapped.
const anyTokens = "tokens"

// factNamedBy gives the fact of a Mapping that an attribute's name suggests, or "".
func (r *Reader) factNamedBy(key string) string {
	const remembered, longest = 1024, 128
	fact, known := r.facts[key]
	if !known && len(key) <= longest {
		fact = guessFact(key)
		if r.facts == nil {
			r.facts = map[string]string{}
		}
		if len(r.facts) < remembered {
			r.facts[key] = fact
		}
	}
	return fact
}

var wordPattern = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

func guessFact(key string) string {
	if !containsAny(strings.ToLower(key), "tok", "model", "usage", "prompt", "completion", "messages", "llm") || strings.HasPrefix(key, "http.") {
		return ""
	}
	words := wordPattern.FindAllString(key, -1)
	for i := range words {
		words[i] = strings.ToLower(words[i])
	}
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
	}
	last := words[len(words)-1]
	switch {
	case has("tokens", "token", "tok"):
		return guessCount(key, has)
	case last == "usage":
		return "usage"
	case has("model") && (last == "model" || last == "name" || last == "id") && !has("device", "host", "cpu", "db"), last == "llm":
		return "model"
	case has("prompt", "prompts") || has("llm") && has("input", "request") || last == "messages" && !has("output"):
		return "input"
	case has("completion", "completions") || has("llm", "messages") && has("output", "response"):
		return "output"
	}
	return ""
}

func guessCount(key string, has func(...string) bool) string {
	c, isDetail := detailCounter(key)
	switch {
	case has("auth", "access", "refresh", "bucket", "ratelimit", "limit", "remaining", "expires", "max"):
		return ""
	case isDetail && !has("tokens"):
		return "" // More likely a cache of credentials.
	case isDetail:
		return map[Counter]string{CacheReadTokens: "cache_read_tokens", CacheWriteTokens: "cache_write_tokens", ReasoningTokens: "reasoning_tokens"}[c]
	case has("input", "prompt", "in"):
		return "input_tokens"
	case has("output", "completion", "out", "generated"):
		return "output_tokens"
	}
	return anyTokens
}
