package dialect

import (
	"strings"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// Counter is one of the counts in a Usage.
type Counter uint8

// The counters.
const (
	InputTokens Counter = iota
	OutputTokens
	CacheReadTokens
	CacheWriteTokens
	ReasoningTokens
	TotalTokens
	counters
)

var counterFields = [counters]field{fInputTokens, fOutputTokens, fCacheRead, fCacheWrite, fReasoning, fTotalTokens}

// Usage is the token counts of a call as a client reported them. The zero
// value reports nothing, which is not the same as 0 tokens.
type Usage struct {
	n   [counters]int64
	has [counters]bool
	// CacheOutside and ReasoningOutside say that the client's input count leaves
	// out cached tokens, and its output count reasoning.
	CacheOutside, ReasoningOutside bool
	// restIsOutput says that what the total has beyond the other counts is thinking.
	restIsOutput bool
	// doc is the usage object that the counts were read from, if there was one.
	doc gjson.Result
}

// Set records a count, if the value is one.
func (u *Usage) Set(c Counter, v pcommon.Value) {
	if n, ok := Count(v); ok {
		u.n[c], u.has[c] = n, true
	}
}

// Add raises a count, if the value is one.
func (u *Usage) Add(c Counter, v pcommon.Value) {
	if n, ok := Count(v); ok {
		u.add(c, n)
	}
}

func (u *Usage) add(c Counter, n int64) { u.n[c], u.has[c] = u.n[c]+n, true }

func (u *Usage) reported() bool {
	return u.has[InputTokens] || u.has[OutputTokens] || u.has[TotalTokens]
}

// counted reports whether the usage is more than a placeholder of zeros.
func (u *Usage) counted() bool {
	return u.n[InputTokens]+u.n[OutputTokens]+u.n[TotalTokens] > 0
}

// settle makes input include the cache, and output the reasoning. Where the
// client's convention is not known the numbers decide: a part cannot exceed its
// whole, and a total shows what its two halves left out. Settled counts stay
// as they are when settled again.
func (u *Usage) settle() {
	cache, reasoning := u.n[CacheReadTokens]+u.n[CacheWriteTokens], u.n[ReasoningTokens]
	gap := func() int64 { return u.n[TotalTokens] - u.n[InputTokens] - u.n[OutputTokens] }
	if u.has[TotalTokens] && !u.has[InputTokens] && gap() >= 0 {
		u.add(InputTokens, gap())
		u.CacheOutside = false
	}
	if cache > 0 && (u.CacheOutside || cache > u.n[InputTokens] || gap() == cache || gap() == cache+reasoning) {
		u.add(InputTokens, cache)
	}
	if reasoning > 0 && (u.ReasoningOutside || reasoning > u.n[OutputTokens] || gap() == reasoning) {
		u.add(OutputTokens, reasoning)
	}
	if gap() > 0 && (u.restIsOutput || !u.has[OutputTokens]) {
		u.add(OutputTokens, gap())
	}
	u.CacheOutside, u.ReasoningOutside = false, false
}

// Write settles the counts and stores them under our names. A client's
// different value under one of those names is kept too.
func (u *Usage) Write(attrs pcommon.Map) {
	u.settle()
	for c, f := range counterFields[:TotalTokens] {
		if !u.has[c] {
			continue
		}
		name := f.name()
		old := Get(attrs, name)
		present := !blank(old)
		n, valid := Count(old)
		switch {
		case !present && u.n[c] == 0 && Counter(c) > OutputTokens:
			continue
		case valid && n == u.n[c] && old.Type() == pcommon.ValueTypeInt:
			continue
		case present && (!valid || n != u.n[c]):
			keepOriginal(attrs, f)
		}
		attrs.PutInt(name, u.n[c])
	}
}

// writeUsage stores the record's usage and its cost.
func (r *Reader) writeUsage() {
	// The counts of a labelled record were settled before anything was masked.
	settled := r.labelled && r.ours(fInputTokens)
	u := r.usage
	if !u.counted() && r.has(fUsage) {
		u = parseUsage(parsePrinted(r.text(fUsage)))
	}
	if settled || !u.reported() || !u.counted() && r.has(fInputTokens) {
		u = Usage{CacheOutside: r.cacheOutside && !settled, doc: u.doc}
	}
	// A usage object comes before the client's summary of it, which may add only what the object lacks.
	summarised := !u.reported()
	for c, f := range counterFields {
		if !u.has[c] && r.has(f) && (summarised || Counter(c) != TotalTokens) {
			u.Set(Counter(c), r.value(f))
		}
	}
	// Through most libraries, and its OpenAI-compatible API, Gemini's thoughts show in the total alone.
	u.restIsOutput = u.has[TotalTokens] && strings.Contains(r.text(fModel), "gemini")
	if u.has != [counters]bool{} {
		u.Write(r.attrs)
	}
	if r.kind == model.KindLLM && !settled && r.isShort(&u) {
		r.offer(fTally, attr.TallyShort)
	}
	r.write(fTally)
	// No provider caches a shorter prompt.
	const cacheable = 1024
	r.writeFlag(fCacheUnknown, r.dropsDetails && !settled && !u.has[CacheReadTokens] && u.n[InputTokens] >= cacheable)
	r.writeFlag(fReasoningUnknown, r.dropsDetails && !settled && !u.has[ReasoningTokens] && u.n[OutputTokens] > 0)
	r.writeCost(u)
}

// isShort reports whether a model call's settled counts are evidently not all that it used.
func (r *Reader) isShort(u *Usage) bool {
	if !u.reported() {
		return false
	}
	// Clients put 0 for what a stream did not report. No prompt is empty, but an event's sender has the last word.
	noInput := u.n[InputTokens] == 0 && (!u.has[InputTokens] || !r.event)
	return noInput || u.n[TotalTokens] > u.n[InputTokens]+u.n[OutputTokens]
}
