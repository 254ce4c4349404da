package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/agentcol/agentcol/internal/query"
)

// The lifetime of support access.
const (
	DefaultSupportLifetime = 24 * time.Hour
	MaxSupportLifetime     = 30 * 24 * time.Hour
)

const maxNameLength = 100

// Grant describes a token.
type Grant struct {
	ID string `json:"id"`
	// Name says whose it is, and is that person's user id in the playground.
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	CreatedAt time.Time `json:"created_at"`
	// ExpiresAt is nil for a token that holds until it is revoked.
	ExpiresAt *time.Time `json:"expires_at"`
	Expired   bool       `json:"expired"`
	// Token is the secret. Only Issue knows it.
	Token string `json:"token,omitempty"`
}

func grantOf(t query.Token) Grant {
	g := Grant{ID: t.ID, Name: t.Name, Role: Role(t.Role), CreatedAt: t.CreatedAt}
	if !t.ExpiresAt.IsZero() {
		g.ExpiresAt, g.Expired = &t.ExpiresAt, !time.Now().Before(t.ExpiresAt)
	}
	return g
}

// hash needs no salt or stretching: a token has 256 random bits.
func hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// Issue makes a token and stores its hash. A lifetime of 0 is no expiry, or
// DefaultSupportLifetime for support access.
func Issue(ctx context.Context, s query.Database, name string, role Role, lifetime time.Duration) (Grant, error) {
	name = strings.TrimSpace(name)
	switch {
	case name == "" || utf8.RuneCountInString(name) > maxNameLength || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return Grant{}, fmt.Errorf("%w: a token needs a name of 1 to %d printable characters", query.ErrInvalid, maxNameLength)
	case !slices.Contains(Roles, role):
		return Grant{}, fmt.Errorf("%w: the role must be one of %v", query.ErrInvalid, Roles)
	case role == Support && lifetime > MaxSupportLifetime:
		return Grant{}, fmt.Errorf("%w: support access lasts at most %d days", query.ErrInvalid, MaxSupportLifetime/(24*time.Hour))
	case role == Support && lifetime == 0:
		lifetime = DefaultSupportLifetime
	}
	secret := "agc_" + rand.Text() + rand.Text()
	now := time.Now().UTC().Truncate(time.Millisecond)
	token := query.Token{ID: strings.ToLower(rand.Text()[:10]), Name: name, Role: string(role), Hash: hash(secret), CreatedAt: now}
	if lifetime != 0 {
		token.ExpiresAt = now.Add(lifetime)
	}
	if err := s.AddToken(ctx, token); err != nil {
		return Grant{}, fmt.Errorf("storing the token: %w", err)
	}
	grant := grantOf(token)
	grant.Token = secret
	return grant, nil
}

// Grants lists the stored tokens, expired ones too, oldest first.
func Grants(ctx context.Context, s query.Database) ([]Grant, error) {
	tokens, err := s.Tokens(ctx)
	grants := make([]Grant, len(tokens))
	for i, token := range tokens {
		grants[i] = grantOf(token)
	}
	return grants, err
}
