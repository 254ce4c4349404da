package playground

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/agentcol/agentcol/internal/query"
)

// What is said is kept unmasked, and so only in memory and within these limits.
const (
	maxChats   = 1000
	maxBytes   = 64 << 20
	keepFor    = 24 * time.Hour
	maxPending = 64
	// maxStoredTurns bounds those that have been read from runs.
	maxStoredTurns = 2000
)

// ErrBusy refuses a message while too many replies are awaited.
var ErrBusy = fmt.Errorf("the agent is already answering %d messages; wait for one, or cancel it", maxPending)

// Chats carries messages to the agent, and keeps each exchange for whoever
// comes back to it. A request outlives its sender. It is safe for concurrent use.
type Chats struct {
	config *Config
	db     query.Reader
	asking sync.WaitGroup
	stored *lru.Cache[storedKey, Turn]

	mu      sync.Mutex
	byID    map[string]*chat
	pending int
}

type chat struct {
	owner Owner
	used  time.Time
	turns []*exchange
	// arrivals holds, for each of the session's runs that has been seen, how many messages had been sent before it came.
	arrivals map[string]int
}

// exchange is a message that this process sent, and what came of it.
type exchange struct {
	traceID, prompt string
	sent, done      time.Time
	reply           strings.Builder
	notice, failure string
	// run is the last that was seen to be its own. The exchange goes when that is deleted.
	run    string
	cancel context.CancelCauseFunc
	// changed is closed, and replaced, at each change.
	changed chan struct{}
}

func (e *exchange) signal() {
	close(e.changed)
	e.changed = make(chan struct{})
}

// NewChats gives the chats with one agent, whose runs arrive in db.
func NewChats(config *Config, db query.Reader) *Chats {
	stored, _ := lru.New[storedKey, Turn](maxStoredTurns) // It fails only for a size below 1.
	return &Chats{config: config, db: db, stored: stored, byID: map[string]*chat{}}
}

// Event is one piece of news of a reply.
type Event struct {
	SessionID string `json:"session_id,omitempty"`
	TraceID   string `json:"trace_id,omitempty"`
	Text      string `json:"text,omitempty"`
	Notice    string `json:"notice,omitempty"`
}

// Send passes a conversation to the agent, in place of any earlier message of the session that is still unanswered. It
// tells follow of the ids and then of the reply, until that is whole or ctx ends. An empty session starts a chat.
func (c *Chats) Send(ctx context.Context, owner Owner, session string, messages []Message, follow func(Event) error) error {
	session = cmp.Or(session, owner.newSession())
	runs, err := c.runsOf(ctx, owner, session)
	if err != nil {
		return err
	}
	asking, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	e := &exchange{traceID: randomHex(16), prompt: messages[len(messages)-1].Content, sent: time.Now(), cancel: cancel, changed: make(chan struct{})}

	c.mu.Lock()
	if c.pending == maxPending {
		c.mu.Unlock()
		cancel(nil)
		return ErrBusy
	}
	c.trim()
	held := c.byID[session]
	if held == nil {
		held = &chat{owner: owner, arrivals: map[string]int{}}
		c.byID[session] = held
	}
	held.hangUp()
	held.noteArrivals(runs)
	held.turns, held.used = append(held.turns, e), e.sent
	c.pending++
	c.asking.Go(func() { c.ask(asking, e, request{owner.User, session, e.traceID, messages}) })
	c.mu.Unlock()

	if err := follow(Event{SessionID: session, TraceID: e.traceID}); err != nil {
		return err
	}
	return c.follow(ctx, e, follow)
}

func (c *Chats) ask(ctx context.Context, e *exchange, r request) {
	defer e.cancel(nil)
	notice, err := c.config.ask(ctx, r, func(text string) {
		c.mu.Lock()
		defer c.mu.Unlock()
		e.reply.WriteString(text)
		e.signal()
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err == nil:
		e.notice = notice
	case errors.Is(context.Cause(ctx), errHungUp):
		e.notice = "Cancelled. The agent may still be working."
	default:
		e.failure = err.Error()
	}
	e.done = time.Now()
	c.pending--
	e.signal()
}

func (c *Chats) follow(ctx context.Context, e *exchange, tell func(Event) error) error {
	for told := 0; ; {
		c.mu.Lock()
		reply, notice, failure, done, changed := e.reply.String(), e.notice, e.failure, !e.done.IsZero(), e.changed
		c.mu.Unlock()
		if news := (Event{Text: reply[told:], Notice: notice}); news != (Event{}) {
			if err := tell(news); err != nil {
				return err
			}
		}
		told = len(reply)
		switch {
		case failure != "":
			return errors.New(failure)
		case done:
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

var errHungUp = errors.New("cancelled")

func (h *chat) hangUp() {
	if len(h.turns) > 0 {
		h.turns[len(h.turns)-1].cancel(errHungUp)
	}
}

func (h *chat) isPending() bool { return len(h.turns) > 0 && h.turns[len(h.turns)-1].done.IsZero() }

// Cancel ends the request for a chat's last reply, if that is still open.
func (c *Chats) Cancel(ctx context.Context, owner Owner, session string) error {
	if err := c.check(ctx, owner, session); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if held := c.byID[session]; held != nil {
		held.hangUp()
	}
	return nil
}

// Forget drops what was said in a session, or by a user, that is being deleted.
func (c *Chats) Forget(target query.Target) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.byID, func(session string, held *chat) bool {
		gone := session == target.Session || slices.Contains(target.User, held.owner.User)
		if gone {
			held.hangUp()
		}
		return gone
	})
}

// trim drops the chats that were used longest ago, until the rest are within the limits.
func (c *Chats) trim() {
	newestFirst := slices.SortedFunc(maps.Keys(c.byID), func(a, b string) int { return c.byID[b].used.Compare(c.byID[a].used) })
	bytes := 0
	for i, session := range newestFirst {
		held := c.byID[session]
		for _, e := range held.turns {
			const overhead = 512
			bytes += overhead + len(e.prompt) + e.reply.Len()
		}
		if !held.isPending() && (i >= maxChats || bytes > maxBytes || time.Since(held.used) > keepFor) {
			delete(c.byID, session)
		}
	}
}

// Close ends every open request, and waits for that. Nothing may be sent afterwards.
func (c *Chats) Close() {
	c.mu.Lock()
	for _, held := range c.byID {
		held.hangUp()
	}
	c.mu.Unlock()
	c.asking.Wait()
}
