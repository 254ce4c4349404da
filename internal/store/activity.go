package store

import (
	"strings"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/record"
)

// The widths of the activity table's periods, in seconds.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

type activityKey struct {
	width int64
	agent string
	assemble.BucketKey
}

var addToActivity = func() string {
	sets := make([]string, len(sumColumns))
	for i, c := range sumColumns {
		sets[i] = c + " = " + c + " + excluded." + c
	}
	return `INSERT INTO activity VALUES (` + placeholders(6+len(sumColumns)) + `) ON CONFLICT DO UPDATE SET ` + strings.Join(sets, ", ")
}()

func packBuckets(p *record.Packer, buckets *[]assemble.Bucket) {
	for i := range record.PackList(p, buckets) {
		b := &(*buckets)[i]
		sums := b.Fields()
		p.Ints(&b.Minute)
		p.Strings(&b.Type, &b.Group, &b.Name)
		p.Ints(sums[:]...)
	}
}

// withdrawActivity takes out what the run last added to the activity table.
func (t *txn) withdrawActivity(r *run) error {
	var buckets []assemble.Bucket
	p := record.NewUnpacker(string(r.buckets))
	packBuckets(&p, &buckets)
	t.addActivity(r.agent, buckets, -1)
	return p.Err()
}

func (t *txn) addActivity(agent string, buckets []assemble.Bucket, factor int64) {
	for i := range buckets {
		t.addSums(activityKey{minute, agent, buckets[i].BucketKey}, &buckets[i].Sums, factor)
	}
}

func (t *txn) addSums(key activityKey, sums *assemble.Sums, factor int64) {
	total := t.activity[key]
	if total == nil {
		total = &assemble.Sums{}
		t.activity[key] = total
	}
	total.Add(sums, factor)
}

func (t *txn) saveActivity() error {
	for key, sums := range t.activity { // The keys that this adds are not by the minute.
		if key.width == minute {
			for _, width := range []int64{hour, day} {
				wide := key
				wide.width, wide.Minute = width, key.Minute/width*width
				t.addSums(wide, sums, 1)
			}
		}
	}
	for key, sums := range t.activity {
		if *sums == (assemble.Sums{}) {
			continue
		}
		where := []any{key.width, key.Minute, key.agent, key.Type, key.Group, key.Name}
		if _, err := t.exec(addToActivity, values(appendSums(where, sums))...); err != nil {
			return err
		}
		if sums.Steps < 0 || sums.Runs < 0 || sums.Priced < 0 || sums.Unpriced < 0 || sums.Missing < 0 {
			if _, err := t.exec(`DELETE FROM activity WHERE (width, at, agent, type, grp, name) = (?, ?, ?, ?, ?, ?)
				AND steps = 0 AND runs = 0 AND priced = 0 AND unpriced = 0 AND missing = 0`, where...); err != nil {
				return err
			}
		}
	}
	return nil
}
