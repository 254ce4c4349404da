package redact

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// agent_span copies a client's attributes to standard names before redact
// runs. Hiding "query" with extra_secret_keys must hide its copy in
// agentcol.input as well, so such values are masked throughout their record.
const (
	// maxOriginals keeps the search linear in the size of a record.
	maxOriginals = 64
	// minQuoted is the length from which a value is also masked inside longer text.
	minQuoted = 8
)

// noteOriginals remembers the values that extra_secret_keys hides in a record's attributes.
func (c *cleaner) noteOriginals(m pcommon.Map) {
	if !c.mask || len(c.extraKeys) == 0 {
		return
	}
	before := c.tally // keys are counted when they are cleaned for good
	for k, v := range m.All() {
		key := c.key(k)
		if key.class == custom && key.duty != dutyID && len(c.originals) < maxOriginals {
			if text := repair(v.AsString()); !isMask(text) && !isPseudonym(text) {
				c.originals = append(c.originals, text)
			}
		}
	}
	c.tally = before
}

// copies masks each place where s holds one of the originals.
func (sc *scanner) copies(s string) {
	for _, original := range sc.rules.originals {
		if len(original) < minQuoted && s != original {
			continue
		}
		for i := 0; ; i += len(original) {
			n := strings.Index(s[i:], original)
			if n < 0 {
				break
			}
			i += n
			sc.add(i, i+len(original), SecretField)
		}
	}
}
