// Package dialect reads the attribute names of agent frameworks and writes
// those of package attr beside them.
//
// A record is labelled from its own content alone. One pass over its attributes
// sorts them into fields; the dialects that recognise the record add what takes
// more than a change of name; then every field that our vocabulary lacks is
// written. Labelling a record again changes nothing.
//
// A dialect is one file, whose init function adds aliases and registers a reader.
package dialect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/price"
)

// A dialect's read function runs on each span that it matches.
type dialect struct {
	matches func(*Reader) bool
	read    func(*Reader)
}

var dialects []dialect

func register(matches func(*Reader) bool, read func(*Reader)) {
	dialects = append(dialects, dialect{matches, read})
}

// having matches the spans that have a field.
func having(f field) func(*Reader) bool {
	return func(r *Reader) bool { return r.has(f) }
}

// Mapping teaches a Labeler an application's own names.
type Mapping struct {
	// Attributes lists, for each fact, the attributes that hold it.
	Attributes map[string][]string `mapstructure:"attributes"`
	// Kinds translates the values of the attributes that hold "kind".
	Kinds map[string]model.Kind `mapstructure:"kinds"`
}

var mappable = map[string]field{
	"run_id": fRun, "session_id": fSession, "user_id": fUser, "agent": fAgent,
	"kind": fKind, "name": fName, "status": fStatus, "input": fInput, "output": fOutput,
	"provider": fProvider, "model": fModel, "finish_reason": fFinish, "response_id": fResponseID,
	"usage": fUsage, "input_tokens": fInputTokens, "output_tokens": fOutputTokens, "cost_usd": fCost,
	"cache_read_tokens": fCacheRead, "cache_write_tokens": fCacheWrite, "reasoning_tokens": fReasoning,
	"tool": fTool, "tool_call_id": fToolCallID, "hits": fHits, "latency_ms": fLatency,
}

var kinds = []model.Kind{
	model.KindLLM, model.KindTool, model.KindMemory, model.KindRetrieval, model.KindContext, model.KindGuardrail,
	model.KindPolicy, model.KindAgent, model.KindNode, model.KindReview, model.KindError, model.KindOther,
}

// Check names the first setting that cannot work.
func (m Mapping) Check() error {
	claimed := map[string]string{}
	for _, fact := range slices.Sorted(maps.Keys(m.Attributes)) {
		if mappable[fact] == 0 {
			return fmt.Errorf("attributes: %q is not one of %s", fact, strings.Join(slices.Sorted(maps.Keys(mappable)), ", "))
		}
		for _, name := range m.Attributes[fact] {
			if strings.TrimSpace(name) == "" {
				return fmt.Errorf("attributes::%s: an attribute name is blank", fact)
			}
			if other, taken := claimed[name]; taken && other != fact {
				return fmt.Errorf("attributes: %q is listed under both %s and %s", name, other, fact)
			}
			claimed[name] = fact
		}
	}
	for word, kind := range m.Kinds {
		if !slices.Contains(kinds, kind) {
			return fmt.Errorf("kinds::%s: %q is not one of %v", word, kind, kinds)
		}
	}
	return nil
}

// Labeler holds the settings for labelling. It is safe for concurrent use.
type Labeler struct {
	sources map[string]source
	kinds   map[string]model.Kind
	prices  *price.List
}

// NewLabeler makes a Labeler from a Mapping that passed Check.
func NewLabeler(m Mapping, prices *price.List) *Labeler {
	l := &Labeler{sources: maps.Clone(sources), kinds: map[string]model.Kind{}, prices: prices}
	for fact, names := range m.Attributes {
		for _, name := range names {
			s := l.sources[name]
			s.mapped = mappable[fact]
			l.sources[name] = s
		}
	}
	for _, kind := range kinds {
		l.kinds[string(kind)] = kind
	}
	for word, kind := range m.Kinds {
		l.kinds[strings.ToLower(word)] = kind
	}
	return l
}
