package chstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/erase"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/rollup"
	"github.com/agentcol/agentcol/internal/walk"
)

// finder is a walk.Finder.
type finder struct {
	*Store
	ctx context.Context
}

func (f finder) Latest() ([]*runRow, error) { return f.listRuns(f.ctx, query.Filter{}, 1) }

func (f finder) Exactly(ref string) ([]*runRow, error) {
	return f.readRuns(f.ctx, `(hour, id) IN (`+spotsOfIDs+`) AND listed AND `+refSQL+` = `+text(ref), setOf("ids", slices.Values(bundlesOfRef(ref))))
}

func (f finder) Starting(prefix string) (runs []*runRow, names []string, err error) {
	runs, err = f.readRuns(f.ctx, narrowly(`listed AND startsWith(name, `+text(prefix)+`)`)+` ORDER BY name LIMIT 2`)
	for _, r := range runs {
		names = append(names, r.Name)
	}
	return runs, names, err
}

func (f finder) WasDeleted(name string) (bool, error) {
	return f.one(f.ctx, fmt.Sprintf(`SELECT key FROM agentcol_deleted WHERE scope = %d AND key = %d LIMIT 1`, erase.ScopeNamed(name), erase.WholeRun), new(int64))
}

// find gives the settled row of the run that ref names.
func (s *Store) find(ctx context.Context, ref string) (*runRow, state, error) {
	st, err := s.settle(ctx)
	if err != nil {
		return nil, st, err
	}
	r, err := walk.Find(finder{s, ctx}, ref)
	return r, st, err
}

// Run implements query.Reader.
func (s *Store) Run(ctx context.Context, ref string) (model.Run, error) {
	r, _, err := s.find(ctx, ref)
	if err != nil {
		return model.Run{}, err
	}
	return r.Model()
}

// Assembled implements walk.Source.
func (s *Store) Assembled(ctx context.Context, ref string) (*rollup.Run, *assemble.Result, error) {
	r, st, err := s.find(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	if result := s.recent.Get(&r.Run); result != nil {
		return &r.Run, result, r.Show(result, false, nil)
	}
	f, err := s.fetch(ctx, []uint64{r.bundle}, st.anyDeleted)
	if err != nil {
		return nil, nil, err
	}
	result, err := s.assembleToShow(ctx, f, r)
	return &r.Run, result, err
}

// assembleToShow brings a row up to its family, which may have grown since the row was written.
func (s *Store) assembleToShow(ctx context.Context, f *family, r *runRow) (*assemble.Result, error) {
	behind, err := f.advance(r, nil, nil)
	if err != nil {
		return nil, err
	}
	if !r.Listed { // Its records have just gone, or moved.
		return nil, fmt.Errorf("run %q: %w", r.Ref(), query.ErrNotFound)
	}
	var policy *query.Policy
	if behind {
		r.Revision++
		policy, err = s.currentPolicy(ctx)
		if err != nil {
			return nil, err
		}
	}
	return s.recent.Assemble(&r.Run, f.Run(r.bundleName()), behind, policy)
}

// Facts implements walk.Source.
func (s *Store) Facts(ctx context.Context, ref string) ([]*record.Facts, error) {
	r, st, err := s.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	f, err := s.fetch(ctx, []uint64{r.bundle}, st.anyDeleted)
	if err != nil {
		return nil, err
	}
	return f.Run(r.bundleName()), f.damage
}
