package diagnose

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/diagnose/content"
	"github.com/agentcol/agentcol/internal/model"
)

// Bounds on how much of a call decides whether another is its retry.
const (
	maxArguments     = 20
	maxArgumentBytes = 500
)

// arguments holds the words of each argument of a tool call. A bare input is under "".
type arguments map[string][]string

// incidental arguments say how or why a call is made, not what it asks for.
var incidental = matching(`(?i)description|justification|reason|timeout|_ms$|retr|attempt|^max_|^limit$`)

func argumentsOf(input model.Payload) arguments {
	words := func(text string) []string {
		text = strings.ToLower(text[:content.RuneStart(text, maxArgumentBytes)])
		return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	text := input.Text()
	object := gjson.Parse(text)
	if !object.IsObject() {
		return arguments{"": words(text)}
	}
	args := arguments{}
	object.ForEach(func(key, value gjson.Result) bool {
		if !incidental().MatchString(key.Str) {
			args[key.Str] = words(value.String())
		}
		return len(args) < maxArguments
	})
	return args
}

func (a arguments) isCommand() bool {
	return a["command"] != nil || a["cmd"] != nil || a["code"] != nil || a["script"] != nil
}

// like reports whether b asks for what a did: each of a's words is there, in
// order, with at most as many added, as when a flag or a folder is put in.
func (a arguments) like(b arguments) bool {
	for key, before := range a {
		after := b[key]
		if len(after) > 2*len(before) {
			return false
		}
		for _, word := range before {
			at := slices.Index(after, word)
			if at < 0 {
				return false
			}
			after = after[at+1:]
		}
	}
	return true
}

// overlaps reports whether b keeps one of a's arguments, as a correction of another does.
func (a arguments) overlaps(b arguments) bool {
	for key, words := range a {
		if len(words) > 0 && slices.Equal(words, b[key]) {
			return true
		}
	}
	return false
}
