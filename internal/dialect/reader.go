package dialect

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/model"
)

// Reader labels records one after another, reusing its memory. It is not safe
// for concurrent use: take one for each batch.
type Reader struct {
	*Labeler
	// ranks[f] is 0 where the record lacks f, and slots[f] is then stale.
	ranks []uint8
	slots []slot
	flat  []flatEntry

	resource                      pcommon.Resource
	scope                         string
	resourceSession, resourceUser string

	record
}

// A slot holds an attribute's value or, if derived is set, a dialect's text.
type slot struct {
	value   pcommon.Value
	derived string
}

// record is the state of the record in hand.
type record struct {
	attrs pcommon.Map
	span  ptrace.Span
	kind  model.Kind
	// plain keeps a span from becoming a step, whatever it looks like.
	plain bool
	noise bool
	// inner marks a node inside a graph, which cannot be a run's root.
	inner bool
	// usage is what a dialect knows better than the aliases do.
	usage Usage
	// cacheOutside is a dialect's word that its input count leaves out the cache.
	cacheOutside bool
	// recheck has messages parsed even if they look like our form.
	recheck bool
	// vacated attributes are removed at the end, since removing an attribute moves the values that slots point to.
	vacated []field
}

// NewReader starts on a batch.
func (l *Labeler) NewReader() *Reader {
	return &Reader{Labeler: l, ranks: make([]uint8, len(fields)), slots: make([]slot, len(fields))}
}

// Enter names the resource and scope of the records that follow.
func (r *Reader) Enter(resource pcommon.Resource, scope pcommon.InstrumentationScope) {
	r.resource = resource
	r.scan(resource.Attributes())
	r.scope, r.resourceSession, r.resourceUser = scope.Name(), r.text(fSession), r.text(fUser)
}

// scan is the one pass over a record's attributes.
func (r *Reader) scan(attrs pcommon.Map) {
	clear(r.ranks)
	r.flat = r.flat[:0]
	r.record = record{attrs: attrs}
	for key, value := range attrs.All() {
		s, known := r.sources[key]
		switch {
		case known:
			r.take(s.field, s.rank, value)
			r.take(s.mapped, rankMapped, value)
		case namesSession(key):
			if t := value.Type(); t == pcommon.ValueTypeStr || t == pcommon.ValueTypeInt {
				r.take(fSession, rankGuess, value)
			}
		default:
			r.takeFlat(key, value)
		}
	}
}

func (r *Reader) take(f field, rank uint8, value pcommon.Value) {
	if f == 0 || r.has(f) && r.ranks[f] <= rank || blank(value) {
		return
	}
	if fields[f].kind == count {
		if _, ok := Count(value); !ok {
			return
		}
	}
	r.ranks[f], r.slots[f] = rank, slot{value: value}
}

func (r *Reader) has(f field) bool { return r.ranks[f] != 0 }

// ours reports whether the record already has f under our name for it.
func (r *Reader) ours(f field) bool { return r.ranks[f] == rankOurs }

// offer supplies f, unless it is there under our name, the user's or an earlier offer.
func (r *Reader) offer(f field, value string) {
	if !r.has(f) || r.ranks[f] > rankDerived {
		r.replace(f, value)
	}
}

// replace supplies f whatever the record says.
func (r *Reader) replace(f field, value string) {
	if value != "" {
		r.ranks[f], r.slots[f] = rankDerived, slot{derived: value}
	}
}

// adopt offers the first present of a dialect's own fields as f.
func (r *Reader) adopt(f field, from ...field) {
	for _, g := range from {
		if r.has(g) && r.slots[g].derived == "" {
			r.take(f, rankDerived, r.slots[g].value)
		}
	}
}

func (r *Reader) drop(f field) { r.ranks[f] = 0 }

// value gives f as an attribute value, which is empty if the record lacks f.
func (r *Reader) value(f field) pcommon.Value {
	switch {
	case !r.has(f):
		return empty
	case r.slots[f].derived != "":
		return pcommon.NewValueStr(r.slots[f].derived)
	}
	return r.slots[f].value
}

// text gives f as text, or "" if the record lacks it.
func (r *Reader) text(f field) string {
	switch {
	case !r.has(f):
		return ""
	case r.slots[f].derived != "":
		return r.slots[f].derived
	}
	return Text(r.slots[f].value)
}

// write stores f as a string under our name, unless it is there already, and gives it.
func (r *Reader) write(f field) string {
	value := r.text(f)
	if value != "" && (!r.ours(f) || r.slots[f].value.Type() != pcommon.ValueTypeStr) {
		r.attrs.PutStr(fields[f].name, value)
	}
	return value
}

// classify sets the kind, unless an earlier source has.
func (r *Reader) classify(kind model.Kind) {
	if r.kind == "" {
		r.kind = kind
	}
}
