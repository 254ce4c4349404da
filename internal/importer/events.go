package importer

import (
	"context"
	"errors"
	"io"

	"github.com/agentcol/agentcol/internal/event"
)

// readJSON reads events and OTLP JSON requests, in any mix.
func (in *input) readJSON(ctx context.Context, content io.Reader) error {
	reader := event.NewReader(content)
	reader.MaxOTLPSize = maxOTLPSize
	if _, err := in.readEvents(ctx, reader, ""); err != nil {
		return err
	}
	return in.flush(ctx)
}

// readEvents reads to the reader's end, and counts what it met. Events without
// a timestamp end at endTime, if that is one.
func (in *input) readEvents(ctx context.Context, reader *event.Reader, endTime string) (met int, err error) {
	for ; err == nil; met++ {
		e, readErr := reader.Next()
		if readErr == nil {
			err = in.add(ctx, e, endTime)
			continue
		}
		switch rejection, ok := errors.AsType[*event.Rejection](readErr); {
		case ok && rejection.OTLP != nil:
			err = in.takeOTLPJSON(ctx, rejection.Line, rejection.OTLP)
		case ok:
			in.reject(rejection.Line, rejection.Cause, rejection.Message)
			err = ctx.Err()
		case errors.Is(readErr, io.EOF):
			return met, nil
		default:
			return met, errors.Join(in.flush(ctx), in.broken(reader.Position().Lines+1, readErr))
		}
	}
	return met, err
}

func (in *input) add(ctx context.Context, e *event.Event, endTime string) error {
	if in.pipeline == nil {
		return ctx.Err()
	}
	if endTime != "" {
		e.EndAt(endTime)
	}
	in.identities.give(e)
	in.batch.Add(e)
	if !event.ChunkFull(in.batch.Len(), e.Offset-in.batchStart) {
		return nil
	}
	in.batchStart = e.Offset
	return in.flush(ctx)
}

func (in *input) flush(ctx context.Context) error {
	if in.batch.Len() == 0 {
		return nil
	}
	in.batch.Late, in.batch.Undated = true, true
	traces := in.batch.Traces(in.arrival)
	in.batch = event.Batch{}
	return in.pipeline.sendEvents(ctx, traces)
}
