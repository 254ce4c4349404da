package tokenuse

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
	"github.com/agentcol/agentcol/internal/toolcall"
)

const (
	// largeResult is the tokens from which a result is worth trimming, and resends how often it must come back.
	largeResult, resends = 500, 2
	// cacheable is the shortest start that OpenAI and most of Anthropic's models cache, and cacheLife how long they surely keep it.
	cacheable, cacheLife = 1024, 5 * time.Minute
	// keptHistory is how much of a conversation, the latest, is taken to be needed word for word.
	keptHistory = 32_000
)

// amount is some tokens, and their cost where that is known.
type amount struct {
	tokens, usd float64
	priced      bool
}

func (a *amount) add(b amount) {
	a.tokens, a.usd, a.priced = a.tokens+b.tokens, a.usd+b.usd, a.priced || b.priced
}

type topic struct {
	kind    Kind
	subject string
}

// finding is one case of a saving.
type finding struct {
	topic
	amount
	step *model.Step
	what string
}

var fixes = map[Kind]string{
	LargeResult:    "Have the tool return only the fields or rows that are needed, or replace its result with a summary once it has been used.",
	ChangingPrefix: "Keep the start of the prompt the same from call to call: put what changes after the history, and trim the history rarely, in large steps.",
	UnusedCache:    "Turn on the provider's prompt cache. Anthropic's needs cache_control in the request. If it is on, have the client report cached tokens: the cost shown is then too high.",
	UnusedTools:    "Offer only the tools that the task can need, or let the model load the others on demand.",
	LongHistory:    "Summarise the older turns from time to time, or hand long side tasks to a sub-agent.",
}

func about(tokens float64) string { return "about " + humanize.Comma(int64(tokens+0.5)) + " tokens" }

// result follows one tool result through the calls that carry it.
type result struct {
	tool string
	// step is the tool's, or else that of the first call to carry the result.
	step  *model.Step
	size  float64
	sends int
	// resent leaves out the first time, when the model needed it.
	resent amount
}

func (r *result) finding() (finding, bool) {
	from := "a tool"
	if r.tool != "" {
		from = term.Line(r.tool, 60)
	}
	what := fmt.Sprintf("A result of %s, %s, was sent %d times.", from, about(r.size), r.sends)
	return finding{topic{LargeResult, r.tool}, r.resent, r.step, what}, r.size >= largeResult && r.sends > resends
}

// cacheFinding compares a call with an earlier one, whose prompt a cache could have held.
func cacheFinding(earlier, c *call) (finding, bool) {
	cheaper := !c.rates.known || c.rates.read < c.rates.fresh
	if len(earlier.blocks) == 0 || len(c.blocks) == 0 || !cheaper || c.at.Sub(earlier.at).Abs() > cacheLife {
		return finding{}, false
	}
	// missed is what a cache would have saved, had it held the first tokens of the prompt.
	missed := func(tokens float64) amount {
		read := float64(c.Usage.CacheReadTokens)
		if tokens < cacheable || read > tokens/2 {
			return amount{}
		}
		// What is new must be written to the cache, which may cost extra.
		premium := max(0, c.rates.write-c.rates.unread) * max(0, c.input()-tokens)
		return amount{tokens - read, c.cost(read, tokens) - (tokens-read)*c.rates.read - premium, c.rates.known}
	}
	n := sharedStart(earlier.blocks, c.blocks)
	start := tokensIn(c.blocks[:n]) * c.factor
	if n > 0 {
		start += min(c.uncaptured, earlier.uncaptured)
	}
	if n < len(earlier.blocks) && n < len(c.blocks) {
		// The prompt is another one altogether unless most of what follows the change is as before.
		stranded, rest := repeated(earlier.blocks[n:], c.blocks[n:])*c.factor, tokensIn(earlier.blocks[n:])*c.factor
		if lost := missed(start + stranded); stranded >= cacheable && stranded > rest/2 && lost.tokens > 0 {
			return finding{topic{ChangingPrefix, string(c.blocks[n].part)}, lost, c.Step, describeChange(earlier.blocks[n], c.blocks[n], stranded)}, true
		}
	}
	lost := missed(start)
	what := fmt.Sprintf("A call began with %s that an earlier one had just sent, and reported %s as read from the cache.", about(start), humanize.Comma(c.Usage.CacheReadTokens))
	return finding{topic{UnusedCache, c.Model}, lost, c.Step, what}, lost.tokens > 0 && !c.cacheUnknown
}

// repeated estimates the tokens of after that are also in before, wherever they stand.
func repeated(before, after []*block) (tokens float64) {
	known := make(map[uint64]bool, len(before))
	for _, b := range before {
		known[b.hash] = true
	}
	for _, b := range after {
		if known[b.hash] {
			tokens += b.tokens
		}
	}
	if old, changed := before[0].text, after[0].text; old != "" && changed != "" && !known[after[0].hash] {
		tokens += after[0].tokens * sharedLines(old, changed)
	}
	return tokens
}

// sharedLines gives the share of b, by length, that is in sentences or lines which a has too.
func sharedLines(a, b string) float64 {
	isEnd := func(r rune) bool { return r == '\n' || r == '.' || r == '。' }
	known := map[string]bool{}
	for line := range strings.FieldsFuncSeq(a, isEnd) {
		known[line] = true
	}
	shared := 0
	for line := range strings.FieldsFuncSeq(b, isEnd) {
		if known[line] {
			shared += len(line)
		}
	}
	return float64(shared) / float64(len(b))
}

func describeChange(before, after *block, stranded float64) string {
	var change string
	switch {
	case before.part == Definitions || after.part == Definitions:
		change = "The tools on offer change between calls"
	case before.part == System && after.part == System:
		a, b := toolcall.Excerpts(before.text, after.text)
		change = fmt.Sprintf("The system prompt changes between calls (“%s”, then “%s”)", term.Line(a, 70), term.Line(b, 70))
	default:
		change = "Earlier messages are changed or dropped between calls"
	}
	return fmt.Sprintf("%s, so that no cache can hold the %s that stay the same.", change, strings.TrimPrefix(about(stranded), "about "))
}
