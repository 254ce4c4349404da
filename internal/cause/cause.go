// Package cause reduces the text of a failure to what stays the same when it
// happens again: without its ids, numbers, names, paths and times.
//
// Each text is judged alone. A method that learns from the texts so far, such
// as Drain, would give other groups, and other ids, in another order.
package cause

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"
)

// maxWords is how much of a text tells causes apart. Further on, texts are cut at different places, or go into detail.
const maxWords = 20

// Pattern is a failure's text with what varies taken out.
type Pattern struct {
	// Text has a placeholder, such as <id>, for each such part.
	Text string
	// words are the rest, in lower case.
	words []string
}

// stack finds where a stack trace follows a message on one line.
var stack = regexp.MustCompile(`Traceback \(most recent call last\)| File "[^"]+", line \d| at (?:async |new )?(?:\S+ ?\(\S+:\d+|\S*[/\\]\S+:\d+:\d+)| goroutine \d+ \[`)

// tag is markup around a message, as in an HTML page or a coding agent's <tool_use_error>.
var tag = regexp.MustCompile(`</?[a-z][a-z0-9_]*>`)

// Of gives the pattern of text. echoes are from Echoes, or empty.
func Of(text, echoes string) Pattern {
	if strings.Contains(text, "Traceback") || strings.Contains(text, " at ") || strings.Contains(text, ` File "`) || strings.Contains(text, " goroutine ") {
		if at := stack.FindStringIndex(text); at != nil && at[0] > 0 {
			text = text[:at[0]]
		}
	}
	if at := strings.Index(text, "├── "); at > 0 { // A command's output goes on with a tree of files.
		text = text[:at]
	}
	if strings.Contains(text, "</") || strings.Contains(text, "error>") { // Else it is a name, such as Go's <nil>.
		text = tag.ReplaceAllString(text, " ")
	}
	if whole, cut := strings.CutSuffix(text, "…"); cut {
		text = whole[:strings.LastIndexByte(whole, ' ')+1] // The last word may be half of one.
		if text == "" {
			text = whole
		}
	}
	for echo := range strings.SplitSeq(echoes, "\x00") {
		text = replaceWhole(text, echo, echoed)
	}
	tokens := tokenise(nil, text, 0)
	classify(tokens)
	return render(tokens)
}

func render(tokens []token) (p Pattern) {
	var text []byte
	// afterVariable is where the last placeholder ends, while nothing but a space or a comma has followed it.
	afterVariable := -1
	for _, t := range tokens {
		switch {
		case len(p.words) == maxWords && t.isWord():
			return Pattern{strings.TrimRight(string(text), " ,:;([{'\"") + "…", p.words}
		case t.kind == variable && afterVariable >= 0:
			text = text[:afterVariable]
		case t.kind == variable:
			text = append(append(text, t.space...), t.text...)
			afterVariable = len(text)
		default:
			text = append(append(text, t.space...), t.text...)
			if t.text != "," {
				afterVariable = -1
			}
			if t.isWord() && t.lower != "error" {
				p.words = append(p.words, strings.TrimSuffix(t.lower, "s")) // "1 item" is "2 items".
			}
		}
	}
	p.Text = strings.TrimSpace(string(text))
	return p
}

// IDLength is the number of characters in an issue's id.
const IDLength = 12

// ID names the issue of a finding with this pattern. Decisions about issues are
// kept under it, so a change to what it hashes, or to patterns, forgets them.
func (p Pattern) ID(finding, agent, subject string) string {
	return fmt.Sprintf("%016x", xxhash.Sum64String(finding+"\x00"+agent+"\x00"+subject+"\x00"+strings.Join(p.words, " ")))[:IDLength]
}

// IsEmpty reports whether the text said nothing that could tell it from another.
func (p Pattern) IsEmpty() bool { return len(p.words) == 0 }

// Repeats reports whether p says what other does, as an error does that wraps another.
func (p Pattern) Repeats(other Pattern) bool {
	shared := 0
	for _, word := range other.words {
		if slices.Contains(p.words, word) {
			shared++
		}
	}
	return shared > 0 && 3*shared >= 2*min(len(p.words), len(other.words))
}

// Echoes lists, between NULs, the values in a tool's arguments that its failure's text
// repeats. Only they show that the "lisbon" of "no forecast for lisbon" will vary.
func Echoes(text, arguments string) string {
	const maxArguments, maxEchoes, maxDepth = 64 << 10, 4, 4
	if text == "" || len(arguments) > maxArguments {
		return ""
	}
	var found []string
	var visit func(value gjson.Result, depth int)
	visit = func(value gjson.Result, depth int) {
		if value.Type == gjson.JSON && depth < maxDepth {
			value.ForEach(func(_, member gjson.Result) bool { visit(member, depth+1); return len(found) < maxEchoes })
		}
		echo := strings.TrimSpace(value.Str)
		if len(echo) > 1 && len(echo) < len(text) && !isCommon(strings.ToLower(echo)) && !isNumber(echo) && !slices.Contains(found, echo) && replaceWhole(text, echo, "") != text {
			found = append(found, echo)
		}
	}
	if gjson.Valid(arguments) {
		visit(gjson.Parse(arguments), 0)
	} else {
		visit(gjson.Result{Str: arguments}, 0)
	}
	// The longest goes first, since it may hold another.
	slices.SortStableFunc(found, func(a, b string) int { return len(b) - len(a) })
	return strings.Join(found, "\x00")
}

// replaceWhole replaces old where it is not a part of a longer word.
func replaceWhole(text, old, replacement string) string {
	var out strings.Builder
	for old != "" {
		start := strings.Index(text, old)
		if start < 0 {
			break
		}
		end := start + len(old)
		out.WriteString(text[:start])
		if start > 0 && joins(text[start-1]) || end < len(text) && joins(text[end]) {
			out.WriteString(old)
		} else {
			out.WriteString(replacement)
		}
		text = text[end:]
	}
	return out.String() + text
}

func joins(c byte) bool { return c == '_' || c == '-' || isAlphanumeric(c) }
