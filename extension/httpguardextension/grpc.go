package httpguardextension

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/agentcol/agentcol/internal/httpguard"
)

const (
	// maxReading is how many messages are read, or wait for room, at once. A
	// message's size is not known before it is read, so only their number can be bounded.
	maxReading = 12
	// readingTime is how long a slow sender keeps others from being read.
	readingTime = time.Second
	// streamWindow is what a sender may send before its message is read, and
	// maxWaiting is how many may wait so.
	streamWindow = 64 << 10
	maxWaiting   = 1024
	// connectionWindow is as far as gRPC would grow it, had streamWindow not turned that off.
	connectionWindow = 16 << 20
)

// grpcGate takes each call through three steps: it waits for its turn to be
// read, waits undecoded for room, and is decoded. gRPC would read and decode
// all at once, before any interceptor, so the steps are spread over its hooks.
type grpcGate struct {
	encoding.CodecV2
	guard   *guard
	reading chan struct{}
	waiting atomic.Int64
	// undecoded carries a message's bytes from the codec, which is not told whose they are, to HandleRPC.
	undecoded sync.Map
}

// GetGRPCServerOptions implements extensionmiddleware.GRPCServer.
func (g *guard) GetGRPCServerOptions(context.Context) ([]grpc.ServerOption, error) {
	gate := &grpcGate{CodecV2: encoding.GetCodecV2(proto.Name), guard: g, reading: make(chan struct{}, maxReading)}
	return []grpc.ServerOption{
		grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(connectionWindow),
		grpc.InTapHandle(gate.limitWaiting), grpc.StatsHandler(gate), grpc.ForceServerCodecV2(gate), grpc.ChainUnaryInterceptor(gate.decode),
	}, nil
}

// call is the state of one RPC.
type call struct {
	request any
	message mem.Buffer
	// endTurn lets the next call be read. slow calls it, unless the message arrives first.
	endTurn func()
	slow    *time.Timer
}

type callKey struct{}

// otlpRequest is what the Collector's generated requests have.
type otlpRequest interface{ UnmarshalProto([]byte) error }

func (g *grpcGate) limitWaiting(ctx context.Context, _ *tap.Info) (context.Context, error) {
	if g.waiting.Load() >= maxWaiting {
		return ctx, g.overloaded(ctx)
	}
	return ctx, nil
}

func (g *grpcGate) overloaded(ctx context.Context) error {
	g.guard.count(ctx, httpguard.Cause(http.StatusTooManyRequests))
	return status.Error(codes.Unavailable, httpguard.ErrOverloaded.Error())
}

func (*grpcGate) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context {
	return context.WithValue(ctx, callKey{}, &call{endTurn: func() {}})
}

func (g *grpcGate) HandleRPC(ctx context.Context, event stats.RPCStats) {
	c := ctx.Value(callKey{}).(*call)
	switch event := event.(type) {
	case *stats.Begin:
		g.awaitTurn(ctx, c)
	case *stats.InPayload:
		if message, ok := g.undecoded.LoadAndDelete(event.Payload); ok {
			c.request, c.message = event.Payload, message.(mem.Buffer)
		}
	case *stats.End:
		g.undecoded.Delete(c.request) // A second message, which gRPC refuses only once the codec has seen it.
		c.stopTimer()
		c.endTurn()
		c.free()
	}
}

func (g *grpcGate) awaitTurn(ctx context.Context, c *call) {
	g.waiting.Add(1)
	defer g.waiting.Add(-1)
	select {
	case g.reading <- struct{}{}:
		c.endTurn = sync.OnceFunc(func() { <-g.reading })
		c.slow = time.AfterFunc(readingTime, c.endTurn)
	case <-ctx.Done():
	}
}

func (c *call) stopTimer() {
	if c.slow != nil {
		c.slow.Stop()
	}
}

func (c *call) free() {
	if c.message != nil {
		c.message.Free()
		c.message = nil
	}
}

// Unmarshal leaves an OTLP request empty, for decode to fill.
func (g *grpcGate) Unmarshal(data mem.BufferSlice, v any) error {
	if _, ok := v.(otlpRequest); !ok {
		return g.CodecV2.Unmarshal(data, v)
	}
	g.undecoded.Store(v, data.MaterializeToBuffer(mem.DefaultBufferPool()))
	return nil
}

// decode runs after authentication.
func (g *grpcGate) decode(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	c := ctx.Value(callKey{}).(*call)
	if c.message == nil {
		return handler(ctx, request)
	}
	c.stopTimer()
	load, err := httpguard.CheckOTLPProto(c.message.ReadOnlyData())
	if err != nil {
		g.guard.count(ctx, httpguard.CauseTooLarge)
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	leave, err := httpguard.Admit(ctx, load.Cost())
	c.endTurn()
	if err != nil {
		return nil, g.overloaded(ctx)
	}
	defer leave()
	err = request.(otlpRequest).UnmarshalProto(c.message.ReadOnlyData())
	c.free()
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, "the request is not OTLP: "+err.Error())
	}
	return handler(ctx, request)
}

func (*grpcGate) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (*grpcGate) HandleConn(context.Context, stats.ConnStats)                       {}
