package toolcall

import (
	"slices"
	"strings"
	"unicode"
)

// Effect is what a tool does to the world, as far as its name tells.
type Effect int

// The effects.
const (
	// Unknown is the effect of a name with no verb that we know, such as weather. It may change something.
	Unknown Effect = iota
	// Reads is that of a look-up, a search or a calculation.
	Reads
	// Changes is that of a tool that writes, sends, books or pays.
	Changes
	// Talks is that of a tool by which a model thinks aloud, plans, answers or hands over.
	Talks
)

var verbs = byWord(map[Effect]string{
	Reads: `browse calc calculate calculator cat check compare compute count describe exists fetch find get glob grep info inspect list
		look lookup ls preview query read recall retrieve search select show status summarize validate verify view`,
	Changes: `add append apply approve archive assign book buy cancel change charge clear close commit copy create delete deploy disable drop
		edit enable exchange grant insert invite kill make mark merge modify move notify patch pay place post publish purchase push put
		refund register reject remove rename replace reply reserve reset restart resume return revoke save schedule sell send set start stop
		store submit suspend toggle transfer update upload upsert withdraw write`,
	Talks: `answer ask handoff plan reflect think thinking sequentialthinking todo todos todowrite`,
})

func byWord(lists map[Effect]string) map[string]Effect {
	effects := map[string]Effect{}
	for effect, list := range lists {
		for word := range strings.FieldsSeq(list) {
			effects[word] = effect
		}
	}
	return effects
}

// EffectOf reads a tool's name. Its first verb decides, so get_refund reads, unless a second is joined to it, as in get_or_create.
func EffectOf(tool string) Effect {
	// An MCP server's name comes before the tool's, and says nothing of it.
	words := Words(tool[strings.LastIndex(tool, "__")+1:])
	if isHandOff(words) {
		return Talks
	}
	effect := Unknown
	for i, word := range words {
		if effect == Unknown || (verbs[word] == Changes && (words[i-1] == "and" || words[i-1] == "or")) {
			effect = verbs[word]
		}
	}
	return effect
}

// MayChange reports whether a tool's calls are among those that decide what a run achieved.
func MayChange(tool string) bool {
	effect := EffectOf(tool)
	return effect == Changes || effect == Unknown
}

// isHandOff tells transfer_to_human_agents from transfer_to_savings.
func isHandOff(words []string) bool {
	has := func(list ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, word) })
	}
	return has("transfer", "escalate", "delegate") && has("agent", "agents", "assistant", "human", "coworker")
}

// Words splits a name or a text at punctuation and at the humps of camelCase, in lower case.
func Words(text string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
