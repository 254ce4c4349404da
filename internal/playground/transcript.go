package playground

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// Turn is one message and its reply.
type Turn struct {
	Prompt string `json:"prompt"`
	Reply  string `json:"reply"`
	// Notice says why the reply is not whole, and Error why the request or the run failed.
	Notice  string `json:"notice,omitempty"`
	Error   string `json:"error,omitempty"`
	Pending bool   `json:"pending,omitzero"`
	// Stored marks a turn that is known only from its run, masked as that is.
	Stored bool `json:"stored,omitzero"`
	// Runs are the message's own run, and then those of its sub-agents.
	Runs []model.Run `json:"runs"`
}

// Transcript gives the turns of a chat: those that this process sent, after those that only the session's runs tell of.
func (c *Chats) Transcript(ctx context.Context, owner Owner, session string) ([]Turn, error) {
	runs, err := c.runsOf(ctx, owner, session)
	if err != nil {
		return nil, err
	}
	named, err := c.runsNamedByTrace(ctx, session, runs)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	history, sent := runs, []Turn{}
	if held := c.byID[session]; held != nil {
		held.noteArrivals(runs)
		history, sent = held.transcript(append(runs, named...))
	}
	c.mu.Unlock()
	turns, err := c.storedTurns(ctx, history)
	return append(turns, sent...), err
}

// runsOf gives the runs of a session that is the owner's, in the order of their starts.
func (c *Chats) runsOf(ctx context.Context, owner Owner, session string) ([]model.Run, error) {
	if err := c.check(ctx, owner, session); err != nil {
		return nil, err
	}
	runs, _, err := c.db.Runs(ctx, query.Filter{Session: session})
	slices.SortFunc(runs, func(a, b model.Run) int {
		return cmp.Or(a.StartedAt.Compare(b.StartedAt), b.EndedAt.Compare(a.EndedAt))
	})
	return runs, err
}

// runsNamedByTrace finds the runs of an agent that continues each message's trace, but reports no session or another.
func (c *Chats) runsNamedByTrace(ctx context.Context, session string, known []model.Run) (runs []model.Run, err error) {
	var ids []string
	c.mu.Lock()
	if held := c.byID[session]; held != nil {
		for _, e := range held.turns {
			ids = append(ids, e.traceID)
		}
	}
	c.mu.Unlock()
	for _, id := range ids {
		if hasRun(known, id) {
			continue
		}
		if run, err := c.db.Run(ctx, id); err == nil {
			runs = append(runs, run)
		} else if !errors.Is(err, query.ErrNotFound) && !errors.Is(err, query.ErrAmbiguous) {
			return nil, err
		}
	}
	return runs, nil
}

func hasRun(runs []model.Run, ref string) bool {
	return slices.ContainsFunc(runs, func(run model.Run) bool { return run.Ref == ref })
}

// transcript gives the turns that were sent, and the runs from before them.
func (h *chat) transcript(runs []model.Run) (history []model.Run, turns []Turn) {
	history, own := h.assign(runs)
	for i, e := range h.turns {
		if len(own[i]) > 0 {
			e.run = own[i][0].Ref
		} else if e.run != "" && !e.done.IsZero() && !hasRun(runs, e.run) {
			continue
		}
		turns = append(turns, Turn{Prompt: e.prompt, Reply: e.reply.String(), Notice: e.notice, Error: e.failure, Pending: e.done.IsZero(), Runs: own[i]})
	}
	return history, turns
}

// storedTurns makes a turn of each run, but for those that began within another: a user waits for the reply, so those are a sub-agent's.
func (c *Chats) storedTurns(ctx context.Context, runs []model.Run) ([]Turn, error) {
	turns := []Turn{}
	for _, run := range runs {
		if n := len(turns); n > 0 && run.StartedAt.Before(turns[n-1].Runs[0].EndedAt) {
			turns[n-1].Runs = append(turns[n-1].Runs, run)
			continue
		}
		turn, err := c.storedTurn(ctx, run)
		if errors.Is(err, query.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		turn.Runs = []model.Run{run}
		turns = append(turns, turn)
	}
	return turns, nil
}

// storedKey names a run in one state.
type storedKey struct {
	ref      string
	revision int64
}

// storedTurn remembers what it has read, since a page asks again with each piece of a reply.
func (c *Chats) storedTurn(ctx context.Context, run model.Run) (Turn, error) {
	key := storedKey{run.Ref, run.Revision}
	if turn, ok := c.stored.Get(key); ok {
		return turn, nil
	}
	d, _, err := c.db.Walk(ctx, run.Ref)
	if err != nil {
		return Turn{}, err
	}
	// The copies let go of the conversations that they were in.
	turn := Turn{Prompt: strings.Clone(cmp.Or(record.Prompt(d.Input), run.Prompt)), Reply: strings.Clone(replyIn(d.Output)), Error: d.Error, Stored: true}
	c.stored.Add(key, turn)
	return turn, nil
}

// replyIn gives the text of a run's answer, which may be messages.
func replyIn(output model.Payload) string {
	parts := gjson.Get(string(output), "@reverse.0.parts")
	if !parts.IsArray() {
		return output.Text()
	}
	var text strings.Builder
	for _, part := range parts.Array() {
		if part.Get("type").Str == "text" {
			text.WriteString(part.Get("content").Str)
		}
	}
	return text.String()
}
