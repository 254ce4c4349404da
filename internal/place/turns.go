package place

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// A Mark is a record that others are placed by, at its time in a List: mostly a session's.
type Mark struct {
	List    string
	At, Key int64
	Kind    MarkKind
	Run     string
}

// MarkKind says what a Mark is. The values are part of the file format.
type MarkKind int64

const (
	// markFiled is a turn's opening in a session file.
	markFiled MarkKind = iota - 1
	markOpen
	markEcho
	markPause
	markResume
	// markCall is a model call. It is kept under callsOf or likesOf, as a sub-agent is under subagentsOf.
	markCall
	markAnswer
)

// Kinds is a set, with bit n+1 for the MarkKind n.
type Kinds int64

func kinds(list ...MarkKind) (set Kinds) {
	for _, kind := range list {
		set |= 1 << (kind + 1)
	}
	return set
}

const anyKinds Kinds = -1

var (
	openings = kinds(markFiled, markOpen, markEcho)
	// endings say how a session's last turn stands.
	endings = kinds(markPause, markResume, markAnswer)
)

func (m Mark) distance(from int64) int64 { return max(m.At-from, from-m.At) }

// nearest orders marks by their distance from a time.
func nearest(at int64, a, b Mark) int {
	return cmp.Or(cmp.Compare(a.distance(at), b.distance(at)), cmp.Compare(a.Key, b.Key))
}

// MarkQuery selects the marks of a List from one time up to and at another, the earliest
// first or the Latest, and at one time in the order of their keys. A Limit of 0 is none.
type MarkQuery struct {
	List        string
	From, Until int64
	Kinds       Kinds
	Latest      bool
	Limit       int
}

// before selects the latest mark up to a time, and after the earliest from one.
func before(list string, at int64, kinds Kinds) MarkQuery {
	return MarkQuery{List: list, From: math.MinInt64, Until: at, Kinds: kinds, Latest: true, Limit: 1}
}

func after(list string, at int64, kinds Kinds) MarkQuery {
	return MarkQuery{List: list, From: at, Until: math.MaxInt64, Kinds: kinds, Limit: 1}
}

// around selects all marks within some time of another.
func around(list string, at, slack int64, kinds Kinds) MarkQuery {
	return MarkQuery{List: list, From: at - slack, Until: at + slack, Kinds: kinds}
}

// first gives the first mark that a query selects, or the zero Mark. It passes over those of the record except.
func (p *Placer) first(q MarkQuery, except *record.Facts) (Mark, error) {
	if except != nil {
		q.Limit = 3 // A record can both resume a run and pause it.
	}
	marks, err := p.Index.Marks(q)
	for _, m := range marks {
		if except == nil || m.Key != except.Key {
			return m, err
		}
	}
	return Mark{}, err
}

// turnsOf gives the List of a record's marks: its session, or the approval that an agent with none asks for or is given.
func turnsOf(f *record.Facts) string {
	if f.Session == "" && f.Kind == model.KindAgent && f.CallKey != 0 {
		return fmt.Sprintf("\x01%x", f.CallKey)
	}
	return f.Session
}

// callsOf keeps a session's many calls out of the way of the search for its few turns.
func callsOf(session string) string { return "\x00" + session }

func resumes(f *record.Facts) bool { return f.Turn == record.TurnResume && turnsOf(f) != "" }

// markOf gives the mark that a record leaves, besides that of a resumption.
func markOf(f *record.Facts) (m Mark, ok bool) {
	switch {
	case f.CanResume():
		return Mark{List: turnsOf(f), At: f.End, Kind: markPause}, true
	case f.Session == "":
	case f.Has(record.Filed):
		return Mark{List: f.Session, At: f.Start, Kind: markFiled}, f.Turn == record.TurnEcho
	case f.Turn == record.TurnOpen:
		return Mark{List: f.Session, At: f.Start, Kind: markOpen}, true
	case f.Turn == record.TurnEcho:
		return Mark{List: f.Session, At: f.Start, Kind: markEcho}, true
	case f.Turn == record.TurnAnswer:
		return Mark{List: f.Session, At: f.End, Kind: markAnswer}, true
	case f.Kind == model.KindLLM && f.Has(record.Pinned) && f.Has(record.BuiltFromLogs):
		return Mark{List: callsOf(f.Session), At: memberTime(f), Kind: markCall}, true
	}
	return Mark{}, false
}

// resumedRun gives the run of the latest pause before f, unless another resumption has taken it.
// A pause with no session counts if it is in the run that the session last started or resumed.
func (p *Placer) resumedRun(f *record.Facts) (string, error) {
	latest, err := p.first(before(turnsOf(f), f.Start, endings), f)
	if latest.Kind == markPause {
		return latest.Run, err
	}
	if latest.Kind != markResume {
		return "", err
	}
	pauses, err := p.Index.MarksOf(latest.Run, markPause)
	if slices.ContainsFunc(pauses, func(m Mark) bool { return m.List == "" && latest.At <= m.At && m.At <= f.Start }) {
		return latest.Run, err
	}
	return "", err
}

// echoSlack is how far apart two reports of one turn's opening may be.
const echoSlack = int64(2 * time.Second)

// echoedRun gives the run of the opening nearest to a second report of it.
func (p *Placer) echoedRun(f *record.Facts) (string, error) {
	near, err := p.Index.Marks(around(f.Session, f.Start, echoSlack, kinds(markOpen)))
	if err != nil {
		return "", err
	}
	if len(near) == 0 {
		return p.firstCallRun(f)
	}
	return slices.MinFunc(near, func(a, b Mark) int { return nearest(f.Start, a, b) }).Run, nil
}

// firstCallRun gives the run of the first call that was logged during f. Some versions of Claude Code log no prompt.
func (p *Placer) firstCallRun(f *record.Facts) (string, error) {
	call, err := p.first(MarkQuery{List: callsOf(f.Session), From: f.Start, Until: f.End, Kinds: anyKinds, Limit: 1}, nil)
	return call.Run, err
}

// turn is a period in which a session's members join one run.
type turn struct {
	from, until int64
	run         string
}

// turnRun gives the run of the session's turn at a time, or before its first turn, the run named by the session.
func (r *resolver) turnRun(session string, at int64) (string, error) {
	t := r.lastTurn[session]
	if t.from <= at && at < t.until {
		return t.run, nil
	}
	opening, err := r.first(before(session, at, openings), nil)
	if err != nil {
		return "", err
	}
	next, err := r.first(after(session, at+1, openings), nil)
	t = turn{opening.At, cmp.Or(next.At, math.MaxInt64), cmp.Or(opening.Run, session)}
	r.lastTurn[session] = t
	return t.run, err
}

// memberTime allows for a start that was worked out from an end and a duration, both rounded to milliseconds.
func memberTime(f *record.Facts) int64 { return min(f.End, f.Start+int64(2*time.Millisecond)) }
