package assemble

import (
	"cmp"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

func isFiled(f *record.Facts) bool { return f.Has(record.Filed) }

// latestRevisions keeps one record of each step of a session file, which may have
// been read while it grew, and in copies. It leaves out an end that the turn went on after.
func latestRevisions(records []*record.Facts) []*record.Facts {
	if !slices.ContainsFunc(records, isFiled) {
		return records
	}
	best := make(map[uint64]*record.Facts, len(records))
	for _, f := range records {
		if other := best[f.Span]; isFiled(f) && (other == nil || compareRevisions(f, other) > 0) {
			best[f.Span] = f
		}
	}
	// goingAt holds, for each turn, the latest time at which it is known not to have been over.
	goingAt := map[uint64]int64{}
	for _, f := range best {
		if f.Kind == model.KindLLM {
			goingAt[f.Parent] = max(goingAt[f.Parent], f.End-1)
		} else if f.Status == model.StatusRunning {
			goingAt[f.Parent] = max(goingAt[f.Parent], f.Start)
		}
	}
	return slices.DeleteFunc(slices.Clone(records), func(f *record.Facts) bool {
		return isFiled(f) && (best[f.Span] != f || f.Role == record.RoleEnd && f.Status == "" && f.End <= goingAt[f.Parent])
	})
}

// compareRevisions ranks the records of one step. A sub-agent may be given a copy of its parent's
// messages, and a copy may be dated afresh. Of two that nothing tells apart, the one that was stored first stays.
func compareRevisions(a, b *record.Facts) int {
	if (a.Agent == "") != (b.Agent == "") {
		return cmp.Compare(len(b.Agent), len(a.Agent))
	}
	return cmp.Or(cmp.Compare(a.Revision, b.Revision), cmp.Compare(b.Start, a.Start), cmp.Compare(b.Seq, a.Seq))
}

// handOver is how long after a tool call's end the sub-agent that it set going may start.
const handOver = int64(2 * time.Second)

// nestSubagents puts each sub-agent of a session file below the tool call that names it. Failing that,
// it goes below the first that was handing work to an unnamed one at the time. The steps are in time order.
func nestSubagents(steps []*Step) {
	var named map[string]*Step
	var unnamed []*Step
	for _, s := range steps {
		if s.Delegate == attr.AnyAgent {
			unnamed = append(unnamed, s)
		} else if s.Delegate != "" && named[s.Delegate] == nil {
			if named == nil {
				named = map[string]*Step{}
			}
			named[s.Delegate] = s
		}
	}
	for _, s := range steps {
		if s.Within == "" || s.parent != nil {
			continue
		}
		s.parent = named[s.Session]
		if s.parent != nil {
			continue
		}
		for len(unnamed) > 0 && unnamed[0].Status != model.StatusRunning && unnamed[0].End+handOver < s.Start {
			unnamed = unnamed[1:]
		}
		if len(unnamed) > 0 && unnamed[0].Start <= s.Start {
			s.parent, unnamed = unnamed[0], unnamed[1:]
		}
	}
}
