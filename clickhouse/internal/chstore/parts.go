package chstore

import (
	"strings"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/rollup"
	"github.com/agentcol/agentcol/internal/tally"
)

var partColumns = `is_run, with_errors, good, bad, run_micros, run_bins, score.name, score.value, v.key, v.value,
	c.grp, c.name, c.calls, c.failed, c.durations, c.bins, c.` + strings.Join(rollup.SumColumns, ", c.")

// partLists are the columns that hold a run's query.Parts, for Tallies. They keep their room from run to run.
type partLists struct {
	profile query.Profile
	parts   []query.Part
	whole   query.Part
	// micros and bins are the whole part's, and then those of each part of calls.
	micros [][]int64
	bins   [][]uint16

	scoreNames, values, groups, names []string
	scores                            []float64
	keys                              []uint64
	calls, failed                     []int64
	sums                              [15][]int64
}

// appendFields adds a value for each of partColumns.
func (l *partLists) appendFields(fields []any, r *rollup.Run) []any {
	l.fill(r)
	fields = append(fields, &l.whole.Runs, &l.whole.WithErrors, &l.whole.Good, &l.whole.Bad, l.micros[0], l.bins[0], l.scoreNames, l.scores, l.keys, l.values,
		l.groups, l.names, l.calls, l.failed, l.micros[1:len(l.parts)+1], l.bins[1:len(l.parts)+1])
	for _, sums := range l.sums {
		fields = append(fields, sums)
	}
	return fields
}

func (l *partLists) fill(r *rollup.Run) {
	p := &l.profile
	// What is damaged counts as far as it can be read, and settling has said so.
	_ = (&rollup.Profile{Codes: r.Codes, Traits: string(r.Traits), Buckets: string(r.Buckets), Timings: string(r.Timings)}).Unpack(p)
	l.whole = p.Whole()
	l.setTimes(0, &l.whole)
	l.scoreNames, l.scores = l.scoreNames[:0], l.scores[:0]
	for name, score := range p.Scores() {
		l.scoreNames, l.scores = append(l.scoreNames, name), append(l.scores, score)
	}

	l.keys, l.values = l.keys[:0], l.values[:0]
	l.addValues(query.Key{Field: query.Finding})
	l.addValues(query.Key{Field: query.Issue})
	for _, label := range p.Labels {
		l.addValues(query.Key{Field: query.Label, Name: label.Name})
	}
	for _, a := range p.Attributes {
		l.addValues(query.Key{Field: query.Attribute, Name: a.Key})
	}

	l.parts, l.groups, l.names, l.calls, l.failed = l.parts[:0], l.groups[:0], l.names[:0], l.calls[:0], l.failed[:0]
	for n := range l.sums {
		l.sums[n] = l.sums[n][:0]
	}
	l.addCalls(query.Model)
	l.addCalls(query.Tool)
}

func (l *partLists) addValues(key query.Key) {
	l.values = l.profile.AppendValues(l.values, key)
	for len(l.keys) < len(l.values) {
		l.keys = append(l.keys, rollup.Term(key, ""))
	}
}

func (l *partLists) addCalls(field query.Field) {
	l.parts = l.profile.AppendParts(l.parts, query.Key{Field: field})
	for i := len(l.groups); i < len(l.parts); i++ {
		part := &l.parts[i]
		l.groups, l.names, l.calls, l.failed = append(l.groups, string(field)), append(l.names, part.Value), append(l.calls, part.Calls), append(l.failed, part.Failed)
		for n, sum := range part.Sums.Fields() {
			l.sums[n] = append(l.sums[n], *sum)
		}
		l.setTimes(i+1, part)
	}
}

func (l *partLists) setTimes(n int, part *query.Part) {
	if n == len(l.micros) {
		l.micros, l.bins = append(l.micros, nil), append(l.bins, nil)
	}
	l.micros[n], l.bins[n] = l.micros[n][:0], l.bins[n][:0]
	for micros := range part.Micros {
		l.micros[n], l.bins[n] = append(l.micros[n], micros), append(l.bins[n], uint16(tally.BinOf(micros)))
	}
}
