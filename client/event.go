package client

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"
)

// maxValueBytes keeps an event below the collector's request limit, so that
// one huge result does not cost its step's usage and status too.
const maxValueBytes = 4 << 20

// event holds the fields of one JSON event.
type event map[string]any

// draft is an event that is still being filled in, perhaps by several goroutines.
type draft struct {
	mu     sync.Mutex
	fields event
}

func (d *draft) set(key string, value json.RawMessage) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fields[key] = value
}

func (d *draft) add(values map[string]any) {
	for key, value := range values {
		d.set(key, encode(value))
	}
}

// take empties the draft, and gives what it held.
func (d *draft) take() event {
	d.mu.Lock()
	defer d.mu.Unlock()
	taken := d.fields
	d.fields = event{}
	return taken
}

// over lays the draft's fields over defaults.
func (d *draft) over(defaults event) event {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.Copy(defaults, d.fields)
	return defaults
}

// emit completes e with the run's fields and queues it.
func (r *run) emit(e event, at time.Time) {
	e["run_id"] = r.ID
	if attributes := r.unsent.take(); len(attributes) > 0 {
		e["attributes"] = attributes
	}
	// These go on every event, so that a run is filed rightly whichever are lost.
	for key, value := range map[string]string{"agent": r.tracer.cfg.Agent, "session_id": r.SessionID, "user_id": r.UserID, "traceparent": r.Traceparent} {
		if value != "" {
			e[key] = value
		}
	}
	r.tracer.emit(e, at)
}

func (t *Tracer) emit(e event, at time.Time) {
	e["event_id"], e["timestamp"] = newID(8), at.UTC().Format(time.RFC3339Nano)
	line, _ := marshal(e) // Every value is a string, a number or made of results of encode.
	t.enqueue(line)
}

// encode takes a copy of one of the agent's values, which may change later.
func encode(value any) json.RawMessage {
	text, err := marshal(value)
	switch {
	case err != nil:
		text, _ = marshal(fmt.Sprintf("[%T, not JSON]", value))
	case len(text) > maxValueBytes:
		text, _ = marshal(fmt.Sprintf("[%d bytes, too large to send]", len(text)))
	}
	return text
}

// marshal gives one line of JSON.
func marshal(value any) ([]byte, error) {
	var line bytes.Buffer
	enc := json.NewEncoder(&line)
	enc.SetEscapeHTML(false)
	err := enc.Encode(value)
	return line.Bytes(), err
}

func errorType(err error) string { return strings.TrimPrefix(fmt.Sprintf("%T", err), "*") }

func newID(size int) string {
	id := make([]byte, size)
	_, _ = rand.Read(id) // It fails only on a system with no source of randomness.
	return hex.EncodeToString(id)
}
