package history_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/history"
)

// echo is a cache whose values are its texts, with a count of how many it worked out.
func echo(limit int) (*history.Cache[string], *int) {
	var mu sync.Mutex
	computed := new(int)
	return history.New(limit, func(text string) (string, int) {
		mu.Lock()
		defer mu.Unlock()
		*computed++
		return text, 0
	}), computed
}

func items(t *testing.T, c *history.Cache[string], doc string) (found []string) {
	c.Items(doc, func(start, end int, value string) {
		if value != doc[start:end] {
			t.Errorf("item %q has the value of %q", doc[start:end], value)
		}
		found = append(found, value)
	})
	return found
}

func TestCache_Items(t *testing.T) {
	c, _ := echo(history.DefaultBytes)
	for _, test := range []struct {
		doc  string
		want []string
	}{
		{`[{"a":1}, {"b":[{"c":2}]}]`, []string{`{"a":1}`, `{"b":[{"c":2}]}`}},
		{`{"model":"[{x}]","o":{"p":{}},"messages":[[ {"a":"}\"\\"} ]],"tools":[1,{}]}`, []string{`{"a":"}\"\\"}`, `{}`}},
		{`{"a":{"b":1}}`, nil},
		{`[{"a":"cut`, []string{`{"a":"cut`}},
		{`[{"a":"cut short"}]`, []string{`{"a":"cut short"}`}},
	} {
		for range 2 {
			if got := items(t, c, test.doc); !slices.Equal(got, test.want) {
				t.Errorf("%s: got %q, want %q", test.doc, got, test.want)
			}
		}
	}
}

func conversation(name string, from, to int) string {
	var messages []string
	for i := from; i < to; i++ {
		messages = append(messages, fmt.Sprintf(`{"content":"%s %d"}`, name, i))
	}
	return "[" + strings.Join(messages, ",") + "]"
}

func TestCache_WorksEachMessageOutOnce(t *testing.T) {
	c, computed := echo(history.DefaultBytes)
	for n := 1; n <= 50; n++ {
		items(t, c, conversation("growing", 0, n))
		items(t, c, conversation("sliding", max(0, n-10), n))
	}
	if *computed != 100 {
		t.Errorf("worked out %d messages, want 100", *computed)
	}
}

func TestCache_ForgetsWhenFull(t *testing.T) {
	c, computed := echo(4096)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if got := items(t, c, conversation("long", 0, 1000)); len(got) != 1000 {
				t.Errorf("got %d items", len(got))
			}
		})
	}
	wg.Wait()
	before := *computed
	items(t, c, conversation("long", 0, 1000))
	if again := *computed - before; again < 900 {
		t.Errorf("a cache with room for 30 messages kept %d", 1000-again)
	}
}

// outermost lists the items of valid JSON as a real parser finds them.
func outermost(value gjson.Result, inList bool) (found []string) {
	if inList && value.IsObject() {
		return []string{value.Raw}
	}
	if value.Type == gjson.JSON {
		value.ForEach(func(_, inner gjson.Result) bool {
			found = append(found, outermost(inner, value.IsArray())...)
			return true
		})
	}
	return found
}

func FuzzItems(f *testing.F) {
	f.Add(`[{"a":"\\"},{"b":[{}]}]`, `[{"a":"\\"},{"b":[{}],"c":1}]`)
	f.Add(`[{"a":"`, `{"m":[{"a":"x"}]}`)
	f.Fuzz(func(t *testing.T, earlier, doc string) {
		warm, _ := echo(history.DefaultBytes)
		cold, _ := echo(history.DefaultBytes)
		items(t, warm, earlier)
		got := items(t, warm, doc)
		if want := items(t, cold, doc); !slices.Equal(got, want) {
			t.Errorf("got %q after %q, and %q alone", got, earlier, want)
		}
		if want := outermost(gjson.Parse(doc), false); gjson.Valid(doc) && !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
