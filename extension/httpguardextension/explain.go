package httpguardextension

import (
	"encoding/json"
	"net/http"
	"path"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/agentcol/agentcol/internal/httpguard"
)

// langfusePrefix comes before /v1/traces in the requests of Langfuse's SDKs, which take only a base URL.
const langfusePrefix = "/api/public/otel"

// acceptLangfusePath lets those requests reach the receiver.
func acceptLangfusePath(next http.Handler) http.Handler {
	stripped := http.StripPrefix(langfusePrefix, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, langfusePrefix+"/") {
			stripped.ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// explaining puts the place of the fault into the receiver's refusal of a JSON body.
type explaining struct {
	http.ResponseWriter
	request  *http.Request
	body     []byte
	answered bool
}

func (w *explaining) WriteHeader(status int) {
	if status == http.StatusBadRequest {
		w.answered = w.explain()
	}
	if !w.answered {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *explaining) Write(reply []byte) (int, error) {
	if w.answered {
		return len(reply), nil
	}
	return w.ResponseWriter.Write(reply)
}

// explain answers with an OTLP status, unless the body has no fault.
func (w *explaining) explain() bool {
	message := httpguard.ExplainOTLPJSON(path.Base(w.request.URL.Path), w.body)
	if message == "" {
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	w.ResponseWriter.WriteHeader(http.StatusBadRequest)
	// It fails only if the client has gone.
	_ = json.NewEncoder(w.ResponseWriter).Encode(map[string]any{"code": int(codes.InvalidArgument), "message": message})
	return true
}
