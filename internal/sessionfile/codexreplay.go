package sessionfile

import (
	"strconv"
	"time"
)

// codexReplay leaves out the history that a fork, or a sub-agent, copies from
// its parent. Codex dates the copy afresh and drops parts of it, so it cannot be
// matched with the original. A turn's id tells which side it is on. Where turns
// have none, the copy is what was written in one burst as the file was made.
type codexReplay struct {
	active bool
	// born is when the thread was made, and last the time of the copy's latest record.
	born, last int64
	// inherited is set while the turn in hand has an id from before the thread.
	inherited bool
}

// burstGap is more than lies between the records of a copy, and less than a model takes to reply.
const burstGap = int64(500 * time.Millisecond)

func (r *codexReplay) start(c *codex) {
	if !r.active {
		*r = codexReplay{active: true, born: c.now, last: c.now}
	}
}

// uuidTime gives the millisecond in a version 7 UUID, or 0.
func uuidTime(id string) int64 {
	if !isUUID(id) || id[14] != '7' {
		return 0
	}
	ms, _ := strconv.ParseInt(id[:8]+id[9:13], 16, 64) // They are hex digits.
	return ms
}

// covers reports whether a record is the parent's. Prompts and settings are let
// through, since the last of them may be the thread's own: a turn is not given until it has a step.
func (r *codexReplay) covers(c *codex, kind string, payload object) bool {
	if !r.active {
		return false
	}
	item := payload.word("type")
	if item == "task_started" || item == "turn_started" {
		turn, thread := uuidTime(payload.word("turn_id")), uuidTime(c.session)
		r.inherited = turn != 0 && turn < thread
		r.active = turn == 0 || thread == 0 || r.inherited
	}
	if !r.inherited && c.now >= r.born && c.now-r.last > burstGap {
		r.active = false
	}
	if !r.active {
		return false
	}
	r.last = max(r.last, c.now)
	switch {
	case item == "token_count":
		if used := c.calls.advance(payload.in("info")); used.input == 0 {
			return true
		}
	case kind == "session_meta" || kind == "turn_context" || item == "thread_settings_applied" || codexNotes[kind]:
		return false
	case !r.inherited && (item == "task_started" || item == "user_message" || item == "message" && payload.word("role") != "assistant"):
		return false
	}
	c.turn, c.unsent, c.prompted = nil, nil, ""
	return true
}
