package place

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// isLone reports whether f is a model call at the top of its trace. A second
// instrumentation that misses the context makes such copies of a run's calls.
func isLone(f *record.Facts) bool {
	return f.Kind == model.KindLLM && (f.Call != 0 || isLoneLike(f)) && f.Parent == 0 && f.Turn == record.TurnNone && f.EventType == "" && !f.Has(record.Pinned)
}

// isLoneLike reports whether f, if lone, may be paired by its likeness. That is
// kept to a provider's own SDK, which traces beside every framework.
func isLoneLike(f *record.Facts) bool { return f.Has(record.Preferred) && likeness(f) != 0 }

// likeness stands for a model call in a report that has no response id: its
// service, and its usage or, if it failed, its model. It is 0 if there is neither.
func likeness(f *record.Facts) uint32 {
	sum := xxhash.Sum64String(f.Service)
	switch {
	case f.EventType != "" || f.Turn == record.TurnMember || f.Has(record.BuiltFromLogs):
		return 0
	case f.Has(record.HasUsage):
		sum += (uint64(f.Usage.Input)<<24 ^ uint64(f.Usage.Output)) * 0x9e3779b97f4a7c15
	case f.Status.Failed():
		sum += xxhash.Sum64String(f.Model)
	default:
		return 0
	}
	return uint32(sum>>32) | 1
}

// likesOf is the List of the lone calls of one likeness, since CallKey has room only for their id.
func likesOf(f *record.Facts) string { return fmt.Sprintf("\x02%x", likeness(f)) }

const callPeriod = 1 << 32

// CallKey is a model call's end, in periods of about four seconds, then its response id or else its
// likeness. With the time first, an index grows at its end. It is negative for a lone call, and 0 for none.
func CallKey(f *record.Facts) int64 {
	if f.Kind != model.KindLLM {
		return 0
	}
	id := cmp.Or(f.Call, likeness(f))
	switch {
	case id == 0:
		return 0
	case isLone(f):
		return -keyAt(f, id)
	}
	return keyAt(f, id)
}

func keyAt(f *record.Facts, id uint32) int64 { return f.End>>32<<32 | int64(id) }

// Report is what tells whether two records with one CallKey are of one call.
type Report struct {
	Source     uint32
	Start, End int64
}

func reportOf(f *record.Facts) Report { return Report{f.Source, f.Start, f.End} }

// Matches reports whether two instrumentations saw a call at about one time.
func (a Report) Matches(b Report) bool {
	const slack = int64(time.Second)
	return a.Source != b.Source && a.Start <= b.End+slack && b.Start <= a.End+slack
}

// twins visits the stored reports of f's call: the lone ones, and the others too if all is set.
func (p *Placer) twins(f *record.Facts, all bool, visit func(run string, twin *record.Facts)) error {
	lone := -max(CallKey(f), -CallKey(f))
	other := lone
	if all {
		other = -lone
	}
	if all && f.Call != 0 && isLoneLike(f) {
		like := *f
		like.Call = 0
		if err := p.twins(&like, true, visit); err != nil {
			return err
		}
	}
	keys := [...]int64{lone - callPeriod, lone, lone + callPeriod, other - callPeriod, other, other + callPeriod}
	return p.Index.Calls(keys, func(run string, twin *record.Facts) {
		if twin.Trace != f.Trace && reportOf(twin).Matches(reportOf(f)) {
			visit(run, twin)
		}
	})
}

// twinRun gives the run of the best report of a lone call, or "" if that is the call itself.
func (p *Placer) twinRun(f *record.Facts) (name string, err error) {
	best := f
	err = p.twins(f, true, func(run string, twin *record.Facts) {
		if isLone(twin) != isLone(best) {
			if isLone(best) {
				best, name = twin, run
			}
		} else if cmp.Or(cmp.Compare(twin.Start, best.Start), cmp.Compare(twin.Key, best.Key)) < 0 {
			best, name = twin, run
		}
	})
	return name, err
}
