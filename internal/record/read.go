package record

import (
	"cmp"
	"encoding/hex"
	"math"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/redact"
	"github.com/agentcol/agentcol/internal/trait"
)

// Bounds on what goes into Facts. The attributes keep the whole values.
const (
	maxLabel = 512 // bytes of a name or id
	maxNote  = 300 // bytes of a failure's text
	// maxCount is above any real count of tokens, and low enough that sums do not overflow.
	maxCount = 1 << 40
	maxUSD   = 1e6
)

// reader gathers a record's Facts from its attributes.
type reader struct {
	*Facts
	inferred, evaluates, hasTraits             bool
	requestModel, tool, errorType, message     string
	responseID, toolCallID                     string
	inputMessages, outputMessages, input, args string
	output, result, system, homeCheck          string
}

func (r *reader) read(key string, v pcommon.Value) {
	switch key {
	case attr.RunID:
		r.Run = v.AsString()
	case attr.RunInferred:
		r.inferred = v.Bool()
	case attr.Key:
		if v.Type() == pcommon.ValueTypeInt {
			r.Key, r.Flags = v.Int(), r.Flags|Keyed
		}
	case attr.OriginTraceID:
		if id, err := hex.DecodeString(v.Str()); err == nil && len(id) == len(r.Trace) {
			r.Trace, r.Flags = pcommon.TraceID(id), r.Flags|Moved
		}
	case attr.StepSpanID:
		if id, err := strconv.ParseUint(v.Str(), 16, 64); err == nil {
			r.Span = id
		}
	case attr.StepIndex:
		if n, err := strconv.ParseInt(v.AsString(), 10, 64); err == nil {
			r.StepIndex, r.Flags = n, r.Flags|HasStepIndex
		}
	case attr.Kind:
		r.Kind = kinds[kindNumber(model.Kind(v.Str()))].kind
	case attr.Role:
		r.Role = roles[v.Str()]
	case attr.Turn:
		r.Turn = turns[v.Str()]
	case attr.EventType:
		r.EventType = label(v)
	case attr.Name:
		r.Name = label(v)
	case attr.Status:
		r.Status = model.Status(label(v))
	case attr.Operation:
		r.set(MemorySave, strings.HasSuffix(v.Str(), "_memory") && v.Str() != "search_memory")
		r.set(Workflow, v.Str() == "invoke_workflow")
	case attr.SessionID:
		r.Session = v.AsString()
	case attr.UserID:
		r.User = label(v)
	case attr.AgentName:
		r.Agent = label(v)
	case attr.Deployment:
		r.Service, r.Flags = label(v), r.Flags|Deployed
	case attr.RequestModel:
		r.requestModel = label(v)
	case attr.ResponseModel:
		r.Model = label(v)
	case attr.ResponseID:
		r.responseID = v.AsString()
	case attr.FinishReasons:
		r.readFinish(v)
	case attr.InputTokens:
		r.Usage.Input = r.count(v, HasUsage)
	case attr.OutputTokens:
		r.Usage.Output = r.count(v, HasUsage)
	case attr.CacheReadTokens:
		r.Usage.CacheRead = r.count(v, 0)
	case attr.CacheWriteTokens:
		r.Usage.CacheWrite = r.count(v, 0)
	case attr.ReasoningTokens:
		r.Usage.Reasoning = r.count(v, 0)
	case attr.Cost:
		r.CostNano, r.Flags = nano(v), r.Flags|HasCost
	case attr.CallKey:
		r.CallKey = hashText(v.AsString())
	case attr.InputMessages:
		r.inputMessages = v.AsString()
	case attr.OutputMessages:
		r.outputMessages = v.AsString()
	case attr.SystemInstructions:
		r.system = v.AsString()
	case trait.EvaluationName:
		r.evaluates = true
	case attr.ToolName:
		r.tool = label(v)
	case attr.ToolCallID:
		r.toolCallID = v.AsString()
	case attr.ToolArguments:
		r.args = v.AsString()
	case attr.ToolResult:
		r.result = v.AsString()
	case attr.Input:
		r.input = v.AsString()
	case attr.Output:
		r.output = v.AsString()
	case attr.Hits, "pending_after", "count":
		if key == attr.Hits || !r.Has(HasCount) {
			r.Count = r.count(v, HasCount)
		}
	case attr.ErrorType:
		r.errorType = label(v)
	case "error", "message", "reason":
		r.message = cmp.Or(r.message, v.Str())
	case attr.HomeCheck:
		r.homeCheck = v.Str()
	case attr.Secrets:
		r.Secrets = label(v)
	case "has_tool_calls":
		r.set(AsksForTools, v.Bool())
	case attr.Streamed:
		r.set(Streamed, v.Bool())
	case attr.CostReported:
		r.set(CostReported, v.Bool())
	case attr.CostBound:
		r.set(CostBound, v.Str() != "")
	case attr.CostDetails:
		r.set(CostDetailed, v.Str() != "")
	case attr.Preferred:
		r.set(Preferred, v.Bool())
	case attr.Estimated:
		r.set(Estimated, v.Bool())
	case attr.Undated:
		r.set(Undated, v.Bool())
	case attr.OpenStart:
		r.set(OpenStart, v.Bool())
	case attr.Noise:
		r.set(Noise, v.Bool())
	case attr.Stoppable:
		r.set(Stoppable, v.Bool())
	case attr.Reply:
		r.set(HoldsReply, v.Bool())
	case attr.MayWait:
		r.set(MayWait, v.Bool())
	case attr.CacheUnknown:
		r.set(CacheUnknown, v.Bool())
	case attr.ReasoningUnknown:
		r.set(ReasoningUnknown, v.Bool())
	case attr.Tally:
		r.Tally = tallies[v.Str()]
	case attr.Digest:
		r.Digest = uint32(v.Int())
	case attr.Rates:
		r.readRates(v)
	case attr.Unrecognised:
		r.Guesses, r.Flags = Clip(v.Str(), 4*maxLabel), r.Flags|Unrecognised
	case attr.UnrecognisedScope:
		r.Scope = label(v)
	default:
		r.hasTraits = r.hasTraits || trait.MayHold(key)
	}
}

