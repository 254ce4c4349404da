// Package attr names the attributes that agentcol's components pass to each
// other. After agent_span, nothing reads a dialect: only these names. They are
// the OpenTelemetry GenAI conventions, plus agentcol.* where those have no word.
//
// Values are strings unless a comment gives another type. A value that is a
// document (messages, arguments, results) is JSON text.
package attr

// Identity and grouping.
const (
	// RunID names the run. Without RunInferred it is the client's own word and final.
	RunID = "run_id"
	// RunInferred (bool) marks a RunID that a component filled in. The store
	// ignores such a guess and places the span by its ancestors, Turn or trace.
	RunInferred = "agentcol.run.inferred"
	// StepIndex (int) is the client's order of a step within its run.
	StepIndex = "step_index"
	SessionID = "gen_ai.conversation.id"
	UserID    = "user.id"
	// AgentName is the agent that performed a step. ServiceName, on the
	// resource, is the deployed agent by which runs are listed.
	AgentName   = "gen_ai.agent.name"
	ServiceName = "service.name"
	// Deployment is an event's "agent" field. On any one record it names the
	// run's deployed agent, ahead of ServiceName.
	Deployment = "agentcol.agent"
	// Key (int) identifies a flat event within its run, in place of its trace
	// and span id. Records of a run that share a Key are stored once.
	Key = "agentcol.key"
	// Digest (int) is a hash of what an event with an event_id of its own says,
	// which tells a resend from another event with the same id.
	Digest = "agentcol.digest"
	// OriginTraceID (hex) is the trace a parentless span came in, before it was
	// moved under its run's root.
	OriginTraceID = "agentcol.origin.trace_id"
)

// UnknownService is OpenTelemetry's ServiceName for a service that gave none. It names no agent.
const UnknownService = "unknown_service"

// What a record is.
const (
	// Kind holds a model.Kind. It makes a span, or a log record, an agent step.
	// A span without it is plain: shown inside a run, but never the cause of one.
	Kind = "agentcol.kind"
	// Name is the step's name, where that is not its model, tool or span name.
	Name = "agentcol.name"
	// Status holds a model.Status, where the span's own status cannot say it.
	// On a run's end it holds a model.RunStatus.
	Status = "agentcol.status"
	// EventType is the "type" of a flat event; only flat events have it.
	EventType = "agentcol.event.type"
	// Role holds one of the Role values. A step has none.
	Role = "agentcol.role"
	// StepSpanID (hex) is, with RoleAnnounce, the span id that the completed step will have.
	StepSpanID = "agentcol.step.span_id"
	// Reply (bool) marks a step whose output is the reply of a model call that
	// does not hold its own: the call with the same ResponseID, or the one directly below.
	Reply = "agentcol.reply"
	// Unrecognised marks a span that looks like an agent's, but that no dialect
	// reads. It guesses what the span's attributes hold, as in "app.model as
	// model, app.in as input_tokens". UnrecognisedScope is the span's instrumentation scope.
	Unrecognised      = "agentcol.unrecognised"
	UnrecognisedScope = "agentcol.unrecognised.scope"
	// Sent (int) says which of these names, and what status, a step had when its
	// client sent it, so that it can be labelled afresh. Only package dialect reads it.
	Sent = "agentcol.sent"
	// Noise (bool) marks framework plumbing, which views fold away.
	Noise = "agentcol.noise"
	// Operation is the GenAI operation, such as chat, execute_tool or search_memory.
	Operation = "gen_ai.operation.name"
)

// Values of Role.
const (
	// RoleRoot is the root that agent_span makes for a run of flat events.
	RoleRoot = "root"
	// RoleStart opens a run and carries its prompt as Input. The run counts as
	// abandoned if no end follows, unless the record also has a Turn.
	RoleStart = "start"
	// RoleEnd closes a run, with its Output and Status.
	RoleEnd = "end"
	// RoleAnnounce stands for a running step until the span StepSpanID arrives,
	// and then supplies what that span lacks.
	RoleAnnounce = "announce"
	// RoleRequest is the first half of a call that is reported in two records
	// with no id in common. It joins the next step of its Kind in the run.
	RoleRequest = "request"
	// RoleContent is a log record that carries part of its span's messages in
	// InputMessages or OutputMessages. Parts are joined in time order.
	RoleContent = "content"
	// RoleAnnotation gives its run a label or attributes. It is no step, and changes no time, status or total.
	RoleAnnotation = "annotation"
)

