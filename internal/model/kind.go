// Package model holds the objects that the CLI, the API and MCP serve: steps,
// runs, sessions and totals. Their JSON form is public.
package model

// Kind says what a step did.
type Kind string

// The kinds of step.
const (
	KindLLM       Kind = "llm"
	KindTool      Kind = "tool"
	KindMemory    Kind = "memory"
	KindRetrieval Kind = "retrieval"
	KindContext   Kind = "context"
	KindGuardrail Kind = "guardrail"
	KindPolicy    Kind = "policy"
	KindAgent     Kind = "agent"
	KindNode      Kind = "node"
	KindReview    Kind = "review"
	KindError     Kind = "error"
	KindOther     Kind = "other"
)

// Kinds lists every kind of step.
var Kinds = []Kind{
	KindLLM, KindTool, KindMemory, KindRetrieval, KindContext, KindGuardrail, KindPolicy, KindAgent, KindNode, KindReview, KindError, KindOther,
}

// Status is how a step ended, or that it has not. A client's own word outside
// this list is kept as it came.
type Status string

// The statuses of a step.
const (
	StatusSuccess     Status = "success"
	StatusPartial     Status = "partial"
	StatusError       Status = "error"
	StatusInvalidArgs Status = "invalid_args"
	StatusDenied      Status = "denied"
	StatusRejected    Status = "rejected"
	StatusAllowed     Status = "allowed"
	StatusBlocked     Status = "blocked"
	StatusApproved    Status = "approved"
	StatusRunning     Status = "running"
	StatusStopped     Status = "stopped"
	// StatusInterrupted is a step that paused its run to wait for a person.
	StatusInterrupted Status = "interrupted"
	// StatusUnfinished is a step that was announced in a run that is now over.
	StatusUnfinished Status = "unfinished"
)

// Failed reports whether the step went wrong, as opposed to being refused or paused.
func (s Status) Failed() bool { return s == StatusError || s == StatusInvalidArgs }

// RunStatus is the state of a run.
type RunStatus string

// The statuses of a run.
const (
	RunRunning   RunStatus = "running"
	RunWaiting   RunStatus = "waiting"
	RunCompleted RunStatus = "completed"
	RunFailed    RunStatus = "failed"
	RunBlocked   RunStatus = "blocked"
	RunStopping  RunStatus = "stopping"
	RunStopped   RunStatus = "stopped"
	RunAbandoned RunStatus = "abandoned"
)

// RunStatuses lists every status of a run.
var RunStatuses = []RunStatus{RunRunning, RunWaiting, RunCompleted, RunFailed, RunBlocked, RunStopping, RunStopped, RunAbandoned}

// Active reports whether more steps are expected, so that totals are lower bounds.
func (s RunStatus) Active() bool { return s == RunRunning || s == RunWaiting || s == RunStopping }