func (r *reader) readRates(v pcommon.Value) {
	rates := [...]*int64{&r.Rates.Input, &r.Rates.Output, &r.Rates.CacheRead, &r.Rates.CacheWrite}
	if v.Type() == pcommon.ValueTypeSlice && v.Slice().Len() == len(rates) {
		for i, rate := range v.Slice().All() {
			*rates[i] = nano(rate)
		}
	}
}

func nano(usd pcommon.Value) int64 { return int64(math.Round(min(number(usd), maxUSD) * 1e9)) }

var (
	roles = map[string]Role{
		attr.RoleRoot: RoleRoot, attr.RoleStart: RoleStart, attr.RoleEnd: RoleEnd,
		attr.RoleAnnounce: RoleAnnounce, attr.RoleRequest: RoleRequest, attr.RoleContent: RoleContent, attr.RoleAnnotation: RoleAnnotation,
	}
	turns = map[string]Turn{
		attr.TurnOpen: TurnOpen, attr.TurnEcho: TurnEcho, attr.TurnMember: TurnMember, attr.TurnResume: TurnResume, attr.TurnAnswer: TurnAnswer,
	}
	tallies = map[string]Tally{
		attr.TallyRepeated: TallyRepeated, attr.TallyTotal: TallyTotal, attr.TallyRunning: TallyRunning,
		attr.TallyCall: TallyCall, attr.TallyReplayed: TallyReplayed, attr.TallyShort: TallyShort,
	}
)

func (r *reader) set(flag Flag, on bool) {
	if on {
		r.Flags |= flag
	}
}

