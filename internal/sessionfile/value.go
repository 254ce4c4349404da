package sessionfile

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agentcol/agentcol/internal/history"
)

// A value is JSON text, or empty if absent. Asking it for what it is not gives
// nothing, so a field that has changed its type costs only that field. Nothing
// is decoded until it is asked for: most of a session file never is.
type value string

// lenient takes the halves of emoji that clients leave when they cut a text.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func (v value) isText() bool   { return strings.HasPrefix(string(v), `"`) }
func (v value) isList() bool   { return strings.HasPrefix(string(v), "[") }
func (v value) isObject() bool { return strings.HasPrefix(string(v), "{") }
func (v value) isTrue() bool   { return v == "true" }
func (v value) present() bool  { return v != "" && v != "null" }

// text gives a string's content. It shares no memory with the record.
func (v value) text() string {
	if !v.isText() {
		return ""
	}
	if !strings.Contains(string(v), `\`) {
		return strings.Clone(v.word())
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(v)), v) // Half a pair becomes U+FFFD.
	return string(text)
}

// word is text for a name of the format's own, which has no escapes.
func (v value) word() string {
	if !v.isText() {
		return ""
	}
	return strings.TrimSuffix(string(v[1:]), `"`)
}

// shown gives a string's content, and any other value as JSON.
func (v value) shown() string {
	if v.isText() || !v.present() {
		return v.text()
	}
	return string(v.appendTo(nil))
}

func (v value) number() (float64, bool) {
	n, err := strconv.ParseFloat(strings.Trim(string(v), `"`), 64)
	return n, err == nil && n >= 0 && n < 1<<40
}

func (v value) count() int64 {
	if n, ok := v.number(); ok {
		return int64(n)
	}
	return 0
}

// time gives Unix nanoseconds, or 0. A time with no zone, as ATIF allows, is taken as UTC.
func (v value) time() int64 {
	text := strings.Replace(v.word(), " ", "T", 1)
	if text == "" {
		return 0
	}
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, text); err == nil && t.Year() > 1970 && t.Year() < 2200 {
			return t.UnixNano()
		}
	}
	return 0
}

// appendTo adds the value with only the escapes that JSON needs, so that a search finds any language in it.
func (v value) appendTo(dst []byte) []byte {
	if v.isText() && !strings.Contains(string(v), `\u`) && !strings.Contains(string(v), `\/`) {
		return append(dst, v...)
	}
	if formatted, err := jsontext.AppendFormat(dst, v, lenient...); err == nil {
		return formatted
	}
	return append(dst, "null"...)
}

func quote(text string) value {
	quoted, _ := jsontext.AppendQuote(nil, text) // Bad UTF-8 becomes U+FFFD.
	return value(quoted)
}

// embedded gives the object that a string holds as JSON, or else v.
func (v value) embedded() value {
	if strings.HasPrefix(string(v), `"{`) {
		if inner := v.text(); jsontext.Value(inner).IsValid(lenient...) {
			return value(inner)
		}
	}
	return v
}

// cut takes the first value off the rest of an object or list.
func cut(rest string) (first value, after string) {
	for rest != "" && (rest[0] <= ' ' || rest[0] == ',' || rest[0] == ':') {
		rest = rest[1:]
	}
	n := history.ValueLen(rest)
	return value(strings.TrimSpace(rest[:n])), rest[n:]
}

// items gives the items of a list. Any other value is a list of itself.
func (v value) items() iter.Seq[value] {
	return func(yield func(value) bool) {
		if !v.isList() {
			_ = v.present() && yield(v)
			return
		}
		for item, rest := cut(string(v[1:])); item != "" && yield(item); {
			item, rest = cut(rest)
		}
	}
}

// An object is the members of a JSON object.
type object []member

type member struct {
	name  string
	value value
}

// object also reads one that is cut off, as far as it goes.
func (v value) object() object {
	if !v.isObject() {
		return nil
	}
	var scratch [32]member
	members := scratch[:0]
	for name, rest := cut(string(v[1:])); name.isText(); name, rest = cut(rest) {
		m := member{name: name.word()}
		m.value, rest = cut(rest)
		members = append(members, m)
	}
	return append(make(object, 0, len(members)), members...)
}

func (o object) get(name string) value {
	for i := range o {
		if o[i].name == name {
			return o[i].value
		}
	}
	return ""
}

// lacksCount reports whether any of these members is not a count.
func (o object) lacksCount(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, ok := o.get(name).number()
		return !ok
	})
}

func (o object) has(name string) bool    { return o.get(name) != "" }
func (o object) text(name string) string { return o.get(name).text() }
func (o object) word(name string) string { return o.get(name).word() }
func (o object) in(name string) object   { return o.get(name).object() }
