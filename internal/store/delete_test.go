package store_test

import (
	"bytes"
	"context"
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

// countdown is a context that ends once it has been asked so many times.
type countdown struct {
	context.Context
	left *int
}

func (c countdown) Err() error {
	*c.left--
	if *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestDelete_IsFinishedByAskingAgain(t *testing.T) {
	var steps []spantest.Span
	for n := range uint64(3200) {
		steps = append(steps, event("large", n+1, "tool_call", tool, 0, 1).With(attr.SessionID, "chat", attr.ToolResult, "quokka"))
	}
	for asks, done := 0, false; !done; asks += 2 {
		d := openDB(t)
		d.send(steps...)
		target := query.Target{Session: "chat"}
		_, err := d.Delete(countdown{t.Context(), new(asks)}, target)
		done = err == nil
		if !done {
			d.restart()
			d.send(steps[:10]...)
			must(d.Delete(t.Context(), target))
		}
		if bytes.Contains(d.bytesOnDisk(), []byte("quokka")) {
			t.Fatalf("interrupted at %d, the run is still on disk", asks)
		}
		d.assertConsistent()
	}
}
