package insight

import (
	"context"
	"maps"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/query"
)

// Watcher gives each new issue, and each regression, until its owner has told someone of it. It
// keeps its place in the database, so a restart neither repeats nor loses one. It goes by runs as they
// end in a collector: an import is no news, nor is what was there when it first watched. It is not safe for concurrent use.
type Watcher struct {
	db    query.Database
	owner string
	// marks holds, by issue id, due or else the told that was last true of it. It is nil before the first Poll.
	marks map[string][]byte
	// after is the end of the runs that have been looked at.
	after time.Time
}

const (
	// afterKey is the bookmark of Watcher.after. It is no issue's id.
	afterKey = "after"
	due      = "due"
)

// told is the mark of an issue that was last decided at this time, and needs no telling until it is decided again.
func told(decidedAt time.Time) string { return decidedAt.UTC().Format(time.RFC3339Nano) }

// NewWatcher gives the Watcher of an owner, such as a component's id.
func NewWatcher(db query.Database, owner string) *Watcher {
	return &Watcher{db: db, owner: "issues told by " + owner}
}

// Poll gives the issues that are yet to be Told, each Open or Regressed. While no run with a finding ends and none is due, it reads only an index.
func (w *Watcher) Poll(ctx context.Context, now time.Time) ([]Issue, error) {
	if w.marks == nil {
		if err := w.load(ctx, now); err != nil {
			return nil, err
		}
	}
	if err := w.noteEnded(ctx, now); err != nil {
		return nil, err
	}
	unsettled := map[string]bool{}
	for id, mark := range w.marks {
		if string(mark) == due {
			unsettled[id] = true
		}
	}
	if len(unsettled) == 0 {
		return nil, nil
	}
	states, err := readStates(ctx, w.db)
	if err != nil {
		return nil, err
	}
	issues, more, err := listIssues(ctx, w.db, query.Filter{}, states, func(s *assemble.Sighting) bool {
		return unsettled[s.Issue] && (states.of(s.Issue) == Open || states.of(s.Issue) == Regressed)
	})
	if more || err != nil {
		return issues, err
	}
	// The rest have been deleted, ignored or resolved meanwhile, or were only seen late.
	for _, issue := range issues {
		delete(unsettled, issue.ID)
	}
	changes := map[string][]byte{}
	for id := range unsettled {
		changes[id] = []byte(told(time.Time{}))
	}
	return issues, w.save(ctx, changes)
}

// Told notes that an issue from Poll needs no more telling, unless it is resolved and comes back.
func (w *Watcher) Told(ctx context.Context, issue Issue) error {
	return w.save(ctx, map[string][]byte{issue.ID: []byte(told(issue.DecidedAt))})
}

func (w *Watcher) save(ctx context.Context, changes map[string][]byte) error {
	if len(changes) == 0 {
		return nil
	}
	err := w.db.SaveBookmarks(ctx, w.owner, changes)
	if err == nil {
		maps.Copy(w.marks, changes)
	}
	return err
}

func (w *Watcher) load(ctx context.Context, now time.Time) error {
	marks, err := w.db.Bookmarks(ctx, w.owner)
	if err != nil {
		return err
	}
	if marks[afterKey] == nil {
		marks = map[string][]byte{afterKey: []byte(told(now))}
		states, err := readStates(ctx, w.db)
		if err != nil {
			return err
		}
		err = w.db.Profiles(ctx, query.Filter{Where: withIssues}, 0, func(p *query.Profile) {
			for _, s := range p.Sightings {
				marks[s.Issue] = []byte(told(time.Time{}))
				if states.of(s.Issue) == Regressed {
					marks[s.Issue] = []byte(told(states[s.Issue].At))
				}
			}
		})
		if err == nil {
			err = w.db.SaveBookmarks(ctx, w.owner, marks)
		}
		if err != nil {
			return err
		}
	}
	if err := w.after.UnmarshalText(marks[afterKey]); err != nil {
		return err
	}
	w.marks = marks
	return nil
}

// noteEnded marks as due each issue of the runs that have ended which is new, or may have come back.
func (w *Watcher) noteEnded(ctx context.Context, now time.Time) error {
	runs, err := w.db.Ended(ctx, w.after, now)
	if len(runs) == 0 || err != nil {
		return err
	}
	// Another gateway may have been the one to tell until now.
	marks, err := w.db.Bookmarks(ctx, w.owner)
	if err != nil {
		return err
	}
	w.marks = marks
	decisions, err := w.db.Decisions(ctx)
	if err != nil {
		return err
	}
	changes := map[string][]byte{afterKey: []byte(told(now))}
	for _, run := range runs {
		for _, id := range run.Issues {
			d := decisions[id]
			if w.marks[id] == nil || State(d.State) == Resolved && run.EndedAt.After(d.At) && string(w.marks[id]) != told(d.At) {
				changes[id] = []byte(due)
			}
		}
	}
	if err := w.save(ctx, changes); err != nil {
		return err
	}
	w.after = now
	return nil
}
