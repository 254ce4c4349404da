package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/conformance/scripted"
)

// A gap is something that a client does not report. It changes what is expected of agentcol, and only as far as
// the recording bears it out: a gap that the client has closed fails the suite.
type gap struct {
	Lacks []lack `yaml:"lacks"`
	// Turns limits the gap to some turns of the story.
	Turns []string `yaml:"turns"`
	// Why tells a user what the client does. It goes into the docs.
	Why string `yaml:"why"`
}

// A lack is a kind of gap.
type lack string

const (
	lacksCalls        lack = "calls"         // some model calls have no span of their own
	lacksUsage        lack = "usage"         // some model calls' tokens are reported nowhere
	lacksCache        lack = "cache"         // no count of tokens read from or written to the cache
	lacksReasoning    lack = "reasoning"     // no count of reasoning tokens, though the output count includes them
	lacksPrompt       lack = "prompt"        // the user's words
	lacksAnswer       lack = "answer"        // the agent's words
	lacksToolFailure  lack = "tool_failure"  // a tool that threw looks like one that returned
	lacksModelFailure lack = "model_failure" // a refused request looks like one with no answer
	lacksPause        lack = "pause"         // nothing marks a wait for approval
)

type lackRule struct {
	// label names the lack in the docs.
	label string
	// turn is the only turn that the lack can touch, if there is one.
	turn string
	// skews is set if the lack makes a figure wrong, so that agentcol must say that it does not know.
	skews bool
	// refute finds in the recording what the client is said not to report. Where it is nil, a closed gap
	// shows only once agentcol reads the new report.
	refute func(scripted.TurnBill, evidence) string
}

var lackRules = map[lack]lackRule{
	lacksCalls: {label: "each model call", skews: true},
	lacksUsage: {label: "every call's tokens", skews: true, refute: func(t scripted.TurnBill, sent evidence) (found string) {
		for _, c := range t.Charges {
			found = sent.count("output|completion|candidates", c.Output)
			if found == "" {
				break
			}
		}
		return found
	}},
	lacksCache: {label: "cached tokens", skews: true, refute: anyCount("cache", func(u scripted.Usage) []int64 {
		return []int64{u.CacheRead, u.CacheWrite}
	})},
	lacksReasoning: {label: "reasoning tokens", skews: true, refute: anyCount("reason|thought|think", func(u scripted.Usage) []int64 {
		return []int64{u.Reasoning}
	})},
	lacksPrompt:      {label: "the prompt", refute: func(t scripted.TurnBill, sent evidence) string { return sent.text(t.Prompt) }},
	lacksAnswer:      {label: "the answer", refute: func(t scripted.TurnBill, sent evidence) string { return sent.text(t.Answer) }},
	lacksToolFailure: {label: "a tool's failure", turn: scripted.TurnTools},
	lacksModelFailure: {label: "a failed request", turn: scripted.TurnFailure, skews: true, refute: func(_ scripted.TurnBill, sent evidence) string {
		return sent.text(scripted.Refused)
	}},
	lacksPause: {label: "a wait for approval", turn: scripted.TurnApproval},
}

// anyCount looks for the counts of each charge, and of the turn as a whole.
func anyCount(words string, counts func(scripted.Usage) []int64) func(scripted.TurnBill, evidence) string {
	return func(t scripted.TurnBill, sent evidence) (found string) {
		all := counts(t.Total())
		for _, c := range t.Charges {
			all = append(all, counts(c.Usage)...)
		}
		for _, n := range all {
			found = cmp.Or(found, sent.count(words, n))
		}
		return found
	}
}

func (g gap) validate() error {
	for _, l := range g.Lacks {
		if _, ok := lackRules[l]; !ok {
			return fmt.Errorf("%q is no kind of gap", l)
		}
	}
	for _, turn := range g.Turns {
		if !slices.Contains(scripted.Turns, turn) {
			return fmt.Errorf("the story has no turn %q", turn)
		}
	}
	if len(g.Lacks) == 0 || g.Why == "" {
		return errors.New("a gap needs lacks and a why")
	}
	return nil
}

// in gives the lacks that bear on one turn.
func (g gap) in(turn string) []lack {
	if len(g.Turns) > 0 && !slices.Contains(g.Turns, turn) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(g.Lacks), func(l lack) bool {
		if only := lackRules[l].turn; only != "" {
			return turn != only
		}
		// The turn that fails has no charge and no answer to leave out.
		return turn == scripted.TurnFailure && l != lacksPrompt
	})
}

func (g gap) label() string {
	var labels []string
	for _, l := range g.Lacks {
		labels = append(labels, lackRules[l].label)
	}
	label := strings.Join(labels, ", ")
	if len(g.Turns) > 0 {
		label += " (in `" + strings.Join(g.Turns, "`, `") + "`)"
	}
	return label
}
