package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestCodex(t *testing.T) {
	check(t, spanCase{
		about: "a span that repeats usage", attrs: kv{"target": "codex_core::session::turn", attr.InputTokens: 448},
		want: kv{attr.Kind: nil},
	})
}
