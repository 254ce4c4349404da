package keepqueuedextension

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	tracenoop "go.opentelemetry.io/otel/trace/noop"
	"go.uber.org/zap"
)

// maxReply is as much of a reply as the exporter reads.
const maxReply = 64 << 10

func (m *middleware) GetHTTPRoundTripper(context.Context) (extensionmiddleware.WrapHTTPRoundTripperFunc, error) {
	return func(_ context.Context, next http.RoundTripper) (http.RoundTripper, error) {
		return &transport{m, next}, nil
	}, nil
}

// transport sits beneath the client, so a redirect that it turns into an error is never followed.
type transport struct {
	*middleware
	next http.RoundTripper
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, first := t.send(r)
	x := exchange{signal: unfitForFileName.ReplaceAllString(path.Base(r.URL.Path), "_"), format: "pb"}
	if r.Header.Get("Content-Type") == "application/json" {
		x.format = "json"
	}
	x.body = func() ([]byte, error) { return plainBody(r) }
	x.send = func(body []byte) answer {
		_, a := t.send(withBody(r, body)) //nolint:bodyclose // send has closed it.
		return a
	}
	last := t.backend(r.URL.Host).settle(r.Context(), x, first)
	switch {
	case last.verdict == taken && first.verdict != taken:
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: http.NoBody, Request: r}, nil
	case last.verdict != later:
		return resp, nil
	case resp != nil && (resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusServiceUnavailable):
		return resp, nil // The exporter obeys their Retry-After.
	}
	return nil, last.err
}

// send gives a response that needs no closing, or nil.
func (t *transport) send(r *http.Request) (*http.Response, answer) {
	resp, err := t.next.RoundTrip(r)
	if err != nil {
		return nil, answer{later, "unreachable", err}
	}
	reply, _ := io.ReadAll(io.LimitReader(resp.Body, maxReply)) // The status is what counts.
	resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(reply))
	return resp, judgeHTTP(resp)
}

func judgeHTTP(resp *http.Response) answer {
	code := resp.StatusCode
	status := fmt.Sprint(code, " ", http.StatusText(code))
	err := errors.New("it answered " + status)
	switch {
	case code/100 == 2 && resp.ContentLength != 0 && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html"):
		return answer{later, status, fmt.Errorf("%w with a web page, as a login proxy does: %s", err, advice)}
	case code/100 == 2:
		return answer{}
	case code/100 == 3:
		return answer{later, status, fmt.Errorf("%w, and redirects are not followed: %s", err, advice)}
	case code == http.StatusRequestEntityTooLarge:
		return answer{tooLarge, status, err}
	case code == http.StatusBadRequest || code == http.StatusUnprocessableEntity:
		return answer{refused, status, err}
	case code == http.StatusInternalServerError:
		return answer{failed, status, err}
	case code/100 == 4 && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests:
		err = fmt.Errorf("%w: %s", err, advice)
	}
	return answer{later, status, err}
}

// plainBody undoes the exporter's compression. The Collector offers its decoders only as a server.
func plainBody(r *http.Request) (plain []byte, err error) {
	failure := errors.New("its body is not kept, or has an unknown encoding")
	if r.GetBody == nil {
		return nil, failure
	}
	read := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { plain, failure = io.ReadAll(r.Body) })
	silent := component.TelemetrySettings{Logger: zap.NewNop(), TracerProvider: tracenoop.NewTracerProvider(), MeterProvider: metricnoop.NewMeterProvider()}
	server, err := (&confighttp.ServerConfig{MaxRequestBodySize: math.MaxInt32}).ToServer(r.Context(), nil, silent, read)
	if err != nil {
		return nil, err
	}
	again := r.Clone(r.Context())
	again.Body, err = r.GetBody()
	if err != nil {
		return nil, err
	}
	server.Handler.ServeHTTP(httptest.NewRecorder(), again)
	return plain, failure
}

// withBody copies a request. If that was compressed, so is the copy, with what every OTLP server takes.
func withBody(r *http.Request, body []byte) *http.Request {
	r = r.Clone(r.Context())
	if r.Header.Get("Content-Encoding") != "" {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, _ = w.Write(body) // A Buffer takes everything.
		w.Close()
		body = zipped.Bytes()
		r.Header.Set("Content-Encoding", "gzip")
	}
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return r
}
