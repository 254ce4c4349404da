package api

import (
	"cmp"
	"fmt"

	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/model"
)

// labelRun takes the way of an upload, so that a label is masked like all else. Its source is who set it.
func (s *Server) labelRun(c *call) error {
	var body struct {
		Name  string `json:"name"`
		Value any    `json:"value"`
		Note  string `json:"note"`
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	im, err := s.settings.Import(c.ctx, importer.Options{})
	if err != nil {
		return fmt.Errorf("preparing the label: %w", err)
	}
	return c.reply(im.Label(c.ctx, c.r.PathValue("id"), model.Label{Name: body.Name, Value: body.Value, Note: body.Note, Source: cmp.Or(c.caller.Name, "api")}))
}
