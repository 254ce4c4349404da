package store

import (
	"strings"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/report"
	"github.com/agentcol/agentcol/internal/rollup"
)

// activityKey is that of a row of the activity table. Its width is one of package report's.
type activityKey struct {
	width int64
	report.Key
}

var addToActivity = func() string {
	sets := make([]string, len(rollup.SumColumns))
	for i, c := range rollup.SumColumns {
		sets[i] = c + " = " + c + " + excluded." + c
	}
	return `INSERT INTO activity VALUES (` + placeholders(6+len(rollup.SumColumns)) + `) ON CONFLICT DO UPDATE SET ` + strings.Join(sets, ", ")
}()

// withdrawActivity takes out what the run last added to the activity table.
func (t *txn) withdrawActivity(r *run) error {
	buckets, err := r.ReadBuckets()
	t.addActivity(r.Agent, buckets, -1)
	return err
}

func (t *txn) addActivity(agent string, buckets []assemble.Bucket, factor int64) {
	for i := range buckets {
		t.addSums(activityKey{report.Minute, report.Key{Agent: agent, BucketKey: buckets[i].BucketKey}}, &buckets[i].Sums, factor)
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
		if key.width == report.Minute {
			for _, width := range []int64{report.Hour, report.Day} {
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
		where := []any{key.width, key.Minute, key.Agent, key.Type, key.Group, key.Name}
		if _, err := t.exec(addToActivity, values(rollup.AppendSums(where, sums))...); err != nil {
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
