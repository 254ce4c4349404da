// Package erase says what a request to delete takes, and what it keeps from being stored again.
package erase

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/rollup"
)

// Run is what a deletion needs to know of a listed run.
type Run struct {
	Name, SessionID, User string
	Start                 int64
}

// Finder lists runs.
type Finder interface {
	// Exactly gives the run with a Ref, if any, even one too damaged to be assembled.
	Exactly(ref string) ([]Run, error)
	OfUsers(ids []string) ([]Run, error)
	// OfSessions takes the sessions' Refs.
	OfSessions(refs []string) ([]Run, error)
}

// A Deletion is what a query.Target comes to in a database.
type Deletion struct {
	// Request is a hash of the target, by which an interrupted deletion is found again.
	Request int64
	// Runs are the names of those that go.
	Runs []string
	// Outside those runs lie a coding agent's raw log records, and events with no run
	// id. They go if they name one of the Users, or one of the Sessions within the period.
	Users       []string
	Sessions    map[string]bool
	from, until int64
}

// Resolve finds what a target takes.
func Resolve(in Finder, target query.Target) (d *Deletion, err error) {
	d = &Deletion{Request: int64(xxhash.Sum64String(fmt.Sprintf("%q", target)) | 2), Sessions: map[string]bool{}, until: math.MaxInt64}
	var runs []Run
	switch {
	case len(target.User) > 0:
		d.Users = slices.DeleteFunc(slices.Clone(target.User), func(id string) bool { return id == "" })
		runs, err = ofUsers(in, d.Users)
	case target.Session != "":
		d.Sessions[target.Session] = true
		runs, err = in.OfSessions([]string{target.Session})
	default:
		runs, err = in.Exactly(target.Run)
		if len(runs) > 0 && runs[0].SessionID != "" && err == nil {
			err = d.narrowTo(in, runs[0])
		}
	}
	for _, r := range runs {
		d.Runs = append(d.Runs, r.Name)
		if r.SessionID != "" {
			d.Sessions[r.SessionID] = true
		}
	}
	return d, err
}

// ofUsers adds the runs with no user in the users' sessions, since a session's runs do not all repeat its user.
func ofUsers(in Finder, users []string) ([]Run, error) {
	runs, err := in.OfUsers(users)
	if err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(r Run) bool { return place.IsRunless(r.Name) })
	var sessions []string
	for _, r := range runs {
		if r.SessionID != "" {
			sessions = append(sessions, r.SessionID)
		}
	}
	slices.Sort(sessions)
	others, err := in.OfSessions(slices.Compact(sessions))
	return append(runs, slices.DeleteFunc(others, func(r Run) bool { return r.User != "" })...), err
}

// narrowTo keeps to a run's share of its session's loose records, which lasts until the next run starts.
func (d *Deletion) narrowTo(in Finder, run Run) error {
	const slack = int64(2 * time.Millisecond)
	others, err := in.OfSessions([]string{run.SessionID})
	for _, other := range others {
		if other.Start < run.Start {
			d.from = run.Start - slack
		} else if other.Start > run.Start {
			d.until = min(d.until, other.Start-slack)
		}
	}
	return err
}

// IsLoose reports whether a run's records are judged one by one, by Takes.
func IsLoose(r *rollup.Run) bool { return !r.Listed || place.IsRunless(r.Name) }

// SessionOf gives the session that a loose record names. attrs may be in their stored form.
func SessionOf(f *record.Facts, attrs string) string {
	if f.Session == "" && f.Has(record.Log) { // Format 1 has a log record's session only under the client's name.
		return gjson.Get(attrs, `[session\.id,conversation\.id].0`).Str
	}
	return f.Session
}

// Takes reports whether a loose record goes.
func (d *Deletion) Takes(f *record.Facts, session string) bool {
	return slices.Contains(d.Users, f.User) || (d.Sessions[session] && d.from <= f.End && f.End < d.until)
}

// NotFound is the error for a target that takes nothing.
func NotFound(target query.Target) error {
	what := fmt.Sprintf("run %q", target.Run)
	if len(target.User) > 0 {
		what = "that user" // The id is not repeated, as logs would keep it.
	} else if target.Session != "" {
		what = fmt.Sprintf("session %q", target.Session)
	}
	return fmt.Errorf("%s: %w", what, query.ErrNotFound)
}
