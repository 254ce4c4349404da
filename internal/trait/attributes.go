// Package trait reads from a record what runs are selected and compared by:
// attributes, labels, and which system prompt and tools a model was given.
//
// It reads records after they have been masked, under the client's own names.
// A copy made earlier would escape every rule that goes by such a name.
package trait

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Bounds on a run's attributes, and on its labels.
const (
	MaxPerRun = 64
	MaxKey    = 128
	MaxValue  = 256
	// maxNesting is how many levels of an object become keys with dots.
	maxNesting = 3
)

// Tags is the attribute that holds a run's tags, between commas.
const Tags = "tags"

// Rank says where an attribute was found. Of two values for one key, that of
// the higher rank holds. The values are part of the file format.
type Rank byte

// The ranks.
const (
	// OfResource describes the program.
	OfResource Rank = iota + 1
	// OfSpan is the application's own attribute. It counts only on the run's outermost spans.
	OfSpan
	// OfMetadata is a framework's metadata, which inner steps repeat and add their own to.
	OfMetadata
	// OfRun was said of the whole run, on any of its records.
	OfRun
	// OfAnnotation was added to the run afterwards.
	OfAnnotation
)

// Attribute is one key and its value.
type Attribute struct {
	Rank       Rank
	Key, Value string
}

// Attributes is a packed list: for each a rank, a key, a NUL, a value and a NUL.
type Attributes string

// All gives the attributes in the order in which they were read.
func (a Attributes) All() iter.Seq[Attribute] {
	return func(yield func(Attribute) bool) {
		for rest := string(a); rest != ""; {
			found := Attribute{Rank: Rank(rest[0])}
			found.Key, rest, _ = strings.Cut(rest[1:], "\x00")
			found.Value, rest, _ = strings.Cut(rest, "\x00")
			if !yield(found) {
				return
			}
		}
	}
}

// Has reports whether some attribute is of that rank.
func (a Attributes) Has(rank Rank) bool {
	for found := range a.All() {
		if found.Rank == rank {
			return true
		}
	}
	return false
}

// Value gives text as it is kept in an attribute or a label. A long one is cut, and ends in a hash that keeps it apart from others.
func Value(text string) string {
	text = printable(text)
	if len(text) <= MaxValue {
		return text
	}
	end := fmt.Sprintf("…%08x", uint32(xxhash.Sum64String(text)))
	return strings.ToValidUTF8(text[:MaxValue-len(end)], "") + end
}

func printable(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD"))
}

// packer gathers the attributes of one record.
type packer struct {
	packed []byte
	count  int
}

func (p *packer) add(rank Rank, key, value string) {
	switch {
	case p.count == MaxPerRun || key == "" || len(key) > MaxKey:
		return
	case rank < OfRun && len(value) > MaxValue:
		return // Nobody chose it to select by, and it is most likely content.
	case rank == OfMetadata && isFrameworkMetadata(key):
		return
	case rank == OfMetadata && key == Tags:
		value = withoutFrameworkTags(value)
	}
	value = Value(value)
	if value != "" {
		p.packed = append(append(append(append(append(p.packed, byte(rank)), printable(key)...), 0), value...), 0)
		p.count++
	}
}

// addValue adds a scalar as text, a list of scalars between commas, and an object by its members.
func (p *packer) addValue(rank Rank, key string, value pcommon.Value) {
	text := value.AsString()
	if text != "" && strings.IndexByte(`{["`, text[0]) >= 0 && gjson.Valid(text) {
		p.addJSON(rank, key, gjson.Parse(text), 0)
	} else {
		p.add(rank, key, text)
	}
}

func (p *packer) addJSON(rank Rank, key string, value gjson.Result, depth int) {
	switch {
	case value.IsArray():
		var items []string
		for _, item := range value.Array() {
			if item.Type == gjson.JSON {
				return
			}
			items = append(items, cmp.Or(item.Str, item.Raw))
		}
		p.add(rank, key, strings.Join(items, ","))
	case value.IsObject() && depth < maxNesting:
		value.ForEach(func(name, member gjson.Result) bool {
			if rank != OfMetadata || key != "" || !isFrameworkMetadata(name.Str) {
				p.addJSON(rank, strings.TrimPrefix(key+"."+name.Str, "."), member, depth+1)
			}
			return p.count < MaxPerRun
		})
	case value.Type == gjson.String:
		p.add(rank, key, value.Str)
	case value.Type != gjson.Null && value.Type != gjson.JSON:
		p.add(rank, key, value.Raw)
	}
}

// OfProgram reads the attributes of a resource.
func OfProgram(resource pcommon.Resource) Attributes {
	var p packer
	for key, value := range resource.Attributes().All() {
		if !isPlumbingOfResource(key) {
			p.addValue(OfResource, key, value)
		}
	}
	return Attributes(p.packed)
}

// OfEvent reads the "attributes" object of a flat event.
func OfEvent(attrs pcommon.Map, rank Rank) Attributes {
	var p packer
	if object, ok := attrs.Get("attributes"); ok && strings.HasPrefix(object.AsString(), "{") {
		p.addValue(rank, "", object)
	}
	return Attributes(p.packed)
}

// OfRecord reads a span's or log record's metadata and tags and, if it may be one of its run's outermost, the application's own attributes.
func OfRecord(attrs pcommon.Map, mayBeOutermost bool) Attributes {
	var p packer
	for key, value := range attrs.All() {
		if name, rank := metadataName(key); rank != 0 {
			p.addValue(rank, name, value)
		} else if mayBeOutermost && isApplications(key) && len(value.Str()) <= MaxValue {
			p.addValue(OfSpan, key, value)
		}
	}
	return Attributes(p.packed)
}
