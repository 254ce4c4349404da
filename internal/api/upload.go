package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/agentcol/agentcol/internal/httpguard"
	"github.com/agentcol/agentcol/internal/importer"
)

// upload imports the body as the import command would, one upload at a time.
func (s *Server) upload(c *call) error {
	select {
	case s.uploading <- struct{}{}:
		defer func() { <-s.uploading }()
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
	im, err := s.settings.Import(c.ctx, importer.Options{Restore: c.param("restore") == "true"})
	if err != nil {
		return fmt.Errorf("preparing the import: %w", err)
	}
	body := &uploadBody{call: c}
	importErr := im.Import(c.ctx, cmp.Or(c.param("name"), "upload"), body)
	// Closing emits the runs' roots, which what has been stored needs even if the caller has left.
	result, err := im.Close(context.WithoutCancel(c.ctx))
	if body.err != nil {
		status, message := httpguard.ReadFailure(c.w, body.err)
		return refusal{status, fmt.Sprintf("%s; %d records were stored, and agentcol import takes files of any size", message, result.Accepted)}
	}
	return c.reply(result, cmp.Or(importErr, err))
}

// uploadBody times each read, not the whole request, and remembers a failure as the caller's.
type uploadBody struct {
	*call
	err error
}

func (b *uploadBody) Read(p []byte) (int, error) {
	control := http.NewResponseController(b.w)
	_ = control.SetReadDeadline(time.Now().Add(httpguard.ReadTimeout))
	n, err := b.r.Body.Read(p)
	if err != nil && err != io.EOF {
		b.err = err
	} else {
		// A deadline that passed while the import is still at work would cancel it.
		_ = control.SetReadDeadline(time.Time{})
	}
	return n, err
}
