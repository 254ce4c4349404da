package dialect

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// DropCopies removes from a labelled step the client's own copy of the content
// that it has under our names, and that of plumbing, which repeats its parent's.
func (r *Reader) DropCopies(span ptrace.Span) {
	r.scan(span.Attributes())
	r.span = span
	if !r.labelled {
		return
	}
	noise := r.value(fNoise).Bool() && !r.has(fEventType)
	in, out := noise || slices.ContainsFunc(inputFields, r.ours), noise || slices.ContainsFunc(outputFields, r.ours)
	var copies []field
	var texts []string
	if in {
		copies = append(r.contentOf(func(d *dialect) []field { return d.inputs }, evParams, evInput, evQuery, evBefore), inputFields...)
	}
	if out {
		names := []field{evOutput, evResult, evAfter}
		if r.ours(fResult) {
			names = []field{evResult, evOutput}
		}
		copies = slices.Concat(copies, r.contentOf(func(d *dialect) []field { return d.outputs }, names...), outputFields)
	}
	for _, f := range slices.Concat(inputFields, outputFields) {
		// A short text may well be another attribute's by chance.
		const long = 64
		if text := r.value(f).Str(); r.ours(f) && len(text) >= long {
			texts = append(texts, text)
		}
	}
	span.Attributes().RemoveIf(func(key string, value pcommon.Value) bool {
		s, known := r.sources[key]
		if known && s.rank == rankOurs && s.field < firstOwnField || strings.HasPrefix(key, "gen_ai.retrieval.") || strings.HasPrefix(key, "gen_ai.memory.") {
			return false
		}
		if !known {
			s.field = r.listOf(key)
		}
		plumbing := noise && (strings.HasSuffix(key, ".input") || strings.HasSuffix(key, ".output"))
		return plumbing || slices.Contains(copies, s.field) || slices.Contains(texts, value.Str())
	})
	span.Events().RemoveIf(func(event ptrace.SpanEvent) bool {
		switch name := event.Name(); name {
		case choiceEvent, "gen_ai.content.completion":
			return out
		case detailsEvent:
			return in && out
		default:
			return in && (messageEvents[name] != "" || name == "gen_ai.content.prompt")
		}
	})
}

// contentOf gives the fields that a span's dialects name or, for an event, the first of its own that it has.
func (r *Reader) contentOf(named func(*dialect) []field, ofEvents ...field) (fields []field) {
	if r.has(fEventType) {
		if i := slices.IndexFunc(ofEvents, r.has); i >= 0 {
			return []field{ofEvents[i]}
		}
		return nil
	}
	for _, d := range r.readers {
		if d.matches(r) {
			fields = append(fields, named(d)...)
		}
	}
	return fields
}

// listOf gives the field of the flattened list that an attribute is part of, or 0.
func (r *Reader) listOf(key string) field {
	for _, list := range r.lists {
		if _, _, ok := cutIndex(key, list.prefix); ok {
			return list.field
		}
	}
	return 0
}

// TextMessage gives a list of one message that holds text. finish may be empty.
func TextMessage(role, text, finish string) string {
	m := message{role: role, finish: finish}
	m.text("text", text)
	return encode(m)
}

// Instructions gives a system prompt in the form of attr.SystemInstructions, whether or not it has that already.
func Instructions(prompt string) string {
	if parse(prompt).Get("0.type").Exists() {
		return prompt
	}
	return instructions(prompt)
}
