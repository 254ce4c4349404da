package query

import (
	"errors"
	"reflect"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
)

// The errors that callers tell apart. They come wrapped, in words fit for users.
var (
	ErrNoDatabase   = errors.New("there is no database")
	ErrNotFound     = errors.New("not found")
	ErrAmbiguous    = errors.New("ambiguous")
	ErrInvalid      = errors.New("invalid request")
	ErrWithheld     = errors.New("support access cannot select or group runs by their attributes, or by labels other than scores and outcomes")
	ErrNotActive    = errors.New("the run is already over")
	ErrNotStoppable = errors.New("the run's client cannot hear a request to stop: only clients that post to /v1/events can")
)

// Filter selects and orders runs or sessions. Its zero value is all of them, newest first.
// A session has the agent, user, finding and status of each of its runs.
type Filter struct {
	// ID is a prefix of a run or session id, and Session a session's Ref.
	ID, Session, Agent, User string
	// Finding is a finding's code or severity.
	Finding string
	Status  model.RunStatus
	// Where must all hold for a run, or for one run of a session.
	Where []Condition
	// Since and Until keep what was active at some time between them.
	Since, Until time.Time
	// Sort is recent (or empty), duration, tokens, cost or, for sessions, runs.
	Sort      string
	Ascending bool
	// Limit 0 is no limit.
	Limit, Offset int
}

// IsZero reports whether the filter is its zero value.
func (f Filter) IsZero() bool { return reflect.ValueOf(f).IsZero() }

// Period bounds a report, to the minute. A zero time is no bound.
type Period struct {
	Since, Until time.Time
	// Zone is where days begin; nil is UTC.
	Zone *time.Location
	// Where limits the report to the runs for which it all holds.
	Where []Condition
}

// Retention says what to keep. A zero field is no limit.
type Retention struct {
	// MaxAge is counted from the end of a run's last step.
	MaxAge time.Duration
	// MaxBytes bounds the database file.
	MaxBytes int64
}

// Target says what to delete. Exactly one field is set.
type Target struct {
	// Run and Session are whole Refs.
	Run, Session string
	// User holds every form in which one user's id may be stored.
	User []string
}

// Policy is what a collector's results depend on besides the records. It is
// saved, so that a command gives the same results with no configuration.
type Policy struct {
	// IdleTimeout and AbandonAfter are how long a run may be silent; 0 is model's default.
	IdleTimeout, AbandonAfter time.Duration
	Budgets                   []assemble.Budget
	// Processors is the JSON of the wiring.Chain in front of the database, or empty if that is not known.
	Processors string
}

// Progress is told how much of a long job is done, of a total above 0.
type Progress func(done, total int64)

// Relabeler applies today's dialects and prices to stored records, in place.
type Relabeler interface {
	RelabelTraces(ptrace.Traces)
	RelabelLogs(plog.Logs)
}

// Token is an access token, of which only the hash is kept.
type Token struct {
	ID, Name, Role string
	Hash           []byte
	// ExpiresAt is zero for a token that does not expire.
	CreatedAt, ExpiresAt time.Time
}

// Change is what one commit added to the totals of a model, a tool or an
// agent's runs. It is negative where a late record corrected an earlier figure.
type Change struct {
	// Group is "model" or "tool" with its Name, or "run".
	Agent, Group, Name string
	assemble.Sums
}
