package insight

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// Search is query.Reader's, within the runs that a filter selects.
func Search(ctx context.Context, db query.Reader, text string, f query.Filter, found func(model.Hit) bool) error {
	if f.IsZero() {
		return db.Search(ctx, text, found)
	}
	// If none is selected, there is nothing to read the whole database for.
	f.Limit = 1
	if runs, _, err := db.Runs(ctx, f); len(runs) == 0 {
		return err
	}
	var failure error
	selected := map[string]bool{}
	err := db.Search(ctx, text, func(hit model.Hit) bool {
		if _, known := selected[hit.RunRef]; !known {
			const remembered = 10_000
			if len(selected) > remembered {
				clear(selected)
			}
			selected[hit.RunRef], f.Session = false, hit.SessionRef
			failure = db.Profiles(ctx, f, 0, func(p *query.Profile) { selected[p.Ref] = true })
		}
		return failure == nil && (!selected[hit.RunRef] || found(hit))
	})
	return cmp.Or(err, failure)
}

// Keys lists the attributes and labels of the latest runs, as keys to select and group by.
func Keys(ctx context.Context, db query.Reader) ([]string, error) {
	const latest = 500
	runs, _, err := db.Runs(ctx, query.Filter{Limit: latest})
	keys := map[query.Key]bool{}
	for _, run := range runs {
		for name := range run.Attributes {
			keys[query.Key{Field: query.Attribute, Name: name}] = true
		}
		for name := range run.Labels {
			keys[query.Key{Field: query.Label, Name: name}] = true
		}
	}
	names := []string{}
	for key := range keys {
		names = append(names, key.String())
	}
	// The version, and then the other attributes, are what is most often wanted.
	rank := func(name string) int {
		switch {
		case slices.Contains(VersionKeys, name):
			return 0
		case strings.HasPrefix(name, "label."):
			return 2
		}
		return 1
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
	return names[:min(len(names), latest)], err
}
