package store

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/record"
)

// The records of a session file name no run, so that they can join the one
// that their client made of the same turn by OTLP, whichever came first.

// filedRun gives the run that a record of a session file has for a reason other than its trace, or "".
func (r *resolver) filedRun(f *record.Facts) (name string, err error) {
	switch f.Turn {
	case record.TurnEcho:
		// A report of a turn is the echo only of the opening in the file that is nearest to it.
		name, err = r.runName("", `SELECT run FROM turns t WHERE session = ?1 AND at BETWEEN ?2 - ?3 AND ?2 + ?3 AND mark IN (?4, ?5) AND NOT EXISTS (
			SELECT 1 FROM turns WHERE session = ?1 AND at > t.at - abs(t.at - ?2) AND at < t.at + abs(t.at - ?2) AND mark = ?6)
			ORDER BY mark, abs(at - ?2), key LIMIT 1`, f.Session, f.Start, echoSlack, markOpen, markEcho, markFiled)
		switch {
		case name != "" || err != nil:
			return name, err
		case f.Within != "":
			return r.turnRun(f.Within, f.Start)
		}
		return r.firstCallRun(f)
	case record.TurnMember:
		// A sub-agent may work on through later turns. Where the client reports those, it counts each call in the turn that it ended in.
		return r.runName("", `SELECT run FROM (SELECT run FROM turns WHERE session = ?1 AND at <= ?2 AND mark <= ?4 ORDER BY at DESC, key LIMIT 1) latest
			WHERE EXISTS (SELECT 1 FROM turns WHERE run = latest.run AND mark = ?3)`, f.Session, f.End, markOpen, markEcho)
	default:
		return "", nil
	}
}

// subagentsOf is what a session's sub-agents are kept under in turns, at their ends and with their starts as keys.
func subagentsOf(session string) string { return "\x03" + session }

func (p *placement) markFiled(r *run, f *record.Facts) error {
	if f.Turn != record.TurnEcho {
		return nil
	}
	if f.Within != "" {
		if _, err := p.exec(`INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?, ?)`, subagentsOf(f.Within), f.End, f.Start, markCall, r.id); err != nil {
			return err
		}
	}
	return p.markTurn(r, f, markFiled, f.Start)
}

// doubtSubagents doubts the runs of those that were at work when a turn of their session opened.
func (p *placement) doubtSubagents(session string, at int64) error {
	return p.doubtAll(`SELECT DISTINCT run FROM turns WHERE session = ?1 AND at >= ?2 AND key <= ?2`, subagentsOf(session), at)
}

// lead has the rest of a trace follow its top span into r, from wherever that was.
func (p *placement) lead(r *run, trace pcommon.TraceID) error {
	p.hasAnchors = true
	p.doubt(trace.String())
	if err := p.doubtAll(`DELETE FROM anchors WHERE trace IN (?, ?) AND run != ? RETURNING run`, trace[:], rootKey(trace), r.id); err != nil {
		return err
	}
	_, err := p.exec(`INSERT OR IGNORE INTO anchors VALUES (?1, ?3), (?2, ?3)`, trace[:], rootKey(trace), r.id)
	return err
}
