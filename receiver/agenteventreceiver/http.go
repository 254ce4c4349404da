package agenteventreceiver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/drops"
	"github.com/agentcol/agentcol/internal/event"
	"github.com/agentcol/agentcol/internal/httpguard"
	"github.com/agentcol/agentcol/internal/stoprelay"
)

type api struct {
	config *Config
	out    *outlet
	budget httpguard.Budget
	// stopSource is nil if nothing can ask a run to stop.
	stopSource stoprelay.Source
}

// reply answers POST /v1/events, whatever its status.
type reply struct {
	Accepted int                `json:"accepted"`
	Rejected []*event.Rejection `json:"rejected"`
	// MoreRejected counts the rejections beyond those listed.
	MoreRejected int      `json:"more_rejected,omitempty"`
	Stop         []string `json:"stop"`
	Error        string   `json:"error,omitempty"`
}

// refusal is why nothing of a request was taken.
type refusal struct {
	status         int
	cause, message string
}

func (a *api) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/events", a.postEvents)
	mux.HandleFunc("GET /v1/runs/{id}/stop", a.getStop)
	return mux
}

func (a *api) postEvents(w http.ResponseWriter, r *http.Request) {
	body, err := a.budget.Read(r)
	if err != nil {
		a.refuseUnread(w, r, err)
		return
	}
	defer body.Release()
	in, leave, err := a.admit(r, body.Bytes())
	if err != nil {
		a.refuseUnread(w, r, err)
		return
	}
	defer leave()
	body.Discard()
	batch, rejections := &in.batch, &in.rejections
	if refused := a.deliver(r.Context(), w, in); refused != nil {
		a.refuse(w, r, refused, rejections)
		return
	}
	// The events are stored, so a failure here must not make the client send them again.
	stop, _ := a.stops(r.Context(), batch.RunIDs())
	if relay, ok := a.stopSource.(*stoprelay.Relay); ok {
		relay.Forget(batch.Ended())
	}
	answer := newReply(rejections)
	answer.Accepted, answer.Stop = batch.Len(), append(answer.Stop, stop...)
	writeJSON(w, http.StatusOK, answer)
}

func (a *api) deliver(ctx context.Context, w http.ResponseWriter, in *request) *refusal {
	batch, rejections := &in.batch, &in.rejections
	if in.load.Records > a.config.MaxEventsPerRequest {
		return &refusal{http.StatusRequestEntityTooLarge, httpguard.CauseTooLarge,
			fmt.Sprintf("the request has more than %d events (max_events_per_request): send smaller batches", a.config.MaxEventsPerRequest)}
	}
	if batch.Len() == 0 || (a.config.Strict && rejections.Count > 0) {
		a.out.dropAll(ctx, rejections)
		refused := &refusal{http.StatusBadRequest, "no_events", "the request holds no usable event"}
		if batch.Len() > 0 {
			refused.cause, refused.message = "strict", "nothing was stored, because an event was rejected and strict is set"
			a.out.Drop(ctx, refused.cause, batch.Len())
		}
		if rejections.Count > 0 && rejections.ByCause[event.CauseTooLarge] == rejections.Count {
			refused.status = http.StatusRequestEntityTooLarge
		}
		return refused
	}
	err := a.out.Send(ctx, batch, time.Now())
	if err != nil && !consumererror.IsPermanent(err) {
		w.Header().Set("Retry-After", "1")
		return &refusal{http.StatusServiceUnavailable, "unavailable", err.Error()}
	}
	a.out.dropAll(ctx, rejections)
	switch {
	case errors.Is(err, httpguard.ErrRecordTooLarge):
		return &refusal{http.StatusRequestEntityTooLarge, "pipeline", httpguard.ErrRecordTooLarge.Error()}
	case err != nil:
		return &refusal{http.StatusBadRequest, "pipeline", err.Error()}
	}
	return nil
}

func (a *api) refuse(w http.ResponseWriter, r *http.Request, refused *refusal, rejections *event.Rejections) {
	a.out.refused.Add(r.Context(), 1, a.out.labels, withCause(refused.cause))
	if refused.cause == httpguard.CauseTooLarge {
		drops.Add(httpguard.CauseTooLarge, 1)
	}
	answer := newReply(rejections)
	answer.Error = refused.message
	writeJSON(w, refused.status, answer)
}

// refuseEarly answers when authentication, decompression or the guard fails.
func (a *api) refuseEarly(w http.ResponseWriter, r *http.Request, message string, status int) {
	a.refuse(w, r, &refusal{status, httpguard.Cause(status), message}, &event.Rejections{})
}

func (a *api) refuseUnread(w http.ResponseWriter, r *http.Request, err error) {
	status, message := httpguard.ReadFailure(w, err)
	a.refuseEarly(w, r, message, status)
}

func newReply(rejections *event.Rejections) reply {
	return reply{
		Rejected:     append([]*event.Rejection{}, rejections.First...),
		MoreRejected: rejections.Count - len(rejections.First),
		Stop:         []string{},
	}
}

func (a *api) getStop(w http.ResponseWriter, r *http.Request) {
	stop, err := a.stops(r.Context(), []string{r.PathValue("id")})
	if err != nil {
		w.Header().Set("Retry-After", "1")
		writeJSON(w, http.StatusServiceUnavailable, map[string]string{"error": err.Error()})
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	writeJSON(w, http.StatusOK, map[string]bool{"stop": len(stop) > 0})
}

func (a *api) stops(ctx context.Context, runIDs []string) ([]string, error) {
	if a.stopSource == nil || len(runIDs) == 0 {
		return nil, nil
	}
	stop, err := a.stopSource.Stops(ctx, runIDs)
	if err != nil && ctx.Err() == nil {
		a.out.log.Warn("Cannot read the requests to stop", zap.Error(err))
	}
	return stop, err
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v) // It fails only if the client has gone.
}
