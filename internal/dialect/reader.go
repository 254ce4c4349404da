package dialect

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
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
	// facts remembers what guessFact said of the names in this batch.
	facts map[string]string

	resource                      pcommon.Resource
	scope, scopeVersion           string
	resourceSession, resourceUser string

	inHand
}

// A slot holds an attribute's value or, if derived is set, a dialect's text.
type slot struct {
	value   pcommon.Value
	derived string
}

// inHand is the state of the record that is being read.
type inHand struct {
	attrs pcommon.Map
	span  ptrace.Span
	kind  model.Kind
	// sent holds the fields that came under our names.
	sent fieldSet
	// labelled says that another agent_span has been here, and redact perhaps after it.
	labelled bool
	// relabel is set for a stored record, and earlier then holds the labels that were taken off it.
	relabel bool
	earlier pcommon.Map
	// reply is a model's whole raw reply, if the record has it.
	reply gjson.Result
	// event is set for a flat event.
	event bool
	// plain keeps a span from becoming a step, whatever it looks like.
	plain bool
	// These are written as attr.Noise, attr.Streamed, attr.Preferred, attr.Reply and attr.MayWait.
	noise, streamed, preferred, holdsReply, mayWait bool
	// dropsDetails is a dialect's word that a call with no count of cached or reasoning tokens has lost it, and did not merely have none.
	dropsDetails bool
	// inner marks a node inside a graph, which cannot be a run's root.
	inner bool
	// usage is what a dialect knows better than the aliases do.
	usage Usage
	// cacheOutside is a dialect's word that its input count leaves out the cache.
	cacheOutside bool
	// recheck has messages parsed even if they look like our form.
	recheck bool
	// vacated attributes are removed at the end, since removing an attribute moves the values that slots point to.
	vacated fieldSet
}

// NewReader starts on a batch.
func (l *Labeler) NewReader() *Reader {
	return &Reader{Labeler: l, ranks: make([]uint8, fieldCount()), slots: make([]slot, fieldCount())}
}

// Enter names the resource and scope of the records that follow.
func (r *Reader) Enter(resource pcommon.Resource, scope pcommon.InstrumentationScope) {
	r.resource = resource
	r.scan(resource.Attributes())
	r.scope, r.scopeVersion = scope.Name(), scope.Version()
	r.resourceSession, r.resourceUser = r.text(fSession), r.text(fUser)
}

// scan is the one pass over a record's attributes.
func (r *Reader) scan(attrs pcommon.Map) {
	clear(r.ranks)
	r.flat = r.flat[:0]
	r.inHand = inHand{attrs: attrs}
	for key, value := range attrs.All() {
		s, known := r.sources[key]
		switch {
		case known:
			if s.rank == rankOurs && s.field < firstOwnField {
				r.sent |= 1 << s.field
			}
			r.take(s.field, s.rank, value)
			r.take(s.mapped, rankMapped, value)
		case r.takeFlat(key, value):
		case namesSession(key):
			if t := value.Type(); t == pcommon.ValueTypeStr || t == pcommon.ValueTypeInt {
				r.take(fSession, rankGuess, value)
			}
		default:
			r.take(detailField(key), rankGuess, value)
		}
	}
	r.labelled = r.ours(fKind)
}

func (r *Reader) take(f field, rank uint8, value pcommon.Value) {
	if f == 0 || r.has(f) && r.ranks[f] <= rank || blank(value) {
		return
	}
	if f.isCount() {
		if _, ok := Count(value); !ok {
			return
		}
	}
	// With OpenAI's Responses API, some clients name a conversation by its latest reply, which is new on each turn.
	if f == fSession && strings.HasPrefix(value.Str(), "resp_") {
		r.vacated |= setOf(fSession)
		return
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
		r.attrs.PutStr(f.name(), value)
	}
	return value
}

// originalPrefix starts the name under which a client's value stays when ours takes its place.
const originalPrefix = "agentcol.original."

func (f field) originalName() string {
	return originalPrefix + strings.TrimPrefix(f.name(), "gen_ai.usage.")
}

// keepOriginal saves the client's value of f, before it is overwritten or removed.
func keepOriginal(attrs pcommon.Map, f field) {
	if old := Get(attrs, f.name()); !blank(old) {
		old.CopyTo(attrs.PutEmpty(f.originalName()))
	}
}

// classify sets the kind, unless an earlier source has.
func (r *Reader) classify(kind model.Kind) {
	if r.kind == "" {
		r.kind = kind
	}
}

// scopeFrom reports whether the instrumentation is known to be of this version or later.
func (r *Reader) scopeFrom(major, minor int) bool {
	first, rest, _ := strings.Cut(r.scopeVersion, ".")
	second, _, _ := strings.Cut(rest, ".")
	// What is no number counts as 0.
	x, _ := strconv.Atoi(first)
	y, _ := strconv.Atoi(second)
	return x > major || x == major && y >= minor
}
