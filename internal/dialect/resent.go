package dialect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/history"
)

// A known is all that is ever worked out from one object of a long list, which is most often a resent message.
type known struct {
	// valid says that it is JSON, and hash is then that of hashDocument.
	valid bool
	hash  uint64
	// message is nil if it is none.
	message *message
}

// The caches are set in init, because working out a message leads back to them.
var (
	knownItems *history.Cache[known]
	knownFlat  *history.Cache[message]
)

func init() {
	knownItems = history.New(history.DefaultBytes, func(item string) (k known, bytes int) {
		k.hash, k.valid = hashWhole(item)
		if !k.valid {
			return k, 0
		}
		if m, ok := parseMessage(gjson.Parse(item)); ok {
			m.parts = slices.Clip(m.parts)
			k.message, bytes = &m, len(m.parts)
		}
		return k, bytes
	})
	knownFlat = history.New(history.DefaultBytes, func(key string) (message, int) {
		m := flatMessage(splitFlatKey(key))
		m.parts = slices.Clip(m.parts)
		return m, len(m.parts)
	})
}

// isJSON reads each message of a long text only once.
func isJSON(text string) bool {
	if frame, ok := knownItems.Hollow(text, func(k known) bool { return k.valid }); ok {
		text = frame
	}
	return jsontext.Value(text).IsValid(lenient...)
}

var space = strings.NewReplacer(" ", "", "\n", "", "\r", "", "\t", "")

// knownList gives the items of text, if that is a long history and nothing else.
func knownList(text string) (items []known) {
	if !strings.HasPrefix(text, "[") {
		return nil
	}
	frame, ok := knownItems.Hollow(text, func(k known) bool {
		items = append(items, k)
		return k.valid
	})
	if !ok || space.Replace(frame) != "["+strings.Repeat("{},", len(items)-1)+"{}]" {
		return nil
	}
	return items
}

// manyFlatEntries is how many flattened attributes a span has before they are taken for a history.
const manyFlatEntries = 24

// appendFlatKey adds all that flatMessage reads, as texts that each follow their length.
func appendFlatKey(key []byte, role string, item []flatEntry) []byte {
	add := func(text string) { key = append(append(strconv.AppendInt(key, int64(len(text)), 10), ':'), text...) }
	add(role)
	for _, e := range item {
		add(e.rest)
		add(Text(e.value))
	}
	return key
}

func splitFlatKey(key string) (role string, item []flatEntry) {
	next := func() (text string) {
		digits, rest, _ := strings.Cut(key, ":")
		n, _ := strconv.Atoi(digits) // appendFlatKey wrote it.
		text, key = rest[:n], rest[n:]
		return text
	}
	for role = next(); key != ""; {
		item = append(item, flatEntry{rest: next(), value: pcommon.NewValueStr(next())})
	}
	return role, item
}
