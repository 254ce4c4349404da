package keepqueuedextension

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func (m *middleware) GetGRPCClientOptions(context.Context) ([]grpc.DialOption, error) {
	outage := &outage{logger: m.logger}
	intercept := func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
		err := invoke(ctx, method, request, reply, conn, opts...)
		switch code := status.Code(err); code {
		case codes.Unauthenticated, codes.PermissionDenied, codes.Unimplemented:
			err = status.Errorf(codes.Unavailable, "it answered %s: %s", code, advice)
			fallthrough
		case codes.Unavailable, codes.DeadlineExceeded:
			outage.note(conn.Target(), code.String(), err)
		default:
			outage.note(conn.Target(), "", nil)
		}
		return err
	}
	return []grpc.DialOption{grpc.WithChainUnaryInterceptor(intercept)}, nil
}