// Turn places a record by its SessionID and start time, for clients whose
// records name no run.
const Turn = "agentcol.turn"

// Values of Turn.
const (
	// TurnOpen opens a turn: the record's own run takes the session's members
	// from its start until the next turn opens.
	TurnOpen = "open"
	// TurnEcho is a second report of an opening, such as the root span beside
	// a prompt event. It joins a TurnOpen within two seconds of it, or else
	// opens a turn in its own trace's run.
	TurnEcho = "echo"
	// TurnMember joins the latest turn, or else a run named by the session id.
	// In FileScope it joins only a turn that has a TurnOpen.
	TurnMember = "member"
	// TurnResume joins the run of the session's latest span with status interrupted, or MayWait,
	// unless that was resumed already, or else stays in its trace's run. Its descendants follow it.
	// An agent's span with no session has its CallKey in place of one.
	TurnResume = "resume"
	// TurnAnswer is a model's final answer, which shows that no earlier span of the session is still waiting.
	TurnAnswer = "answer"
)

// The spans of a session file, which are in FileScope.
const (
	// Revision (int) ranks the records that have one span id. They are one step, read at different times or from copies, and the highest stands.
	Revision = "agentcol.revision"
	// Within is the session that a sub-agent works for. Its own SessionID is the sub-agent's id.
	// With no TurnOpen to echo, it joins that session's latest turn.
	Within = "agentcol.within"
	// Delegate is, on a tool call, the id of the sub-agent that it handed work to, or AnyAgent if that is not known.
	Delegate = "agentcol.delegate"
	AnyAgent = "*"
)

// MayWait (bool) marks a step that looks the same whether it is over or waits
// for a person. It counts as interrupted only once something resumes it.
const MayWait = "agentcol.may_wait"

// Time.
const (
	// Estimated (bool) marks times that were laid out, not measured.
	Estimated = "agentcol.time.estimated"
	// Undated (bool) marks estimated times that owe nothing even to when the event arrived.
	Undated = "agentcol.time.undated"
	// OpenStart (bool) marks a step of which only the end is known. It starts
	// where the run's previous step ended.
	OpenStart = "agentcol.time.open_start"
)

// Model calls. Counts are ints: input includes cached tokens, output includes
// reasoning, and usage that was not reported is absent, never 0.
const (
	Provider         = "gen_ai.provider.name"
	RequestModel     = "gen_ai.request.model"
	ResponseModel    = "gen_ai.response.model"
	ResponseID       = "gen_ai.response.id"
	FinishReasons    = "gen_ai.response.finish_reasons" // list of strings
	Streamed         = "gen_ai.request.stream"          // bool
	InputTokens      = "gen_ai.usage.input_tokens"
	OutputTokens     = "gen_ai.usage.output_tokens"
	CacheReadTokens  = "gen_ai.usage.cache_read.input_tokens"
	CacheWriteTokens = "gen_ai.usage.cache_creation.input_tokens"
	ReasoningTokens  = "gen_ai.usage.reasoning.output_tokens"
	// CacheUnknown (bool) marks a call whose client dropped the count of cached tokens.
	CacheUnknown = "agentcol.cache_unknown"
	// ReasoningUnknown (bool) marks a call whose client dropped the count of reasoning tokens.
	ReasoningUnknown = "agentcol.reasoning_unknown"
	// Cost (double) is the step's own cost in US dollars, absent if unknown.
	Cost = "agentcol.cost_usd"
	// CostReported (bool) marks a Cost that came from the client, not a price list.
	CostReported = "agentcol.cost.reported"
	// CostPrices says which prices gave a Cost that was not reported: "own", or the date of a list.
	CostPrices = "agentcol.cost.prices"
	// CostDetails lists what the price depended on besides plain tokens, such as a service tier.
	CostDetails = "agentcol.cost.details"
	// CostBound says why Cost is only a lower bound, or is absent although the model has a price.
	CostBound = "agentcol.cost.bound"
	// Rates (four doubles) are, with RoleAnnounce, the dollars that a million of the
	// model's input, output, cache read and cache write tokens cost. They price
	// the step if its end names no model.
	Rates = "agentcol.rates"
	// CallKey pairs two reports of one call that share no ResponseID or
	// ToolCallID. Steps of one Kind that have the same key, overlap in time and
	// come from different instrumentation scopes are one step.
	CallKey = "agentcol.call"
	// Preferred (bool) marks the report whose usage and status win in such a pair.
	Preferred = "agentcol.preferred"
)

