// Package place decides which run each record is in.
//
// The run of a record is a function of all records stored, whatever their
// order. When a record arrives that changes the answer for others, a Placer
// asks again for those and moves them. A resent record therefore resolves to
// the run that holds its first copy.
//
// The rules read only facts. An engine gives them an Index that keeps and
// fetches: its own tables, or a Memory of the records that Ties lead it to.
package place

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// OwnName starts the name of a group of records that is no client's run. No
// run_id has this byte, which is not UTF-8. The rest of the name is the group's Ref.
const OwnName = "\xff"

// FirstPage starts the name of each page of the events that have no run id. That
// group never ends, so it is kept in pages: each can be assembled in bounded memory, and expire.
const FirstPage = OwnName + model.NoRun

// RecordsPerPage is a variable only so that a test can fill a page.
var RecordsPerPage int64 = 50_000

// IsRunless reports whether a name is that of a page.
func IsRunless(name string) bool { return strings.HasPrefix(name, FirstPage) }

// Ref gives the name of a run as users see it.
func Ref(name string) string { return strings.TrimPrefix(name, OwnName) }

// Index is what an engine keeps for the rules. Runs go by their names.
type Index interface {
	// Anchor notes that a run holds spans of a trace that is not its own, and AnchorRoot that one is its root.
	Anchor(trace pcommon.TraceID, run string) error
	AnchorRoot(trace pcommon.TraceID, run string) error
	// Lead makes a run a trace's only anchor, and its root's. It gives the others that were.
	Lead(trace pcommon.TraceID, run string) (others []string, err error)
	IsAnchored(trace pcommon.TraceID) (bool, error)
	RootRuns(trace pcommon.TraceID) ([]string, error)
	// Holder gives the newest of a trace's anchored runs that holds the record with this key, or "".
	Holder(trace pcommon.TraceID, key int64) (string, error)

	// Mark keeps a mark, in place of any with its List, At and Key.
	Mark(m Mark) error
	Marks(q MarkQuery) ([]Mark, error)
	MarksOf(run string, kind MarkKind) ([]Mark, error)

	// Calls visits the stored records that have one of these as their CallKey.
	Calls(keys [6]int64, visit func(run string, f *record.Facts)) error
	// HasCalls reports whether some lone call may have a CallKey from one to another.
	HasCalls(from, to int64) (bool, error)

	// Facts gives the records of a run, or none if they may not be moved.
	Facts(run string) ([]*record.Facts, error)
	// Move takes each of the run's Facts to the run of the same index in homes. It
	// calls moved for each, but for one that it drops because a resend got there first.
	Move(run string, homes []string, moved func(f *record.Facts, to string) error) error
}

// Placer places one batch. Its zero value needs only an Index.
type Placer struct {
	Index Index

	// doubtful names the runs that may hold records which now belong elsewhere.
	doubtful []string
	queued   map[string]bool
	anchored map[anchor]bool
	// calls are the model calls that were added or moved, whose lone twins must follow.
	calls []*record.Facts
}

type anchor struct {
	trace pcommon.TraceID
	run   string
}

// Place calls store with the index and the run of each record, "" being a page's,
// and then heals. store calls Arrive for each record that it did not have yet.
func (p *Placer) Place(records []*record.Facts, store func(i int, run string) error) error {
	// Records that name their run, or lead their trace, go first, since the others may be placed by them.
	var unnamed []int
	var facts []*record.Facts
	for i, f := range records {
		name, ok := ownRun(f)
		if !ok && f.LeadsTrace() {
			homes, err := p.homes(records[i:i+1], "")
			if err != nil {
				return err
			}
			name, ok = homes[0], true
		}
		if !ok {
			unnamed, facts = append(unnamed, i), append(facts, f)
		} else if err := store(i, name); err != nil {
			return err
		}
	}
	// All are resolved before any is stored, so that a span and its descendants get one answer.
	homes, err := p.homes(facts, "")
	if err != nil {
		return err
	}
	for n, i := range unnamed {
		if err := store(i, homes[n]); err != nil {
			return err
		}
	}
	return p.Heal()
}

// ownRun gives the run of a record that no other record can change.
func ownRun(f *record.Facts) (name string, ok bool) {
	switch {
	case f.Has(record.Pinned):
		return f.Run, true
	case f.EventType != "" && f.Turn == record.TurnNone && (f.Parent == 0 || f.Has(record.Keyed)):
		return "", true
	case f.Has(record.Log) && f.Trace.IsEmpty() && f.Kind == "":
		return OwnName + "logs:" + time.Unix(0, f.End).UTC().Format("2006-01-02T15"), true
	}
	return "", false
}

// traceRun is the run of a record that nothing else claims.
func traceRun(f *record.Facts) string {
	if f.Trace.IsEmpty() {
		return assemble.StepID(f.Key)
	}
	return f.Trace.String()
}

// OtherKey gives a new key for f if first, which has its key, says something else: their
// sender gave one event_id to both. It is the same for every copy of f, so a resend is known too.
func OtherKey(first, f *record.Facts) (key int64, differs bool) {
	if first.Digest == 0 || f.Digest == 0 || first.Digest == f.Digest {
		return f.Key, false
	}
	return int64(xxhash.Sum64(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, uint64(f.Key)), f.Digest))), true
}
