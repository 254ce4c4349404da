package dialect

import (
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
)

// A field is one fact about a record, which several attribute names may supply.
type field uint8

// fieldKind says what a field's values must be, and how they are written.
type fieldKind uint8

const (
	// private fields are read by one dialect and never written.
	private fieldKind = iota
	text
	count
	// custom fields have a name in attr, and their own code to write them.
	custom
)

// A source is an attribute name's claim on a field. The lowest rank wins.
type source struct {
	field field
	rank  uint8
	// mapped is a second field, which the user's configuration gives this name.
	mapped field
}

const (
	rankOurs uint8 = iota + 1
	rankMapped
	rankDerived
	rankAlias
	rankGuess uint8 = 255
)

type fieldInfo struct {
	name    string
	kind    fieldKind
	aliases uint8
}

// The tables are filled while the package initialises. Field 0 means none.
var (
	fields  = []fieldInfo{{}}
	sources = map[string]source{}
)

func declare(kind fieldKind, name string) field {
	if s, taken := sources[name]; taken {
		if kind != private || fields[s.field].name != name {
			panic("dialect: attribute declared twice: " + name)
		}
		return s.field
	}
	if len(fields) > int(^field(0)) {
		panic("dialect: too many fields")
	}
	f := field(len(fields))
	fields = append(fields, fieldInfo{name: name, kind: kind})
	sources[name] = source{field: f, rank: rankOurs}
	return f
}

// own declares an attribute that only means something within a dialect, such
// as "model" or "input.value". Dialects may share it.
func own(name string) field { return declare(private, name) }

// alias adds names that mean f on any record, whatever its dialect.
func (f field) alias(names ...string) {
	for _, name := range names {
		if _, taken := sources[name]; taken {
			panic("dialect: attribute declared twice: " + name)
		}
		sources[name] = source{field: f, rank: rankAlias + fields[f].aliases}
		fields[f].aliases++
	}
}

// The fields of our vocabulary.
var (
	fRun         = declare(custom, attr.RunID)
	fSession     = declare(custom, attr.SessionID)
	fUser        = declare(custom, attr.UserID)
	fInferred    = declare(custom, attr.RunInferred)
	fStepIndex   = declare(custom, attr.StepIndex)
	fKey         = declare(custom, attr.Key)
	fKind        = declare(custom, attr.Kind)
	fEventType   = declare(custom, attr.EventType)
	fRole        = declare(custom, attr.Role)
	fStatus      = declare(custom, attr.Status)
	fFinish      = declare(custom, attr.FinishReasons)
	fCost        = declare(custom, attr.Cost)
	fInMessages  = declare(custom, attr.InputMessages)
	fOutMessages = declare(custom, attr.OutputMessages)
	fInput       = declare(custom, attr.Input)
	fOutput      = declare(custom, attr.Output)

	fInputTokens  = declare(count, attr.InputTokens)
	fOutputTokens = declare(count, attr.OutputTokens)
	fCacheRead    = declare(count, attr.CacheReadTokens)
	fCacheWrite   = declare(count, attr.CacheWriteTokens)
	fReasoning    = declare(count, attr.ReasoningTokens)
	fTotalTokens  = declare(count, "gen_ai.usage.total_tokens")
	fHits         = declare(count, attr.Hits)

	fOperation     = declare(text, attr.Operation)
	fName          = declare(text, attr.Name)
	fAgent         = declare(text, attr.AgentName)
	fProvider      = declare(text, attr.Provider)
	fModel         = declare(text, attr.RequestModel)
	fResponseModel = declare(text, attr.ResponseModel)
	fResponseID    = declare(text, attr.ResponseID)
	fSystem        = declare(text, attr.SystemInstructions)
	fTool          = declare(text, attr.ToolName)
	fToolCallID    = declare(text, attr.ToolCallID)
	fArguments     = declare(text, attr.ToolArguments)
	fResult        = declare(text, attr.ToolResult)
	fErrorType     = declare(text, attr.ErrorType)
	fTurn          = declare(text, attr.Turn)
	fCallKey       = declare(text, attr.CallKey)

	// fUsage is a provider's usage object, as JSON.
	fUsage   = own("gen_ai.usage")
	fLatency = own("latency_ms")
)

// textFields are the fields that are written as plain strings.
var textFields = []field{
	fOperation, fName, fAgent, fProvider, fModel, fResponseModel, fResponseID, fSystem,
	fTool, fToolCallID, fArguments, fResult, fErrorType, fTurn, fCallKey, fInput, fOutput,
}

// namesSession reports whether an application's own key ends in a spelling of
// "session id".
func namesSession(key string) bool {
	const shortest = len("sessionid")
	if len(key) < shortest || key[len(key)-1]|0x20 != 'd' || key[len(key)-2]|0x20 != 'i' {
		return false
	}
	stem := strings.TrimRight(key[:len(key)-2], "._- ")
	if !strings.EqualFold(stem[max(len(stem)-len("session"), 0):], "session") {
		return false
	}
	stem = strings.ToLower(stem)
	return !slices.ContainsFunc(otherSessions, func(word string) bool { return strings.Contains(stem, word) })
}

// otherSessions mark a session that is no conversation: an MCP connection, or a
// login, whose id is a secret that must not be copied to a name that redact spares.
var otherSessions = []string{"mcp", "cookie", "jsession", "auth", "login", "secret", "token"}
