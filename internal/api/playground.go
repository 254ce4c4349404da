package api

import (
	"errors"
	"net/http"

	"github.com/agentcol/agentcol/internal/playground"
)

// chatting makes a handler of one that needs the playground, and its caller as an owner of chats.
func (s *Server) chatting(handle func(*call, *playground.Chats, playground.Owner) error) func(*call) error {
	return func(c *call) error {
		if s.chats == nil {
			return refusal{http.StatusNotFound, "there is no agent to chat with: set playground.endpoint in the agent_ui extension"}
		}
		err := handle(c, s.chats, s.chats.OwnerOf(c.caller))
		switch {
		case errors.Is(err, playground.ErrNotYours):
			return refusal{http.StatusForbidden, err.Error()}
		case errors.Is(err, playground.ErrBusy):
			return refusal{http.StatusTooManyRequests, err.Error()}
		}
		return err
	}
}

func listChats(c *call, chats *playground.Chats, owner playground.Owner) error {
	return c.reply(chats.Sessions(c.ctx, owner))
}

func getChat(c *call, chats *playground.Chats, owner playground.Owner) error {
	return c.reply(chats.Transcript(c.ctx, owner, c.r.PathValue("id")))
}

func cancelChat(c *call, chats *playground.Chats, owner playground.Owner) error {
	return c.done(chats.Cancel(c.ctx, owner, c.r.PathValue("id")))
}

// sendChat passes a conversation to the agent and streams its answer back, for as long as the caller stays.
func sendChat(c *call, chats *playground.Chats, owner playground.Owner) error {
	var request struct {
		SessionID string               `json:"session_id"`
		Messages  []playground.Message `json:"messages"`
	}
	if err := c.decode(&request); err != nil {
		return err
	}
	if len(request.Messages) == 0 {
		return badRequest("messages must hold at least one {role, content}")
	}
	return chats.Send(c.ctx, owner, request.SessionID, request.Messages, func(event playground.Event) error {
		if !c.stream {
			c.startStream()
		}
		return c.event(event)
	})
}
