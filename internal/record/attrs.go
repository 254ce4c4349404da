package record

import (
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/piece"
)

// Attributes are stored as one JSON object, made for SQL to read:
//
//   - A string that holds a JSON object or array is embedded as it is, unquoted.
//   - An OTLP list has a space after its bracket, as in [ "stop"], and an OTLP
//     map is wrapped as {"$map": {...}}.
//   - Bytes are {"$bytes": base64}; NaN and the infinities {"$double": "NaN"}.
//   - A long string that an earlier attribute also holds is {"$same": that attribute's name}.
//   - Other doubles always have a point or an exponent.
//
// A string that starts like one of these marks is quoted, so reading is exact.
const (
	listMark = "[ "
	wrapMark = `{"$`
	sameMark = `{"$same":`
	// longValue is the length from which a repeated string is stored once.
	longValue = 128
)

func appendMap(dst []byte, m pcommon.Map) []byte {
	dst = append(dst, '{')
	for key, value := range m.All() {
		dst = appendMember(dst, key, value)
	}
	return append(dst, '}')
}

// appendMember adds a member to the object that dst leaves open.
func appendMember(dst []byte, key string, value pcommon.Value) []byte {
	return appendValue(appendKey(dst, key), value)
}

func appendKey(dst []byte, key string) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(appendString(dst, key), ':')
}

// longValues holds a record's first long strings. agent_span copies content to
// standard names, so without it most of a record would be stored twice.
type longValues struct {
	keys, texts [8]string
	n           int
}

// appendMember is the function of that name, but refers to an earlier member with the same text.
func (l *longValues) appendMember(dst []byte, key string, value pcommon.Value) []byte {
	if text := value.Str(); len(text) >= longValue {
		if i := slices.Index(l.texts[:l.n], text); i >= 0 {
			return append(appendString(append(appendKey(dst, key), sameMark...), l.keys[i]), '}')
		}
		if l.n < len(l.texts) && !slices.Contains(l.keys[:l.n], key) {
			l.keys[l.n], l.texts[l.n] = key, text
			l.n++
		}
		if mayBeHistory(key) && !isMarked(text) && piece.IsHistory(text) {
			return append(appendKey(dst, key), text...)
		}
	}
	return appendMember(dst, key, value)
}

// mayBeHistory rules out the commonest long values that are no list of messages.
func mayBeHistory(key string) bool {
	return key != attr.ToolResult && key != "result" && !strings.HasSuffix(key, ".content")
}

// eachMember visits the members of a stored object, with each reference replaced by its value.
func eachMember(object gjson.Result, visit func(key, value gjson.Result)) {
	var long map[string]gjson.Result
	object.ForEach(func(key, value gjson.Result) bool {
		if strings.HasPrefix(value.Raw, sameMark) {
			value = long[value.Get("$same").Str]
		} else if _, repeated := long[key.Str]; len(value.Raw) >= longValue && !repeated {
			if long == nil {
				long = map[string]gjson.Result{}
			}
			long[key.Str] = value
		}
		visit(key, value)
		return true
	})
}

func appendValue(dst []byte, v pcommon.Value) []byte {
	switch v.Type() {
	case pcommon.ValueTypeStr:
		if s := v.Str(); !isMarked(s) && piece.IsDocument(s) {
			return append(dst, s...)
		}
		return appendString(dst, v.Str())
	case pcommon.ValueTypeInt:
		return strconv.AppendInt(dst, v.Int(), 10)
	case pcommon.ValueTypeBool:
		return strconv.AppendBool(dst, v.Bool())
	case pcommon.ValueTypeDouble:
		return appendDouble(dst, v.Double())
	case pcommon.ValueTypeBytes:
		return append(base64.StdEncoding.AppendEncode(append(dst, `{"$bytes":"`...), v.Bytes().AsRaw()), `"}`...)
	case pcommon.ValueTypeMap:
		return append(appendMap(append(dst, `{"$map":`...), v.Map()), '}')
	case pcommon.ValueTypeSlice:
		dst = append(dst, listMark...)
		for i, item := range v.Slice().All() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendValue(dst, item)
		}
		return append(dst, ']')
	}
	return append(dst, "null"...)
}

func appendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // Invalid UTF-8 is reported, and written as U+FFFD.
	return dst
}

func appendDouble(dst []byte, d float64) []byte {
	if math.IsNaN(d) || math.IsInf(d, 0) {
		return append(strconv.AppendFloat(append(dst, `{"$double":"`...), d, 'g', -1, 64), `"}`...)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, d, 'g', -1, 64)
	if !strings.ContainsAny(string(dst[start:]), ".e") {
		dst = append(dst, ".0"...)
	}
	return dst
}

func isMarked(s string) bool { return strings.HasPrefix(s, listMark) || strings.HasPrefix(s, wrapMark) }

// readMap fills an empty map from what appendMap wrote, in the same order.
func readMap(object gjson.Result, m pcommon.Map) {
	// PutEmpty scans the keys so far, which is quadratic; past this many, FromRaw gives up their order instead.
	const ordered = 256
	var keys []string
	var values []gjson.Result
	eachMember(object, func(key, value gjson.Result) { keys, values = append(keys, key.Str), append(values, value) })
	if len(keys) <= ordered {
		m.EnsureCapacity(len(keys))
		for i, key := range keys {
			readValue(values[i], m.PutEmpty(key))
		}
		return
	}
	positions := make(map[string]any, len(keys))
	for i, key := range keys {
		positions[key] = i
	}
	_ = m.FromRaw(positions) // Ints cannot fail.
	for _, value := range m.All() {
		position := value.Int()
		pcommon.NewValueEmpty().CopyTo(value)
		readValue(values[position], value)
	}
}

func readValue(r gjson.Result, v pcommon.Value) {
	switch {
	case r.Type == gjson.String:
		v.SetStr(r.Str)
	case r.IsBool():
		v.SetBool(r.Bool())
	case r.Type == gjson.Number && strings.ContainsAny(r.Raw, ".e"):
		v.SetDouble(r.Num)
	case r.Type == gjson.Number:
		v.SetInt(r.Int())
	case r.Type == gjson.Null:
	case strings.HasPrefix(r.Raw, listMark):
		list := v.SetEmptySlice()
		for _, item := range r.Array() {
			readValue(item, list.AppendEmpty())
		}
	case strings.HasPrefix(r.Raw, `{"$map"`):
		readMap(r.Get("$map"), v.SetEmptyMap())
	case strings.HasPrefix(r.Raw, `{"$bytes"`):
		data, _ := base64.StdEncoding.DecodeString(r.Get("$bytes").Str)
		v.SetEmptyBytes().FromRaw(data)
	case strings.HasPrefix(r.Raw, `{"$double"`):
		v.SetDouble(r.Get("$double").Float())
	default:
		v.SetStr(r.Raw)
	}
}

// plainJSON gives a stored value without the wrappers that keep OTLP's types
// apart, and with strings that hold JSON documents opened.
func plainJSON(dst []byte, r gjson.Result) []byte {
	switch {
	case r.Type == gjson.String && piece.IsDocument(strings.TrimSpace(r.Str)):
		return append(dst, strings.TrimSpace(r.Str)...)
	case strings.HasPrefix(r.Raw, `{"$map"`):
		return plainMembers(dst, r.Get("$map"), '{', '}')
	case strings.HasPrefix(r.Raw, listMark):
		return plainMembers(dst, r, '[', ']')
	case strings.HasPrefix(r.Raw, wrapMark):
		return append(dst, r.Get("$*").Raw...)
	}
	return append(dst, r.Raw...)
}

func plainMembers(dst []byte, r gjson.Result, open, end byte) []byte {
	dst = append(dst, open)
	start := len(dst)
	r.ForEach(func(key, value gjson.Result) bool {
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if open == '{' {
			dst = append(append(dst, key.Raw...), ':')
		}
		dst = plainJSON(dst, value)
		return true
	})
	return append(dst, end)
}
