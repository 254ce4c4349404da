package importer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/event"
	"github.com/agentcol/agentcol/internal/httpguard"
)

// maxOTLPSize bounds one OTLP request, which has to be decoded whole.
const maxOTLPSize = 256 << 20

const causeInvalidOTLP event.Cause = "invalid_otlp"

func (in *input) takeOTLPJSON(ctx context.Context, line int, request *event.OTLP) error {
	in.recognised = true
	if request.Signal == "metrics" {
		in.result.SkippedMetrics++
		return nil
	}
	if _, err := httpguard.CheckOTLPJSON(request.Body); err != nil {
		in.reject(line, event.CauseTooLarge, err.Error())
		return nil
	}
	if request.Signal == "traces" {
		if traces, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces(request.Body); err == nil {
			return in.addOTLPTraces(ctx, traces, int64(len(request.Body)))
		}
	} else if logs, err := (&plog.JSONUnmarshaler{}).UnmarshalLogs(request.Body); err == nil {
		return in.addLogs(ctx, logs, int64(len(request.Body)))
	}
	in.reject(line, causeInvalidOTLP, httpguard.ExplainOTLPJSON(request.Signal, request.Body))
	return nil
}

// isProtobuf recognises an OTLP request. Its first tag is also a line end, but
// it soon has the tag of a second field, which no text has.
func isProtobuf(content *bufio.Reader) bool {
	head, _ := content.Peek(1024)
	return len(head) > 0 && head[0] == '\n' && slices.Contains(head, 0x12)
}

// readProtobuf tries each signal in turn: their records give the same field
// numbers different wire types, so only the right one decodes.
func (in *input) readProtobuf(ctx context.Context, content io.Reader) error {
	body, err := io.ReadAll(io.LimitReader(content, maxOTLPSize+1))
	if err != nil {
		return in.broken(0, err)
	}
	_, err = httpguard.CheckOTLPProto(body)
	if len(body) > maxOTLPSize {
		err = fmt.Errorf("the OTLP request is larger than %d MiB", maxOTLPSize>>20)
	}
	if err != nil {
		in.reject(0, event.CauseTooLarge, err.Error())
		return nil
	}
	if logs, err := (&plog.ProtoUnmarshaler{}).UnmarshalLogs(body); err == nil {
		return in.addLogs(ctx, logs, int64(len(body)))
	}
	if traces, err := (&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(body); err == nil {
		return in.addOTLPTraces(ctx, traces, int64(len(body)))
	}
	if _, err := (&pmetric.ProtoUnmarshaler{}).UnmarshalMetrics(body); err != nil {
		return in.broken(0, errors.New("it is neither JSON nor a whole OTLP protobuf request"))
	}
	in.result.SkippedMetrics++
	return nil
}
