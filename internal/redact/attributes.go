package redact

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
)

// A kindSet has a bit for each Kind.
type kindSet uint16

// record cleans the attributes of a span or log record, and notes on it the secrets that a model was sent.
func (c *cleaner) record(m pcommon.Map) {
	exposed := c.attributes(m, place{}, true)
	if exposed == 0 {
		return
	}
	var earlier, names []string
	if v, ok := m.Get(attr.Secrets); ok {
		earlier = strings.Split(v.Str(), ",")
	}
	for k := range lastRecognised + 1 {
		if exposed&(1<<k) != 0 || slices.Contains(earlier, k.String()) {
			names = append(names, k.String())
		}
	}
	m.PutStr(attr.Secrets, strings.Join(names, ","))
}

// attributes cleans a map's keys and values. own says that they are a record's
// own, not a payload, so that its ids are exempt.
func (c *cleaner) attributes(m pcommon.Map, at place, own bool) (exposed kindSet) {
	var renamed map[string]string
	var named namedValue
	var passed recentlyPassed
	for k, v := range m.All() {
		key := c.key(k)
		if key.name != k {
			if renamed == nil {
				renamed = map[string]string{}
			}
			renamed[k] = key.name
		}
		inner, cl := at.member(key, v.Type() == pcommon.ValueTypeMap)
		cl = named.see(c, key.name, cl, v.Str())
		switch text := v.Str(); {
		case own && cl == ordinary && key.duty.isContent() && inner.role == roleNone && passed.has(text):
		case own && key.duty != dutyNone:
			exposed |= c.ownValue(v, inner, cl, key.duty)
		default:
			if c.value(v, inner, cl); own && cl == ordinary && inner == (place{depth: 1}) && v.Str() == text {
				passed.add(text)
			}
		}
	}
	if renamed != nil {
		renameKeys(m, renamed)
	}
	return exposed
}

// recentlyPassed holds a record's latest long values that passed every rule
// unchanged. agent_span copies content to standard names, and a copy need not be read again.
type recentlyPassed struct {
	texts [8]string
	added int
}

const minRemembered = 64

func (p *recentlyPassed) add(text string) {
	if len(text) >= minRemembered {
		p.texts[p.added%len(p.texts)] = text
		p.added++
	}
}

func (p *recentlyPassed) has(text string) bool {
	return len(text) >= minRemembered && slices.Contains(p.texts[:], text)
}

// isContent reports whether a value with this duty is cleaned by the ordinary rules, and not as an id.
func (d duty) isContent() bool { return d == dutyNone || d >= dutyPrompt }

func (c *cleaner) ownValue(v pcommon.Value, at place, cl class, d duty) (exposed kindSet) {
	if d < dutyPrompt {
		switch v.Type() {
		case pcommon.ValueTypeStr:
			setStr(v, c.id(v.Str(), d))
		case pcommon.ValueTypeInt, pcommon.ValueTypeDouble:
			if d == dutyHiddenGroup {
				v.SetStr(c.id(v.AsString(), d))
			}
		default:
			c.value(v, at, cl)
		}
		return 0
	}
	if d != dutyPrompt {
		at.role = roleMessages
	}
	before := c.stats.Masked
	c.value(v, at, cl)
	for k := range lastRecognised + 1 {
		if d != dutyMessages && cl <= allowed && c.stats.Masked[k] > before[k] {
			exposed |= 1 << k
		}
	}
	return exposed
}

// value cleans v, which stands under a key of the given class.
func (c *cleaner) value(v pcommon.Value, at place, cl class) {
	if c.hide(v, cl) {
		return
	}
	switch t := v.Type(); {
	case t == pcommon.ValueTypeStr:
		setStr(v, c.clean(v.Str(), at))
		c.hide(v, cl) // a cut or a mask may have taken what showed it to be a count or a path
	case t == pcommon.ValueTypeBytes:
		// Bytes need not be text, so they are searched as they are, without repair.
		raw := view(v.Bytes().AsRaw())
		if out := c.settle(raw, at); out != raw {
			v.Bytes().FromRaw([]byte(out))
		}
	case t != pcommon.ValueTypeMap && t != pcommon.ValueTypeSlice:
	case at.depth >= MaxDepth:
		v.SetStr(c.cut(c.drop(TooDeep), 0, at))
	case t == pcommon.ValueTypeMap:
		c.attributes(v.Map(), at, false)
	default:
		for _, e := range v.Slice().All() {
			c.value(e, at.element(), ordinary)
		}
	}
}

// hide masks v whole if its key's class says so.
func (c *cleaner) hide(v pcommon.Value, cl class) bool {
	if cl <= allowed {
		return false
	}
	kind, hidden := cl.hides(secretText(v))
	if hidden {
		c.stats.Masked[kind]++
		v.SetStr(Mask)
	}
	return hidden
}

// secretText gives what class.hides needs to know of a value: nothing if it can tell nothing.
func secretText(v pcommon.Value) string {
	switch v.Type() {
	case pcommon.ValueTypeStr, pcommon.ValueTypeInt, pcommon.ValueTypeDouble, pcommon.ValueTypeBytes:
		return v.AsString()
	case pcommon.ValueTypeMap:
		if v.Map().Len() > 0 {
			return "{}"
		}
	case pcommon.ValueTypeSlice:
		if v.Slice().Len() > 0 {
			return "[]"
		}
	}
	return ""
}

// setStr writes only on a change, since a write allocates.
func setStr(v pcommon.Value, s string) {
	if s != v.Str() {
		v.SetStr(s)
	}
}

// renameKeys rebuilds a map with new names for some keys, since pdata cannot rename one.
func renameKeys(m pcommon.Map, renamed map[string]string) {
	old := pcommon.NewMap()
	m.MoveTo(old)
	taken := keyNames{}
	for k := range old.All() {
		if _, ok := renamed[k]; !ok {
			taken.reserve(k)
		}
	}
	// PutEmpty keeps the order but is quadratic. FromRaw is linear, in no order.
	const maxOrdered = 512
	values := make(map[string]pcommon.Value, old.Len())
	keys := make(map[string]any, old.Len())
	for k, v := range old.All() {
		if name, ok := renamed[k]; ok {
			k = taken.unique(name)
		}
		values[k], keys[k] = v, nil
		if old.Len() <= maxOrdered {
			m.PutEmpty(k)
		}
	}
	if old.Len() > maxOrdered {
		_ = m.FromRaw(keys) // cannot fail on nil values
	}
	for k, v := range m.All() {
		values[k].MoveTo(v)
	}
}
