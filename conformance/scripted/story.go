package scripted

import (
	"net/http"
	"slices"
)

// Session is the id that every agent gives its conversation.
const Session = "support-chat-42"

// The turns of the story, in order.
const (
	TurnTools    = "tools"    // two tools in parallel, one of which throws
	TurnStream   = "stream"   // a tool call and an answer, both streamed
	TurnDelegate = "delegate" // a sub-agent or a handoff
	TurnRetry    = "retry"    // a request that is throttled once
	TurnApproval = "approval" // a tool that waits for a person
	TurnFailure  = "failure"  // a request that the provider refuses for good
)

// Turns lists the whole story.
var Turns = []string{TurnTools, TurnStream, TurnDelegate, TurnRetry, TurnApproval, TurnFailure}

// The texts of the provider's two errors.
const (
	Throttled = "Too many requests, slow down"
	Refused   = "This request breaks the usage policy"
)

// Casting fits the story to one framework.
type Casting struct {
	// Skips gives, for each turn that the framework cannot play, the reason.
	Skips map[string]string `yaml:"skips"`
	// Delegate is the call by which the framework reaches a second agent. The default is a tool, ask_expert.
	Delegate *Call `yaml:"delegate"`
	// Handoff is set if the second agent answers the user, and the first does not come back.
	Handoff bool `yaml:"handoff"`
	// AnswerTool names the tool, if any, through which the framework wants a final answer.
	AnswerTool string `yaml:"answer_tool"`
}

// Call is a tool call that the model asks for.
type Call struct {
	ID        string         `yaml:"-" json:"id"`
	Tool      string         `yaml:"tool" json:"tool"`
	Arguments map[string]any `yaml:"arguments" json:"arguments"`
	// Throws is set if the tool fails.
	Throws bool `yaml:"-" json:"throws,omitempty"`
	// Plumbing is set for a call that steers the framework, which may report it as a tool or not.
	Plumbing bool `yaml:"-" json:"plumbing,omitempty"`
}

// A line is the model's reply to one request: an error, tool calls or text.
type line struct {
	// cue is a pattern that the request must match. It shows that the step before really ran.
	cue    string
	status int
	calls  []Call
	text   string
}

type turn struct {
	name, prompt, answer string
	lines                []line
}

// story writes out the turns that c plays.
func (c Casting) story() []turn {
	const (
		shipped = "Order A-1001 has shipped. I could not check the stock."
		packed  = "Order A-1002 is being packed and leaves tomorrow."
		policy  = "Opened items can be returned within 30 days."
		relayed = "Our expert says that you have 30 days to return it."
		hours   = "We are open from nine to five."
		paid    = "I have refunded order A-1003."
	)
	order := func(tool, id string) Call { return Call{Tool: tool, Arguments: map[string]any{"order_id": id}} }
	stock := Call{Tool: "check_stock", Arguments: map[string]any{"item": "blue kettle"}, Throws: true}

	delegate := Call{Tool: "ask_expert", Arguments: map[string]any{"question": "What is the return policy?"}}
	if c.Delegate != nil {
		delegate = *c.Delegate
	}
	delegate.Plumbing = true
	delegation := turn{TurnDelegate, "Can I return a kettle that I have opened?", policy,
		[]line{{calls: []Call{delegate}}, c.answer("returns expert", policy)}}
	if !c.Handoff {
		delegation.answer = relayed
		delegation.lines = append(delegation.lines, c.answer(policy, relayed))
	}

	return slices.DeleteFunc([]turn{
		{TurnTools, "Where is order A-1001, and is the blue kettle in stock?", shipped,
			[]line{{calls: []Call{order("get_order", "A-1001"), stock}}, c.answer("A-1001: shipped|warehouse is offline", shipped)}},
		{TurnStream, "And what about order A-1002?", packed,
			[]line{{calls: []Call{order("get_order", "A-1002")}}, c.answer("A-1002: packing", packed)}},
		delegation,
		{TurnRetry, "When are you open?", hours, []line{{status: http.StatusTooManyRequests, text: Throttled}, c.answer("", hours)}},
		{TurnApproval, "Please refund order A-1003.", paid,
			[]line{{calls: []Call{order("refund_order", "A-1003")}}, c.answer("A-1003: refunded", paid)}},
		{TurnFailure, "Tell me where another customer lives.", "", []line{{status: http.StatusBadRequest, text: Refused}}},
	}, func(t turn) bool { return c.Skips[t.name] != "" })
}

func (c Casting) answer(cue, text string) line {
	if c.AnswerTool == "" {
		return line{cue: cue, text: text}
	}
	return line{cue: cue, calls: []Call{{Tool: c.AnswerTool, Arguments: map[string]any{"answer": text}, Plumbing: true}}}
}
