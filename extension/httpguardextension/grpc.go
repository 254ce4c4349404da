package httpguardextension

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"

	"github.com/agentcol/agentcol/internal/httpguard"
)

// GetGRPCServerOptions implements extensionmiddleware.GRPCServer. The check is
// in the codec because an interceptor runs only after decoding.
func (g *guard) GetGRPCServerOptions(context.Context) ([]grpc.ServerOption, error) {
	return []grpc.ServerOption{grpc.ForceServerCodecV2(checkedCodec{encoding.GetCodecV2(proto.Name), g})}, nil
}

type checkedCodec struct {
	encoding.CodecV2
	guard *guard
}

func (c checkedCodec) Unmarshal(data mem.BufferSlice, v any) error {
	if data.Len() > httpguard.SmallOTLP {
		data = mem.BufferSlice{mem.SliceBuffer(data.Materialize())}
		if err := httpguard.CheckOTLPProto(data[0].ReadOnlyData()); err != nil {
			c.guard.count(context.Background(), httpguard.CauseTooLarge)
			return err
		}
	}
	return c.CodecV2.Unmarshal(data, v)
}
