package keepqueuedextension

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestRoundTrip(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.WriteHeader(status)
	}))
	defer backend.Close()
	set := extensiontest.NewNopSettings(NewFactory().Type())
	core, warnings := observer.New(zap.WarnLevel)
	set.Logger = zap.New(core)
	ext, _ := NewFactory().Create(t.Context(), set, &Config{})
	wrap, _ := ext.(extensionmiddleware.HTTPClient).GetHTTPRoundTripper(t.Context())
	rt, _ := wrap(t.Context(), backend.Client().Transport)

	for i, step := range []struct {
		status        int
		fails, warned bool
	}{
		{200, false, false},
		{401, true, true}, {401, true, false}, {403, true, true}, {404, true, true},
		{202, false, false}, {404, true, true},
		// The exporter must see these: it obeys Retry-After, and drops a batch that can never be taken.
		{429, false, true}, {429, false, false}, {400, false, false}, {413, false, false}, {500, false, false},
		{unreachable, true, true}, {unreachable, true, false},
	} {
		if step.status == unreachable {
			backend.Close()
		}
		resp, err := (&http.Client{Transport: rt}).Get(backend.URL + "/" + strconv.Itoa(step.status))
		if err == nil {
			resp.Body.Close()
		}
		if warned := len(warnings.TakeAll()) > 0; (err != nil) != step.fails || warned != step.warned || (err == nil && resp.StatusCode != step.status) {
			t.Errorf("step %d, status %d: got error %v, warned %t", i, step.status, err, warned)
		}
	}
}
