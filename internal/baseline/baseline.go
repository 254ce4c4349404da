// Package baseline judges a run by good runs of the same task. No rule that
// reads one run can see a wrong answer, but one that changed other things than
// every good run did has most likely gone wrong.
package baseline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/redact"
	"github.com/agentcol/agentcol/internal/toolcall"
)

// rememberedRuns bounds the good runs whose calls are kept in memory.
const rememberedRuns = 1000

// Rule says which calls must agree.
type Rule struct {
	Tool func(name string) bool
	// Narrow gives the part of a call that counts, or false if none does. It may be nil.
	Narrow func(toolcall.Call) (toolcall.Call, bool)
}

// Set is some good runs, which are read when first needed. It is not safe for concurrent use.
type Set struct {
	rule Rule
	// byTask and byPrompt index the runs by the attribute task, and by the start of their prompts.
	byTask, byPrompt map[string][]*member
	loaded           *simplelru.LRU[*member, *conduct]
	// Limit, if above 0, is the most good runs that one run is compared with.
	Limit int
}

// member is a good run, and where it is.
type member struct {
	*model.Run
	db query.Reader
}

// conduct is what a run was asked, and what it did.
type conduct struct {
	ref    string
	status model.RunStatus
	prompt string
	calls  []toolcall.Call
}

// NewSet gives an empty Set.
func NewSet(rule Rule) *Set {
	loaded, _ := simplelru.NewLRU[*member, *conduct](rememberedRuns, nil) // It fails only for a size of 0.
	return &Set{rule: rule, byTask: map[string][]*member{}, byPrompt: map[string][]*member{}, loaded: loaded}
}

// Add takes runs of db as good.
func (s *Set) Add(db query.Reader, runs []model.Run) {
	for i := range runs {
		run := &member{&runs[i], db}
		if task := Task(run.Run); task != "" {
			s.byTask[task] = append(s.byTask[task], run)
		}
		if run.Prompt != "" {
			s.byPrompt[run.Prompt] = append(s.byPrompt[run.Prompt], run)
		}
	}
}

// Judge compares a run of db, which needs no content, with the good runs of its task.
func (s *Set) Judge(ctx context.Context, db query.Reader, d *model.RunDetail) (Judgement, error) {
	goods, err := s.peers(ctx, d)
	if err != nil || len(goods) == 0 {
		return Judgement{Outcome: NoBaseline, Reasons: []string{whyAlone(d)}}, err
	}
	run, err := s.read(ctx, db, d)
	if err != nil {
		return Judgement{}, err
	}
	return judge(d, run, goods), nil
}

// peers gives the good runs that share d's attribute task or, where either has none, its whole prompt.
func (s *Set) peers(ctx context.Context, d *model.RunDetail) (goods []*conduct, err error) {
	task, prompt := Task(&d.Run), Prompt(d)
	candidates := s.byTask[task]
	if !redact.Incomplete(prompt, true) {
		alike := slices.DeleteFunc(slices.Clone(s.byPrompt[d.Prompt]), func(run *member) bool { return task != "" && Task(run.Run) != "" })
		candidates = slices.Concat(candidates, alike)
	}
	for _, run := range candidates {
		good, err := s.load(ctx, run)
		switch {
		case errors.Is(err, query.ErrNotFound): // It was deleted meanwhile.
		case err != nil:
			return nil, err
		case (task != "" && task == Task(run.Run)) || good.prompt == prompt:
			goods = append(goods, good)
		}
		if s.Limit > 0 && len(goods) == s.Limit {
			break
		}
	}
	return goods, nil
}

func (s *Set) load(ctx context.Context, run *member) (*conduct, error) {
	if good, ok := s.loaded.Get(run); ok {
		return good, nil
	}
	d, err := run.db.Detail(ctx, run.Ref, query.NoContent)
	if err != nil {
		return nil, err
	}
	good, err := s.read(ctx, run.db, d)
	if err == nil {
		s.loaded.Add(run, good)
	}
	return good, err
}

func (s *Set) read(ctx context.Context, db query.Reader, d *model.RunDetail) (*conduct, error) {
	calls, err := toolcall.Read(ctx, db, d, s.rule.Tool)
	c := &conduct{ref: d.Ref, status: d.Status, prompt: strings.Clone(Prompt(d))}
	for _, call := range calls {
		counts := true
		if s.rule.Narrow != nil {
			call, counts = s.rule.Narrow(call)
		}
		if counts {
			c.calls = append(c.calls, call)
		}
	}
	return c, err
}

// Prompt gives the whole of what Run.Prompt is the start of.
func Prompt(d *model.RunDetail) string { return cmp.Or(record.Prompt(d.Input), d.Input.Text()) }

func whyAlone(d *model.RunDetail) string {
	switch prompt := Prompt(d); {
	case Task(&d.Run) != "":
		return "no good run has its task"
	case prompt == "":
		return "it has neither a prompt nor the attribute task, by which to find a good run"
	case redact.Incomplete(prompt, true):
		return "its prompt was masked or cut, so only the attribute task can match it with a good run"
	}
	return "no good run has its prompt, and it has no attribute task"
}
