// Package tokenuse says where a run's input tokens go, and what would save most.
//
// Providers report one count for a call. Its parts are estimated from the text
// that was sent, and scaled to that count, so they always add up to the bill.
// What the text cannot account for is a part of its own, never spread over the others.
package tokenuse

// Part is a kind of input.
type Part string

// The parts, in the order in which a prompt has them.
const (
	Definitions Part = "tool_definitions"
	System      Part = "system_prompt"
	// History is what the user and the model said, with the model's calls of tools.
	History Part = "history"
	Results Part = "tool_results"
	// NotCaptured is input that was billed but is not in the trace.
	NotCaptured Part = "not_captured"
)

// Parts lists every Part.
var Parts = []Part{Definitions, System, History, Results, NotCaptured}

// Title gives a part's name as people read it.
func (p Part) Title() string {
	return map[Part]string{Definitions: "Tool definitions", System: "System prompt", History: "History", Results: "Tool results", NotCaptured: "Not captured"}[p]
}

// Report is the input tokens of one run, or of many.
type Report struct {
	// RunRef is set in the report on one run.
	RunRef string `json:"run_ref,omitempty"`
	// Runs counts those that were read. MoreRuns says that others match too, and are in no figure.
	Runs     int  `json:"runs"`
	MoreRuns bool `json:"more_runs"`
	// Calls counts the steps that reported usage, and CallsWithoutContent those of them whose input is not on record.
	Calls               int `json:"calls"`
	CallsWithoutContent int `json:"calls_without_content"`
	// The counts are the clients' own.
	InputTokens     int64 `json:"input_tokens"`
	CacheReadTokens int64 `json:"cache_read_tokens"`
	OutputTokens    int64 `json:"output_tokens"`
	// InputCostUSD is nil if no call has a price. CostIsBound says that some call has no usage or no full price.
	InputCostUSD *float64 `json:"input_cost_usd"`
	CostIsBound  bool     `json:"cost_is_bound"`
	// Estimated is always true: no provider reports the Shares, the parts of Growth or the Savings.
	Estimated bool `json:"estimated"`
	// Shares add up to InputTokens, the largest first.
	Shares []Share `json:"shares"`
	Growth []Point `json:"growth"`
	// Savings are the largest first. They overlap, so they do not add up.
	Savings []Saving `json:"savings"`
	// Notes say what the figures lack.
	Notes []string `json:"notes"`
}

// Share is the input tokens of one part, or of one tool's results, over all calls.
type Share struct {
	Part Part `json:"part"`
	// Tool is set for Results, where it is known.
	Tool   string  `json:"tool,omitempty"`
	Tokens int64   `json:"tokens"`
	Share  float64 `json:"share"`
	// CostUSD counts cached tokens at their own rate.
	CostUSD *float64 `json:"cost_usd"`
}

// Point is the input of one call or, over many runs, the mean of their calls with one number.
type Point struct {
	// Call counts from 1.
	Call int `json:"call"`
	// Runs counts those that got this far.
	Runs int `json:"runs"`
	// Step, StepID and Model are set in the report on one run.
	Step            *int           `json:"step,omitempty"`
	StepID          string         `json:"step_id,omitempty"`
	Model           string         `json:"model,omitempty"`
	InputTokens     int64          `json:"input_tokens"`
	CacheReadTokens int64          `json:"cache_read_tokens"`
	Parts           map[Part]int64 `json:"parts"`
}

// Kind names a way to spend less.
type Kind string

// The kinds of saving.
const (
	// LargeResult is a tool's result that stays in the history, and is sent again with each call.
	LargeResult Kind = "large_result"
	// ChangingPrefix is an early part of the prompt that changes, so that no cache can hold what follows it.
	ChangingPrefix Kind = "changing_prefix"
	// UnusedCache is a start that stays the same, and is not read from the cache.
	UnusedCache Kind = "unused_cache"
	UnusedTools Kind = "unused_tools"
	LongHistory Kind = "long_history"
)

// Saving is a change, and the most that it would have saved in these runs.
type Saving struct {
	Kind Kind `json:"kind"`
	// Subject is the tool, the Part or the model that it concerns, if one does.
	Subject string `json:"subject,omitempty"`
	// Tokens would not have been sent or, for the cache, would have been read from it.
	Tokens  int64    `json:"tokens"`
	CostUSD *float64 `json:"cost_usd"`
	// Runs counts those in which it was found.
	Runs int    `json:"runs"`
	What string `json:"what"`
	Fix  string `json:"fix"`
	// RunRef, Step and StepID are where What describes, the largest case.
	RunRef string `json:"run_ref"`
	Step   int    `json:"step"`
	StepID string `json:"step_id"`
}

// Thin keeps at most n points of Growth, evenly spaced, with the first and the last. n is at least 2.
func (r *Report) Thin(n int) {
	if len(r.Growth) <= n {
		return
	}
	kept := make([]Point, n)
	for i := range kept {
		kept[i] = r.Growth[i*(len(r.Growth)-1)/(n-1)]
	}
	r.Growth = kept
}
