package mcpserver

import (
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
)

// runBrief is what a list says of a run: each field costs its reader tokens.
type runBrief struct {
	Ref         string          `json:"ref"`
	SessionRef  string          `json:"session_ref"`
	Agent       string          `json:"agent,omitempty"`
	Status      model.RunStatus `json:"status"`
	Prompt      string          `json:"prompt,omitempty"`
	StartedAt   time.Time       `json:"started_at"`
	Steps       int64           `json:"steps"`
	DurationMS  float64         `json:"duration_ms"`
	TotalTokens int64           `json:"total_tokens"`
	CostUSD     *float64        `json:"cost_usd"`
	// Above 0, these make tokens and cost lower bounds.
	UsageMissing int64             `json:"usage_missing,omitempty"`
	Unpriced     int64             `json:"unpriced_calls,omitempty"`
	Findings     []string          `json:"finding_codes,omitempty"`
	Attributes   map[string]string `json:"attributes,omitempty"`
	Labels       map[string]any    `json:"labels,omitempty"`
}

func briefOfRun(r *model.Run) runBrief {
	return runBrief{
		Ref: r.Ref, SessionRef: r.SessionRef, Agent: r.Agent, Status: r.Status, Prompt: term.Line(r.Prompt, 120), StartedAt: r.StartedAt,
		Steps: r.Steps, DurationMS: r.DurationMS, TotalTokens: r.TotalTokens, CostUSD: r.CostUSD,
		UsageMissing: r.UsageMissing, Unpriced: r.Unpriced, Findings: r.Findings, Attributes: r.Attributes, Labels: r.Labels,
	}
}

// stepBrief is what a timeline says of a step.
type stepBrief struct {
	Index       int          `json:"index"`
	Parent      *int         `json:"parent,omitempty"`
	Kind        model.Kind   `json:"kind"`
	Name        string       `json:"name"`
	Status      model.Status `json:"status"`
	DurationMS  float64      `json:"duration_ms"`
	TotalTokens *int64       `json:"total_tokens,omitempty"`
	CostUSD     *float64     `json:"cost_usd,omitempty"`
	Codes       []string     `json:"finding_codes,omitempty"`
}

func briefOfStep(s *model.Step) stepBrief {
	b := stepBrief{Index: s.Index, Parent: s.Parent, Kind: s.Kind, Name: s.Name, Status: s.Status, DurationMS: s.DurationMS, Codes: s.FindingCodes()}
	// A reader who adds up the timeline must get the run's totals.
	if s.Usage != nil && s.Counted == model.CountedYes {
		b.TotalTokens, b.CostUSD = &s.Usage.TotalTokens, s.CostUSD
	}
	return b
}
