package walk

import (
	"cmp"
	"fmt"

	"github.com/agentcol/agentcol/internal/query"
)

// A Finder looks for listed runs, each of which it gives as an R.
type Finder[R any] interface {
	// Latest and Exactly give at most one run, and Starting at most two, with their names.
	Latest() ([]R, error)
	Exactly(ref string) ([]R, error)
	Starting(prefix string) (runs []R, names []string, err error)
	WasDeleted(name string) (bool, error)
}

// Find gives the run that ref names: an id, model.NoRun, a unique prefix of an id, or "" for the latest run.
func Find[R any](in Finder[R], ref string) (run R, err error) {
	if ref == "" {
		runs, err := in.Latest()
		if len(runs) == 0 {
			return run, cmp.Or(err, fmt.Errorf("the latest run: %w: the database has no runs yet", query.ErrNotFound))
		}
		return runs[0], err
	}
	runs, err := in.Exactly(ref)
	if err != nil {
		return run, err
	}
	if len(runs) > 0 {
		return runs[0], nil
	}
	// A link to a deleted run must not lead to another whose id only starts the same.
	if deleted, err := in.WasDeleted(ref); deleted || err != nil {
		return run, cmp.Or(err, fmt.Errorf("run %q: %w: it was deleted", ref, query.ErrNotFound))
	}
	runs, names, err := in.Starting(ref)
	switch {
	case err != nil:
		return run, err
	case len(runs) == 0:
		return run, fmt.Errorf("run %q: %w", ref, query.ErrNotFound)
	case len(runs) > 1:
		return run, fmt.Errorf("run %q is %w: it could be %q or %q", ref, query.ErrAmbiguous, names[0], names[1])
	}
	return runs[0], nil
}
