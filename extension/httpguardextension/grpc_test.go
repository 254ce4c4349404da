package httpguardextension

import (
	"context"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/agentcol/agentcol/internal/httpguard"
)

// grpcRig is a guarded server that counts, and a client. It runs on synctest's clock.
type grpcRig struct {
	ptraceotlp.UnimplementedGRPCServer
	conn *grpc.ClientConn
	// read counts the messages that came as far as authentication, which fails while locked.
	read, spans atomic.Int64
	locked      atomic.Bool
}

func (r *grpcRig) Export(_ context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	r.spans.Add(int64(request.Traces().SpanCount()))
	return ptraceotlp.NewExportResponse(), nil
}

func (r *grpcRig) authenticate(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	r.read.Add(1)
	if r.locked.Load() {
		return nil, status.Error(codes.Unauthenticated, "no")
	}
	return handler(ctx, request)
}

func withGRPC(t *testing.T, test func(t *testing.T, r *grpcRig)) {
	synctest.Test(t, func(t *testing.T) {
		r, listener := &grpcRig{}, bufconn.Listen(1<<20)
		g, _ := startGuard(t, "grpc", nil)
		options, _ := g.GetGRPCServerOptions(t.Context())
		server := grpc.NewServer(append([]grpc.ServerOption{grpc.ChainUnaryInterceptor(r.authenticate)}, options...)...)
		ptraceotlp.RegisterGRPCServer(server, r)
		go func() { _ = server.Serve(listener) }()
		defer server.Stop()
		var err error
		r.conn, err = grpc.NewClient("passthrough:guarded", grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
		if err != nil {
			t.Fatal(err)
		}
		defer r.conn.Close()
		test(t, r)
	})
}

func (r *grpcRig) send(count int) error {
	request := ptraceotlp.NewExportRequest()
	spans := request.Traces().ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for range count {
		spans.AppendEmpty().SetName("a")
	}
	_, err := ptraceotlp.NewGRPCClient(r.conn).Export(context.Background(), request)
	return err
}

func TestGRPC_LimitsRecords(t *testing.T) {
	withGRPC(t, func(t *testing.T, r *grpcRig) {
		if err := r.send(150_000); err != nil || r.spans.Load() != 150_000 {
			t.Errorf("took %d spans: %v", r.spans.Load(), err)
		}
		if err := r.send(250_000); status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), "200000 records") {
			t.Error(err)
		}
	})
}

func TestGRPC_ReadsFewMessagesWhileThereIsNoRoom(t *testing.T) {
	withGRPC(t, func(t *testing.T, r *grpcRig) {
		leave, _ := httpguard.Admit(t.Context(), httpguard.Capacity)
		if err := r.send(1); status.Code(err) != codes.Unavailable {
			t.Errorf("after waiting in vain: %v", err)
		}
		r.read.Store(0)
		var senders sync.WaitGroup
		for range 40 {
			senders.Go(func() {
				if err := r.send(20_000); err != nil {
					t.Error(err)
				}
			})
		}
		time.Sleep(2 * readingTime)
		if r.read.Load() != maxReading || r.spans.Load() != 0 {
			t.Errorf("read %d messages, and decoded %d spans", r.read.Load(), r.spans.Load())
		}
		leave()
		senders.Wait()
		if r.spans.Load() != 40*20_000 {
			t.Errorf("took %d spans", r.spans.Load())
		}
	})
}

func TestGRPC_RefusedAndStalledCallsGiveUpTheirTurn(t *testing.T) {
	withGRPC(t, func(t *testing.T, r *grpcRig) {
		start := time.Now()
		r.locked.Store(true)
		for range 2 * maxReading {
			if err := r.send(1); status.Code(err) != codes.Unauthenticated {
				t.Fatal(err)
			}
		}
		r.locked.Store(false)
		for range maxReading {
			if _, err := r.conn.NewStream(t.Context(), &grpc.StreamDesc{}, "/opentelemetry.proto.collector.trace.v1.TraceService/Export"); err != nil {
				t.Fatal(err)
			}
		}
		synctest.Wait()
		if err := r.send(1); err != nil || time.Since(start) != readingTime {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}
