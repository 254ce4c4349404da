package httpguard

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/encoding/protowire"
)

func TestHandler(t *testing.T) {
	for _, c := range []struct {
		method, host, origin, fetchSite, cors string
		extra                                 []string
		want                                  int
	}{
		{method: "POST", host: "127.0.0.1:1", want: 200},
		{method: "POST", host: "[::1]:1", want: 200},
		{method: "POST", host: "LocalHost.:1", want: 200},
		{method: "POST", host: "app.localhost", want: 200},
		{method: "POST", host: "host.docker.internal:1", want: 200},
		{method: "GET", host: "site.test:1", want: 403},
		{method: "GET", host: "localhost.site.test", want: 403},
		{method: "GET", host: "127.0.0.1.site.test", want: 403},
		{method: "GET", host: "site.test:1", extra: []string{"Site.test:443"}, want: 200},
		{method: "GET", host: "site.test", extra: []string{AnyHost}, want: 200},
		{method: "POST", host: "localhost:1", origin: "http://localhost:1", want: 200},
		{method: "POST", host: "localhost:1", origin: "http://site.test", want: 403},
		{method: "POST", host: "localhost:1", origin: "null", want: 403},
		{method: "DELETE", host: "localhost:1", fetchSite: "same-site", extra: []string{AnyHost}, want: 403},
		{method: "GET", host: "localhost:1", fetchSite: "cross-site", want: 200},
		{method: "POST", host: "localhost:1", origin: "http://site.test", cors: "http://site.test", want: 200},
		{method: "POST", host: "localhost:1", origin: "http://site.test", cors: "http://other.test", want: 403},
	} {
		r, w := httptest.NewRequest(c.method, "/", nil), httptest.NewRecorder()
		r.Host = c.host
		r.Header.Set("Origin", c.origin)
		r.Header.Set("Sec-Fetch-Site", c.fetchSite)
		w.Header().Set("Access-Control-Allow-Origin", c.cors)
		if Handler(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), c.extra).ServeHTTP(w, r); w.Code != c.want {
			t.Errorf("%+v: got %d", c, w.Code)
		}
	}
}

func TestIsLoopback(t *testing.T) {
	for endpoint, want := range map[string]bool{
		"127.0.0.1:1": true, "127.8.0.1:1": true, "[::1]:1": true, "localhost:1": true,
		":1": false, "0.0.0.0:1": false, "[::]:1": false, "192.0.2.1:1": false, "localhost.site.test:1": false, "": false,
	} {
		if IsLoopback(endpoint) != want {
			t.Errorf("%q: want %v", endpoint, want)
		}
	}
}

func TestBudget(t *testing.T) {
	budget := Budget{Limit: 10}
	read := func(size int) (*Charged, error) {
		body := budget.Charge(bytes.NewReader(make([]byte, size)))
		_, err := io.ReadAll(body)
		return body, err
	}
	alone, err := read(15)
	if err != nil {
		t.Fatalf("a lone request: %v", err)
	}
	if _, err := read(1); !errors.Is(err, ErrOverloaded) {
		t.Errorf("past the limit: %v", err)
	}
	alone.Release()
	_, err1 := read(5)
	if _, err2 := read(5); err1 != nil || err2 != nil {
		t.Errorf("after a release: %v, %v", err1, err2)
	}
}

func wrap(number protowire.Number, message []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), message)
}

func TestCheckOTLP(t *testing.T) {
	traces := ptrace.NewTraces()
	spans := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for range 10_000 {
		spans.AppendEmpty().Attributes().PutStr("text", strings.Repeat(`{\"`, 200))
	}
	realProto, _ := (&ptrace.ProtoMarshaler{}).MarshalTraces(traces)
	realJSON, _ := (&ptrace.JSONMarshaler{}).MarshalTraces(traces)
	inSpans := func(text string) []byte {
		return []byte(`{"resourceSpans":[{"scopeSpans":[{"spans":[` + text + `]}]}]}`)
	}
	for name, c := range map[string]struct{ got, want error }{
		"real protobuf":    {CheckOTLPProto(realProto), nil},
		"real JSON":        {CheckOTLPJSON(realJSON), nil},
		"deep JSON":        {CheckOTLPJSON(inSpans(strings.Repeat(`{"arrayValue":{"values":[`, 50))), errOTLPDepth},
		"empty JSON spans": {CheckOTLPJSON(inSpans(strings.Repeat(`{},`, maxOTLPRecords))), errOTLPRecords},
		"empty spans":      {CheckOTLPProto(wrap(1, wrap(2, bytes.Repeat(wrap(2, nil), SmallOTLP)))), errOTLPRecords},
		"empty events":     {CheckOTLPProto(wrap(1, wrap(2, wrap(2, bytes.Repeat(wrap(11, nil), maxOTLPParts+1))))), errOTLPParts},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}
