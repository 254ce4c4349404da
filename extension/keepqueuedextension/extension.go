// Package keepqueuedextension is a client middleware that makes the otlp_http
// exporter wait out a wrong key or address.
//
// The exporter drops a batch that is answered with 401, 403 or 404, so an
// expired key would empty its whole queue. These replies say nothing about the
// batch, and this middleware turns them into the kind of error that is retried.
package keepqueuedextension

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	"go.uber.org/zap"
)

// Config is empty: keep_queued has no settings.
type Config struct{}

// NewFactory gives the factory of the keep_queued extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(component.MustNewType("keep_queued"), func() component.Config { return &Config{} },
		func(_ context.Context, set extension.Settings, _ component.Config) (extension.Extension, error) {
			return &middleware{logger: set.Logger}, nil
		}, component.StabilityLevelBeta)
}

type middleware struct {
	component.StartFunc
	component.ShutdownFunc
	logger *zap.Logger
}

var _ extensionmiddleware.HTTPClient = (*middleware)(nil)

func (m *middleware) GetHTTPRoundTripper(context.Context) (extensionmiddleware.WrapHTTPRoundTripperFunc, error) {
	return func(_ context.Context, next http.RoundTripper) (http.RoundTripper, error) {
		return &transport{next: next, logger: m.logger}, nil
	}, nil
}

// transport serves one exporter and signal.
type transport struct {
	next   http.RoundTripper
	logger *zap.Logger
	// trouble is the status that was last warned of, unreachable, or 0 if all is well.
	trouble atomic.Int64
}

const unreachable = -1

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(r)
	if err != nil {
		t.warn(r, unreachable, err)
		return nil, err
	}
	switch resp.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		resp.Body.Close()
		err = fmt.Errorf("it answered %d %s: check the endpoint and the key", resp.StatusCode, http.StatusText(resp.StatusCode))
		t.warn(r, resp.StatusCode, err)
		return nil, err
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		t.warn(r, resp.StatusCode, fmt.Errorf("it answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode)))
	default:
		t.trouble.Store(0)
	}
	return resp, nil
}

// warn speaks once for each spell of one trouble. The exporter reports its
// retries only at the info level, where an outage would pass unseen.
func (t *transport) warn(r *http.Request, trouble int, err error) {
	if t.trouble.Swap(int64(trouble)) != int64(trouble) {
		t.logger.Warn("A backend is not taking data, which waits in its queue", zap.String("backend", r.URL.Host), zap.Error(err))
	}
}
