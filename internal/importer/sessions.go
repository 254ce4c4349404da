package importer

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/agentcol/agentcol/internal/event"
	"github.com/agentcol/agentcol/internal/sessionfile"
)

// readSession reads a coding agent's session file, or a file of trajectories.
func (in *input) readSession(ctx context.Context, reader *sessionfile.Reader, content io.Reader) error {
	if in.db != nil {
		reader.IsStored = func(ref string, started time.Time) bool {
			run, err := in.db.Run(ctx, ref)
			stored := err == nil && run.Ref == ref && run.StartedAt.Equal(started)
			if stored {
				in.ownExports++
			}
			return stored
		}
	}
	reader.Continue(content)
	var readErr error
	for readErr == nil {
		var chunk sessionfile.Chunk
		from := reader.Position().Offset
		chunk, readErr = reader.Next(false)
		for _, rejection := range chunk.Rejections.First {
			in.reject(rejection.Line, rejection.Cause, rejection.Message)
		}
		in.result.MoreRejected += chunk.Rejections.Count - len(chunk.Rejections.First)
		if err := in.addTraces(ctx, chunk.Traces, reader.Position().Offset-from); err != nil {
			return err
		}
	}
	tally(&in.result.SessionFiles, reader.Format, 1)
	for kind, n := range reader.TakeUnknown() {
		tally(&in.result.PassedOver, reader.Format+": "+kind, n)
	}
	switch at := reader.Position(); {
	case !errors.Is(readErr, io.EOF):
		return in.broken(at.Lines+1, readErr)
	case reader.Unfinished() && at.Offset == 0:
		in.reject(0, event.CauseInvalidJSON, "the file is cut off before the end of its first record")
	case reader.Unfinished():
		tally(&in.result.PassedOver, reader.Format+": unfinished last line", 1)
	}
	return nil
}

func tally(counts *map[string]int, kind string, n int) {
	if *counts == nil {
		*counts = map[string]int{}
	}
	const maxKinds = 100
	if len(*counts) >= maxKinds && (*counts)[kind] == 0 {
		kind = "other"
	}
	(*counts)[kind] += n
}