// count takes a whole number that is not negative, and sets flag. Any other value counts as absent.
func (r *reader) count(v pcommon.Value, flag Flag) int64 {
	if v.Type() != pcommon.ValueTypeInt || v.Int() < 0 || v.Int() > maxCount {
		return 0
	}
	r.Flags |= flag
	return v.Int()
}

// readFinish keeps the first reason, unless a later choice was cut off.
func (r *reader) readFinish(v pcommon.Value) {
	if v.Type() != pcommon.ValueTypeSlice {
		r.Finish = label(v)
		return
	}
	for _, reason := range v.Slice().All() {
		if r.Finish == "" || Truncated(reason.Str()) {
			r.Finish = label(reason)
		}
	}
}

// finish draws the facts that depend on more than one attribute.
func (r *reader) finish(failed bool, failure string) {
	if r.inferred {
		r.Run = ""
	}
	r.set(Pinned, r.Run != "")
	r.Model = cmp.Or(r.Model, r.requestModel)
	input, output := cmp.Or(r.inputMessages, r.args, r.input), cmp.Or(r.outputMessages, r.result, r.output)
	r.set(HasInput, input != "")
	r.set(HasOutput, output != "")
	if r.Status == "" && failed {
		r.Status = model.StatusError
	}
	if r.EventType == "memory_save" {
		r.Flags |= MemorySave
	}
	if r.Tally == TallyShort && r.Usage == (Usage{}) {
		// Zeros stand for usage that the client never learnt.
		r.Tally, r.Flags = TallyOwn, r.Flags&^HasUsage
		if r.CostNano == 0 {
			r.Flags &^= HasCost | CostReported
		}
	}

	switch {
	case r.Kind == model.KindLLM || r.Role == RoleContent || r.Has(HoldsReply) || r.Tally == TallyCall:
		r.Call = hashText(r.responseID)
		r.Asks, r.Replies = toolAsks(r.outputMessages), toolReplies(r.inputMessages)
		r.set(AsksForTools, len(r.Asks) > 0 || AsksTools(r.Finish))
		output = ""
	case r.Kind == model.KindTool:
		input, output = cmp.Or(r.args, input), cmp.Or(r.result, output)
		r.Name, r.Call = cmp.Or(r.Name, r.tool), hashText(r.toolCallID)
		r.Args, r.Result = hashText(input+r.homeCheck), hashText(output)
		// Calls whose arguments name the same homes may be taken to have the same homes in their results.
		r.set(Incomplete, redact.Incomplete(input, r.homeCheck != "") || redact.Incomplete(output, true))
		if r.Status == "" || r.Status == model.StatusSuccess {
			r.Note = errorIn(output)
			r.set(HiddenError, r.Note != "")
		}
	case r.Kind == model.KindReview:
		r.Call = hashText(r.toolCallID)
	case r.Has(HasCount) && r.Count == 0 && !failed:
		r.Note = Clip(input, maxNote)
	}
	if r.noteworthy() {
		r.Note = note(cmp.Or(failure, r.message, output))
		if !strings.Contains(r.Note, r.errorType) {
			r.Note = strings.TrimSuffix(r.errorType+": "+r.Note, ": ")
		}
	}
}

// noteworthy reports whether a finding may need to quote the record.
func (r *reader) noteworthy() bool {
	switch r.Status {
	case "", model.StatusSuccess, model.StatusAllowed, model.StatusApproved, model.Status(model.RunCompleted):
		return strings.HasSuffix(r.EventType, "_failed")
	}
	return true
}

func label(v pcommon.Value) string {
	if s := v.AsString(); len(s) <= maxLabel {
		return s
	}
	return Clip(v.AsString(), maxLabel)
}

// number gives 0 for anything but a positive number.
func number(v pcommon.Value) float64 {
	if n := v.Double() + float64(v.Int()); n > 0 {
		return n
	}
	return 0
}

// IsTraceID reports whether text is the hex form of id.
func IsTraceID(text string, id pcommon.TraceID) bool {
	var buf [32]byte
	hex.Encode(buf[:], id[:])
	return text == string(buf[:]) && !id.IsEmpty()
}
