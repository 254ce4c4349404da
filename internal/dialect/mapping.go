package dialect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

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
