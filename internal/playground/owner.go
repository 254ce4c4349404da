package playground

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// ErrNotYours refuses a session that is another's.
var ErrNotYours = errors.New("this session is not yours: start a new chat")

// Owner is someone who chats. Two tokens are two owners, even with one name.
type Owner struct {
	// User is the user id that the agent is given.
	User string
	// prefix starts the ids of their chats, which makes those theirs even if the agent reports no user.
	prefix string
	// since is when their token was made. What a user of that name did before is another's.
	since time.Time
}

// OwnerOf gives the owner that a caller is.
func (c *Chats) OwnerOf(caller access.Grant) Owner {
	user := cmp.Or(caller.Name, c.config.User, "local")
	identity := user
	if caller.ID != "" {
		identity += "\x00" + caller.ID
	}
	return Owner{user, fmt.Sprintf("chat-%.5x-", sha256.Sum256([]byte(identity))), caller.CreatedAt}
}

var anyPrefix = regexp.MustCompile(`^chat-[0-9a-f]{10}-`)

func (o Owner) newSession() string { return o.prefix + randomHex(6) }

func randomHex(bytes int) string {
	b := make([]byte, bytes)
	rand.Read(b)
	return fmt.Sprintf("%x", b)
}

// owns reports whether a session is one of the owner's chats, or one that the agent says is theirs.
func (o Owner) owns(s model.Session) bool {
	switch {
	case s.SessionID == nil: // It could not be continued.
		return false
	case anyPrefix.MatchString(s.Ref):
		return strings.HasPrefix(s.Ref, o.prefix)
	}
	return s.UserID == o.User && !s.StartedAt.Before(o.since)
}

func (c *Chats) check(ctx context.Context, owner Owner, id string) error {
	if strings.HasPrefix(id, owner.prefix) {
		return nil
	}
	session, err := c.db.Session(ctx, id)
	if errors.Is(err, query.ErrNotFound) || (err == nil && !owner.owns(session)) {
		return ErrNotYours
	}
	return err
}

const maxListed = 50

// Sessions lists an owner's sessions, the latest first. A chat of which no run has arrived has only a title and times.
func (c *Chats) Sessions(ctx context.Context, owner Owner) ([]model.Session, error) {
	started, _, startedErr := c.db.Sessions(ctx, query.Filter{ID: owner.prefix, Limit: maxListed})
	reported, _, err := c.db.Sessions(ctx, query.Filter{User: owner.User, Limit: maxListed})
	byRef := map[string]model.Session{}
	for _, session := range slices.Concat(started, reported) {
		if owner.owns(session) {
			byRef[session.Ref] = session
		}
	}
	c.mu.Lock()
	c.trim()
	for id, held := range c.byID {
		session, stored := byRef[id]
		// Without its runs a chat has been deleted, unless the agent names no session.
		kept := slices.IndexFunc(held.turns, func(e *exchange) bool { return stored || e.run == "" || len(held.arrivals) == 0 })
		if held.owner != owner || kept < 0 {
			continue
		}
		if !stored {
			session = model.Session{SessionID: &id, Ref: id, UserID: owner.User, StartedAt: held.turns[kept].sent.UTC(), LastActivity: held.used.UTC()}
		}
		// The first run of a chat may be a sub-agent's, and its prompt not the user's.
		if !stored || !held.hasHistory() {
			session.Title = record.Clip(held.turns[kept].prompt, maxPrompt)
		}
		byRef[id] = session
	}
	c.mu.Unlock()
	own := make([]model.Session, 0, len(byRef))
	for _, session := range byRef {
		own = append(own, session)
	}
	slices.SortFunc(own, func(a, b model.Session) int {
		return cmp.Or(b.LastActivity.Compare(a.LastActivity), cmp.Compare(a.Ref, b.Ref))
	})
	return own[:min(len(own), maxListed)], cmp.Or(startedErr, err)
}
