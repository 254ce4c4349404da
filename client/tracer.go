// Package client reports an agent's runs and steps to agentcol, and lets
// agentcol stop them. It uses the standard library alone.
//
//	tracer := client.New(client.Config{Agent: "support"})
//	defer tracer.Close()
//
//	answer, err := client.Run(ctx, tracer, client.RunOptions{Prompt: question},
//		func(ctx context.Context) (string, error) {
//			return client.Step(ctx, client.Tool, "search", question, search)
//		})
//
// Events are sent in the background, so a collector that is slow or down never
// holds up the agent. With a nil Tracer, or a context that has no run, every
// function only calls through and allocates nothing.
package client

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"
)

// Config sets up a Tracer. The zero value reports to an agentcol on this machine.
type Config struct {
	// URL is the collector's event port. The default is $AGENTCOL_EVENTS_URL,
	// else http://127.0.0.1:4319.
	URL string
	// Agent is the name under which runs are listed.
	Agent string
	// Attributes are given to every run.
	Attributes Attributes
	// Token, if set, is sent as a bearer token.
	Token string
	// HTTPClient replaces http.DefaultClient, for instance to set up TLS.
	HTTPClient *http.Client
	// QueueBytes bounds the events that wait to be sent (default 32 MiB).
	// Past it, new events are dropped and counted.
	QueueBytes int
	// PollInterval is how often an open run asks whether to stop (default 1 s).
	PollInterval time.Duration
	// CloseTimeout bounds the wait in Close (default 5 s).
	CloseTimeout time.Duration
	// Now replaces time.Now as the clock of runs and steps, for simulations.
	Now func() time.Time
}

// Tracer delivers events to one collector. It is safe for concurrent use.
type Tracer struct {
	cfg     Config
	wake    chan struct{}
	closing chan struct{}
	abort   context.CancelFunc
	workers sync.WaitGroup

	mu sync.Mutex
	// queue holds one JSON line per event. Lines leave it only once their
	// request is settled, so queued also counts what is in flight.
	queue     [][]byte
	queued    int
	closed    bool
	dropped   int64
	dropCause error
	runs      map[*run]struct{}
}

// New starts a Tracer. It makes no request until there is an event to send.
func New(cfg Config) *Tracer {
	cfg.URL = cmp.Or(cfg.URL, os.Getenv("AGENTCOL_EVENTS_URL"), "http://127.0.0.1:4319")
	cfg.URL = strings.TrimSuffix(strings.TrimRight(cfg.URL, "/"), eventsPath)
	cfg.Attributes = maps.Clone(cfg.Attributes)
	cfg.HTTPClient = cmp.Or(cfg.HTTPClient, http.DefaultClient)
	cfg.QueueBytes = cmp.Or(max(cfg.QueueBytes, 0), 32<<20)
	cfg.PollInterval = cmp.Or(max(cfg.PollInterval, 0), time.Second)
	cfg.CloseTimeout = cmp.Or(max(cfg.CloseTimeout, 0), 5*time.Second)
	if cfg.Now == nil {
		cfg.Now = time.Now
	}

	ctx, abort := context.WithCancel(context.Background())
	t := &Tracer{cfg: cfg, wake: make(chan struct{}, 1), closing: make(chan struct{}), abort: abort, runs: map[*run]struct{}{}}
	t.workers.Add(2)
	go func() {
		defer t.workers.Done()
		defer abort()
		t.deliver(ctx)
	}()
	go func() {
		defer t.workers.Done()
		t.poll(ctx)
	}()
	return t
}

// Dropped counts the events that did not fit the queue, were refused by the
// collector, or were still unsent at Close.
func (t *Tracer) Dropped() int64 {
	if t == nil {
		return 0
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.dropped
}

// Close sends what is queued. It gives up after CloseTimeout, or at once if
// the collector cannot be reached. The error says how many events were dropped
// in the Tracer's life, and the last cause.
func (t *Tracer) Close() error {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	if !t.closed {
		t.closed = true
		close(t.closing)
	}
	t.mu.Unlock()

	defer time.AfterFunc(t.cfg.CloseTimeout, t.abort).Stop()
	t.workers.Wait()

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.dropped > 0 {
		return fmt.Errorf("agentcol: %d events dropped: %w", t.dropped, t.dropCause)
	}
	return nil
}
