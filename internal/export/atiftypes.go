package export

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// These follow the models in Harbor's package, which refuse any other field.

type trajectory struct {
	SchemaVersion string `json:"schema_version"`
	SessionID     string `json:"session_id,omitempty"`
	TrajectoryID  string `json:"trajectory_id"`
	Agent         struct {
		Name    string `json:"name"`
		Version string `json:"version"`
		Model   string `json:"model_name,omitempty"`
	} `json:"agent"`
	Steps        []*atifStep   `json:"steps"`
	Subagents    []*trajectory `json:"subagent_trajectories,omitempty"`
	FinalMetrics *atifTotals   `json:"final_metrics,omitempty"`
	Extra        atifExtra     `json:"extra,omitempty"`

	// task is the first user step, which is written once the system prompt is known. said is the latest.
	task, said string
	began      time.Time
}

type atifStep struct {
	ID          int            `json:"step_id"`
	Timestamp   time.Time      `json:"timestamp"`
	Source      string         `json:"source"`
	Model       string         `json:"model_name,omitempty"`
	Message     string         `json:"message"`
	Reasoning   string         `json:"reasoning_content,omitempty"`
	ToolCalls   []atifToolCall `json:"tool_calls,omitempty"`
	Observation struct {
		Results []*atifResult `json:"results,omitempty"`
	} `json:"observation,omitempty"`
	Metrics *atifMetrics `json:"metrics,omitempty"`
	Calls   *int         `json:"llm_call_count,omitempty"`
	Extra   atifExtra    `json:"extra,omitempty"`
}

type atifToolCall struct {
	ID        string         `json:"tool_call_id"`
	Name      string         `json:"function_name"`
	Arguments jsontext.Value `json:"arguments"`
}

type atifResult struct {
	CallID    string              `json:"source_call_id"`
	Content   string              `json:"content,omitempty"`
	Subagents []map[string]string `json:"subagent_trajectory_ref,omitempty"`
	Extra     atifExtra           `json:"extra,omitempty"`
}

type atifMetrics struct {
	Input  *int64   `json:"prompt_tokens,omitempty"`
	Output *int64   `json:"completion_tokens,omitempty"`
	Cached int64    `json:"cached_tokens,omitzero"`
	Cost   *float64 `json:"cost_usd,omitempty"`
	Extra  struct {
		CacheWrite int64 `json:"cache_creation_input_tokens,omitzero"`
		Reasoning  int64 `json:"reasoning_tokens,omitzero"`
	} `json:"extra,omitempty"`
}

type atifTotals struct {
	Input  *int64   `json:"total_prompt_tokens,omitempty"`
	Output *int64   `json:"total_completion_tokens,omitempty"`
	Cached int64    `json:"total_cached_tokens,omitzero"`
	Cost   *float64 `json:"total_cost_usd,omitempty"`
}

// atifExtra holds what the format has no field for.
type atifExtra struct {
	Status     string            `json:"status,omitempty"`
	Error      string            `json:"error,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`
	// Started, with the trajectory's id, lets the database that holds the run know it again.
	Started time.Time `json:"agentcol_started_at,omitzero"`
}
