package httpguardextension

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"sync"
	"time"

	"github.com/agentcol/agentcol/internal/httpguard"
)

// limitBody reads each body ahead of the receiver, so that one past a limit is
// refused before it is decoded, and with the status that tells an OTLP client
// whether to send it again.
func (g *guard) limitBody(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if server, ok := r.Context().Value(http.ServerContextKey).(*http.Server); ok && server.ReadTimeout == 0 {
			// Fails only for a writer that has no connection to time out.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(httpguard.ReadTimeout))
		}
		charged := g.budget.Charge(r.Body)
		defer charged.Release()
		body := buffers.Get().(*bytes.Buffer)
		defer recycle(body)
		if _, err := body.ReadFrom(charged); err != nil {
			status, message := httpguard.ReadFailure(w, err)
			g.refuse(w, r, message, status)
			return
		}
		check := httpguard.CheckOTLPProto
		if contentType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); contentType == "application/json" {
			check = httpguard.CheckOTLPJSON
		}
		if err := check(body.Bytes()); err != nil {
			g.refuse(w, r, err.Error(), http.StatusRequestEntityTooLarge)
			return
		}
		r.Body = struct {
			io.Reader
			io.Closer
		}{body, r.Body}
		next.ServeHTTP(w, r)
	})
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// recycle keeps buffers of the usual batch's size, and lets rare large ones go.
func recycle(body *bytes.Buffer) {
	if body.Reset(); body.Cap() <= 4<<20 {
		buffers.Put(body)
	}
}
