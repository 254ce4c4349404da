package httpguardextension

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/agentcol/agentcol/internal/httpguard"
)

// limitBody reads each body ahead of the receiver, so that it is decoded only
// when there is room, and so that one past a limit is refused with the status
// that tells an OTLP client whether to send it again.
func (g *guard) limitBody(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if server, ok := r.Context().Value(http.ServerContextKey).(*http.Server); ok && server.ReadTimeout == 0 {
			// Fails only for a writer that has no connection to time out.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(httpguard.ReadTimeout))
		}
		body, err := g.budget.Read(r)
		if err != nil {
			g.refuseUnread(w, r, err)
			return
		}
		defer body.Release()
		check := httpguard.CheckOTLPProto
		contentType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		if contentType == "application/json" {
			check = httpguard.CheckOTLPJSON
		}
		load, err := check(body.Bytes())
		if err != nil {
			g.refuse(w, r, err.Error(), http.StatusRequestEntityTooLarge)
			return
		}
		leave, err := httpguard.Admit(r.Context(), load.Cost())
		if err != nil {
			g.refuseUnread(w, r, err)
			return
		}
		defer leave()
		if contentType == "application/json" {
			explained := &explaining{ResponseWriter: w, request: r, body: body.Bytes()}
			// The receiver would take the first of several requests, and say nothing of the rest.
			if load.Documents > 1 && explained.explain() {
				return
			}
			w = explained
		}
		r.Body = struct {
			io.Reader
			io.Closer
		}{bytes.NewReader(body.Bytes()), r.Body}
		next.ServeHTTP(w, r)
	})
}

func (g *guard) refuseUnread(w http.ResponseWriter, r *http.Request, err error) {
	status, message := httpguard.ReadFailure(w, err)
	g.refuse(w, r, message, status)
}
