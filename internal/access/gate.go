package access

import (
	"context"
	"crypto/subtle"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/query"
)

// ErrEnded is why a request was cut off part way.
var ErrEnded = errors.New("the token has expired or was revoked")

// recheckEvery is how long a revoked token can keep a request open.
const recheckEvery = 250 * time.Millisecond

// Gate identifies callers. It looks each token up every time, so a change by
// another process holds at once.
type Gate struct {
	Store query.Database
	// Open makes an admin of a caller who shows no token.
	Open bool
	// AdminToken, if set, is an admin's token that is not in the store.
	AdminToken string
}

// Identify gives the caller with this Authorization header. A token that is
// not valid makes them Nobody even at an open gate, so that support access
// does not turn into full access when it ends.
func (g Gate) Identify(ctx context.Context, authorization string) (Grant, error) {
	scheme, secret, _ := strings.Cut(authorization, " ")
	// Any other scheme is meant for a proxy in front.
	if !strings.EqualFold(scheme, "Bearer") {
		if g.Open {
			return Grant{Role: Admin}, nil
		}
		return Grant{}, nil
	}
	sum := hash(strings.TrimSpace(secret))
	if g.AdminToken != "" && subtle.ConstantTimeCompare(sum, hash(g.AdminToken)) == 1 {
		return Grant{Name: "admin", Role: Admin}, nil
	}
	token, err := g.Store.TokenByHash(ctx, sum)
	if errors.Is(err, query.ErrNotFound) {
		return Grant{}, nil
	}
	if grant := grantOf(token); err == nil && !grant.Expired {
		return grant, nil
	}
	return Grant{}, err
}

// Passable reports whether anyone could get in.
func (g Gate) Passable(ctx context.Context) (bool, error) {
	if g.Open || g.AdminToken != "" {
		return true, nil
	}
	grants, err := Grants(ctx, g.Store)
	return slices.ContainsFunc(grants, func(g Grant) bool { return !g.Expired }), err
}

// IsLastAdmin reports whether revoking a token would leave nobody an admin.
func (g Gate) IsLastAdmin(ctx context.Context, id string) (bool, error) {
	if g.Open || g.AdminToken != "" {
		return false, nil
	}
	grants, err := Grants(ctx, g.Store)
	admins := slices.DeleteFunc(grants, func(g Grant) bool { return g.Role != Admin || g.Expired })
	return len(admins) == 1 && admins[0].ID == id, err
}

// Watch gives a context that ends, with ErrEnded as its cause, when the stored
// token in authorization can no longer be confirmed. The caller must call stop.
func (g Gate) Watch(ctx context.Context, authorization string) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		ticks := time.Tick(recheckEvery)
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				if caller, _ := g.Identify(ctx, authorization); caller.Role == Nobody {
					cancel(ErrEnded)
				}
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
