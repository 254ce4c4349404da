package place

import (
	"cmp"
	"slices"

	"github.com/agentcol/agentcol/internal/record"
)

// The records of a session file name no run, so that they can join the one
// that their client made of the same turn by OTLP, whichever came first.

// filedRun gives the run that a record of a session file has for a reason other than its trace, or "".
func (r *resolver) filedRun(f *record.Facts) (string, error) {
	switch f.Turn {
	case record.TurnEcho:
		name, err := r.reportedRun(f)
		switch {
		case name != "" || err != nil:
			return name, err
		case f.Within != "":
			return r.turnRun(f.Within, f.Start)
		}
		return r.firstCallRun(f)
	case record.TurnMember:
		// A sub-agent may work on through later turns. Where the client reports those, it counts each call in the turn that it ended in.
		latest, err := r.first(before(f.Session, f.End, openings), nil)
		if latest.Run == "" || err != nil {
			return "", err
		}
		if reported, err := r.Index.MarksOf(latest.Run, markOpen); len(reported) == 0 {
			return "", err
		}
		return latest.Run, nil
	default:
		return "", nil
	}
}

// reportedRun gives the run of the client's own report of the turn that f opens.
func (p *Placer) reportedRun(f *record.Facts) (string, error) {
	near, err := p.Index.Marks(around(f.Session, f.Start, echoSlack, kinds(markOpen, markEcho)))
	if err != nil {
		return "", err
	}
	slices.SortFunc(near, func(a, b Mark) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), nearest(f.Start, a, b)) })
	for _, m := range near {
		// A report of a turn is the echo only of the opening in the file that is nearest to it.
		if nearer, err := p.Index.Marks(around(f.Session, m.At, m.distance(f.Start)-1, kinds(markFiled))); len(nearer) == 0 {
			return m.Run, err
		}
	}
	return "", nil
}

// isSubagent reports whether f is the task of one in a session file. It joins a turn of the session that it is Within.
func isSubagent(f *record.Facts) bool {
	return f.Has(record.Filed) && f.Turn == record.TurnEcho && f.Session != "" && f.Within != ""
}

// subagentsOf is the List of a session's sub-agents, at their ends and with their starts as keys.
func subagentsOf(session string) string { return "\x03" + session }

// doubtSubagents doubts the runs of those that were at work when a turn of their session opened.
func (p *Placer) doubtSubagents(opening Mark) error {
	q := after(subagentsOf(opening.List), opening.At, anyKinds)
	q.Limit = 0
	marks, err := p.Index.Marks(q)
	for _, m := range marks {
		if m.Key <= opening.At {
			p.Doubt(m.Run)
		}
	}
	return err
}

// leads reports whether the rest of f's trace must follow it out of the trace's own run.
func leads(run string, f *record.Facts) bool {
	return f.LeadsTrace() && !record.IsTraceID(run, f.Trace)
}

// lead has the rest of a trace follow its top span into a run, from wherever that was.
func (p *Placer) lead(run string, f *record.Facts) error {
	p.Doubt(f.Trace.String())
	others, err := p.Index.Lead(f.Trace, run)
	for _, other := range others {
		p.Doubt(other)
	}
	return err
}
