package api

import (
	"time"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/term"
)

func (s *Server) listTokens(c *call) error { return c.reply(access.Grants(c.ctx, s.store)) }

func (s *Server) deleteToken(c *call) error {
	return c.done(s.store.DeleteToken(c.ctx, c.r.PathValue("id")))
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
		if lifetime, err = term.ParseAge(request.ExpiresIn); err != nil {
			return badRequest("expires_in: %v", err)
		}
	}
	return c.reply(access.Issue(c.ctx, s.store, request.Name, request.Role, lifetime))
}
