package dialect

import (
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
)

// A field is one fact about a record, which several attribute names may supply. 0 means none.
type field uint16

// The fields of our vocabulary. Their numbers are stored in attr.Sent: add only at the end.
const (
	fRun field = iota + 1
	fKind
	fOperation
	fSession
	fUser
	fProvider
	fModel
	fResponseModel
	fResponseID
	fFinish
	fInputTokens
	fOutputTokens
	fCacheRead
	fCacheWrite
	fReasoning
	fInMessages
	fOutMessages
	fSystem
	fTool
	fToolCallID
	fArguments
	fResult
	fAgent
	fErrorType
	fStreamed
	fStepIndex
	fName
	fStatus
	fInput
	fOutput
	fHits
	fCost
	fTurn
	fCallKey
	fPreferred
	fNoise
	fTally
	fReply
	fRole
	fEventType
	fKey
	fInferred
	fSent
	fUnrecognised
	fUnrecognisedScope
	fMayWait
	fCacheUnknown
	fReasoningUnknown
	firstOwnField
)

var vocabulary = [firstOwnField]string{
	fRun: attr.RunID, fKind: attr.Kind, fOperation: attr.Operation, fSession: attr.SessionID, fUser: attr.UserID,
	fProvider: attr.Provider, fModel: attr.RequestModel, fResponseModel: attr.ResponseModel, fResponseID: attr.ResponseID,
	fFinish: attr.FinishReasons, fInputTokens: attr.InputTokens, fOutputTokens: attr.OutputTokens,
	fCacheRead: attr.CacheReadTokens, fCacheWrite: attr.CacheWriteTokens, fReasoning: attr.ReasoningTokens,
	fInMessages: attr.InputMessages, fOutMessages: attr.OutputMessages, fSystem: attr.SystemInstructions,
	fTool: attr.ToolName, fToolCallID: attr.ToolCallID, fArguments: attr.ToolArguments, fResult: attr.ToolResult,
	fAgent: attr.AgentName, fErrorType: attr.ErrorType, fStreamed: attr.Streamed, fStepIndex: attr.StepIndex,
	fName: attr.Name, fStatus: attr.Status, fInput: attr.Input, fOutput: attr.Output, fHits: attr.Hits, fCost: attr.Cost,
	fTurn: attr.Turn, fCallKey: attr.CallKey, fPreferred: attr.Preferred, fNoise: attr.Noise, fTally: attr.Tally, fReply: attr.Reply,
	fRole: attr.Role, fEventType: attr.EventType, fKey: attr.Key, fInferred: attr.RunInferred, fSent: attr.Sent,
	fUnrecognised: attr.Unrecognised, fUnrecognisedScope: attr.UnrecognisedScope, fMayWait: attr.MayWait, fCacheUnknown: attr.CacheUnknown,
	fReasoningUnknown: attr.ReasoningUnknown,
}

// ownNames are the names of the fields from firstOwnField on. Their order means nothing.
var ownNames []string

// own gives the field for an attribute that is read but never written, such as
// "model" or "input.value". Dialects may share one. Call it only to initialise a variable.
func own(name string) field {
	if !slices.Contains(ownNames, name) {
		ownNames = append(ownNames, name)
	}
	return firstOwnField + field(slices.Index(ownNames, name))
}

// Fields that any dialect may supply, but that are not written.
var (
	fTotalTokens = own("gen_ai.usage.total_tokens")
	// fUsage is a provider's usage object, as JSON.
	fUsage   = own("gen_ai.usage")
	fLatency = own("latency_ms")
)

func fieldCount() int { return int(firstOwnField) + len(ownNames) }

func (f field) name() string {
	if f < firstOwnField {
		return vocabulary[f]
	}
	return ownNames[f-firstOwnField]
}

func (f field) isCount() bool {
	return fInputTokens <= f && f <= fReasoning || f == fHits || f == fTotalTokens
}

// A fieldSet holds fields of our vocabulary.
type fieldSet uint64

func setOf(fields ...field) (set fieldSet) {
	for _, f := range fields {
		set |= 1 << f
	}
	return set
}

func (set fieldSet) has(f field) bool { return set&(1<<f) != 0 }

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
