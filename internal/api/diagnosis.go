package api

import (
	"cmp"
	"slices"

	"github.com/agentcol/agentcol/internal/diagnose"
)

// providers names the models' providers, the configured one first, then those with a key.
func (s *Server) providers() []string {
	var names []string
	if m := s.settings.Diagnosis; m != nil {
		names = append(names, providerName(m))
	}
	for _, keyed := range []bool{true, false} {
		for _, name := range diagnose.Providers() {
			if (&diagnose.ModelConfig{Provider: name}).HasKey() == keyed && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func providerName(m *diagnose.ModelConfig) string { return cmp.Or(m.Provider, "custom") }

func (s *Server) getDiagnosis(c *call) error {
	return c.reply(diagnose.Current(c.ctx, s.store, c.r.PathValue("id")))
}

// diagnose takes only names from the request. Addresses and keys are the
// configuration's for its own provider, and the preset's for any other.
func (s *Server) diagnose(c *call) error {
	var request struct {
		Provider string `json:"provider"`
		Model    string `json:"model"`
		Language string `json:"language"`
	}
	if err := c.decode(&request); err != nil {
		return err
	}
	var m *diagnose.ModelConfig
	if request.Provider != "" {
		if !slices.Contains(s.providers(), request.Provider) {
			return badRequest("provider must be one of %v", s.providers())
		}
		m = &diagnose.ModelConfig{Provider: request.Provider}
		if configured := s.settings.Diagnosis; configured != nil {
			m.Language = configured.Language
			if providerName(configured) == request.Provider {
				*m = *configured
			}
		}
		m.Model, m.Language = cmp.Or(request.Model, m.Model), cmp.Or(request.Language, m.Language)
		if err := m.Validate(); err != nil {
			return badRequest("%v", err)
		}
	}
	return c.reply(diagnose.Run(c.ctx, s.store, c.r.PathValue("id"), m))
}
