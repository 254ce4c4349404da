package model

import "time"

// Summary describes a whole database.
type Summary struct {
	// Events counts steps; ByType splits them by Step.Type.
	Events int64            `json:"events"`
	ByType map[string]int64 `json:"by_type"`
	Totals
	TotalLatencyMS float64 `json:"total_latency_ms"`
	// Runs and Sessions leave out the group of events that have no run id.
	Runs     int64 `json:"runs"`
	Sessions int64 `json:"sessions"`
	// Dropped counts what was not stored, by cause.
	Dropped map[string]int64 `json:"dropped"`
	// UnrecognisedTraces counts the traces that look like an agent's, but that no dialect reads.
	UnrecognisedTraces int64 `json:"unrecognised_traces"`
	// UnrecognisedScopes are the commonest instrumentations that made them.
	UnrecognisedScopes []Unrecognised `json:"unrecognised_scopes"`
}

// Unrecognised is an instrumentation whose traces no dialect reads.
type Unrecognised struct {
	Scope  string `json:"scope"`
	Traces int64  `json:"traces"`
	// Mapping is a guess at the setting processors.agent_span.attributes that would read them.
	Mapping string `json:"mapping"`
}

// Others names the Group that adds up what a long list leaves out.
const Others = "(other)"

// Group is the activity of one model, tool, agent, session, day or period.
type Group struct {
	Name string `json:"name"`
	Totals
	// Runs is 0 in a group by model or tool.
	Runs int64 `json:"runs"`
	// Failures and MeanMS describe the calls of a model or tool, and the runs of any other group.
	Failures int64   `json:"failures"`
	MeanMS   float64 `json:"mean_ms"`
}

// Overview is the activity in a range of time.
type Overview struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// BucketSeconds is the width of a Point. The first and last can be narrower, and days differ where clocks change.
	BucketSeconds int64   `json:"bucket_seconds"`
	Total         Group   `json:"total"`
	Series        []Point `json:"series"`
	Models        []Group `json:"models"`
	Tools         []Group `json:"tools"`
	Agents        []Group `json:"agents"`
}

// Point is one period of an Overview.
type Point struct {
	At    time.Time `json:"at"`
	Until time.Time `json:"until"`
	Group
}

// Hit is a place where a search found its text.
type Hit struct {
	RunRef     string `json:"run_ref"`
	SessionRef string `json:"session_ref"`
	// StepID is accepted wherever a Step.ID is; the run's own prompt or answer has none.
	StepID string    `json:"step_id"`
	Kind   Kind      `json:"kind"`
	Name   string    `json:"name"`
	At     time.Time `json:"at"`
	// Field is input, output or error.
	Field string `json:"field"`
	// Before, Match and After are the text found and its surroundings.
	Before string `json:"before"`
	Match  string `json:"match"`
	After  string `json:"after"`
}

// Verdict is a diagnosis of a run.
type Verdict struct {
	Healthy       bool   `json:"healthy"`
	FirstBadStep  *int   `json:"first_bad_step"`
	WhatWentWrong string `json:"what_went_wrong"`
	RootCause     string `json:"root_cause"`
	SuggestedFix  string `json:"suggested_fix"`
	// Confidence is low, medium or high.
	Confidence string `json:"confidence"`
	// Source is "rules" or the model's name.
	Source string `json:"source"`
}
