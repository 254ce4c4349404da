package api

import (
	"net/http"
	"time"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/term"
)

func (s *Server) listTokens(c *call) error { return c.reply(access.Grants(c.ctx, s.store)) }

func (s *Server) deleteToken(c *call) error {
	s.revoking.Lock()
	defer s.revoking.Unlock()
	id := c.r.PathValue("id")
	if last, err := s.settings.Gate.IsLastAdmin(c.ctx, id); err != nil {
		return err
	} else if last {
		return refusal{http.StatusConflict, "this is the last admin token, and without it nobody could grant access here: grant another first"}
	}
	return c.done(s.store.DeleteToken(c.ctx, id))
}

func (s *Server) issueToken(c *call) error {
	var request struct {
		Name      string      `json:"name"`
		Role      access.Role `json:"role"`
		ExpiresIn string      `json:"expires_in"`
	}
	err := c.decode(&request)
	if err != nil {
		return err
	}
	var lifetime time.Duration
	if request.ExpiresIn != "" {
		lifetime, err = term.ParseAge(request.ExpiresIn)
		if err != nil {
			return badRequest("expires_in: %v", err)
		}
	}
	return c.reply(access.Issue(c.ctx, s.store, request.Name, request.Role, lifetime))
}
