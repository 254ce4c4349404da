// Package query is the boundary between a database and all that uses it: the
// commands, the API, MCP, the doctor and the metrics. They know only these
// types, so a question is written once for every surface and every engine.
package query

import (
	"context"
	"iter"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/tally"
)

// Reader answers questions about what is stored. Its figures are never out of date.
//
// A ref names a run by its Ref or a unique prefix of that. The empty ref is the latest run.
type Reader interface {
	// Runs and Sessions also report whether more follow.
	Runs(ctx context.Context, f Filter) (runs []model.Run, more bool, err error)
	Sessions(ctx context.Context, f Filter) (sessions []model.Session, more bool, err error)
	Run(ctx context.Context, ref string) (model.Run, error)
	// Session takes a session's whole Ref.
	Session(ctx context.Context, ref string) (model.Session, error)

	// Detail gives a run with its steps, all in memory.
	Detail(ctx context.Context, ref string, content Content) (*model.RunDetail, error)
	// Walk gives a run without its Timeline, and the way to read that a step at a time.
	Walk(ctx context.Context, ref string) (*model.RunDetail, Timeline, error)
	// Steps gives the steps with these ids, in the run's order, with their
	// attributes. The id of any record of a step finds it too.
	Steps(ctx context.Context, ref string, ids ...string) ([]model.Step, error)
	// Records gives everything stored for a run as OTLP, in parts of a few megabytes, which visit may keep.
	Records(ctx context.Context, ref string, visit func(ptrace.Traces, plog.Logs) error) error
	// Search finds text in inputs, outputs and errors, ignoring case. It calls found for each step
	// or run in which a passage with the text first appears in its run, newest first, until that returns false.
	Search(ctx context.Context, text string, found func(model.Hit) bool) error

	// Profiles calls visit for each run that the filter selects, in any order; its sort and page do not apply.
	// visit may keep the Profile's strings but not its lists.
	Profiles(ctx context.Context, f Filter, parts Parts, visit func(*Profile)) error
	// Tallies gives the greatest groups first, and the others together, or nil if there are none.
	Tallies(ctx context.Context, g Grouping) (greatest []*Group, rest *tally.Tally, err error)
	// Decisions gives what has been decided about issues, by their ids.
	Decisions(ctx context.Context) (map[string]Decision, error)

	Summary(ctx context.Context) (model.Summary, error)
	// Groups splits a period's activity by model, tool, agent, session or day.
	Groups(ctx context.Context, by string, period Period) ([]model.Group, error)
	Overview(ctx context.Context, period Period) (model.Overview, error)
	// Facets lists the agents, and the users of recent sessions, to filter by.
	Facets(ctx context.Context) (agents, users []string, err error)
	// Outdated reports whether older rules than today's made some run, which Rebuild would mend.
	Outdated(ctx context.Context) (bool, error)
	// Revision changes with every write, by any process.
	Revision(ctx context.Context) (int64, error)
}

// Timeline reads the steps of one state of a run, in order, as often as it is called.
type Timeline func(content Content) iter.Seq2[model.Step, error]

// Content says how much of each step is loaded.
type Content int

// The amounts of content.
const (
	// NoContent leaves out the steps' input, output, system instructions and attributes.
	NoContent Content = iota
	// WithContent leaves out only their attributes.
	WithContent
	WithAttributes
)

// Control is everything but questions about runs: what changes a database, and what keeps it.
type Control interface {
	// RequestStop asks an active run to stop. Its client learns of it through Stops.
	RequestStop(ctx context.Context, ref string) (model.Run, error)
	// Stops gives those of the runs that have been asked to stop.
	Stops(ctx context.Context, runIDs []string) ([]string, error)

	// SaveVerdict keeps a diagnosis of a run, in place of any earlier one, with a number that stands for the state of its steps.
	SaveVerdict(ctx context.Context, ref string, state int64, v model.Verdict) error
	// Verdict gives a run's saved diagnosis, or nil, and the state that it was made in.
	Verdict(ctx context.Context, ref string) (v *model.Verdict, state int64, err error)
	// Ended lists the runs with findings that ended, or fell idle, after one time and up to another.
	Ended(ctx context.Context, after, until time.Time) ([]model.Run, error)
	// Watch calls f after each of this process's commits that changed any total,
	// deletions aside, until cancel is called. f must be quick, and must not use the database.
	Watch(f func([]Change)) (cancel func())

	// Decide keeps a decision about an issue, in place of any earlier one.
	Decide(ctx context.Context, issue string, d Decision) error

	AddToken(ctx context.Context, token Token) error
	// Tokens lists all tokens, oldest first. It and TokenByHash give expired ones too.
	Tokens(ctx context.Context) ([]Token, error)
	TokenByHash(ctx context.Context, hash []byte) (Token, error)
	DeleteToken(ctx context.Context, id string) error

	// Delete removes every trace of runs, for good, and counts them. After an
	// interruption, the same request finishes it, and so does a running collector.
	Delete(ctx context.Context, target Target) (runs int64, err error)
	// Prune deletes the oldest runs until the rest are within the limits, and counts them.
	Prune(ctx context.Context, keep Retention) (runs int64, err error)
	// Backup writes a consistent copy to a new file while writes go on.
	Backup(ctx context.Context, dest string) error
	// Upgrade finishes moving records from an older format. Until then they only take more room.
	Upgrade(ctx context.Context, progress Progress) error
	// Rebuild passes every stored record through relabel, assembles each run
	// afresh, and counts the runs whose figures changed.
	Rebuild(ctx context.Context, relabel Relabeler, progress Progress) (changed int64, err error)
	// Policy gives that of the collector that last started, or nil if none has.
	Policy(ctx context.Context) (*Policy, error)
	// Health gives the reason, if there is one, why records cannot be stored now.
	Health(ctx context.Context) error

	// Bookmarks gives what an owner, such as a follower of files, has saved of its progress.
	Bookmarks(ctx context.Context, owner string) (map[string][]byte, error)
	// SaveBookmarks makes all the changes or none. A nil value deletes.
	SaveBookmarks(ctx context.Context, owner string, changes map[string][]byte) error
}

// Database is an open database. It is safe for concurrent use.
type Database interface {
	Reader
	Control
	// Close ends this use of the database. Closing again does nothing.
	Close() error
}
