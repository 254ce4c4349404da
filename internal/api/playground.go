package api

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

var errNoPlayground = refusal{http.StatusNotFound, "there is no agent to chat with: set playground.endpoint in the agent_ui extension"}

func (p *Playground) userOf(caller access.Grant) string { return cmp.Or(caller.Name, p.User, "local") }

// sessionPrefix starts the ids of a user's chats, which makes them theirs even if the agent reports no user.
func sessionPrefix(user string) string { return fmt.Sprintf("chat-%.5x-", sha256.Sum256([]byte(user))) }

func randomHex(bytes int) string {
	b := make([]byte, bytes)
	rand.Read(b)
	return fmt.Sprintf("%x", b)
}

func (s *Server) playgroundSessions(c *call) error {
	if s.settings.Playground == nil {
		return errNoPlayground
	}
	user := s.settings.Playground.userOf(c.caller)
	started, _, startedErr := s.store.Sessions(c.ctx, query.Filter{ID: sessionPrefix(user), Limit: defaultLimit})
	reported, _, err := s.store.Sessions(c.ctx, query.Filter{User: user, Limit: defaultLimit})
	// A run with no session id cannot be continued.
	own := slices.DeleteFunc(append(started, reported...), func(session model.Session) bool { return session.SessionID == nil })
	slices.SortFunc(own, func(a, b model.Session) int {
		return cmp.Or(b.LastActivity.Compare(a.LastActivity), cmp.Compare(a.Ref, b.Ref))
	})
	return c.reply(slices.CompactFunc(own, func(a, b model.Session) bool { return a.Ref == b.Ref }), cmp.Or(startedErr, err))
}

// ownSession gives the id of a new session, or checks that the one named is the user's.
func (s *Server) ownSession(c *call, user, id string) (string, error) {
	if id == "" {
		return sessionPrefix(user) + randomHex(6), nil
	}
	if strings.HasPrefix(id, sessionPrefix(user)) {
		return id, nil
	}
	session, err := s.store.Session(c.ctx, id)
	if errors.Is(err, query.ErrNotFound) || (err == nil && session.UserID != user) {
		return "", refusal{http.StatusForbidden, "this session is not yours: start a new chat"}
	}
	return id, err
}

// chat passes a conversation to the agent and streams its answer back. The
// first event gives the ids by which the run can be found.
func (s *Server) chat(c *call) error {
	playground := s.settings.Playground
	if playground == nil {
		return errNoPlayground
	}
	var request struct {
		SessionID string    `json:"session_id"`
		Messages  []message `json:"messages"`
	}
	err := c.decode(&request)
	if err != nil {
		return err
	}
	if len(request.Messages) == 0 {
		return badRequest("messages must hold at least one {role, content}")
	}
	t := turn{user: playground.userOf(c.caller), traceID: randomHex(16), messages: request.Messages}
	if t.sessionID, err = s.ownSession(c, t.user, request.SessionID); err != nil {
		return err
	}
	c.startStream()
	if err := c.event(map[string]string{"session_id": t.sessionID, "trace_id": t.traceID}); err != nil {
		return err
	}
	return playground.ask(c.ctx, t, func(text string) error { return c.event(map[string]string{"text": text}) })
}
