package keepqueuedextension

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
)

func TestReplies_ThatSayNothingOfTheBatchKeepItQueued(t *testing.T) {
	for r, replies := range map[*rig][]int{
		httpRig(t, map[string]any{}): {301, 302, 303, 307, 308, loginPage, 401, 403, 404, 405, 407, 408, 415, 429, 500, 501, 502, 503, 504, 507, 522},
		grpcRig(t): {
			int(codes.Unknown), int(codes.NotFound), int(codes.PermissionDenied), int(codes.ResourceExhausted),
			int(codes.Unimplemented), int(codes.Internal), int(codes.Unavailable), int(codes.Unauthenticated),
		},
	} {
		for _, code := range replies {
			r.answer(always(code))
			for range maxStrikes + 2 {
				if got := r.send("a", "b"); got != "retry" {
					t.Fatalf("%d: %s", code, got)
				}
			}
			if warnings := r.logs.TakeAll(); len(warnings) != 1 {
				t.Errorf("%d: got %d warnings, want 1", code, len(warnings))
			}
		}
		r.answer(always(0))
		r.send("a", "b")
		r.expect([]string{"a", "b"})
	}
}

func TestTooLarge_IsSplitInEveryCompression(t *testing.T) {
	for _, compression := range []string{"none", "gzip", "zstd", "snappy", "zlib", "lz4"} {
		r, all := httpRig(t, map[string]any{"compression": compression}), numbered(101)
		r.answer(func(names []string) int {
			if len(names) > 7 || slices.Contains(names, "s033") {
				return 413
			}
			return 0
		})
		if got := r.send(all...); got != "sent" {
			t.Errorf("%s: %s", compression, got)
		}
		r.expect(all, "s033")
	}
}

func TestTooLarge_IsSplitOverGRPC(t *testing.T) {
	r, all, huge := grpcRig(t), numbered(100), strings.Repeat("x", 600)
	if got := r.send(append(all, huge)...); got != "sent" {
		t.Error(got)
	}
	r.expect(all, huge)
}

func TestTooLarge_GoesOnWhereItWasInterrupted(t *testing.T) {
	r, all, random := httpRig(t, map[string]any{}), numbered(200), rand.New(rand.NewPCG(1, 2))
	r.answer(func(names []string) int {
		if len(names) > 5 {
			return 413
		}
		return []int{0, 0, 429, 500}[random.IntN(4)]
	})
	for tries := 0; r.send(all...) != "sent"; tries++ {
		if tries == 1000 {
			t.Fatal("it makes no headway")
		}
	}
	r.expect(all)
}

func TestRefused_CostsOnlyTheBadRecordsAndIsSentAfterARestart(t *testing.T) {
	for r, code := range map[*rig]int{httpRig(t, map[string]any{}): 400, grpcRig(t): int(codes.InvalidArgument)} {
		all, bad := numbered(20), []string{"s000", "s001", "s013"}
		r.answer(refusing(code, bad...))
		if got := r.send(all...); got != "sent" || r.logs.FilterMessageSnippet("set aside").Len() != 2 {
			t.Errorf("%s, with %v", got, r.logs.All())
		}
		r.expect(all, bad...)

		r.answer(refusing(code, "s001"))
		r.send("before")
		r.expect(all, bad...)
		r.start().send("after")
		r.expect(all, "s001")
		r.start().send("again")
		r.expect(all, "s001")
	}
}

func TestRefused_WholeTakesFewRequests(t *testing.T) {
	for _, encoding := range []string{"proto", "json"} {
		r, all := httpRig(t, map[string]any{"encoding": encoding}), numbered(999)
		r.answer(always(400))
		if got := r.send(all...); got != "drop" || r.requests > 2*maxSearches+1 || r.logs.Len() != 1 {
			t.Errorf("%s after %d requests and %d log lines", got, r.requests, r.logs.Len())
		}
		r.expect(all, all...)
		r.answer(always(0))
		r.start().send("after")
		r.expect(all)
	}
}

func TestRefused_StaysQueuedIfItCannotBeSetAside(t *testing.T) {
	r := httpRig(t, map[string]any{})
	r.config.MaxSize = 10
	r.start().answer(always(400))
	if got := r.send("a"); got != "retry" {
		t.Error(got)
	}
}

func TestRefused_IsNotSentForAnotherTenant(t *testing.T) {
	r := httpRig(t, map[string]any{}).start("otlp_http/theirs")
	r.answer(always(400))
	r.send("a")
	r.answer(always(0))
	r.start("otlp_http/theirs").send("b")
	r.expect([]string{"a", "b"}, "a")
}

func TestFailed_AloneIsSetAsideInTheEnd(t *testing.T) {
	r, all := httpRig(t, map[string]any{}), numbered(8)
	r.answer(refusing(500, "s005"))
	tries := 0
	for ; r.send(all...) == "retry" && tries < 100; tries++ {
		r.send("other")
	}
	if tries != maxStrikes {
		t.Errorf("it was retried %d times", tries)
	}
	r.expect(all, "s005")
}
