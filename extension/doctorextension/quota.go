package doctorextension

import "time"

// quota allows at most limit events in any period. Unlike a token bucket, it
// never lets a burst add to the rate. It is not safe for concurrent use.
type quota struct {
	limit  int
	period time.Duration
	// taken holds the times of the events in the last period, oldest first.
	taken []time.Time
}

func (q *quota) free(now time.Time) bool {
	for len(q.taken) > 0 && now.Sub(q.taken[0]) >= q.period {
		q.taken = q.taken[1:]
	}
	return len(q.taken) < q.limit
}

func (q *quota) take(now time.Time) bool {
	if !q.free(now) {
		return false
	}
	q.taken = append(q.taken, now)
	return true
}
