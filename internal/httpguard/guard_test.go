package httpguard

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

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
		Handler(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), c.extra).ServeHTTP(w, r)
		if w.Code != c.want {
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

func TestBudget_LetsOneRequestPastItsLimit(t *testing.T) {
	budget := Budget{Limit: 10}
	read := func(size int, want error) *Body {
		t.Helper()
		source := bytes.NewReader(make([]byte, size))
		body, err := budget.Read(httptest.NewRequest(http.MethodPost, "/", iotest.OneByteReader(source)))
		if source.Len() > 0 {
			t.Errorf("left %d bytes unread", source.Len())
		}
		if !errors.Is(err, want) || (err == nil && len(body.Bytes()) != size) {
			t.Fatalf("%d bytes: got %v, want %v", size, err, want)
		}
		return body
	}
	small, large := read(5, nil), read(50, nil)
	read(9, ErrOverloaded)
	read(5, nil).Release()
	large.Release()
	read(50, nil)
	small.Release()
	read(10, nil)
}

func TestBudget_BelievesALengthOnlyOnceMuchHasArrived(t *testing.T) {
	for sent, want := range map[int]int64{10: 10, 20 << 20: 20 << 20} {
		budget, r := Budget{Limit: DefaultBudget}, httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(make([]byte, sent)))
		r.ContentLength = 20 << 20
		body, err := budget.Read(r)
		if err != nil || len(body.Bytes()) != sent || budget.used.Load() != want || cap(body.Bytes()) > 21<<20 {
			t.Errorf("%d bytes hold %d: %v", sent, budget.used.Load(), err)
		}
	}
}

func TestAdmit_ServesInOrderOrSaysToRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []int64
		queue := func(cost int64) {
			go func() {
				if leave, err := Admit(t.Context(), cost); err == nil {
					order = append(order, cost)
					leave()
				}
			}()
			synctest.Wait()
		}
		leave, _ := Admit(t.Context(), 1)
		queue(10 * Capacity)
		queue(2)
		leave()
		synctest.Wait()
		if !slices.Equal(order, []int64{10 * Capacity, 2}) {
			t.Errorf("admitted %v", order)
		}

		leave, _ = Admit(t.Context(), Capacity)
		defer leave()
		if _, err := Admit(t.Context(), 1); !errors.Is(err, ErrOverloaded) {
			t.Errorf("with no room: %v", err)
		}
	})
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
	errOf := func(_ Load, err error) error { return err }
	for _, load := range []Load{must(CheckOTLPProto(realProto)), must(CheckOTLPJSON(realJSON))} {
		if load.Records < 10_000 || load.Records > 10_010 || load.Parts < 20_000 {
			t.Errorf("10,000 spans of one attribute weigh %+v", load)
		}
	}
	inSpans := func(text string) []byte {
		return []byte(`{"resourceSpans":[{"scopeSpans":[{"spans":[` + text + `]}]}]}`)
	}
	for name, c := range map[string]struct{ got, want error }{
		"real protobuf":    {errOf(CheckOTLPProto(realProto)), nil},
		"real JSON":        {errOf(CheckOTLPJSON(realJSON)), nil},
		"deep JSON":        {errOf(CheckOTLPJSON(inSpans(strings.Repeat(`{"arrayValue":{"values":[`, 50)))), errOTLPDepth},
		"empty JSON spans": {errOf(CheckOTLPJSON(inSpans(strings.Repeat(`{},`, maxOTLPRecords)))), errOTLPRecords},
		"empty spans":      {errOf(CheckOTLPProto(wrap(1, wrap(2, bytes.Repeat(wrap(2, nil), maxOTLPRecords))))), errOTLPRecords},
		"empty events":     {errOf(CheckOTLPProto(wrap(1, wrap(2, wrap(2, bytes.Repeat(wrap(11, nil), maxOTLPParts+1)))))), errOTLPParts},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func must(load Load, err error) Load {
	if err != nil {
		panic(err)
	}
	return load
}
