package tokenuse

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/diagnose/content"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// stride is the most calls in a row whose prompts are worked out from a later one's.
const stride = 32

// call is a step whose usage counts.
type call struct {
	*model.Step
	at time.Time
	// previous is the call before it by the same agent and model, or nil.
	previous *call
	sent
	// factor turns its blocks' estimates into reported tokens, and uncaptured is the tokens that they leave unexplained.
	factor, uncaptured float64
	rates              rates
}

// sent is what a call's content and attributes show.
type sent struct {
	// blocks is nil if the input is not on record.
	blocks []*block
	// reply is what the model answered, which its next prompt repeats.
	reply                  []*block
	provider, requestModel string
	// cacheUnknown is set if the client is known to drop the count of cached tokens.
	cacheUnknown bool
}

// thread is shared by the calls that can continue each other.
type thread struct{ agent, model string }

func (c *call) thread() thread { return thread{c.Agent, c.Model} }

func (c *call) input() float64 { return float64(c.Usage.InputTokens) }

// reader reads the calls of one run.
type reader struct {
	db  query.Reader
	run *model.RunDetail
	// bytes counts the content that was read.
	bytes int
}

// calls gives the run's calls in order, with their prompts.
func (r *reader) calls(ctx context.Context) (calls []*call, err error) {
	threads := map[thread][]*call{}
	for i := range r.run.Timeline {
		s := &r.run.Timeline[i]
		if s.Counted != model.CountedYes || s.Usage == nil || s.Usage.TotalTokens == 0 {
			continue
		}
		c := &call{Step: s, at: r.run.StartedAt.Add(time.Duration(s.StartMS * float64(time.Millisecond)))}
		calls = append(calls, c)
		if s.Kind != model.KindLLM {
			continue // Its usage is that of calls which left no step, or of an embedding.
		}
		if earlier := threads[c.thread()]; len(earlier) > 0 {
			c.previous = earlier[len(earlier)-1]
		}
		threads[c.thread()] = append(threads[c.thread()], c)
	}
	for _, calls := range threads {
		if err := r.readThread(ctx, calls); err != nil {
			return nil, err
		}
		for _, c := range calls[1:] {
			c.complete()
		}
	}
	return calls, nil
}

// readThread reads as few calls as it can, since each repeats all before it.
// Where a later prompt is an earlier one and a turn for each call between them, it holds their prompts too.
func (r *reader) readThread(ctx context.Context, calls []*call) error {
	if err := r.read(ctx, calls[:1]); err != nil {
		return err
	}
	for from := 0; from < len(calls)-1; from += stride {
		stretch := calls[from:min(from+stride+1, len(calls))]
		last := len(stretch) - 1
		if err := r.read(ctx, stretch[last:]); err != nil {
			return err
		}
		if infer(stretch) {
			continue
		}
		if err := r.read(ctx, stretch[1:last]); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) read(ctx context.Context, calls []*call) error {
	indexes := make([]int, len(calls))
	for i, c := range calls {
		indexes[i] = c.Index
	}
	return content.Each(ctx, r.db, r.run, indexes, func(s *model.Step) {
		r.bytes += len(s.Input) + len(s.Attributes)
		var found sent
		for key, value := range gjson.Parse(string(s.Attributes)).ForEach {
			switch key.Str {
			case attr.Provider:
				found.provider = strings.Clone(value.Str)
			case attr.RequestModel:
				found.requestModel = strings.Clone(value.Str)
			case attr.CacheUnknown:
				found.cacheUnknown = value.Bool()
			}
		}
		found.blocks, found.reply = readPrompt(s), readMessage(gjson.Get(string(s.Output), "0"))
		calls[slices.Index(indexes, s.Index)].sent = found
	})
}

// infer fills in the calls between the first and the last of a stretch, if those two and the counts show that the prompt only grew.
func infer(stretch []*call) bool {
	first, last := stretch[0], stretch[len(stretch)-1]
	growing := slices.IsSortedFunc(stretch, func(a, b *call) int { return cmp.Compare(a.input(), b.input()) })
	if !growing || len(first.blocks) == 0 || sharedStart(first.blocks, last.blocks) < len(first.blocks) {
		return false
	}
	// Each call's prompt ends where its own reply begins.
	var ends []int
	for i := len(first.blocks); i < len(last.blocks); i++ {
		if last.blocks[i].byModel && !last.blocks[i-1].byModel {
			ends = append(ends, i)
		}
	}
	if len(ends) != len(stretch)-1 || ends[0] != len(first.blocks) {
		return false
	}
	for i, c := range stretch[1 : len(stretch)-1] {
		c.sent = last.sent
		c.blocks, c.reply = slices.Clip(last.blocks[:ends[i+1]]), nil
	}
	return true
}

// complete puts the history back into a prompt that records only what is new in it, as in a coding agent's
// session file, or where the provider keeps the conversation. Such a prompt answers a call of a tool that it does not hold.
func (c *call) complete() {
	start := slices.IndexFunc(c.blocks, func(b *block) bool { return b.part != Definitions && b.part != System })
	p := c.previous
	// A count that fell shows that the history was compacted, and what became of it is not known.
	if start >= 0 && c.blocks[start].part == Results && len(p.blocks) > 0 && c.input() >= p.input() {
		c.blocks = append(append(p.blocks, p.reply...), c.blocks[start:]...)
	}
}

const (
	// minFactor and maxFactor bound how far a tokenizer is taken to differ from the estimates.
	minFactor, maxFactor = 0.7, 1.6
	// slack is how far above its estimate a prompt may be, and still count as captured whole.
	slack = 1.15
	// telling is the growth, in tokens, from which a tokenizer's factor is believed.
	telling = 200
)

// calibrate sets each call's factor and uncaptured. What a client does not capture, such as tool definitions, is much
// the same in each call, so the growth from one call to the next shows the tokenizer alone.
func calibrate(calls []*call) {
	type growth struct{ estimated, reported float64 }
	grown := map[string]growth{}
	for _, c := range calls {
		if p := c.previous; p != nil && len(p.blocks) > 0 && sharedStart(p.blocks, c.blocks) == len(p.blocks) {
			g := grown[c.Model]
			grown[c.Model] = growth{g.estimated + tokensIn(c.blocks[len(p.blocks):]), g.reported + c.input() - p.input()}
		}
	}
	for _, c := range calls {
		estimated := tokensIn(c.blocks)
		if estimated == 0 {
			c.uncaptured = c.input()
			continue
		}
		c.factor = 1
		if g := grown[c.Model]; g.estimated >= telling {
			c.factor = min(max(g.reported/g.estimated, minFactor), maxFactor)
		}
		// Providers wrap definitions in words of their own.
		most := c.factor * slack
		if c.blocks[0].part == Definitions {
			most = max(most, maxFactor)
		}
		if whole := c.input() / estimated; whole <= most {
			c.factor = whole
		} else {
			c.uncaptured = c.input() - estimated*c.factor
		}
	}
}
