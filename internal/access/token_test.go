package access_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/store"
)

func mustOpen(t *testing.T, dir string) *store.Store {
	t.Helper()
	s, err := store.Open(filepath.Join(dir, "test.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func mustIssue(t *testing.T, s *store.Store, role access.Role, lifetime time.Duration) access.Grant {
	t.Helper()
	grant, err := access.Issue(t.Context(), s, "on-call", role, lifetime)
	if err != nil {
		t.Fatal(err)
	}
	return grant
}

func TestIssue_StoresOnlyAHash(t *testing.T) {
	dir := t.TempDir()
	grant := mustIssue(t, mustOpen(t, dir), access.Support, 0)
	if grant.ExpiresAt == nil || grant.ExpiresAt.Sub(grant.CreatedAt) != 24*time.Hour {
		t.Errorf("support access expires at %v, want in a day", grant.ExpiresAt)
	}
	var stored []byte
	files, _ := filepath.Glob(dir + "/*")
	for _, file := range files {
		data, _ := os.ReadFile(file)
		stored = append(stored, data...)
	}
	if !bytes.Contains(stored, []byte(grant.ID)) || bytes.Contains(stored, []byte(grant.Token[4:20])) {
		t.Error("want the token's id on disk, and no part of the token")
	}
}

func TestIssue_RefusesBadNames(t *testing.T) {
	s := mustOpen(t, t.TempDir())
	for _, name := range []string{"", " ", "a\r\nb", "\xff", strings.Repeat("n", 101)} {
		if _, err := access.Issue(t.Context(), s, name, access.Viewer, 0); !errors.Is(err, query.ErrInvalid) {
			t.Errorf("name %q: got %v", name, err)
		}
	}
}

func TestGate_Identify(t *testing.T) {
	s := mustOpen(t, t.TempDir())
	expired := mustIssue(t, s, access.Admin, -time.Second)
	if passable, err := (access.Gate{Store: s}).Passable(t.Context()); passable || err != nil {
		t.Errorf("with only an expired token: got passable %t, %v", passable, err)
	}
	viewer := mustIssue(t, s, access.Viewer, 0)
	for _, c := range []struct {
		gate   access.Gate
		header string
		want   access.Role
	}{
		{access.Gate{Open: true}, "", access.Admin},
		{access.Gate{Open: true}, "Bearer " + viewer.Token, access.Viewer},
		{access.Gate{Open: true}, "Bearer " + expired.Token, access.Nobody},
		{access.Gate{Open: true}, "Bearer", access.Nobody},
		{access.Gate{}, "", access.Nobody},
		{access.Gate{}, "Bearer ", access.Nobody},
		{access.Gate{}, "Basic " + viewer.Token, access.Nobody},
		{access.Gate{}, "bearer  " + viewer.Token, access.Viewer},
		{access.Gate{AdminToken: "configured"}, "Bearer configured", access.Admin},
		{access.Gate{AdminToken: "configured"}, "Bearer configure", access.Nobody},
	} {
		c.gate.Store = s
		if got, err := c.gate.Identify(t.Context(), c.header); got.Role != c.want || err != nil {
			t.Errorf("open %t, %q: got %q, %v; want %q", c.gate.Open, c.header, got.Role, err, c.want)
		}
	}
}
