package place

import (
	"cmp"
	"slices"
	"sort"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/record"
)

// Memory is an Index of records that are all at hand.
type Memory struct {
	runs  map[string]*heldRun
	byKey map[runKey]*record.Facts
	runOf map[*record.Facts]string
	// spans are those that have been anchors, by their keys.
	spans map[int64][]*record.Facts
	// roots has an entry, if only an empty one, for each anchored trace.
	roots map[pcommon.TraceID][]string
	// lists are in the order of time, then of key.
	lists map[string][]*Mark
	calls map[int64][]*record.Facts
	// anyLone is set once some call is lone.
	anyLone bool
}

type heldRun struct {
	// age is the number of runs that came before it.
	age   int
	facts []*record.Facts
	// marks are all that were ever its own.
	marks []*Mark
}

type runKey struct {
	run string
	key int64
}

// All places records, given in the order of their arrival, each with its Bundle or page.
// It leaves out resends, and those that admit refuses for a run. It may change their keys.
func All(records []*record.Facts, bundle func(i int) string, admit func(i int, run string) bool) *Memory {
	m := &Memory{
		runs: map[string]*heldRun{}, byKey: make(map[runKey]*record.Facts, len(records)), runOf: make(map[*record.Facts]string, len(records)),
		spans: map[int64][]*record.Facts{},
		roots: map[pcommon.TraceID][]string{}, lists: map[string][]*Mark{}, calls: map[int64][]*record.Facts{},
	}
	p := Placer{Index: m}
	// Only an Index can fail, and this one does not.
	_ = p.Place(records, func(i int, run string) error {
		f := records[i]
		if _, fixed := ownRun(f); fixed {
			run = bundle(i)
		}
		for first := m.byKey[runKey{run, f.Key}]; first != nil; first = m.byKey[runKey{run, f.Key}] {
			key, differs := OtherKey(first, f)
			if !differs {
				return nil
			}
			f.Key = key
		}
		if !admit(i, run) {
			return nil
		}
		m.add(run, f)
		if key := CallKey(f); key != 0 {
			m.calls[key], m.anyLone = append(m.calls[key], f), m.anyLone || key < 0
		}
		return p.Arrive(run, f)
	})
	return m
}

// Run gives the records of a run, in the order of their arrival.
func (m *Memory) Run(name string) []*record.Facts {
	facts, _ := m.Facts(name)
	slices.SortStableFunc(facts, func(a, b *record.Facts) int { return cmp.Compare(a.Seq, b.Seq) })
	return facts
}

// RunOf gives the run that holds a record, or "" if it was left out.
func (m *Memory) RunOf(f *record.Facts) string { return m.runOf[f] }

func (m *Memory) add(run string, f *record.Facts) {
	r := m.runs[run]
	if r == nil {
		r = &heldRun{age: len(m.runs)}
		m.runs[run] = r
	}
	r.facts, m.byKey[runKey{run, f.Key}], m.runOf[f] = append(r.facts, f), f, run
	if isAnchor(run, f) {
		m.spans[f.Key] = append(m.spans[f.Key], f)
	}
}

// Anchor implements Index, as do the methods that follow.
func (m *Memory) Anchor(trace pcommon.TraceID, _ string) error {
	if _, known := m.roots[trace]; !known {
		m.roots[trace] = nil
	}
	return nil
}

func (m *Memory) AnchorRoot(trace pcommon.TraceID, run string) error {
	if !slices.Contains(m.roots[trace], run) {
		m.roots[trace] = append(m.roots[trace], run)
	}
	return nil
}

func (m *Memory) Lead(trace pcommon.TraceID, run string) ([]string, error) {
	others := slices.DeleteFunc(m.roots[trace], func(other string) bool { return other == run })
	m.roots[trace] = []string{run}
	return others, nil
}

func (m *Memory) IsAnchored(trace pcommon.TraceID) (bool, error) {
	_, known := m.roots[trace]
	return known, nil
}

func (m *Memory) RootRuns(trace pcommon.TraceID) ([]string, error) { return m.roots[trace], nil }

func (m *Memory) Holder(_ pcommon.TraceID, key int64) (newest string, _ error) {
	for _, f := range m.spans[key] {
		if run := m.runOf[f]; run != "" && isAnchor(run, f) && (newest == "" || m.runs[run].age > m.runs[newest].age) {
			newest = run
		}
	}
	return newest, nil
}

func (m *Memory) Mark(mark Mark) error {
	list := m.lists[mark.List]
	i, found := slices.BinarySearchFunc(list, &mark, func(a, b *Mark) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Key, b.Key)) })
	if !found {
		list = slices.Insert(list, i, new(Mark))
		m.lists[mark.List] = list
	}
	*list[i] = mark
	m.runs[mark.Run].marks = append(m.runs[mark.Run].marks, list[i])
	return nil
}

func (m *Memory) Marks(q MarkQuery) (found []Mark, _ error) {
	list := m.lists[q.List]
	from := sort.Search(len(list), func(i int) bool { return list[i].At >= q.From })
	until := sort.Search(len(list), func(i int) bool { return list[i].At > q.Until })
	list = list[from:max(from, until)]
	for len(list) > 0 && (q.Limit == 0 || len(found) < q.Limit) {
		next := list[:1]
		if q.Latest {
			next = list[sort.Search(len(list), func(i int) bool { return list[i].At == list[len(list)-1].At }):]
			list = list[:len(list)-len(next)]
		} else {
			list = list[1:]
		}
		for _, mark := range next {
			if q.Kinds&kinds(mark.Kind) != 0 && (q.Limit == 0 || len(found) < q.Limit) {
				found = append(found, *mark)
			}
		}
	}
	return found, nil
}

func (m *Memory) MarksOf(run string, kind MarkKind) (found []Mark, _ error) {
	for _, mark := range m.runs[run].marks {
		if mark.Run == run && mark.Kind == kind {
			found = append(found, *mark)
		}
	}
	return found, nil
}

func (m *Memory) Calls(keys [6]int64, visit func(run string, f *record.Facts)) error {
	for i, key := range keys {
		if slices.Contains(keys[:i], key) {
			continue
		}
		for _, f := range m.calls[key] {
			if run := m.RunOf(f); run != "" {
				visit(run, f)
			}
		}
	}
	return nil
}

func (m *Memory) HasCalls(_, _ int64) (bool, error) { return m.anyLone, nil }

func (m *Memory) Facts(run string) ([]*record.Facts, error) {
	if r := m.runs[run]; r != nil {
		return r.facts, nil
	}
	return nil, nil
}

func (m *Memory) Move(run string, homes []string, moved func(*record.Facts, string) error) error {
	r := m.runs[run]
	facts := r.facts
	r.facts = nil
	for i, f := range facts {
		if homes[i] == run {
			r.facts = append(r.facts, f)
			continue
		}
		delete(m.byKey, runKey{run, f.Key})
		delete(m.runOf, f)
		if m.byKey[runKey{homes[i], f.Key}] != nil {
			continue
		}
		m.add(homes[i], f)
		if err := moved(f, homes[i]); err != nil {
			return err
		}
	}
	return nil
}
