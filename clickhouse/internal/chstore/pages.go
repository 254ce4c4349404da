package chstore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/place"
)

func pageName(number int) string {
	if number == 1 {
		return place.FirstPage
	}
	return fmt.Sprint(place.FirstPage, ":", number)
}

// choosePages puts each event with no run id in the page that has its key, or else in the last.
func (w *writer) choosePages(ctx context.Context, group []*job) error {
	var events []*entry
	var keys []int64
	for _, j := range group {
		for i := range j.entries {
			if e := &j.entries[i]; e.bundle == "" {
				events, keys = append(events, e), append(keys, e.Key)
			}
		}
	}
	if len(events) == 0 {
		return nil
	}
	last := 1
	if _, err := w.loadJSON(ctx, engineOwner, "page", &last); err != nil {
		return err
	}
	// A resend comes soon, so the last few pages are enough to know it by.
	const recentPages = 20
	var pages []uint64
	for n := max(1, last-recentPages); n <= last; n++ {
		pages = append(pages, place.BundleID(pageName(n)))
	}
	holders, filled, opened := map[int64]string{}, uint64(0), last
	var name string
	var records uint64
	var known []int64
	err := w.each(ctx, `SELECT bundle_name, uniqExact(key), groupArrayIf(key, key IN keys) FROM agentcol_records WHERE (hour, bundle) IN (`+spotsOfIDs+`) GROUP BY bundle_name`,
		[]any{&name, &records, &known}, func() error {
			for _, key := range known {
				holders[key] = name
			}
			if name == pageName(last) {
				filled = records
			}
			return nil
		}, setOf("ids", slices.Values(pages)), setOf("keys", slices.Values(keys)))
	for _, e := range events {
		if holders[e.Key] == "" {
			if filled >= uint64(place.RecordsPerPage) {
				last, filled = last+1, 0
			}
			holders[e.Key] = pageName(last)
			filled++
		}
		e.bundle = holders[e.Key]
	}
	if err != nil || last == opened {
		return err
	}
	return w.saveJSON(ctx, engineOwner, "page", last)
}

// displaced ends the name of a page whose Ref a client has chosen as its run_id.
const displaced = ":0"

// rival gives the other bundle that has a bundle's Ref, if one of the two is a page.
func rival(bundle string) (name string, ok bool) {
	if place.IsRunless(bundle) {
		return place.Ref(bundle), true
	}
	return place.OwnName + bundle, strings.HasPrefix(bundle, place.Ref(place.FirstPage))
}

// bundlesOfRef gives the ids under which the run with a Ref may be kept.
func bundlesOfRef(ref string) []uint64 {
	return []uint64{place.BundleID(ref), place.BundleID(place.OwnName + ref), place.BundleID(place.OwnName + strings.TrimSuffix(ref, displaced))}
}
