package attr

import (
	"strconv"
	"strings"
)

// Mapping turns the value of Unrecognised into that of agent_span's "attributes" setting, as YAML.
func Mapping(guesses string) string {
	var entries []string
	for guess := range strings.SplitSeq(guesses, ", ") {
		if name, fact, ok := strings.Cut(guess, " as "); ok {
			entries = append(entries, fact+": ["+strconv.Quote(name)+"]")
		}
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
