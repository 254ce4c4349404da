package model

import (
	"cmp"
	"math"
	"time"
)

// How long a run may be silent before it counts as over, by default.
const (
	// DefaultIdleTimeout applies to a run that never announced a start.
	DefaultIdleTimeout = time.Minute
	// DefaultAbandonAfter applies to a run that announced itself or a step.
	DefaultAbandonAfter = 15 * time.Minute
)

// NoRun is the Ref of the group of events that have no run id. When that is
// full, further groups get a Ref of NoRun, a colon and a number.
const NoRun = "none"

// Millis gives nanoseconds in the unit of every field that ends in MS.
func Millis(nanos int64) float64 { return float64(nanos) / 1e6 }

// Totals are the figures that add up across steps, runs and sessions.
type Totals struct {
	LLMCalls         int64 `json:"llm_calls"`
	ToolCalls        int64 `json:"tool_calls"`
	InputTokens      int64 `json:"input_tokens"`
	OutputTokens     int64 `json:"output_tokens"`
	TotalTokens      int64 `json:"total_tokens"`
	CacheReadTokens  int64 `json:"cache_read_tokens"`
	CacheWriteTokens int64 `json:"cache_write_tokens"`
	ReasoningTokens  int64 `json:"reasoning_tokens"`
	// CostUSD is nil when no counted step has a known cost.
	CostUSD *float64 `json:"cost_usd"`
	// UsageMissing counts the successful model calls that reported no usage.
	// Above 0, tokens and cost are lower bounds.
	UsageMissing int64 `json:"usage_missing"`
	// Unpriced counts the steps with usage but no price, or only a part of one. Above 0, cost is a lower bound.
	Unpriced int64 `json:"unpriced_calls"`
}

// Add adds other to t.
func (t *Totals) Add(other Totals) {
	t.LLMCalls += other.LLMCalls
	t.ToolCalls += other.ToolCalls
	t.InputTokens += other.InputTokens
	t.OutputTokens += other.OutputTokens
	t.TotalTokens += other.TotalTokens
	t.CacheReadTokens += other.CacheReadTokens
	t.CacheWriteTokens += other.CacheWriteTokens
	t.ReasoningTokens += other.ReasoningTokens
	t.UsageMissing += other.UsageMissing
	t.Unpriced += other.Unpriced
	if other.CostUSD != nil {
		// Costs are whole billionths of a dollar, so rounding keeps the sum exact.
		t.CostUSD = new(math.Round((*cmp.Or(t.CostUSD, new(0.0))+*other.CostUSD)*1e9) / 1e9)
	}
}

// Run is one execution of an agent.
type Run struct {
	// RunID is nil for the group of events that have none.
	RunID *string `json:"run_id"`
	// Ref addresses the run in commands and URLs: its id, or NoRun.
	Ref       string  `json:"ref"`
	SessionID *string `json:"session_id"`
	// SessionRef addresses the run's session, which may be the run alone.
	SessionRef string    `json:"session_ref"`
	Agent      string    `json:"agent"`
	UserID     string    `json:"user_id"`
	Status     RunStatus `json:"status"`
	// Prompt is the start of what the run was asked.
	Prompt    string    `json:"prompt"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at"`
	Steps     int64     `json:"steps"`
	Totals
	FailedToolCalls  int64          `json:"failed_tool_calls"`
	BlockedToolCalls int64          `json:"blocked_tool_calls"`
	FailedLLMCalls   int64          `json:"failed_llm_calls"`
	MemoryRecalls    int64          `json:"memory_recalls"`
	MemorySaves      int64          `json:"memory_saves"`
	Kinds            map[Kind]int64 `json:"kinds"`
	DurationMS       float64        `json:"duration_ms"`
	ActiveMS         float64        `json:"active_ms"`
	ReviewMS         float64        `json:"review_ms"`
	FirstEventMS     float64        `json:"first_event_ms"`
	Slowest          *Slowest       `json:"slowest"`
	Errors           int64          `json:"errors"`
	Warnings         int64          `json:"warnings"`
	// Findings lists the distinct codes found in the run.
	Findings []string `json:"finding_codes"`
	// Issues are the ids of the issues that those findings belong to.
	Issues []string `json:"issues"`
	// Attributes are short values that the run's sender gave it, such as its version.
	Attributes map[string]string `json:"attributes"`
	// Labels holds the Value of each of LabelDetails, by its name.
	Labels       map[string]any `json:"labels"`
	LabelDetails []Label        `json:"label_details,omitempty"`
	// Estimated is set when some step's times were laid out, not measured.
	Estimated bool `json:"estimated"`
	// Stoppable is set when the run's client can hear a request to stop.
	Stoppable bool `json:"stoppable"`
	// Revision grows whenever the run's records change.
	Revision int64 `json:"revision"`
}

// Slowest names the step that took longest, reviews and mere containers aside.
type Slowest struct {
	Index      int     `json:"index"`
	Name       string  `json:"name"`
	DurationMS float64 `json:"duration_ms"`
}

// RunDetail is a run with its steps.
type RunDetail struct {
	Run
	// Input and Output are the run's whole prompt and answer, where known.
	Input  Payload `json:"input"`
	Output Payload `json:"output"`
	// Error says why the run failed, or was blocked or stopped, where its client said so.
	Error string `json:"error,omitempty"`
	// Timeline holds each parent before its children, and siblings in order.
	Timeline []Step `json:"timeline"`
	// Waits are the periods that make up ReviewMS, in order.
	Waits  []Wait   `json:"waits"`
	Advice []Advice `json:"advice"`
}

// Wait is a period in which only a human review was open, from the run's start.
type Wait struct {
	StartMS    float64 `json:"start_ms"`
	DurationMS float64 `json:"duration_ms"`
}

// Advice names a fault in the client's set-up that the data shows.
type Advice struct {
	Code string `json:"code"`
	Text string `json:"text"`
}

// Session is a conversation: the runs that share a session id, or one run that has none.
type Session struct {
	SessionID *string `json:"session_id"`
	// Ref addresses the session: its id, or "run:" and the Ref of its only run.
	Ref    string `json:"ref"`
	Title  string `json:"title"`
	Runs   int64  `json:"runs"`
	Agent  string `json:"agent"`
	UserID string `json:"user_id"`
	Totals
	MemoryRecalls int64 `json:"memory_recalls"`
	MemorySaves   int64 `json:"memory_saves"`
	Errors        int64 `json:"errors"`
	Warnings      int64 `json:"warnings"`
	// ActiveMS leaves out reviews and the gaps between runs.
	ActiveMS     float64   `json:"active_ms"`
	StartedAt    time.Time `json:"started_at"`
	LastActivity time.Time `json:"last_activity"`
	LastStatus   RunStatus `json:"last_status"`
	// Agents and Statuses are those of all its runs, each once, in the order of the alphabet.
	Agents   []string    `json:"agents"`
	Statuses []RunStatus `json:"statuses"`
}
