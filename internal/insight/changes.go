package insight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/compare"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/trait"
)

// Change is one way in which the model was set up differently in the runs B.
type Change struct {
	// Kind is system_prompt, tool or model, and Change is added, removed or changed.
	Kind   string `json:"kind"`
	Change string `json:"change"`
	// Summary says it in a line.
	Summary string `json:"summary"`
	// Diff has what differs in a prompt or a tool's definition, among a little of what does not.
	Diff []compare.Line `json:"diff,omitempty"`
	// A and B are steps that have the two texts.
	A *Example `json:"a,omitzero"`
	B *Example `json:"b,omitzero"`
}

// The ways in which something changes.
const (
	added   = "added"
	removed = "removed"
	changed = "changed"
)

// maxReads is about how many steps are read for their prompts and tools.
const maxReads = 100

func (c *Contrast) addChanges(ctx context.Context, db query.Reader, a, b *setups) error {
	c.PromptChanges = []Change{}
	rolesA, rolesB := a.byName(), b.byName()
	reader := changeReader{Reader: db}
	for _, name := range slices.Sorted(maps.Keys(rolesA)) {
		other := rolesB[name]
		if len(rolesA) == 1 && len(rolesB) == 1 { // It may have been renamed, or two agents may be compared.
			other = slices.Collect(maps.Values(rolesB))[0]
		}
		if other == nil {
			continue
		}
		if reader.reads >= maxReads {
			c.Notes = append(c.Notes, "Not every agent's prompts and tools were read; select one agent to see its own.")
			break
		}
		changes, err := reader.changes(ctx, ofAgent(name), rolesA[name], other)
		if err != nil {
			return err
		}
		c.PromptChanges = append(c.PromptChanges, changes...)
	}
	if !reader.sawPrompts {
		c.Notes = append(c.Notes, "No agent shows its system prompt in both sets of runs, so a change in it would not be seen.")
	}
	if !reader.sawTools {
		c.Notes = append(c.Notes, "No agent shows its tools' definitions in both sets of runs, so only the tools that were called are compared.")
		c.addUses("tool", a.tools.All(), b.tools.All())
	}
	c.addUses("model", a.models.All(), b.models.All())
	return nil
}

// changeReader reads the texts that differ between two sides, and notes what both were seen to have.
type changeReader struct {
	query.Reader
	reads                int
	sawPrompts, sawTools bool
}

func (r *changeReader) sample(ctx context.Context, a, b *variants) (inA, inB []sampled, err error) {
	inA, errA := a.sample(ctx, r, b)
	inB, errB := b.sample(ctx, r, a)
	r.reads += len(inA) + len(inB)
	return inA, inB, cmp.Or(errA, errB)
}

func (r *changeReader) changes(ctx context.Context, of string, a, b *role) (changes []Change, _ error) {
	both := func(x, y *variants) bool { return len(x.All()) > 0 && len(y.All()) > 0 }
	differ := func(x, y *variants) bool { return both(x, y) && (x.own(y) || y.own(x)) }
	r.sawPrompts, r.sawTools = r.sawPrompts || both(&a.prompts, &b.prompts), r.sawTools || both(&a.tools, &b.tools)
	if differ(&a.prompts, &b.prompts) {
		inA, inB, err := r.sample(ctx, &a.prompts, &b.prompts)
		if err != nil {
			return nil, err
		}
		changes = promptChanges(of, inA, inB)
	}
	if !differ(&a.tools, &b.tools) {
		return changes, nil
	}
	inA, inB, err := r.sample(ctx, &a.tools, &b.tools)
	return append(changes, toolChanges(of, inA, inB)...), err
}

func ofAgent(name string) string {
	if name == "" {
		return ""
	}
	return " of " + name
}

// addUses adds the models or tools that only one side called, unless by so few runs that the other may just not have needed them.
func (c *Contrast) addUses(kind string, a, b map[string]*int64) {
	only := func(own, other map[string]*int64, ofOwn, ofOther int64) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(own)), func(name string) bool {
			return other[name] != nil || *own[name] < ofOwn && fisher(*own[name], ofOwn, 0, ofOther) >= noiseOfOthers
		})
	}
	gone, came := only(a, b, c.A.Runs, c.B.Runs), only(b, a, c.B.Runs, c.A.Runs)
	add := func(change, format string, args ...any) {
		c.PromptChanges = append(c.PromptChanges, Change{Kind: kind, Change: change, Summary: fmt.Sprintf(format, args...)})
	}
	if kind == "model" && len(gone) == 1 && len(came) == 1 {
		add(changed, "The model changed from %s to %s", gone[0], came[0])
		return
	}
	for _, name := range gone {
		add(removed, "The %s %s is no longer called; %d of %d runs called it", kind, name, *a[name], c.A.Runs)
	}
	for _, name := range came {
		add(added, "The %s %s is now called, by %d of %d runs", kind, name, *b[name], c.B.Runs)
	}
}

// toolChanges compares all the tools that an agent was offered, each as most of its runs define it.
func toolChanges(of string, a, b []sampled) (changes []Change) {
	type tool struct {
		definition string
		example    *Example
	}
	offered := func(variants []sampled) map[string]tool {
		tools := map[string]tool{}
		// What only this side has goes last, and so holds.
		for _, shared := range []bool{true, false} {
			for _, v := range slices.Backward(variants) {
				for name, definition := range trait.Tools(v.content) {
					if v.shared == shared {
						tools[name] = tool{definition, v.example()}
					}
				}
			}
		}
		return tools
	}
	inA, inB := offered(a), offered(b)
	all := maps.Clone(inA)
	maps.Copy(all, inB)
	lines := func(t tool) []string { return strings.FieldsFunc(t.definition, func(r rune) bool { return r == '\n' }) }
	for _, name := range slices.Sorted(maps.Keys(all)) {
		x, y := inA[name], inB[name]
		change := changeOf(x.example, y.example)
		if change != changed || x.definition != y.definition {
			changes = append(changes, Change{
				Kind: "tool", Change: change, Summary: fmt.Sprintf("The tool %s%s was %s", name, of, change),
				Diff: excerpt(compare.Lines(lines(x), lines(y))), A: x.example, B: y.example,
			})
		}
	}
	return changes
}

func changeOf(a, b *Example) string {
	switch {
	case a == nil:
		return added
	case b == nil:
		return removed
	}
	return changed
}

// excerpt keeps the lines that differ and those next to them. A line "…" stands for the rest.
func excerpt(lines []compare.Line) (kept []compare.Line) {
	const around, maxLines, maxLineBytes = 2, 120, 1000
	gap := compare.Line{Op: " ", Text: "…"}
	for i, line := range lines {
		near := slices.ContainsFunc(lines[max(0, i-around):min(len(lines), i+around+1)], func(l compare.Line) bool { return l.Op != " " })
		switch {
		case near && len(kept) < maxLines && len(line.Text) > maxLineBytes:
			kept = append(kept, compare.Line{Op: line.Op, Text: strings.ToValidUTF8(line.Text[:maxLineBytes], "") + "…"})
		case near && len(kept) < maxLines:
			kept = append(kept, line)
		case len(kept) == 0 || kept[len(kept)-1] != gap:
			kept = append(kept, gap)
		}
	}
	return kept
}
