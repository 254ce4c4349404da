package insight

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/cause"
	"github.com/agentcol/agentcol/internal/compare"
	"github.com/agentcol/agentcol/internal/trait"
)

// An agent may have several system prompts, such as a planner's and a writer's, and
// each may be a template with the date or the user's name in it. So prompts are sorted into
// families by their words, and a sentence has changed only if most of a family's runs agree on it.

type prompt struct {
	sampled
	sentences []string
	has       map[string]bool
	words     map[string]bool
}

// family holds the prompts of each side that are alike, commonest first.
type family [2][]*prompt

var sentenceEnd = regexp.MustCompile(`([^\d\s][.!?]) +|([。！？])`)

func newPrompt(s sampled) *prompt {
	text := trait.Prompt(s.content)
	p := &prompt{sampled: s, has: map[string]bool{}, words: map[string]bool{}}
	for line := range strings.Lines(sentenceEnd.ReplaceAllString(text, "$1$2\n")) {
		if sentence := strings.TrimSpace(line); sentence != "" {
			p.sentences, p.has[sentence] = append(p.sentences, sentence), true
		}
	}
	for word := range strings.FieldsSeq(text) {
		p.words[word] = true
	}
	return p
}

func (p *prompt) isLike(other *prompt) bool {
	shared := 0
	for word := range p.words {
		if other.words[word] {
			shared++
		}
	}
	return 2*shared >= max(len(p.words), len(other.words))
}

func promptChanges(of string, a, b []sampled) (changes []Change) {
	for _, f := range families(a, b) {
		if change, ok := f.change(); ok {
			change.Summary = "The system prompt" + of + " was " + change.Change
			changes = append(changes, change)
		}
	}
	return changes
}

func families(a, b []sampled) (all []*family) {
	var founders []*prompt
	for side, variants := range [...][]sampled{a, b} {
		for _, v := range variants {
			p := newPrompt(v)
			i := slices.IndexFunc(founders, p.isLike)
			if i < 0 {
				i, founders, all = len(all), append(founders, p), append(all, &family{})
			}
			all[i][side] = append(all[i][side], p)
		}
	}
	// One that went and one that came are taken for one that was written anew.
	for _, gone := range all {
		if i := slices.IndexFunc(all, func(f *family) bool { return len(f[0]) == 0 && len(f[1]) > 0 }); i >= 0 && len(gone[0]) > 0 && len(gone[1]) == 0 {
			gone[1], all[i][1] = all[i][1], nil
		}
	}
	return all
}

// distinct gives the prompts that the other side lacks or, if there are none, the commonest.
func distinct(prompts []*prompt) (own []*prompt, found bool) {
	own = slices.DeleteFunc(slices.Clone(prompts), func(p *prompt) bool { return p.shared })
	if len(own) == 0 {
		return prompts[:min(len(prompts), 1)], false
	}
	return own, true
}

func (f *family) change() (change Change, ok bool) {
	a, ownA := distinct(f[0])
	b, ownB := distinct(f[1])
	if !ownA && !ownB {
		return change, false
	}
	var before, after []string
	if len(a) > 0 {
		before, change.A = a[0].sentences, a[0].example()
	}
	if len(b) > 0 {
		after, change.B = b[0].sentences, b[0].example()
	}
	filled := blanks(a, b)
	var lines []compare.Line
	for _, line := range compare.Lines(before, after) {
		switch isBlank := line.Op != " " && filled(line); {
		case isBlank && line.Op == "-":
			continue
		case isBlank:
			line.Op = " "
		}
		lines, ok = append(lines, line), ok || line.Op != " "
	}
	change.Kind, change.Change, change.Diff = "system_prompt", changeOf(change.A, change.B), excerpt(lines)
	return change, ok
}

// blanks gives a test of whether a line that differs is only a template's blank, filled in another way:
// most of its own side lack it, or but for its names and numbers, it is a sentence that varies on the other.
func blanks(a, b []*prompt) func(compare.Line) bool {
	varies := func(prompts []*prompt, sentence string) bool {
		var with, all int64
		for _, p := range prompts {
			all += p.runs
			if p.has[sentence] {
				with += p.runs
			}
		}
		return 2*with <= all
	}
	shape := func(sentence string) string { return cause.Of(sentence, "").ID("", "", "") }
	varying := map[string]bool{}
	for _, prompts := range [...][]*prompt{a, b} {
		for _, p := range prompts[min(len(prompts), 1):] {
			for _, sentence := range p.sentences {
				if !prompts[0].has[sentence] {
					varying[shape(sentence)] = true
				}
			}
		}
	}
	return func(line compare.Line) bool {
		own := a
		if line.Op == "+" {
			own = b
		}
		return varies(own, line.Text) || varying[shape(line.Text)]
	}
}
