package keepqueuedextension

import (
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"testing"

	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
)

func create(t *testing.T) (*middleware, *observer.ObservedLogs) {
	set := extensiontest.NewNopSettings(NewFactory().Type())
	core, warnings := observer.New(zap.WarnLevel)
	set.Logger = zap.New(core)
	ext, _ := NewFactory().Create(t.Context(), set, &Config{})
	return ext.(*middleware), warnings
}

func TestHTTP(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.WriteHeader(status)
	}))
	defer backend.Close()
	const unreachable = -1
	m, warnings := create(t)
	wrap, _ := m.GetHTTPRoundTripper(t.Context())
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

func TestGRPC(t *testing.T) {
	backend := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		method, _ := grpc.MethodFromServerStream(stream)
		code, _ := strconv.Atoi(path.Base(method))
		return status.Error(codes.Code(code), "no")
	}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = backend.Serve(listener) }()
	defer backend.Stop()
	m, warnings := create(t)
	options, _ := m.GetGRPCClientOptions(t.Context())
	conn, err := grpc.NewClient(listener.Addr().String(), append(options, grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()

	for _, step := range []struct {
		answer, want codes.Code
		warned       bool
	}{
		{codes.Unauthenticated, codes.Unavailable, true}, {codes.Unauthenticated, codes.Unavailable, false},
		{codes.PermissionDenied, codes.Unavailable, true}, {codes.Unimplemented, codes.Unavailable, true},
		{codes.InvalidArgument, codes.InvalidArgument, false}, {codes.ResourceExhausted, codes.ResourceExhausted, false},
		{codes.Unavailable, codes.Unavailable, true},
	} {
		err := conn.Invoke(t.Context(), "/test/"+strconv.Itoa(int(step.answer)), &emptypb.Empty{}, &emptypb.Empty{})
		if warned := len(warnings.TakeAll()) > 0; status.Code(err) != step.want || warned != step.warned {
			t.Errorf("%v: got %v, warned %t", step.answer, err, warned)
		}
	}
}

func TestReaches(t *testing.T) {
	for _, c := range []struct {
		target, listener string
		want             bool
	}{
		{"localhost:4317", "127.0.0.1:4317", true},
		{"http://127.0.0.1:4318/otlp", "0.0.0.0:4318", true},
		{"dns:///localhost:4317", ":4317", true},
		{"10.0.0.5:4317", "10.0.0.5:4317", true},
		{"localhost:14317", "127.0.0.1:4317", false},
		{"127.0.0.2:4317", "127.0.0.1:4317", false},
		{"jaeger:4317", "0.0.0.0:4317", false},
		{"localhost:4317", "10.0.0.5:4317", false},
		{"https://otlp.example.com", "", false},
	} {
		if got := reaches(c.target, c.listener); got != c.want {
			t.Errorf("reaches(%q, %q) = %t", c.target, c.listener, got)
		}
	}
}
