package toolcall

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
)

const (
	// maxDepth is the nesting below which a value is compared as its text.
	maxDepth = 32
	// proseWords is how many words make a value a model's own wording.
	proseWords = 8
	// excerpt is how much of a value a sentence quotes.
	excerpt = 100
)

// Argument is one plain value in a call's arguments.
type Argument struct {
	// Path is like flights[0].date, and empty for an input that is neither an object nor a list.
	Path string
	// Value is JSON, in one form for values that are equal.
	Value string
}

// Arguments are in order of their paths, so the order of keys makes no difference.
type Arguments []Argument

// ArgumentsOf reads a tool's input. An empty object is the same as no input.
func ArgumentsOf(input model.Payload) Arguments {
	text := input.Text()
	value := gjson.Parse(text)
	if !value.IsObject() && !value.IsArray() || !gjson.Valid(text) {
		value = gjson.Parse(string(input))
	}
	var args Arguments
	args.add("", value, 0)
	if text == "" || slices.Equal(args, Arguments{{Value: "{}"}}) {
		return nil
	}
	slices.SortStableFunc(args, func(a, b Argument) int { return strings.Compare(a.Path, b.Path) })
	return args
}

func (args *Arguments) add(path string, value gjson.Result, depth int) {
	before := len(*args)
	if value.Type == gjson.JSON && depth < maxDepth {
		value.ForEach(func(key, member gjson.Result) bool {
			args.add(pathTo(path, key), member, depth+1)
			return true
		})
	}
	if len(*args) == before {
		*args = append(*args, Argument{path, plain(value)})
	}
}

func pathTo(parent string, key gjson.Result) string {
	switch {
	case key.Type == gjson.Number:
		return fmt.Sprintf("%s[%d]", parent, key.Int())
	case key.Str == "" || strings.ContainsAny(key.Str, ".["):
		return fmt.Sprintf("%s[%q]", parent, key.Str)
	case parent == "":
		return key.Str
	}
	return parent + "." + key.Str
}

// plain writes 1.0 as 1, and keeps every digit of a long number.
func plain(value gjson.Result) string {
	const exactDigits = 15
	switch {
	case value.Type == gjson.String:
		return string(model.StringPayload(value.Str))
	case value.Type == gjson.Number && len(value.Raw) <= exactDigits:
		return strconv.FormatFloat(value.Num, 'f', -1, 64)
	case value.Type == gjson.JSON:
		return value.Get("@ugly").Raw
	}
	return value.Raw
}

// Under reports whether the argument has this name, or lies within one that has, at any depth.
func (a Argument) Under(name string) bool {
	path := "." + a.Path + "."
	return strings.Contains(path, "."+name+".") || strings.Contains(path, "."+name+"[")
}

// IsProse reports whether the value is a model's own wording, which differs between runs that behave alike.
func (a Argument) IsProse() bool { return strings.Count(a.Value, " ") >= proseWords-1 }

// IsCommand reports whether the arguments hold a program to run, of which the tool's name says nothing.
func (args Arguments) IsCommand() bool {
	return slices.ContainsFunc(args, func(a Argument) bool {
		return a.Under("command") || a.Under("cmd") || a.Under("script") || (a.Under("code") && strings.ContainsAny(a.Value, " ("))
	})
}

func (args Arguments) String() string {
	parts := make([]string, len(args))
	for i, a := range args {
		parts[i] = strings.TrimPrefix(a.Path+"="+a.Value, "=")
	}
	return strings.Join(parts, ", ")
}

// Change is an argument that two calls do not share. A or B is empty where that call lacks it.
type Change struct{ Path, A, B string }

// ChangesTo lists what differs between args and b, in order of path.
func (args Arguments) ChangesTo(b Arguments) (changes []Change) {
	for a := args; len(a)+len(b) > 0; {
		switch {
		case len(b) == 0 || (len(a) > 0 && a[0].Path < b[0].Path):
			changes, a = append(changes, Change{Path: a[0].Path, A: a[0].Value}), a[1:]
		case len(a) == 0 || b[0].Path < a[0].Path:
			changes, b = append(changes, Change{Path: b[0].Path, B: b[0].Value}), b[1:]
		default:
			if a[0].Value != b[0].Value {
				changes = append(changes, Change{a[0].Path, a[0].Value, b[0].Value})
			}
			a, b = a[1:], b[1:]
		}
	}
	return changes
}

// Describe words the first few changes, naming the two sides as given.
func Describe(changes []Change, inA, inB string) string {
	const shown = 3
	var parts []string
	for _, c := range changes[:min(len(changes), shown)] {
		a, b := Excerpts(c.A, c.B)
		parts = append(parts, fmt.Sprintf("%s is %s %s and %s %s", term.Line(cmp.Or(c.Path, "it"), excerpt), a, inA, b, inB))
	}
	if more := len(changes) - shown; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, "; ")
}

// Excerpts quotes two texts from just before their first difference, since a long common start would fill both.
func Excerpts(a, b string) (string, string) {
	const lead = 40
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	if n > lead {
		n -= lead
		for n > 0 && !utf8.RuneStart(a[n]) {
			n--
		}
		a, b = "…"+a[n:], "…"+b[n:]
	}
	return term.Line(cmp.Or(a, "absent"), excerpt), term.Line(cmp.Or(b, "absent"), excerpt)
}
