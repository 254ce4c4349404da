package assemble

import (
	"cmp"
	"slices"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// compareRecords orders by time, a container before what it contains.
func compareRecords(a, b *record.Facts) int {
	if a.Start != b.Start {
		return cmp.Compare(a.Start, b.Start)
	}
	if a.Has(record.HasStepIndex) && b.Has(record.HasStepIndex) && a.StepIndex != b.StepIndex {
		return cmp.Compare(a.StepIndex, b.StepIndex)
	}
	if a.EventType != "" && b.EventType != "" && a.End == b.End || a.Has(record.Log) && b.Has(record.Log) {
		// Events and log records of one instant have only the order they were written in.
		return cmp.Compare(a.Seq, b.Seq)
	}
	if (a.Start == a.End) != (b.Start == b.End) {
		return cmp.Compare(a.End, b.End) // An instant comes before what starts at it.
	}
	return cmp.Or(cmp.Compare(b.End, a.End), cmp.Compare(a.Key, b.Key))
}

func sortSteps(steps []*Step) {
	slices.SortFunc(steps, func(a, b *Step) int { return compareRecords(a.Facts, b.Facts) })
}

// collect makes a step of each record that can be one, completes it from the
// records that only add to it, and links it to its parent. The steps are in time order.
func (r *Result) collect(records []*record.Facts) []*Step {
	all := make([]Step, len(records))
	steps := make([]*Step, 0, len(records))
	var announced, content []*Step
	for i, f := range records {
		s := all[i].init(f)
		if isFiled(f) {
			s.edit().Key = int64(f.Span) // The step keeps its id from one revision to the next.
		}
		if f.Role != record.RoleRoot {
			r.lastSeq = max(r.lastSeq, f.Seq)
		}
		switch {
		case f.Role == record.RoleRoot:
			if r.madeRoot == nil || r.madeRoot.Seq < f.Seq {
				r.madeRoot = f
			}
		case f.Role == record.RoleStart:
			r.starts = append(r.starts, s)
			r.Announced = r.Announced || f.Turn == record.TurnNone && !isFiled(f)
		case f.Role == record.RoleEnd:
			r.ends = append(r.ends, s)
		case f.Role == record.RoleAnnounce:
			announced = append(announced, s)
		case f.Role == record.RoleContent:
			content = append(content, s)
		case f.CanBeStep():
			steps = append(steps, s)
		}
	}
	steps = dropCopies(steps)
	sortSteps(steps)
	byID := make(map[uint64]*Step, len(steps))
	for _, s := range slices.Backward(steps) {
		byID[s.ID()] = s
	}
	delete(byID, 0)

	sortSteps(announced)
	for _, a := range announced {
		if s := byID[a.ID()]; s != nil {
			s.complete(a)
			continue
		}
		a.edit().Status = model.StatusRunning
		a.Key = int64(a.Span)
		byID[a.ID()], steps = a, append(steps, a)
	}
	sortSteps(content)
	for _, c := range content {
		if s := byID[c.ParentID()]; s != nil {
			s.addContent(c.Facts)
		}
	}
	for _, s := range steps {
		s.parent = byID[s.ParentID()]
	}
	nestSubagents(steps)
	breakCycles(steps)
	if r.layOutEstimated(steps) || len(announced) > 0 {
		sortSteps(steps)
	}
	sortSteps(r.starts)
	sortSteps(r.ends)
	r.findRestart(steps)
	steps = joinRequests(steps)
	closeOpenStarts(r.starts, steps)
	return steps
}

// complete adds what the step's announcement said.
func (s *Step) complete(announcement *Step) {
	s.absorb(announcement)
	if s.duration() == 0 && announcement.Start < s.Start {
		s.Start = announcement.Start
	}
	// The step keeps the id it had while it ran.
	s.Key = int64(announcement.Span)
	s.Parent = cmp.Or(announcement.Parent, s.Parent)
	if s.Name == "" || s.Name == s.EventType {
		s.Name = announcement.Name
	}
	if s.SpanName == s.EventType {
		s.SpanName = announcement.SpanName
	}
	s.priceBy(announcement.Rates)
}

func (s *Step) addContent(part *record.Facts) {
	f := s.edit()
	s.Parts = append(s.Parts, part)
	f.Flags |= part.Flags & (record.HasInput | record.HasOutput | record.AsksForTools)
	f.Secrets = cmp.Or(f.Secrets, part.Secrets)
	if len(f.Asks) == 0 {
		f.Asks = part.Asks
	}
	if part.Has(record.HasInput) && len(part.Replies) == 0 {
		f.Replies = nil // Those so far were history: another message follows them.
	}
	f.Replies = append(slices.Clip(f.Replies), part.Replies...)
}

// absorb makes other a part of s, and takes from it what s lacks.
func (s *Step) absorb(other *Step) {
	f, o := s.edit(), other.Facts
	other.into = s
	s.Parts = append(s.Parts, other.Parts...)
	s.reports += other.reports
	if !f.Has(record.HasUsage) && o.Has(record.HasUsage) {
		f.Flags &^= costFlags
		f.Usage, f.Tally = o.Usage, o.Tally
	}
	if sameTokens(f.Usage, o.Usage) && moreDetailed(o.Usage, f.Usage) {
		dropCostFor(f, o.Usage)
		f.Usage = o.Usage
	}
	if o.Tally == record.TallyReplayed {
		f.Tally = o.Tally
	}
	takeBetterCost(f, o)
	if !f.Has(record.HasStepIndex) {
		f.StepIndex = o.StepIndex
	}
	if !f.Has(record.HasCount) {
		f.Count = o.Count
	}
	f.Flags |= o.Flags & (record.HasUsage | record.HasInput | record.HasOutput | record.AsksForTools |
		record.HasStepIndex | record.HasCount | record.Streamed | record.HiddenError | record.Incomplete)
	f.Model, f.Finish, f.Note = cmp.Or(f.Model, o.Model), cmp.Or(f.Finish, o.Finish), cmp.Or(f.Note, o.Note)
	f.Agent, f.Secrets = cmp.Or(f.Agent, o.Agent), cmp.Or(f.Secrets, o.Secrets)
	f.Call, f.CallKey, f.Args, f.Result = cmp.Or(f.Call, o.Call), cmp.Or(f.CallKey, o.CallKey), cmp.Or(f.Args, o.Args), cmp.Or(f.Result, o.Result)
	if len(f.Asks) == 0 {
		f.Asks = o.Asks
	}
	if len(f.Replies) == 0 {
		f.Replies = o.Replies
	}
}

// moreDetailed reports whether a tells of cached or reasoning tokens that b does not, and lacks none that b has.
func moreDetailed(a, b record.Usage) bool {
	return a != b && a.CacheRead >= b.CacheRead && a.CacheWrite >= b.CacheWrite && a.Reasoning >= b.Reasoning
}

// allIndexed reports whether the client numbered all of these steps.
func allIndexed(steps []*Step) bool {
	return !slices.ContainsFunc(steps, func(s *Step) bool {
		return !s.Has(record.HasStepIndex) && s.Role != record.RoleStart && s.Role != record.RoleEnd
	})
}

// joinRequests joins each request to the answer that follows it in its session. One that is
// followed by another request got none, and stays a step.
func joinRequests(steps []*Step) []*Step {
	requests := map[string]*Step{}
	for _, s := range steps {
		switch request := requests[s.Session]; {
		case s.Role == record.RoleRequest:
			requests[s.Session] = s
		case request != nil && s.Kind == request.Kind && !isFiled(s.Facts):
			s.absorb(request)
			s.Start = request.Start
			delete(requests, s.Session)
		}
	}
	return dropMerged(steps)
}

// dropMerged removes the steps that became parts of others, and gives their children to those.
func dropMerged(steps []*Step) []*Step {
	kept := slices.DeleteFunc(steps, func(s *Step) bool { return s.into != nil })
	if len(kept) == len(steps) {
		return kept
	}
	for _, s := range kept {
		for s.parent != nil && s.parent.into != nil {
			s.parent = s.parent.into
		}
	}
	sortSteps(kept)
	return kept
}

// closeOpenStarts starts each step that has only an end where the one before it ended.
func closeOpenStarts(starts, steps []*Step) {
	if !slices.ContainsFunc(steps, func(s *Step) bool { return s.Has(record.OpenStart) }) {
		return
	}
	var ends []int64
	for _, s := range slices.Concat(starts, steps) {
		// A span that reports the same wait ends at about the same time, and is not what came before it.
		if s.Has(record.OpenStart|record.BuiltFromLogs) || (s.Kind != "" && s.Kind != model.KindReview) {
			ends = append(ends, s.End)
		}
	}
	slices.Sort(ends)
	for _, s := range steps {
		if i, _ := slices.BinarySearch(ends, s.End); s.Has(record.OpenStart) && i > 0 {
			s.edit().Start = ends[i-1]
		}
	}
	sortSteps(steps)
}
