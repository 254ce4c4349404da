package store_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/query"
)

func TestPolicy_KeepsPatternsOutOfTheFile(t *testing.T) {
	const chain = `[{"id":"redact","settings":{"extra_secret_patterns":["blue-horse"]}}]`
	d := openDB(t)
	d.check(d.Configure(t.Context(), query.Settings{Policy: query.Policy{Processors: chain}}))
	d.restart()
	if got := must(d.Policy(t.Context())).Processors; got != chain || bytes.Contains(d.bytesOnDisk(), []byte("blue-horse")) {
		t.Errorf("got %s, or the pattern is in the file", got)
	}
	d.check(os.Remove(d.path + "-key"))
	if _, err := d.Policy(t.Context()); err == nil || !strings.Contains(err.Error(), "give --config") {
		t.Errorf("with no key: got %v", err)
	}
}
