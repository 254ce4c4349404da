package toolcall_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/toolcall"
)

func TestEffectOf(t *testing.T) {
	for want, names := range map[toolcall.Effect]string{
		toolcall.Reads:   "get_refund listOrders WebSearch Read mcp__create_app__get_issue jira.search order_lookup",
		toolcall.Changes: "refund_order createList get_or_create_user search_and_replace transfer_to_savings Edit mcp__search__delete_index update_status",
		toolcall.Talks:   "think transfer_to_human_agents transfer_to_agent final_answer TodoWrite",
		toolcall.Unknown: "weather bash 查询订单 __",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := toolcall.EffectOf(name); got != want {
				t.Errorf("%s has effect %d, want %d", name, got, want)
			}
		}
	}
}

func TestArgumentsOf(t *testing.T) {
	for _, c := range []struct {
		a, b  model.Payload
		equal bool
	}{
		{`{"a":1,"b":{"c":[1,"é"]}}`, `{ "b": {"c": [1.0, "\u00e9"]}, "a": 1e0 }`, true},
		{`{"a":1}`, `"{\"a\": 1}"`, true},
		{`{}`, ``, true},
		{`{"a":1}`, `{"a":"1"}`, false},
		{`{"a":9007199254740993}`, `{"a":9007199254740992}`, false},
		{`{"a":[1,2]}`, `{"a":[2,1]}`, false},
		{`{"a":[]}`, `{}`, false},
		{`{"a.b":1}`, `{"a":{"b":1}}`, false},
		{`"{\"a\": 1} x"`, `"{\"a\": 1} y"`, false},
		{model.Payload(strings.Repeat("[", 99) + "1" + strings.Repeat("]", 99)), model.Payload(strings.Repeat("[", 99) + "2" + strings.Repeat("]", 99)), false},
	} {
		a, b := toolcall.ArgumentsOf(c.a), toolcall.ArgumentsOf(c.b)
		if changes := a.ChangesTo(b); (len(changes) == 0) != c.equal || (a.String() == b.String()) != c.equal {
			t.Errorf("%s and %s differ in %v", c.a, c.b, changes)
		}
	}
}

func TestMatch_IsBlindToOrderAndToNothingElse(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var lists [2][]toolcall.Call
		surplus := map[string]int{}
		for side := range lists {
			for step := range r.IntN(5) {
				call := toolcall.Call{Step: step, Tool: fmt.Sprint("t", r.IntN(2)), Arguments: toolcall.ArgumentsOf(model.Payload(fmt.Sprint(r.IntN(2))))}
				lists[side] = append(lists[side], call)
				surplus[call.String()] += 1 - 2*side
			}
		}
		for _, m := range toolcall.Match(lists[0], lists[1]).Mismatches {
			if m.A != nil {
				surplus[m.A.String()]--
			}
			if m.B != nil {
				surplus[m.B.String()]++
			}
			if m.A != nil && m.B != nil && m.A.String() == m.B.String() {
				t.Fatalf("%v: equal calls are a mismatch", lists)
			}
		}
		for call, n := range surplus {
			if n != 0 {
				t.Fatalf("%v: %s is left over %d times", lists, call, n)
			}
		}
	}
}

func BenchmarkMatch_50000DifferentCalls(b *testing.B) {
	var lists [2][]toolcall.Call
	for i := range 100_000 {
		lists[i%2] = append(lists[i%2], toolcall.Call{Step: i, Tool: "t", Arguments: toolcall.ArgumentsOf(model.Payload(fmt.Sprint(i)))})
	}
	for b.Loop() {
		toolcall.Match(lists[0], lists[1])
	}
}
