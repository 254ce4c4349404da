package api

import (
	"net/http"
	"time"

	"go.opentelemetry.io/collector/confmap"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/wiring"
)

// health gives no cause, since anyone may ask. The log has it.
func (s *Server) health(c *call) error {
	if err := s.store.Health(c.ctx); err != nil {
		return refusal{http.StatusServiceUnavailable, "the database cannot be read or written: its disk may be full, or its file removed"}
	}
	return c.reply(map[string]string{"status": "ok"}, nil)
}

// profile tells the page who its user is and what to offer them.
type profile struct {
	Role          access.Role `json:"role"`
	Name          string      `json:"name"`
	ExpiresAt     *time.Time  `json:"expires_at,omitzero"`
	TokenRequired bool        `json:"token_required"`
	Version       string      `json:"version,omitzero"`
	EventsURL     string      `json:"events_url,omitzero"`
	OTLPURL       string      `json:"otlp_url,omitzero"`
	// Prices says which price list is in use, and its date.
	Prices    string   `json:"prices,omitzero"`
	Providers []string `json:"providers,omitzero"`
	// Outdated is set when older rules made some runs, which a rebuild would mend.
	Outdated bool `json:"outdated,omitzero"`
	// PlaygroundUser is set when there is an agent to chat with.
	PlaygroundUser string `json:"playground_user,omitzero"`
}

func (s *Server) me(c *call) error {
	caller, err := s.settings.Gate.Identify(c.ctx, c.r.Header.Get("Authorization"))
	if err != nil {
		return refusal{http.StatusServiceUnavailable, "the database cannot be read"}
	}
	p := profile{Role: caller.Role, Name: caller.Name, ExpiresAt: caller.ExpiresAt, TokenRequired: !s.settings.Gate.Open}
	if caller.Role.Includes(access.Support) {
		p.Version, p.Prices = s.settings.Version, s.prices()
		p.Outdated, _ = s.store.Outdated(c.ctx) // The page's next request reports a database that cannot be read.
	}
	if conf := s.collector.Load(); conf != nil && caller.Role.Includes(access.Viewer) {
		p.EventsURL = receiverURL(conf, "agent_event", "", "/v1/events")
		p.OTLPURL = receiverURL(conf, "otlp", "::protocols::http", "")
	}
	if caller.Role.Includes(access.Operator) {
		p.Providers = s.providers()
		if s.chats != nil {
			p.PlaygroundUser = s.chats.OwnerOf(caller).User
		}
	}
	return c.reply(p, nil)
}

// receiverURL gives where the first receiver of a type listens, if one does.
func receiverURL(conf *confmap.Conf, typ, server, path string) string {
	for _, id := range wiring.Used(conf, "receivers", typ) {
		key := "receivers::" + id + server + "::"
		if endpoint, _ := conf.Get(key + "endpoint").(string); endpoint != "" {
			if conf.Get(key+"tls") != nil {
				return "https://" + endpoint + path
			}
			return "http://" + endpoint + path
		}
	}
	return ""
}
