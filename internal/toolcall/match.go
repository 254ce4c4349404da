package toolcall

import (
	"cmp"
	"slices"
)

// maxCandidates bounds the calls among which the nearest to another is sought.
const maxCandidates = 16

// Mismatch is a call of A that B did not make, or the reverse, or one of each that differ in their arguments.
type Mismatch struct{ A, B *Call }

// Comparison is how two lists of calls differ, in any order. A call that is made twice counts twice.
type Comparison struct {
	// Mismatches are in the order of B's calls, and then of those that only A has.
	Mismatches []Mismatch
	// Doubts are the pairs that may be equal, but were masked, cut or not recorded.
	Doubts []Mismatch
}

// Match compares the calls of two runs.
func Match(a, b []Call) Comparison {
	var result Comparison
	left := newPool(a)
	// pair takes from A a partner for each of B's calls that find can give one, and returns the others.
	pair := func(calls []*Call, find func(*Call) *Call, paired func(Mismatch)) []*Call {
		return slices.DeleteFunc(calls, func(call *Call) bool {
			partner := find(call)
			if partner != nil {
				paired(Mismatch{partner, call})
			}
			return partner != nil
		})
	}
	rest := make([]*Call, len(b))
	for i := range b {
		rest[i] = &b[i]
	}
	rest = pair(rest, left.takeEqual, func(m Mismatch) {
		if m.B.Unrecorded || m.B.hidden(*m.A) {
			result.Doubts = append(result.Doubts, m)
		}
	})
	rest = pair(rest, left.takeNearest, func(m Mismatch) {
		if m.A.Unrecorded || m.B.Unrecorded {
			result.Doubts = append(result.Doubts, m)
		} else {
			result.Mismatches = append(result.Mismatches, m)
		}
	})
	var unpaired []Mismatch
	for _, call := range rest {
		unpaired = append(unpaired, Mismatch{B: call})
	}
	for i := range a {
		if !left.taken[&a[i]] {
			unpaired = append(unpaired, Mismatch{A: &a[i]})
		}
	}
	// A call with no name may stand for any number of calls of any tool.
	nameless := func(c Call) bool { return c.Tool == "" }
	if slices.ContainsFunc(a, nameless) || slices.ContainsFunc(b, nameless) {
		result.Doubts = append(result.Doubts, unpaired...)
	} else {
		result.Mismatches = append(result.Mismatches, unpaired...)
	}
	slices.SortStableFunc(result.Mismatches, func(x, y Mismatch) int {
		if x.B == nil || y.B == nil {
			return cmp.Compare(count(x.B == nil), count(y.B == nil))
		}
		return cmp.Compare(x.B.Step, y.B.Step)
	})
	return result
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// pool holds the calls that have no partner yet.
type pool struct {
	equal  map[identity][]*Call
	byTool map[string][]*Call
	taken  map[*Call]bool
}

type identity struct {
	tool, arguments string
	unrecorded      bool
}

func identityOf(c *Call) identity { return identity{c.Tool, c.Arguments.String(), c.Unrecorded} }

func newPool(calls []Call) *pool {
	p := &pool{map[identity][]*Call{}, map[string][]*Call{}, map[*Call]bool{}}
	for i := range calls {
		c := &calls[i]
		id := identityOf(c)
		p.equal[id], p.byTool[c.Tool] = append(p.equal[id], c), append(p.byTool[c.Tool], c)
	}
	return p
}

func (p *pool) takeEqual(to *Call) *Call {
	id := identityOf(to)
	twins := p.equal[id]
	if len(twins) == 0 {
		return nil
	}
	p.equal[id], p.taken[twins[0]] = twins[1:], true
	return twins[0]
}

// takeNearest takes the call of the same tool with the fewest other arguments.
func (p *pool) takeNearest(to *Call) *Call {
	var candidates []*Call
	queue := p.byTool[to.Tool]
	seen := 0
	for ; seen < len(queue) && len(candidates) < maxCandidates; seen++ {
		if !p.taken[queue[seen]] {
			candidates = append(candidates, queue[seen])
		}
	}
	// What was taken leaves the queue, so that no call is passed over twice.
	queue = queue[seen-len(candidates):]
	copy(queue, candidates)
	p.byTool[to.Tool] = queue
	if len(candidates) == 0 {
		return nil
	}
	distance := func(c *Call) int { return len(c.Arguments.ChangesTo(to.Arguments)) }
	nearest := slices.MinFunc(candidates, func(x, y *Call) int { return cmp.Compare(distance(x), distance(y)) })
	p.taken[nearest] = true
	return nearest
}