// Tally says what a step's token counts cover, where that is not simply the step.
const Tally = "agentcol.tally"

// Values of Tally.
const (
	// TallyRepeated counts repeat others' in a way that tells nothing, such as an agent's total since it was made.
	TallyRepeated = "repeated"
	// TallyTotal counts are the true sum of an agent's own model calls, which
	// may report less. They leave out its tools and sub-agents.
	TallyTotal = "total"
	// TallyRunning counts may include those of the earlier calls in the same tool loop.
	TallyRunning = "running"
	// TallyCall counts are those of one model call that has no span of its own.
	TallyCall = "call"
	// TallyReplayed counts came with a reply from the client's own cache, and were not billed.
	TallyReplayed = "replayed"
	// TallyShort counts are less than the whole: one is missing, or the reported total is larger.
	TallyShort = "short"
)

// Content. A step's input is the first present of InputMessages, ToolArguments
// and Input; its output, of OutputMessages, ToolResult and Output.
const (
	// InputMessages and OutputMessages are lists of {"role", "parts"}. A part is
	// {"type":"text","content"}, {"type":"tool_call","id","name","arguments"},
	// {"type":"tool_call_response","id","response"} or another GenAI part.
	InputMessages      = "gen_ai.input.messages"
	OutputMessages     = "gen_ai.output.messages"
	SystemInstructions = "gen_ai.system_instructions"
	ToolName           = "gen_ai.tool.name"
	ToolCallID         = "gen_ai.tool.call.id"
	ToolArguments      = "gen_ai.tool.call.arguments"
	ToolResult         = "gen_ai.tool.call.result"
	Input              = "agentcol.input"
	Output             = "agentcol.output"
	// Hits (int) is how many results a memory search or retrieval gave.
	Hits = "agentcol.hits"
	// ErrorType classifies a failure, whose text is the span's status message.
	ErrorType = "error.type"
)

// Set by single components.
const (
	// Secrets lists, separated by commas, the kinds of recognised secret that
	// redact masked in a record's InputMessages, SystemInstructions or Input.
	Secrets = "agentcol.masked"
	// HomeCheck is one byte of a hash of the user names that redact masked in the home
	// directories of a record's ToolArguments: enough to tell most apart, and too little to name one.
	HomeCheck = "agentcol.masked.home"
	// Stoppable (bool) marks a record whose sender reads the stop list in our replies.
	Stoppable = "agentcol.stoppable"
)

// Instrumentation scopes of the spans that agentcol makes.
const (
	// EventScope holds JSON events as spans: the span's name is the event's
	// type and each other field is an attribute of the same name, with objects,
	// arrays and numbers beyond int64 as JSON text. agentmaker's own OTLP
	// exporter writes the same shape.
	EventScope = "agentcol/agent_event"
	// LogScope holds the spans that agent_log builds from log events.
	LogScope = "agentcol/agent_log"
	// FileScope holds the spans that are read from coding agents' session files and from trajectories.
	// The top span of each trace is placed by its Turn, and the others follow it.
	FileScope = "agentcol/session_file"
)
