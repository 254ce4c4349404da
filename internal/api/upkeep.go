package api

import (
	"net/http"

	"github.com/agentcol/agentcol/internal/policy"
	"github.com/agentcol/agentcol/internal/query"
)

func (s *Server) deleteRun(c *call) error {
	return s.delete(c, query.Target{Run: c.r.PathValue("id")})
}

func (s *Server) deleteSession(c *call) error {
	return s.delete(c, query.Target{Session: c.r.PathValue("id")})
}

func (s *Server) deleteUser(c *call) error {
	chain, err := policy.Saved(c.ctx, s.store)
	if err != nil {
		return err
	}
	forms, err := policy.StoredForms(c.ctx, chain, c.r.PathValue("id"))
	if err != nil {
		return err
	}
	return s.delete(c, query.Target{User: forms})
}

func (s *Server) delete(c *call, target query.Target) error {
	if s.chats != nil {
		s.chats.Forget(target)
	}
	_, err := s.store.Delete(c.ctx, target)
	return c.done(err)
}

// done answers a request that has nothing to give back.
func (c *call) done(err error) error {
	if err == nil {
		c.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (s *Server) rebuild(c *call) error {
	chain, err := policy.Saved(c.ctx, s.store)
	if err != nil {
		return err
	}
	relabel, err := policy.Relabeler(chain)
	if err != nil {
		return err
	}
	changed, err := s.store.Rebuild(c.ctx, relabel, func(int64, int64) {})
	return c.reply(map[string]int64{"changed_runs": changed}, err)
}
