package redact

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/history"
)

func randomMessages(rng *rand.Rand, n int) (messages []string) {
	for range n {
		message, _ := json.Marshal(map[string]any{"role": "user", "content": randomText(rng), "more": randomValue(rng, 2)})
		messages = append(messages, string(message))
	}
	return messages
}

// call gives the attributes of a model call in the forms that clients send a history in.
func call(messages []string) map[string]any {
	list := "[" + strings.Join(messages, ", ") + "]"
	attrs := map[string]any{attr.InputMessages: list, attr.Input: `{"model":"m","messages":` + list + `}`, attr.SystemInstructions: "." + list}
	for i, m := range messages {
		attrs[fmt.Sprintf("llm.input_messages.%d.message.content", i)] = m
	}
	return attrs
}

func TestMemory_WarmEqualsCold(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for _, limit := range []int{0, 33, 32768} {
		o := Options{Mask: true, MaxValueLen: limit}
		warm, messages := mustNew(t, o), randomMessages(rng, 40)
		var wg sync.WaitGroup
		for range 30 {
			messages[rng.IntN(len(messages))] = randomMessages(rng, 1)[0]
			attrs := call(messages[rng.IntN(5) : 5+rng.IntN(35)])
			wg.Go(func() {
				got, gotStats := cleanAttrs(t, warm, attrs)
				want, wantStats := cleanAttrs(t, mustNew(t, o), attrs)
				equal(t, got, want)
				equal(t, gotStats, wantStats)
			})
		}
		wg.Wait()
	}
}

// The store keeps a message once only if it is masked alike wherever it stands, remembered or not.
func TestMemory_MessagesAreCleanedAlone(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 12))
	for _, r := range redactors(t) {
		messages := randomMessages(rng, 60)
		var alone []string
		var want tally
		for _, m := range messages {
			c := r.cleaner()
			alone = append(alone, c.clean(m, place{}))
			want.add(&c.tally)
			c.release()
		}
		list := "[" + strings.Join(messages, ", ") + "]"
		if len(list) < history.Worthwhile {
			t.Fatal("the list is too short to be remembered")
		}
		for _, form := range []string{"%s", `{"model":"m","messages":%s}`, `{"a":{"b":{"c":{"d":{"e":%s}}}}}`, "%s"} {
			c := r.cleaner()
			if got := c.clean(fmt.Sprintf(form, list), place{depth: 1}); got != fmt.Sprintf(form, "["+strings.Join(alone, ", ")+"]") {
				t.Errorf("limit %d: in %s the messages came out otherwise", r.maxLen, form)
			}
			equal(t, c.tally, want)
			c.release()
		}
	}
}

func TestMemory_NeverSkipsMasking(t *testing.T) {
	const message = `{"content":"ticket ACME-12 is about the blue horse","value":"abc123"}`
	list := "[" + strings.Repeat(message+",", 50) + "{}]"
	plain, strict := defaults(t), mustNew(t, Options{Mask: true, ExtraPatterns: []string{`ACME-\d+`}, ExtraKeys: []string{"query"}})
	for _, c := range []struct {
		r     *Redactor
		attrs map[string]any
		gone  string
	}{
		{strict, map[string]any{attr.Input: list}, "ACME-12"},
		{strict, map[string]any{attr.Input: list, "query": "the blue horse"}, "blue horse"},
		{plain, map[string]any{attr.Input: `{"token":` + list + `}`}, "abc123"},
		{plain, map[string]any{attr.Input: strings.Replace(list, "the blue horse", testKey, 30)}, testKey},
		{plain, map[string]any{attr.Input: list[:len(list)-3] + message[:20] + " " + testKey}, testKey},
	} {
		cleanAttrs(t, plain, map[string]any{attr.Input: list})
		cleanAttrs(t, c.r, map[string]any{attr.Input: `{"messages":` + list + `}`})
		if got, _ := cleanAttrs(t, c.r, c.attrs); strings.Contains(got[attr.Input].(string), c.gone) {
			t.Errorf("%s survived", c.gone)
		}
	}
}
