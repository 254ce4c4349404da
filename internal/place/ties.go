package place

import (
	"github.com/cespare/xxhash/v2"

	"github.com/agentcol/agentcol/internal/record"
)

// An engine with no transactions cannot move records safely, so it never does. It
// keeps each under its Bundle, with the ties that it has. To place a bundle, it fetches
// the bundles that have the ties which this one seeks, and so on until no more are
// found. No record outside that family can affect it, so a Memory of it gives the whole answer.

// Bundle gives the run that a record is in if no other record says otherwise, or ""
// for a page. Every run is named as some bundle of its family is.
func Bundle(f *record.Facts) string {
	if name, ok := ownRun(f); ok {
		return name
	}
	switch {
	case isMember(f):
		return f.Session
	case isSubagent(f):
		return f.Within
	}
	return traceRun(f)
}

func isMember(f *record.Facts) bool {
	return f.Turn == record.TurnMember && f.Session != "" && !f.Has(record.Filed)
}

// A Tie links a record that may be placed by another to that one, in both directions. It holds no text.
type Tie struct {
	Kind TieKind
	Key  uint64
}

// TieKind says what a Tie's Key is. The values are part of the format.
type TieKind uint8

// The kinds.
const (
	// TieBundle is that of every record, to the BundleID of its own bundle.
	TieBundle TieKind = iota
	// A span outside its trace's run has a tieAnchor to that trace.
	tieAnchor
	// A mark has a tieMark to its list, and a record that is placed by marks a tieTurn.
	tieMark
	tieTurn
	// A model call has a tieCall or a tieLone, which holds only for another's whose Report matches.
	tieCall
	tieLone
)

// BundleID stands for a bundle. Two with the same one are fetched together, which changes no result.
func BundleID(bundle string) uint64 { return xxhash.Sum64String(bundle) }

// Links reports whether a record that seeks a tie is linked to one that has it.
func (t Tie) Links(seeker, holder Report) bool { return t.Kind < tieCall || seeker.Matches(holder) }

// Ties calls has with the ties to keep for a record of a bundle, but for its TieBundle, and seeks with those to look for. Either may be nil.
func Ties(bundle string, f *record.Facts, has, seeks func(Tie, Report)) {
	if has == nil {
		has = func(Tie, Report) {}
	}
	if seeks == nil {
		seeks = func(Tie, Report) {}
	}
	_, fixed := ownRun(f)
	if isAnchor(bundle, f) || leads(bundle, f) {
		trace := BundleID(f.Trace.String())
		has(Tie{tieAnchor, trace}, Report{})
		seeks(Tie{TieBundle, trace}, Report{})
	}
	if !fixed && record.IsTraceID(bundle, f.Trace) {
		seeks(Tie{tieAnchor, BundleID(bundle)}, Report{})
	}
	joinsTurn := func(list string) {
		has(Tie{tieTurn, BundleID(list)}, Report{})
		seeks(Tie{tieMark, BundleID(list)}, Report{})
	}
	if list := turnsOf(f); list != "" {
		if _, marks := markOf(f); marks || resumes(f) {
			has(Tie{tieMark, BundleID(list)}, Report{})
			seeks(Tie{tieTurn, BundleID(list)}, Report{})
		}
		if !fixed && (resumes(f) || f.Turn == record.TurnMember || f.Turn == record.TurnEcho) {
			joinsTurn(list)
		}
	}
	if !fixed && isSubagent(f) {
		joinsTurn(f.Within)
	}
	key := CallKey(f)
	if key > 0 {
		has(Tie{tieCall, uint64(key)}, reportOf(f))
		seeks(Tie{tieLone, uint64(key)}, reportOf(f))
	} else if key < 0 {
		loneTies(-key, f, has, seeks)
		if f.Call != 0 && isLoneLike(f) {
			loneTies(keyAt(f, likeness(f)), f, has, seeks)
		}
	}
}

// loneTies covers the periods on either side too, so that the far commoner calls that are not lone need not.
func loneTies(key int64, f *record.Facts, has, seeks func(Tie, Report)) {
	for _, near := range [...]int64{key - callPeriod, key, key + callPeriod} {
		has(Tie{tieLone, uint64(near)}, reportOf(f))
		seeks(Tie{tieCall, uint64(near)}, reportOf(f))
	}
	seeks(Tie{tieLone, uint64(key)}, reportOf(f))
}
