package model

import "time"

// Outcome is the label by which a person or a test judges a run, as Good or Bad.
const (
	Outcome = "outcome"
	Good    = "good"
	Bad     = "bad"
)

// Label is a judgement of a run, or a score.
type Label struct {
	Name string `json:"name"`
	// Value is a string or a float64.
	Value any    `json:"value"`
	Note  string `json:"note,omitempty"`
	// Source is command, api, event or evaluation, a token's name, or what an event's sender chose.
	Source string    `json:"source"`
	At     time.Time `json:"at"`
}
