package redact

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
)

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
		if exposed.has(k) || slices.Contains(earlier, k.String()) {
			names = append(names, k.String())
		}
	}
	m.PutStr(attr.Secrets, strings.Join(names, ","))
}

// attributes cleans a map's keys and values. own says that they are a record's
// own, not a payload, so that its ids are exempt.
func (c *cleaner) attributes(m pcommon.Map, at place, own bool) (exposed kindSet) {
	var renamed map[string]string
	var others siblings
	var passed recentlyPassed
	homes := ""
	for k, v := range m.All() {
		key := c.key(k)
		if key.changed {
			if renamed == nil {
				renamed = map[string]string{}
			}
			renamed[k] = key.name
		}
		if own && key.flattened && c.flattenedValue(v, m.Len()) {
			continue
		}
		inner, cl := at.member(key, v.Type() == pcommon.ValueTypeMap)
		if key.needs != needsNothing {
			if !others.read {
				others = c.siblingsIn(m)
			}
			inner, cl = others.apply(key, inner, cl, v.Str())
		}
		plain := own && cl == ordinary && inner == place{depth: 1}
		switch text := v.Str(); {
		case plain && key.duty.isContent() && passed.has(text):
		case own && !key.duty.isContent():
			c.idValue(v, inner, cl, key.duty)
		default:
			if own {
				c.credentials = 0
			}
			if plain && c.isResent(text) {
				setStr(v, c.recall(c.memory.texts.Get(text), text))
			} else {
				c.value(v, inner, cl)
			}
			switch {
			case v.Str() == text && v.Type() == pcommon.ValueTypeStr:
				if plain {
					passed.add(text)
				}
			case own && key.duty == dutyPrompt && cl <= allowed:
				exposed |= c.credentials
			case own && key.duty == dutyArguments:
				homes = c.homeCheck(text)
			}
		}
	}
	if renamed != nil {
		renameKeys(m, renamed)
	}
	if homes != "" {
		m.PutStr(attr.HomeCheck, homes)
	}
	return exposed
}

func (c *cleaner) siblingsIn(m pcommon.Map) siblings {
	others := siblings{read: true}
	for k, v := range m.All() {
		switch v.Type() {
		case pcommon.ValueTypeSlice:
			for i, e := range v.Slice().All() {
				others.see(c, k, e.Str(), i+1)
			}
		case pcommon.ValueTypeBool:
			others.see(c, k, v.AsString(), 0)
		default:
			others.see(c, k, v.Str(), 0)
		}
	}
	return others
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

func (c *cleaner) idValue(v pcommon.Value, at place, cl class, d duty) {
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
}

// value cleans v, which stands under a key of the given class.
func (c *cleaner) value(v pcommon.Value, at place, cl class) {
	switch v.Type() {
	case pcommon.ValueTypeMap, pcommon.ValueTypeSlice:
		before := c.Stats
		c.container(v, at, cl)
		// A change to one member can change what the others are taken for, so the outermost is cleaned until it settles.
		for round := 1; at.depth <= 1 && c.Stats != before && round < maxRounds && v.Type() != pcommon.ValueTypeStr; round++ {
			before = c.Stats
			c.container(v, at, cl)
		}
	case pcommon.ValueTypeStr:
		if c.hide(v, v.Str(), cl) {
			return
		}
		if out := c.clean(v.Str(), at.holding(cl, v.Str())); out != v.Str() {
			v.SetStr(out)
			c.hide(v, out, cl) // a cut or a mask may have taken what showed it to be a path
		}
	case pcommon.ValueTypeBytes:
		// Bytes need not be text, so they are searched as they are, without repair.
		raw := view(v.Bytes().AsRaw())
		if c.hide(v, raw, cl) {
			return
		}
		if out := c.settle(raw, at); out != raw {
			v.Bytes().FromRaw([]byte(out))
		}
	case pcommon.ValueTypeInt, pcommon.ValueTypeDouble:
		if (cl > allowed || c.pii != 0) && c.hidesNumber(v.AsString(), cl, rules{pii: c.pii}) {
			v.SetStr(Mask)
		}
	}
}

// hide masks v whole if its key's class makes a secret of its text.
func (c *cleaner) hide(v pcommon.Value, text string, cl class) bool {
	hidden := c.hides(text, cl)
	if hidden {
		v.SetStr(Mask)
	}
	return hidden
}

func (c *cleaner) container(v pcommon.Value, at place, cl class) {
	isMap, first, size := v.Type() == pcommon.ValueTypeMap, "", 0
	if isMap {
		for first = range v.Map().All() {
			break
		}
		size = v.Map().Len()
	} else {
		size = v.Slice().Len()
		if size > 0 {
			first = v.Slice().At(0).Str()
		}
	}
	at, whole := at.under(cl, isMap, first)
	switch {
	case whole && size > 0:
		c.Masked[cl.kindOf("")]++
		v.SetStr(Mask)
	case at.depth >= MaxDepth:
		v.SetStr(c.cut(cutText{head: c.drop(TooDeep)}, at))
	case isMap:
		c.attributes(v.Map(), at, false)
	default:
		list := newElements(at)
		for i, e := range v.Slice().All() {
			if e.Type() == pcommon.ValueTypeStr && (size > 1 || at.program != nil) {
				setStr(e, list.mask(c, e.Str(), i == size-1))
			}
			c.value(e, list.at, at.inherited)
			list.passed(c, e.Type() == pcommon.ValueTypeSlice)
		}
		c.heading = list.heading
	}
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
