package dialect

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// A flatEntry is one attribute of a list that was flattened to prefix.N.rest.
type flatEntry struct {
	list  field
	index int
	rest  string
	value pcommon.Value
}

// A flatList says that a field may come as numbered attributes under a prefix.
type flatList struct {
	prefix string
	field  field
}

// takeFlat reports whether the attribute is part of a list.
func (r *Reader) takeFlat(key string, value pcommon.Value) bool {
	for _, list := range r.lists {
		if index, rest, ok := cutIndex(key, list.prefix); ok {
			r.flat = append(r.flat, flatEntry{list.field, index, rest, value})
			return true
		}
	}
	return false
}

func cutIndex(key, prefix string) (index int, rest string, ok bool) {
	key, ok = strings.CutPrefix(key, prefix)
	if !ok {
		return 0, "", false
	}
	digits, rest, _ := strings.Cut(key, ".")
	index, err := strconv.Atoi(digits)
	return index, rest, err == nil
}

// items yields the entries of each item of one list, in the order of their numbers.
func items(entries []flatEntry, list field) iter.Seq[[]flatEntry] {
	return func(yield func([]flatEntry) bool) {
		slices.SortStableFunc(entries, func(a, b flatEntry) int {
			return cmp.Or(cmp.Compare(a.list, b.list), cmp.Compare(a.index, b.index))
		})
		for start, end := 0, 0; start < len(entries); start = end {
			for end < len(entries) && entries[end].list == entries[start].list && entries[end].index == entries[start].index {
				end++
			}
			if entries[start].list == list && !yield(entries[start:end]) {
				return
			}
		}
	}
}

// leaf gives the text of the first entry whose key ends in one of the suffixes.
func leaf(item []flatEntry, suffixes ...string) string {
	for _, suffix := range suffixes {
		for _, e := range item {
			if strings.HasSuffix(e.rest, suffix) {
				return Text(e.value)
			}
		}
	}
	return ""
}

// flatMessages joins the flattened messages of OpenInference and of older OpenLLMetry.
func (r *Reader) flatMessages(list field, role string) (messages []message) {
	var key []byte
	for item := range items(r.flat, list) {
		if len(r.flat) < manyFlatEntries {
			messages = append(messages, flatMessage(role, item))
			continue
		}
		key = appendFlatKey(key[:0], role, item)
		messages = append(messages, knownFlat.Get(unsafe.String(&key[0], len(key)))) // The cache copies what it keeps.
	}
	return messages
}

func flatMessage(role string, item []flatEntry) message {
	// The two lists within a message borrow fields for their names.
	contents, calls := fInput, fTool
	m := message{role: role}
	var body, callID, function, arguments string
	var nested []flatEntry
	for _, e := range item {
		switch key := strings.TrimPrefix(e.rest, "message."); key {
		case "role":
			m.setRole(Text(e.value))
		case "content", "user", "prompt.text", "completion.text":
			body = Text(e.value)
		case "name":
			m.name = Text(e.value)
		case "finish_reason":
			m.finish = Text(e.value)
		case "tool_call_id":
			callID = Text(e.value)
		case "function_call_name", "function_call.name":
			function = Text(e.value)
		case "function_call_arguments_json", "function_call.arguments":
			arguments = Text(e.value)
		default:
			if index, rest, ok := cutIndex(key, "tool_calls."); ok {
				nested = append(nested, flatEntry{calls, index, rest, e.value})
			} else if index, rest, ok := cutIndex(key, "contents."); ok {
				nested = append(nested, flatEntry{contents, index, rest, e.value})
			}
		}
	}
	// OpenAI Agents has its text both whole and in parts.
	if !slices.ContainsFunc(nested, func(e flatEntry) bool { return e.list == contents && e.value.Str() == body }) {
		m.textBody(body, callID)
	}
	for part := range items(nested, contents) {
		if uri := leaf(part, "image.url"); uri != "" {
			m.part("uri", "modality", "image", "uri", uri)
		} else if leaf(part, "type") == "reasoning" {
			m.text("reasoning", leaf(part, "text"))
		} else {
			m.textBody(leaf(part, "text"), callID)
		}
	}
	for call := range items(nested, calls) {
		m.toolCall(leaf(call, "id"), leaf(call, "name"), leaf(call, "arguments"))
	}
	if function != "" {
		m.toolCall("", function, arguments)
	}
	return m
}

// textBody adds content that came as text, which may be a list of parts as JSON.
func (m *message) textBody(body, callID string) {
	if body == "" {
		return
	}
	if strings.HasPrefix(body, "[") {
		if doc := parse(body); pick(doc, "0.type", "0.text", "0.toolUse", "0.toolResult").Exists() {
			if doc.Get("0.toolResult").Exists() {
				callID = ""
			}
			m.body(doc, callID)
			return
		}
	}
	m.body(gjson.Result{Type: gjson.String, Str: body}, callID)
}
