package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

const (
	eventsPath = "/v1/events"
	// batchBytes keeps requests far below the collector's limits. A larger event travels alone.
	batchBytes     = 1 << 20
	requestTimeout = 30 * time.Second
	firstPause     = 100 * time.Millisecond
	longestPause   = 5 * time.Second
)

var (
	errQueueFull = errors.New("the queue is full")
	errClosed    = errors.New("the tracer is closed")
)

// reply is the collector's answer to a batch of events.
type reply struct {
	Rejected []struct{ Error string }
	Stop     []string
}

// statusError is an answer other than 200.
type statusError struct {
	code       int
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	return fmt.Sprintf("the collector answered %d %s", e.code, http.StatusText(e.code))
}

func (t *Tracer) enqueue(line []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.closed:
		t.dropped, t.dropCause = t.dropped+1, errClosed
	case t.queued+len(line) > t.cfg.QueueBytes:
		t.dropped, t.dropCause = t.dropped+1, errQueueFull
	default:
		t.queue, t.queued = append(t.queue, line), t.queued+len(line)
		select {
		case t.wake <- struct{}{}:
		default:
		}
	}
}

// peek gives the oldest events, joined, and their number.
func (t *Tracer) peek() (body []byte, n int, closed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for size := 0; n < len(t.queue); n++ {
		size += len(t.queue[n])
		if n > 0 && size > batchBytes {
			break
		}
	}
	return bytes.Join(t.queue[:n], nil), n, t.closed
}

// settle removes the n oldest events, of which lost were not stored.
func (t *Tracer) settle(n, lost int, cause error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, line := range t.queue[:n] {
		t.queued -= len(line)
	}
	clear(t.queue[:n])
	t.queue = t.queue[n:]
	if lost > 0 {
		t.dropped, t.dropCause = t.dropped+int64(lost), cause
	}
}

// deliver sends the queue in order until the Tracer is closed. Every event has
// an event_id, so sending a batch again is harmless.
func (t *Tracer) deliver(ctx context.Context) {
	pause := firstPause
	for {
		body, n, closed := t.peek()
		if n == 0 {
			if closed {
				return
			}
			select {
			case <-t.wake:
			case <-t.closing:
			}
			continue
		}

		var answer reply
		var status *statusError
		err := t.call(ctx, http.MethodPost, eventsPath, body, &answer)
		switch answered := errors.As(err, &status); {
		case err == nil:
			if len(answer.Rejected) > 0 {
				err = errors.New("the collector rejected an event: " + answer.Rejected[0].Error)
			}
			t.settle(n, len(answer.Rejected), err)
			t.stop(answer.Stop...)
			pause = firstPause
		case answered && status.code != http.StatusTooManyRequests && status.code < http.StatusBadGateway:
			t.settle(n, n, err)
		case answered:
			sleep(ctx, max(pause, status.retryAfter), nil)
			pause = min(2*pause, longestPause)
		case closed:
			// Nothing is added to the queue once it is closed.
			t.settle(len(t.queue), len(t.queue), err)
		default:
			sleep(ctx, pause, t.closing)
			pause = min(2*pause, longestPause)
		}
	}
}

// poll asks about every open run, since one in a long step gets no reply that could name it.
func (t *Tracer) poll(ctx context.Context) {
	for sleep(ctx, t.cfg.PollInterval, nil) {
		for _, r := range t.openRuns() {
			if r.stopped.Load() {
				continue
			}
			var answer struct{ Stop bool }
			if t.call(ctx, http.MethodGet, "/v1/runs/"+url.PathEscape(r.ID)+"/stop", nil, &answer) == nil && answer.Stop {
				t.stop(r.ID)
			}
		}
	}
}

func (t *Tracer) openRuns() []*run {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.runs))
}

func (t *Tracer) stop(ids ...string) {
	if len(ids) == 0 {
		return
	}
	for _, r := range t.openRuns() {
		if slices.Contains(ids, r.ID) {
			r.stopped.Store(true)
			r.cancel(ErrStopped)
		}
	}
}

func (t *Tracer) call(ctx context.Context, method, path string, body []byte, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, t.cfg.URL+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-ndjson")
	if t.cfg.Token != "" {
		req.Header.Set("Authorization", "Bearer "+t.cfg.Token)
	}
	resp, err := t.cfg.HTTPClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(io.LimitReader(resp.Body, batchBytes))
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		return &statusError{resp.StatusCode, time.Duration(min(seconds, 60)) * time.Second}
	}
	return json.Unmarshal(text, answer)
}

// sleep reports whether all of d passed before ctx ended or early was closed.
func sleep(ctx context.Context, d time.Duration, early <-chan struct{}) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
	case <-early:
	}
	return false
}
