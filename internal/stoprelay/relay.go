// Package stoprelay carries requests to stop a run from a gateway to its sidecars.
//
// A sidecar names the runs that it has heard from, and the gateway says which
// of those should stop. So the ingest token learns nothing that it could not
// ask the events port, and no agent ever waits for the gateway.
package stoprelay

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"go.uber.org/zap"
)

const (
	// interval leaves a second of two for the agent's own asking.
	interval = 500 * time.Millisecond
	timeout  = 5 * time.Second
	// A run is asked about until it ends, or has been silent for maxSilence, or maxRuns others have spoken since.
	maxSilence = 15 * time.Minute
	maxRuns    = 10_000
	// maxIDLen is the longest id that an event may have.
	maxIDLen = 1024
)

// Relay is a sidecar's view of its gateway. It is safe for concurrent use.
type Relay struct {
	client *http.Client
	url    string
	logger *zap.Logger

	mu   sync.Mutex
	runs *simplelru.LRU[string, *run]
}

type run struct {
	id      string
	heardAt time.Time
	stop    bool
}

// New takes the address of the gateway's OTLP HTTP port, and changes client to follow no redirect.
func New(client *http.Client, endpoint string, logger *zap.Logger) *Relay {
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	runs, _ := simplelru.NewLRU[string, *run](maxRuns, nil) // It fails only for a size below 1.
	return &Relay{client: client, url: strings.TrimRight(endpoint, "/") + Path, logger: logger, runs: runs}
}

// Stops gives those of the runs that the gateway last said should stop, and has it asked about them from now on.
func (r *Relay) Stops(_ context.Context, runIDs []string) (stop []string, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, id := range runIDs {
		known, ok := r.runs.Get(id)
		if !ok {
			if len(id) > maxIDLen {
				continue
			}
			known = &run{id: id}
			r.runs.Add(id, known)
		}
		known.heardAt = time.Now()
		if known.stop {
			stop = append(stop, id)
		}
	}
	return stop, nil
}

// Forget stops asking about runs that have ended.
func (r *Relay) Forget(runIDs []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, id := range runIDs {
		r.runs.Remove(id)
	}
}

// Run asks the gateway until ctx ends. With no open run, it sends nothing.
func (r *Relay) Run(ctx context.Context) {
	defer r.client.CloseIdleConnections()
	ticker, warned := time.NewTicker(interval), false
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		runs := r.open()
		if len(runs) == 0 {
			continue
		}
		err := r.refresh(ctx, runs)
		if err != nil && !warned && ctx.Err() == nil {
			r.logger.Warn("Cannot ask the gateway which runs should stop", zap.Error(err))
		}
		warned = err != nil
	}
}

func (r *Relay) open() []*run {
	r.mu.Lock()
	defer r.mu.Unlock()
	for {
		_, oldest, ok := r.runs.GetOldest()
		if !ok || time.Since(oldest.heardAt) < maxSilence {
			return r.runs.Values()
		}
		r.runs.RemoveOldest()
	}
}

func (r *Relay) refresh(ctx context.Context, runs []*run) error {
	for page := range slices.Chunk(runs, maxAsked) {
		var q question
		for _, run := range page {
			q.Runs = append(q.Runs, run.id)
		}
		stop, err := r.ask(ctx, q)
		if err != nil {
			return err
		}
		r.mu.Lock()
		for _, run := range page {
			run.stop = slices.Contains(stop, run.id)
		}
		r.mu.Unlock()
	}
	return nil
}

func (r *Relay) ask(ctx context.Context, q question) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	body, _ := json.Marshal(q) // Strings always encode.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := r.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("POST %s answered %d %s", Path, response.StatusCode, http.StatusText(response.StatusCode))
	}
	var a answer
	err = json.NewDecoder(io.LimitReader(response.Body, maxBody)).Decode(&a)
	return a.Stop, err
}
