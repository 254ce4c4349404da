package importer

import (
	"context"
	"errors"
	"io"

	"github.com/agentcol/agentcol/internal/event"
	"github.com/agentcol/agentcol/internal/sessionfile"
)

// readJSON reads events and OTLP JSON requests, in any mix, from content that starts with head.
func (in *input) readJSON(ctx context.Context, content io.Reader, head []byte) error {
	reader := event.NewReader(content)
	reader.MaxOTLPSize = maxOTLPSize
	before := in.result
	if _, err := in.readEvents(ctx, reader, ""); err != nil {
		return err
	}
	look := ""
	if !in.recognised && !in.damaged {
		look = looksLike(head, in.strange > 0)
	}
	if look == "" {
		return in.flush(ctx)
	}
	in.result.Rejected, in.result.MoreRejected, in.dropped = before.Rejected, before.MoreRejected, nil
	if in.optional || sessionfile.IsCompanion(in.name) {
		in.result.SkippedFiles++
	} else {
		in.Reject(Rejection{File: in.name, Error: "nothing in the file is recognised: it looks like " + look})
	}
	return nil
}

// readEvents reads to the reader's end, and counts what it met. Events without
// a timestamp end at endTime, if that is one.
func (in *input) readEvents(ctx context.Context, reader *event.Reader, endTime string) (met int, err error) {
	for ; err == nil; met++ {
		if !in.recognised && (met >= maxStrangeEvents || in.lastOffset > maxStrangeBytes) && in.strange > 0 {
			return met, nil
		}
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
	in.recognised, in.lastOffset = in.recognised || isFamiliar(e), e.Offset
	if !in.recognised {
		in.strange++
	}
	if in.pipeline == nil {
		return ctx.Err()
	}
	if endTime != "" {
		e.EndAt(endTime)
	}
	in.identities.give(e)
	in.batch.Add(e)
	if !in.recognised || !event.ChunkFull(in.batch.Len(), e.Offset-in.batchStart) {
		return nil
	}
	in.batchStart = e.Offset
	return in.flush(ctx)
}

func (in *input) flush(ctx context.Context) error {
	if in.batch.Len() == 0 || !in.recognised {
		return nil
	}
	in.batch.Late, in.batch.Undated = true, true
	traces := in.batch.Traces(in.arrival)
	in.batch = event.Batch{}
	return in.pipeline.sendEvents(ctx, traces)
}
