package keepqueuedextension

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
)

// sizeError is how gRPC's own servers word a message past their limit, which has the same code as a quota.
var sizeError = regexp.MustCompile(`larger than max|exceeds maximum size`)

func (m *middleware) GetGRPCClientOptions(context.Context) ([]grpc.DialOption, error) {
	return []grpc.DialOption{grpc.WithChainUnaryInterceptor(m.intercept)}, nil
}

func (m *middleware) intercept(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	x := exchange{signal: grpcSignal(method), format: "pb"}
	x.body = func() ([]byte, error) {
		body, err := encoding.GetCodecV2(proto.Name).Marshal(request)
		defer body.Free()
		return body.Materialize(), err
	}
	x.send = func(body []byte) answer {
		// A message's unknown fields are written as they are.
		part := &emptypb.Empty{}
		part.ProtoReflect().SetUnknown(body)
		return judgeGRPC(invoke(ctx, method, part, &emptypb.Empty{}, conn, opts...))
	}
	first := judgeGRPC(invoke(ctx, method, request, reply, conn, opts...))
	last := m.backend(address(conn.Target())).settle(ctx, x, first)
	if last.verdict != later {
		return last.err
	}
	// Only the code changes, so that the exporter still sees how long to wait.
	retry := status.Convert(last.err).Proto()
	retry.Code = int32(codes.Unavailable)
	return status.ErrorProto(retry)
}

func grpcSignal(method string) string {
	for service, signal := range map[string]string{"TraceService": "traces", "LogsService": "logs", "MetricsService": "metrics"} {
		if strings.Contains(method, service) {
			return signal
		}
	}
	return "other"
}

func judgeGRPC(err error) answer {
	s := status.Convert(err)
	a := answer{later, s.Code().String(), err}
	switch s.Code() {
	case codes.OK:
		return answer{}
	case codes.InvalidArgument, codes.FailedPrecondition:
		a.verdict = refused
	case codes.Internal, codes.Unknown:
		a.verdict = failed
	case codes.ResourceExhausted:
		if sizeError.MatchString(s.Message()) {
			a.verdict = tooLarge
		} else if len(s.Details()) == 0 { // With details, the backend says when to try again.
			a.verdict = failed
		}
	case codes.Unauthenticated, codes.PermissionDenied, codes.Unimplemented, codes.NotFound:
		a.err = fmt.Errorf("it answered %s: %s", a.status, advice)
	}
	return a
}
