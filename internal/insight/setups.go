package insight

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/tally"
)

// setups counts the system prompts, tool definitions, models and tools of some runs.
type setups struct {
	// roles are by agent, and within that by the agent that its steps name.
	roles         tally.Capped[tally.Capped[role]]
	models, tools tally.Capped[int64]
	names         []string
}

type role struct{ prompts, tools variants }

// variants counts the runs with each of the texts, by their hashes.
type variants struct{ tally.Capped[variant] }

type variant struct {
	// counted is the run that was last added to runs.
	counted string
	runs    int64
	// run, step and start are of the latest run that has it.
	run         string
	step, start int64
}

func (s *setups) add(p *query.Profile) {
	for _, setup := range p.Setups {
		r := s.roles.Of(p.Agent).Of(setup.Agent)
		r.prompts.add(setup.Prompt, p, setup.Step)
		r.tools.add(setup.Tools, p, setup.Step)
	}
	count := func(runs *tally.Capped[int64], field query.Field) {
		s.names = p.AppendValues(s.names[:0], query.Key{Field: field})
		for _, name := range s.names {
			*runs.Of(name)++
		}
	}
	count(&s.models, query.Model)
	count(&s.tools, query.Tool)
}

func (vs *variants) add(hash uint32, p *query.Profile, step int64) {
	if hash == 0 {
		return
	}
	v := vs.Of(string(binary.BigEndian.AppendUint32(make([]byte, 0, 4), hash)))
	if v.counted == p.Ref {
		return // The run has it with another prompt, or other tools.
	}
	v.runs, v.counted = v.runs+1, p.Ref
	if cmp.Or(cmp.Compare(p.Start, v.start), cmp.Compare(p.Ref, v.run)) > 0 {
		v.run, v.step, v.start = p.Ref, step, p.Start
	}
}

// byName gives each role under the name by which users know it: the agent, and after a slash the one within it.
func (s *setups) byName() map[string]*role {
	named := map[string]*role{}
	for agent, within := range s.roles.All() {
		for name, r := range within.All() {
			if name == "" {
				name = agent
			} else if agent != "" {
				name = agent + "/" + name
			}
			named[name] = r
		}
	}
	return named
}

// maxVariants is how many texts of one role are read on each side.
const maxVariants = 6

// sampled is a variant with a step that has it.
type sampled struct {
	*variant
	// shared is set if the other side has it too.
	shared  bool
	content *model.Step
}

func (s sampled) example() *Example { return &Example{s.run, assemble.StepID(s.step), timeOf(s.start)} }

// own reports whether more than a stray few of the runs have a variant that the other side lacks.
func (vs *variants) own(other *variants) bool {
	const stray = 20
	var all, own int64
	for hash, v := range vs.All() {
		all += v.runs
		if other.All()[hash] == nil {
			own += v.runs
		}
	}
	return own > 0 && own*stray >= all
}

// sample reads the commonest variants.
func (vs *variants) sample(ctx context.Context, db query.Reader, other *variants) (read []sampled, _ error) {
	all := vs.All()
	hashes := slices.SortedFunc(maps.Keys(all), func(a, b string) int {
		return cmp.Or(cmp.Compare(all[b].runs, all[a].runs), cmp.Compare(all[b].start, all[a].start), cmp.Compare(a, b))
	})
	for _, hash := range hashes[:min(len(hashes), maxVariants)] {
		v := all[hash]
		steps, err := db.Steps(ctx, v.run, assemble.StepID(v.step))
		if err != nil && !errors.Is(err, query.ErrNotFound) { // It may have been deleted just now.
			return nil, err
		}
		if len(steps) > 0 {
			read = append(read, sampled{v, other.All()[hash] != nil, &steps[0]})
		}
	}
	return read, nil
}
