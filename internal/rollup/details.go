package rollup

import (
	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/record"
)

// details are the figures of a run that SQL does not need.
type details struct {
	failedTools, blockedTools, failedCalls, firstEvent int64
	estimated, stoppable                               int64
	// slowestIndex counts from 1; 0 is none.
	slowestIndex, slowestNanos int64
	slowestName                string
	kinds                      []kindCount
	// waits are the periods of review, in Unix nanoseconds.
	waits []assemble.Interval
	// budgets is the JSON of the budgets that applied, which stay with the run until it changes.
	budgets string
	// promptFrom stands for the records that the prompt was read from.
	promptFrom int64
}

type kindCount struct {
	kind  string
	count int64
}

// pack lists the fields. Their order is part of the file format: add only at the end.
func (d *details) pack(p *record.Packer) {
	p.Ints(&d.failedTools, &d.blockedTools, &d.failedCalls, &d.firstEvent, &d.estimated, &d.stoppable, &d.slowestIndex, &d.slowestNanos, &d.promptFrom)
	p.Strings(&d.slowestName, &d.budgets)
	for i := range record.PackList(p, &d.kinds) {
		p.Strings(&d.kinds[i].kind)
		p.Ints(&d.kinds[i].count)
	}
	for i := range record.PackList(p, &d.waits) {
		p.Ints(&d.waits[i].Start, &d.waits[i].End)
	}
}

func readDetails(packed []byte) (d details, err error) {
	p := record.NewUnpacker(string(packed))
	d.pack(&p)
	return d, p.Err()
}

// ForgetPrompt has the prompt read again, though the same records hold it.
func (r *Run) ForgetPrompt() {
	d, _ := readDetails(r.Details) // Damaged details are made anew.
	d.promptFrom = -1
	p := record.NewPacker(nil)
	d.pack(&p)
	r.Details = p.Bytes()
}
