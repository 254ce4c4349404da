package query

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/model"
)

// Store is a Database with its way in, which only an exporter and an import use.
type Store interface {
	Database
	// WriteTraces and WriteLogs return nil once the records are stored. Those that are
	// there already are skipped, so after an error the caller can send them all again.
	WriteTraces(ctx context.Context, td ptrace.Traces) error
	WriteLogs(ctx context.Context, ld plog.Logs) error
	// Configure saves the policy and starts the background work, which lasts until the store is closed.
	Configure(ctx context.Context, settings Settings) error
}

// Settings say how a running collector wants its store kept.
type Settings struct {
	Policy
	Retention Retention
	Logger    *zap.Logger
}

// Check refuses limits that make no sense.
func (r Retention) Check() error {
	if r.MaxAge < 0 || r.MaxBytes < 0 {
		return fmt.Errorf("%w: limits of age and size cannot be negative", ErrInvalid)
	}
	return nil
}

// Basis is what an engine has for Common to build on.
type Basis interface {
	Run(ctx context.Context, ref string) (model.Run, error)
	Sessions(ctx context.Context, f Filter) ([]model.Session, bool, error)
	Bookmarks(ctx context.Context, owner string) (map[string][]byte, error)
	SaveBookmarks(ctx context.Context, owner string, changes map[string][]byte) error
	// Stop saves a request to stop a run, which counts only if that is still active.
	Stop(ctx context.Context, run model.Run) error
}

// Common has the methods of a Database that are the same for every engine.
type Common struct{ Basis }

// Session implements Reader.
func (c Common) Session(ctx context.Context, ref string) (model.Session, error) {
	sessions, _, err := c.Sessions(ctx, Filter{Session: ref, Limit: 1})
	if err == nil && (len(sessions) == 0 || ref == "") {
		err = fmt.Errorf("session %q: %w", ref, ErrNotFound)
	}
	if err != nil {
		return model.Session{}, err
	}
	return sessions[0], nil
}

// RequestStop implements Control.
func (c Common) RequestStop(ctx context.Context, ref string) (model.Run, error) {
	run, err := c.Run(ctx, ref)
	switch {
	case err != nil || run.Status == model.RunStopping:
		return run, err
	case !run.Status.Active():
		return run, fmt.Errorf("cannot stop %s: %w (%s)", run.Ref, ErrNotActive, run.Status)
	case !run.Stoppable:
		return run, fmt.Errorf("cannot stop %s: %w", run.Ref, ErrNotStoppable)
	}
	if err := c.Stop(ctx, run); err != nil {
		return run, err
	}
	return c.Run(ctx, run.Ref)
}

// decisionsOwner keeps the decisions about issues among the bookmarks. They hold only an issue's id, which is a hash.
const decisionsOwner = "\xffissues"

// Decisions implements Reader.
func (c Common) Decisions(ctx context.Context) (map[string]Decision, error) {
	saved, err := c.Bookmarks(ctx, decisionsOwner)
	decisions := make(map[string]Decision, len(saved))
	for id, text := range saved {
		var d Decision
		err = errors.Join(err, json.Unmarshal(text, &d))
		decisions[id] = d
	}
	return decisions, err
}

// Decide implements Control.
func (c Common) Decide(ctx context.Context, issue string, d Decision) (err error) {
	var text []byte
	if d.State != "" {
		text, err = json.Marshal(d)
		if err != nil {
			return err
		}
	}
	return c.SaveBookmarks(ctx, decisionsOwner, map[string][]byte{issue: text})
}
