package dialect

import (
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// empty stands for a missing attribute. It is never written to.
var empty = pcommon.NewValueEmpty()

func blank(v pcommon.Value) bool {
	t := v.Type()
	return t == pcommon.ValueTypeEmpty || t == pcommon.ValueTypeStr && v.Str() == ""
}

// Get gives the first of the named attributes that has a value, or an empty value.
func Get(attrs pcommon.Map, names ...string) pcommon.Value {
	for _, name := range names {
		if v, ok := attrs.Get(name); ok && !blank(v) {
			return v
		}
	}
	return empty
}

// Text gives a string's characters, and any other value as JSON.
func Text(v pcommon.Value) string {
	if t := v.Type(); t == pcommon.ValueTypeMap || t == pcommon.ValueTypeSlice {
		return string(appendJSON(nil, v))
	}
	return v.AsString()
}

// appendJSON differs from AsString in keeping the order of keys, and in not
// losing the whole document to one NaN.
func appendJSON(dst []byte, v pcommon.Value) []byte {
	switch v.Type() {
	case pcommon.ValueTypeMap:
		dst = append(dst, '{')
		for key, member := range v.Map().All() {
			dst = appendJSON(append(appendQuoted(comma(dst), key), ':'), member)
		}
		return append(dst, '}')
	case pcommon.ValueTypeSlice:
		dst = append(dst, '[')
		for _, item := range v.Slice().All() {
			dst = appendJSON(comma(dst), item)
		}
		return append(dst, ']')
	case pcommon.ValueTypeEmpty:
		return append(dst, "null"...)
	case pcommon.ValueTypeBool, pcommon.ValueTypeInt:
		return append(dst, v.AsString()...)
	case pcommon.ValueTypeDouble:
		if _, finite := Number(v); finite {
			return append(dst, v.AsString()...)
		}
	}
	return appendQuoted(dst, v.AsString())
}

// comma separates the next member or item from the one before, if there is one.
func comma(dst []byte) []byte {
	if n := len(dst); n == 0 || dst[n-1] == '[' || dst[n-1] == '{' {
		return dst
	}
	return append(dst, ',')
}

func appendQuoted(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // Invalid UTF-8 becomes U+FFFD.
	return dst
}

// Number reads a finite number, which clients also send as a string.
func Number(v pcommon.Value) (float64, bool) {
	var n float64
	switch v.Type() {
	case pcommon.ValueTypeInt:
		return float64(v.Int()), true
	case pcommon.ValueTypeDouble:
		n = v.Double()
	case pcommon.ValueTypeStr:
		parsed, err := strconv.ParseFloat(strings.TrimSpace(v.Str()), 64)
		if err != nil {
			return 0, false
		}
		n = parsed
	default:
		return 0, false
	}
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, false
	}
	return n, true
}

// maxCount is above any real count, and low enough that sums cannot overflow.
const maxCount = 1 << 45

// Count reads a number of things.
func Count(v pcommon.Value) (int64, bool) {
	n, ok := Number(v)
	if !ok || n < 0 || n > maxCount {
		return 0, false
	}
	return int64(n), true
}

// IsTrue reads a flag, which clients also send as a string.
func IsTrue(v pcommon.Value) bool { return strings.EqualFold(v.AsString(), "true") }

// IsFalse is not the opposite of IsTrue: a missing flag is neither.
func IsFalse(v pcommon.Value) bool { return strings.EqualFold(v.AsString(), "false") }

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// parse reads text that is a JSON object, array or string. For any other text,
// such as a document that its client cut short, the result does not exist.
// gjson itself accepts anything, and its own check has no limit on depth.
func parse(text string) gjson.Result {
	text = strings.TrimSpace(text)
	if text == "" || !strings.ContainsAny(text[:1], `{["`) || !isJSON(text) {
		return gjson.Result{}
	}
	return gjson.Parse(text)
}

// pick gives the first of the paths that holds something other than null.
func pick(doc gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if found := doc.Get(path); found.Type != gjson.Null {
			return found
		}
	}
	return gjson.Result{}
}

// content gives a JSON string's characters, and any other value's JSON.
func content(v gjson.Result) string {
	if v.Type == gjson.String {
		return v.Str
	}
	return v.Raw
}

// jsonValue lets Count and IsTrue read a JSON scalar.
func jsonValue(v gjson.Result) pcommon.Value { return pcommon.NewValueStr(content(v)) }

// jsonCount is Count for a JSON scalar.
func jsonCount(v gjson.Result) (int64, bool) {
	if v.Type == gjson.Number {
		return int64(v.Num), 0 <= v.Num && v.Num <= maxCount
	}
	return Count(jsonValue(v))
}

// sole gives the only member of an object, or the only item of an array.
func sole(doc gjson.Result) (key string, value gjson.Result) {
	n := 0
	if doc.Type == gjson.JSON {
		doc.ForEach(func(k, v gjson.Result) bool {
			key, value = k.Str, v
			n++
			return n < 2
		})
	}
	if n != 1 {
		return "", gjson.Result{}
	}
	return key, value
}
