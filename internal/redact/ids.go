package redact

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
)

// A duty is what the rest of agentcol needs of one of a record's own attributes.
type duty uint8

const (
	dutyNone duty = iota
	// dutyID correlates records: distinct values must stay distinct, and look-ups must find them.
	dutyID
	// dutyGroup is a name that runs are grouped by. It is kept like an id, unless the user's own rules hide it.
	dutyGroup
	// dutyHiddenGroup is a dutyGroup that extra_secret_keys names.
	dutyHiddenGroup
	// dutyPrompt was sent to a model, so a credential in it is reported.
	dutyPrompt
	// dutyArguments is compared with other calls' to find loops.
	dutyArguments
)

var duties = map[string]duty{
	attr.RunID: dutyID, attr.StepIndex: dutyID, "event_id": dutyID, "step_id": dutyID, "parent_step_id": dutyID,
	"traceparent": dutyID, "tool.id": dutyID,
	attr.Key: dutyID, attr.CallKey: dutyID, attr.StepSpanID: dutyID, attr.OriginTraceID: dutyID,
	// Our own labels and totals, which neither a short max_value_len nor a broad extra rule may garble.
	attr.Kind: dutyID, attr.Status: dutyID, attr.Role: dutyID, attr.Turn: dutyID, attr.EventType: dutyID,
	attr.Operation: dutyID, attr.Secrets: dutyID, attr.HomeCheck: dutyID,
	attr.InputTokens: dutyID, attr.OutputTokens: dutyID, attr.CacheReadTokens: dutyID, attr.CacheWriteTokens: dutyID,
	attr.ReasoningTokens: dutyID, attr.Cost: dutyID, attr.Rates: dutyID, attr.Sent: dutyID, attr.Digest: dutyID,
	attr.Unrecognised: dutyID, attr.UnrecognisedScope: dutyID,

	attr.Deployment: dutyGroup, attr.ServiceName: dutyGroup, "agent": dutyGroup,

	attr.Input: dutyPrompt, attr.SystemInstructions: dutyPrompt,
	attr.InputMessages: dutyPrompt, attr.ToolArguments: dutyArguments,
}

// idOwners end the names of ids in every dialect, once folded and without "id".
var idOwners = []string{"session", "conversation", "thread", "turn", "call", "tooluse", "request", "prompt", "response"}

func (r *Redactor) dutyOf(key string, cl class) duty {
	var buf [96]byte
	folded := fold(buf[:0], key)
	d := duties[key]
	if owner, ok := bytes.CutSuffix(folded, []byte("id")); ok && d == dutyNone {
		// Below a secret-like name, as in cookie.session_id, an id is a credential.
		if classifyBuiltIn(key) >= holder {
			return dutyNone
		}
		for _, o := range idOwners {
			if bytes.HasSuffix(owner, []byte(o)) {
				return dutyID
			}
		}
		if bytes.HasSuffix(owner, []byte("user")) {
			d = dutyGroup
		}
	}
	if d == dutyGroup && cl == custom {
		return dutyHiddenGroup
	}
	return d
}

const (
	pseudonymPrefix = Mask + "-"
	pseudonymBytes  = 8
	minPseudonymKey = 16
)

func isPseudonym(s string) bool {
	digest, ok := strings.CutPrefix(s, pseudonymPrefix)
	return ok && len(digest) == 2*pseudonymBytes && only(digest, hexChar)
}

// isProviderID recognises the id of a call or a response, in which no rule would find anything. A flattened history repeats hundreds.
func isProviderID(s string) bool {
	rest := skipAny(s, skip(s, 0, lower), "_-")
	if len(s) > maxProviderID || !slices.Contains(idPrefixes, s[:rest]) {
		return false
	}
	_, _, isKey := providerAt(s, rest)
	return !isKey && only(s[rest:], alnum)
}

// id cleans the value of an id or a group. One that cannot be stored as it is
// becomes a pseudonym, since a plain mask or cut would merge it with others.
func (c *cleaner) id(s string, d duty) string {
	if s == "" || isPseudonym(s) {
		return s
	}
	if d == dutyID && isProviderID(s) {
		return s
	}
	valid := repair(s)
	var found []span
	if c.mask {
		use := rules{pii: c.pii & (1 << Email)} // a run's number may look like a card's or a phone's
		if d != dutyID {
			use = c.rulesAt(place{})
		}
		// Random text is what ids are made of, but a sentence or a document is no id.
		use.random = setsIn(valid)&(space|quote) != 0
		found = c.findSecrets(valid, use)
	}
	switch {
	case len(found) > 0:
		c.Masked[found[0].kind]++
	case d == dutyHiddenGroup:
		c.Masked[SecretField]++
	case c.tooLong(valid, place{label: true}):
		c.Truncated++
	default:
		return valid
	}
	return c.Pseudonym(s)
}

// Pseudonym returns what is stored for an id that has to be hidden.
func (r *Redactor) Pseudonym(id string) string {
	return pseudonymPrefix + hex.EncodeToString(r.digest(id)[:pseudonymBytes])
}

func (r *Redactor) digest(s string) []byte {
	h := sha256.New()
	if len(r.pseudonymKey) > 0 {
		h = hmac.New(sha256.New, r.pseudonymKey)
	}
	h.Write([]byte(s))
	return h.Sum(nil)
}
