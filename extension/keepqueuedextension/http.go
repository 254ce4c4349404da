package keepqueuedextension

import (
	"context"
	"fmt"
	"net/http"

	"go.opentelemetry.io/collector/extension/extensionmiddleware"
)

func (m *middleware) GetHTTPRoundTripper(context.Context) (extensionmiddleware.WrapHTTPRoundTripperFunc, error) {
	return func(_ context.Context, next http.RoundTripper) (http.RoundTripper, error) {
		return &transport{next, outage{logger: m.logger}}, nil
	}, nil
}

type transport struct {
	next http.RoundTripper
	outage
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(r)
	if err != nil {
		t.note(r.URL.Host, "unreachable", err)
		return nil, err
	}
	status := fmt.Sprint(resp.StatusCode, " ", http.StatusText(resp.StatusCode))
	switch resp.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		resp.Body.Close()
		err = fmt.Errorf("it answered %s: %s", status, advice)
		t.note(r.URL.Host, status, err)
		return nil, err
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		t.note(r.URL.Host, status, fmt.Errorf("it answered %s", status))
	default:
		t.note(r.URL.Host, "", nil)
	}
	return resp, nil
}
