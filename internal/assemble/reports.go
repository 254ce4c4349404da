package assemble

import (
	"cmp"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// mergeReports makes one step of the records that report one call.
func mergeReports(r *Result, steps []*Step) []*Step {
	steps = r.mergeNested(steps)
	if !slices.ContainsFunc(steps, func(s *Step) bool { return s.Source != steps[0].Source }) {
		return steps
	}
	filed := slices.ContainsFunc(steps, func(s *Step) bool { return isFiled(s.Facts) })
	for _, rule := range pairRules {
		if filed || !rule.filed {
			steps = r.mergePairs(steps, rule)
		}
	}
	breakCycles(steps)
	return steps
}

// breakCycles cuts each cycle of parents at its earliest step.
func breakCycles(steps []*Step) {
	for _, s := range steps {
		s.mark = 0
	}
	for i, s := range steps {
		walk := i + 1
		for s != nil && s.mark == 0 {
			s.mark, s = walk, s.parent
		}
		if s == nil || s.mark != walk {
			continue
		}
		earliest := s
		for on := s.parent; on != s; on = on.parent {
			if compareRecords(on.Facts, earliest.Facts) < 0 {
				earliest = on
			}
		}
		earliest.parent = nil
	}
}

// mergeNested handles a call inside a call of the same kind. One inside one is
// the same call, seen by two instrumentations. Several inside one are the real
// calls, such as retries, and the outer span is their wrapper.
func (r *Result) mergeNested(steps []*Step) []*Step {
	var inner map[*Step][]*Step
	var above map[*Step]*Step
	for _, s := range steps {
		if s.parent == nil || (s.Kind != model.KindLLM && s.Kind != model.KindTool) {
			continue
		}
		outer := s.parent
		if isPlumbing(outer) && outer.parent != nil {
			if above == nil {
				above = map[*Step]*Step{}
			}
			outer = abovePlumbing(outer, above)
		}
		if outer == nil || outer.Kind != s.Kind || (s.Kind == model.KindTool && !sameTool(s, outer)) {
			continue
		}
		if s.Tally == record.TallyRunning && outer.Tally == record.TallyRunning {
			continue // Each round of a streamed tool loop is within the one before.
		}
		if inner == nil {
			inner = map[*Step][]*Step{}
		}
		inner[outer] = append(inner[outer], s)
	}
	if inner == nil {
		return steps
	}
	for _, outer := range steps {
		calls := inner[outer]
		if outer.into != nil || len(calls) == 0 {
			continue
		}
		// A log record of the outer span's own call is not one more call inside it.
		if len(calls) == 2 && calls[0].Has(record.Log) != calls[1].Has(record.Log) {
			log := slices.IndexFunc(calls, func(s *Step) bool { return s.Has(record.Log) })
			r.merge(outer, calls[log], false)
			calls = calls[1-log:][:1]
		}
		for len(calls) == 1 && calls[0].into == nil {
			r.merge(outer, calls[0], !outer.Has(record.Preferred) || calls[0].Has(record.Preferred))
			calls = inner[calls[0]]
		}
		outer.wrapper = len(calls) > 1
	}
	return dropMerged(steps)
}

func isPlumbing(s *Step) bool { return s.Kind == "" || s.Kind == model.KindOther }

// abovePlumbing is the nearest ancestor that is not plumbing, or nil.
func abovePlumbing(s *Step, known map[*Step]*Step) *Step {
	var path []*Step
	for s != nil && isPlumbing(s) {
		if found, ok := known[s]; ok {
			s = found
			break
		}
		path, s = append(path, s), s.parent
	}
	for _, on := range path {
		known[on] = s
	}
	return s
}

func sameTool(a, b *Step) bool {
	if a.Call != 0 && b.Call != 0 {
		return a.Call == b.Call
	}
	// One instrumentation nests a tool in itself when the tool recurses, or across MCP's client and server.
	return a.StepName() == b.StepName() && (a.Source != b.Source || (a.EventType == "" && (a.Args == b.Args || a.Args == 0 || b.Args == 0)))
}

// merge makes other a second report of s, which keeps its place and times.
// Where both have usage, otherWins says whose counts.
func (r *Result) merge(s, other *Step, otherWins bool) {
	f := s.edit()
	if otherWins && other.Has(record.HasUsage) {
		f.Model = cmp.Or(other.Model, f.Model)
		if !sameTokens(f.Usage, other.Usage) || !moreDetailed(f.Usage, other.Usage) {
			dropCostFor(f, other.Usage)
			f.Usage = other.Usage
		}
		if f.Tally != record.TallyReplayed {
			f.Tally = other.Tally
		}
	}
	if (other.Has(record.Preferred) && other.Status != "") || (f.Status == "" && !f.Has(record.Preferred)) {
		if f.Status != other.Status || len(other.Note) > len(f.Note) {
			f.Note = cmp.Or(other.Note, f.Note)
		}
		f.Status = other.Status
	}
	s.absorb(other)
	s.reports++
	const fromLog = record.Log | record.BuiltFromLogs | record.Filed
	r.doubled = r.doubled || (s.Kind == model.KindLLM && s.Source != other.Source && !s.Status.Failed() && !s.Has(fromLog) && !other.Has(fromLog))
}

// pairRule says when steps of one kind from different instrumentations are one call.
type pairRule struct {
	// key is the same for two reports of a call, and 0 where the rule does not apply.
	key func(*Step) uint64
	// slack is how far apart in time they may be.
	slack time.Duration
	// filed keeps the rule to pairs of which one is from a session file.
	filed bool
}

var pairRules = []pairRule{
	{key: func(s *Step) uint64 { return uint64(s.Call) }, slack: 24 * time.Hour},
	// Log events give times in whole milliseconds, taken a little after the span's.
	{key: func(s *Step) uint64 { return uint64(s.CallKey) }, slack: 25 * time.Millisecond},
	{key: func(s *Step) uint64 {
		if s.Kind != model.KindLLM {
			return 0
		}
		if s.Status.Failed() && !s.Has(record.HasUsage) {
			return xxhash.Sum64String(s.Model) // A failed request has nothing else.
		}
		return uint64(s.Usage.Input)<<24 ^ uint64(s.Usage.Output)
	}},
	// A file's times are those of its writing, and its output count may be from the start of the stream.
	{key: func(s *Step) uint64 { return uint64(s.Usage.Input) }, slack: 24 * time.Hour, filed: true},
	{key: func(s *Step) uint64 { return uint64(s.CallKey) }, slack: 2 * time.Second, filed: true},
}

// mergePairs pairs each step with the nearest earlier one that the rule allows.
func (r *Result) mergePairs(steps []*Step, rule pairRule) []*Step {
	// window bounds the candidates per key, and so the parallel calls that can be told apart.
	const window = 32
	type group struct {
		kind model.Kind
		key  uint64
	}
	earlier := map[group][]*Step{}
	for _, s := range steps {
		g := group{s.Kind, rule.key(s)}
		if g.key == 0 || s.wrapper {
			continue
		}
		candidates := earlier[g]
		candidates = candidates[max(0, len(candidates)-window):]
		best := -1
		for i, c := range candidates {
			if rule.filed && !isFiled(c.Facts) && !isFiled(s.Facts) {
				continue
			}
			if s.Start <= c.End+int64(rule.slack) && canBeOneCall(c, s) && (best < 0 || distance(c, s) < distance(candidates[best], s)) {
				best = i
			}
		}
		if best < 0 {
			earlier[g] = append(candidates, s)
			continue
		}
		keep, other := candidates[best], s
		if standing(other) > standing(keep) {
			keep, other = other, keep
		}
		r.merge(keep, other, betterUsage(other, keep))
		candidates[best] = keep
	}
	return dropMerged(steps)
}

func canBeOneCall(a, b *Step) bool {
	// Equal usage is no evidence against ids that differ.
	if a.Call != 0 && b.Call != 0 && a.Call != b.Call {
		return false
	}
	return !slices.ContainsFunc(a.Parts, func(p *record.Facts) bool {
		return p.Role != record.RoleContent && slices.ContainsFunc(b.Parts, func(q *record.Facts) bool { return p.Source == q.Source })
	})
}

func distance(a, b *Step) int64 { return max(a.End-b.End, b.End-a.End) }

// standing ranks how well a report fits into the run's tree.
func standing(s *Step) (rank int) {
	if isFiled(s.Facts) {
		rank += 4
	}
	if !s.Has(record.Log | record.BuiltFromLogs) {
		rank += 2
	}
	if s.parent != nil {
		rank++
	}
	return rank
}

// betterUsage reports whether a's usage is to be believed over b's. The larger
// count is the one that includes cached or reasoning tokens.
func betterUsage(a, b *Step) bool {
	if a.Has(record.Preferred) != b.Has(record.Preferred) {
		return a.Has(record.Preferred)
	}
	x, y := a.Usage, b.Usage
	return cmp.Or(cmp.Compare(x.Input+x.Output, y.Input+y.Output), cmp.Compare(x.CacheRead+x.CacheWrite, y.CacheRead+y.CacheWrite)) > 0
}
