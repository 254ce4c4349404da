package follow

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/agentcol/agentcol/internal/attr"
)

// usageLine is a Codex record that means nothing without those before it.
func usageLine(total int) string {
	return fmt.Sprintf(`{"timestamp":"2026-01-01T00:00:00Z","type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":%d}}}}`+"\n", total)
}

const rollout = "rollout-2026-01-01T00-00-00-a.jsonl"

func (f *testFolder) expectTokens(want string) {
	f.t.Helper()
	for range 8 {
		_ = f.poll() // The tests refuse some batches.
	}
	if got := strings.Join(slices.DeleteFunc(f.values(attr.InputTokens), func(v string) bool { return v == "<nil>" }), " "); got != want {
		f.t.Fatalf("got %s, want %s", got, want)
	}
}

func TestFollow_ASessionGoesOnAfterARestartOrARefusal(t *testing.T) {
	f := newFolder(t, "*.jsonl")
	f.appendText(rollout, usageLine(10)+`{"type":"hologram","payload":{}}`+"\n"+usageLine(30)[:40])
	f.expectTokens("10")
	f.stop()
	f.appendText(rollout, usageLine(30)[40:]+usageLine(30))
	f.start()
	f.expectTokens("10 20")
	f.before = func([]map[string]any) error {
		f.before = nil
		return errors.New("locked")
	}
	f.appendText(rollout, usageLine(60))
	f.expectTokens("10 20 30")
	f.before = func(spans []map[string]any) error {
		if slices.ContainsFunc(spans, func(s map[string]any) bool { return s[attr.InputTokens] == int64(40) }) {
			return consumererror.NewPermanent(errors.New("never"))
		}
		return nil
	}
	f.appendText(rollout, usageLine(100)+usageLine(150))
	f.expectTokens("10 20 30 50")
	if f.dropped["unknown_record"] != 1 || f.dropped["pipeline"] != 1 {
		t.Errorf("dropped %v", f.dropped)
	}
}

func TestFollow_ASessionThatIsRewrittenInPlace(t *testing.T) {
	f := newFolder(t, "*.json")
	rewrite := func(messages, end string) {
		f.must(os.WriteFile(f.path("session.json"), []byte("{\n \"sessionId\": \"s\",\n \"projectHash\": \"h\",\n \"messages\": [\n  "+messages+end), 0o600))
	}
	reply := func(n int) string { return fmt.Sprintf(`{"id":"%d","type":"gemini","tokens":{"input":%[1]d}}`, n) }
	rewrite(reply(1), "\n ]\n}")
	f.expectTokens("1")
	rewrite(reply(1)+","+reply(2), "")
	f.expectTokens("1")
	rewrite(reply(1)+","+reply(2), "\n ]\n}")
	f.expectTokens("1 1 2")
}

func TestFollow_WarnsOnceIfNoGuessMatches(t *testing.T) {
	f := newFolder(t, "*.jsonl")
	f.appendText(rollout, usageLine(10))
	for last, want := range map[string]int{"*.jsonl": 0, "c/*": 1} {
		core, logs := observer.New(zap.WarnLevel)
		follower, err := New(t.Context(), Settings{Guesses: []string{f.path("a/*"), f.path("b/*"), f.path(last)}, Pipeline: f, Logger: zap.New(core)})
		if err != nil {
			t.Fatal(err)
		}
		follower.close(t.Context())
		if logs.Len() != want {
			t.Errorf("with %s, got the warnings %v", last, logs.All())
		}
	}
}
