package model

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Step is one thing that a run did. Several reports of one call are one Step.
type Step struct {
	Index int `json:"index"`
	// ID stays the same while the run grows and Index shifts.
	ID string `json:"id"`
	// Parent is the Index of the step that contains this one.
	Parent *int `json:"parent"`
	Depth  int  `json:"depth"`
	Kind   Kind `json:"kind"`
	// Type is the event's type, or for a span the type that stands for its kind.
	Type      string `json:"type"`
	Name      string `json:"name"`
	Status    Status `json:"status"`
	StepIndex *int64 `json:"step_index,omitempty"`
	// StartMS is counted from the run's start.
	StartMS    float64 `json:"start_ms"`
	DurationMS float64 `json:"duration_ms"`
	Estimated  bool    `json:"estimated,omitempty"`
	Noise      bool    `json:"noise,omitempty"`
	// Agent is the agent that performed the step, where the client names one.
	Agent        string `json:"agent,omitempty"`
	Model        string `json:"model,omitempty"`
	FinishReason string `json:"finish_reason,omitempty"`
	// Counted says what became of the step's usage.
	Counted Counted `json:"counted,omitempty"`
	// Usage is nil when the step reported none.
	Usage   *Usage   `json:"usage"`
	CostUSD *float64 `json:"cost_usd"`
	// CostIsBound says that a rate was missing, so that CostUSD is a lower bound.
	CostIsBound bool `json:"cost_is_bound,omitzero"`
	// Reports is the number of times that the client reported this call, if more than once.
	Reports int `json:"reports,omitempty"`
	// Wrapper marks a model or tool span that only contains the real calls, and is not counted as one.
	Wrapper bool `json:"wrapper,omitempty"`
	// Error is the start of a failure's text.
	Error    string    `json:"error,omitempty"`
	Findings []Finding `json:"findings"`

	// The rest is content, which is loaded on request.
	Input  Payload `json:"input"`
	Output Payload `json:"output"`
	// System is a model call's system instructions.
	System Payload `json:"system,omitempty"`
	// ErrorText is the whole failure, if Error is less. It is loaded with the attributes.
	ErrorText string `json:"error_text,omitempty"`
	// Attributes is a JSON object: the client's attributes and ours.
	Attributes Payload `json:"attributes,omitempty"`
}

// FindingCodes lists the codes of the step's findings, or gives nil.
func (s *Step) FindingCodes() (codes []string) {
	for _, f := range s.Findings {
		codes = append(codes, f.Code)
	}
	return codes
}

// Counted says whether a step's usage is part of its run's totals.
type Counted string

// The outcomes of counting. A step that neither has nor should have usage has none.
const (
	CountedYes Counted = "counted"
	// CountedBelow is a parent that repeats or accumulates the usage of steps below it.
	CountedBelow Counted = "below"
	// CountedMissing is a model call that succeeded and reported no usage.
	CountedMissing Counted = "missing"
)

// Usage is the tokens of one step. Input includes cached tokens; output includes reasoning.
type Usage struct {
	InputTokens      int64 `json:"input_tokens"`
	OutputTokens     int64 `json:"output_tokens"`
	TotalTokens      int64 `json:"total_tokens"`
	CacheReadTokens  int64 `json:"cache_read_tokens,omitempty"`
	CacheWriteTokens int64 `json:"cache_write_tokens,omitempty"`
	ReasoningTokens  int64 `json:"reasoning_tokens,omitempty"`
}

// Severity grades a Finding.
type Severity string

// The severities.
const (
	SeverityError Severity = "error"
	SeverityWarn  Severity = "warn"
)

// Severities grades every code of a Finding.
var Severities = map[string]Severity{
	"tool_error":          SeverityError,
	"llm_truncated":       SeverityError,
	"llm_error":           SeverityError,
	"run_error":           SeverityError,
	"budget_exceeded":     SeverityError,
	"tool_blocked":        SeverityWarn,
	"tool_partial":        SeverityWarn,
	"empty_retrieval":     SeverityWarn,
	"compaction_degraded": SeverityWarn,
	"rag_degraded":        SeverityWarn,
	"index_sync_pending":  SeverityWarn,
	"index_not_converged": SeverityWarn,
	"unknown_event":       SeverityWarn,
	"guardrail_blocked":   SeverityWarn,
	"tool_loop":           SeverityWarn,
	"tool_hidden_error":   SeverityWarn,
	"tool_result_missing": SeverityWarn,
	"secret_exposed":      SeverityWarn,
}

// Finding is something wrong with a step, and the evidence for it.
type Finding struct {
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Detail   string   `json:"detail"`
	// Issue is the id of the issue that the finding belongs to.
	Issue string `json:"issue,omitempty"`
}

// Payload is one valid JSON value, kept as text so that numbers keep their
// digits. The empty Payload is null.
type Payload string

// MarshalJSON writes the value as it is.
func (p Payload) MarshalJSON() ([]byte, error) {
	if p == "" {
		return []byte("null"), nil
	}
	return []byte(p), nil
}

// UnmarshalJSON keeps the value as it is.
func (p *Payload) UnmarshalJSON(data []byte) error {
	*p = Payload(data)
	if *p == "null" {
		*p = ""
	}
	return nil
}

// Text gives a string's characters, and any other value's JSON.
func (p Payload) Text() string {
	if !strings.HasPrefix(string(p), `"`) {
		return string(p)
	}
	// The only possible error is a lone surrogate, which becomes U+FFFD.
	text, _ := jsontext.AppendUnquote(nil, p)
	return string(text)
}

// StringPayload holds text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func StringPayload(text string) Payload {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return Payload(quoted)
}
