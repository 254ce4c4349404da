package stoprelay

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// Path is on the OTLP HTTP port, the only address of its gateway that a sidecar has.
const Path = "/v1/stops"

const (
	maxAsked = 1000
	// maxBody has room for maxAsked of the longest ids, with every byte escaped.
	maxBody = 8 << 20
)

type question struct {
	Runs []string `json:"runs"`
}

type answer struct {
	Stop []string `json:"stop"`
}

// Source knows which runs have been asked to stop: a database, or a Relay.
type Source interface {
	Stops(ctx context.Context, runIDs []string) ([]string, error)
}

// Handler is the gateway's side. A run that does not exist looks like one that may go on.
func Handler(source Source) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var q question
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&q); err != nil || len(q.Runs) > maxAsked {
			http.Error(w, fmt.Sprintf(`post {"runs": [...]} with at most %d ids`, maxAsked), http.StatusBadRequest)
			return
		}
		stop, err := source.Stops(r.Context(), append([]string{}, q.Runs...))
		if err != nil {
			http.Error(w, "the requests to stop cannot be read", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer{append([]string{}, stop...)}) // It fails only if the client has gone.
	})
}
