package tokenuse

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/querytest"
)

// The dollars for a token of gpt-4o's input, and for one read from its cache.
const freshRate, readRate = 2.5e-6, 1.25e-6

func ofRun(t *testing.T, db query.Reader) Report {
	t.Helper()
	r, err := OfRun(t.Context(), db, "r")
	if err != nil {
		t.Fatal(err)
	}
	var shares, growth int64
	for _, s := range r.Shares {
		shares += s.Tokens
	}
	for _, p := range r.Growth {
		for _, n := range p.Parts {
			growth += n
		}
	}
	if shares != r.InputTokens || growth != r.InputTokens {
		t.Errorf("the shares add up to %d and the growth to %d, want %d", shares, growth, r.InputTokens)
	}
	return r
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 0.06*want {
		t.Errorf("%s is %g, want about %g", what, got, want)
	}
}

func (r *Report) share(part Part, tool string) float64 {
	at := slices.IndexFunc(r.Shares, func(s Share) bool { return s.Part == part && s.Tool == tool })
	if at < 0 {
		return 0
	}
	return float64(r.Shares[at].Tokens)
}

func (r *Report) kinds() (kinds []string) {
	for _, s := range r.Savings {
		kinds = append(kinds, strings.TrimSpace(string(s.Kind)+" "+s.Subject))
	}
	return kinds
}

func TestOfRun_ALargeResultSent40Times(t *testing.T) {
	a := plainAgent()
	a.tools = []string{"search", "get_time"}
	db := querytest.Load(t, a.play("r", 41))
	r := ofRun(t, db)
	near(t, "the system prompt", r.share(System, ""), 41*2000)
	near(t, "the definitions", r.share(Definitions, ""), 41*2000)
	near(t, "the search's result", r.share(Results, "search"), 40*4000)
	run, _ := db.Run(t.Context(), "r")
	if want := *run.CostUSD - float64(run.OutputTokens)*10e-6; math.Abs(*r.InputCostUSD-want) > 1e-6 || len(r.Notes) > 0 {
		t.Errorf("the input cost $%g, want $%g; notes: %q", *r.InputCostUSD, want, r.Notes)
	}
	if s := r.Savings[0]; len(r.Savings) > 1 || s.Kind != LargeResult || s.Step != 1 || !strings.Contains(s.What, "was sent 40 times") {
		t.Fatalf("got %+v", r.Savings)
	}
	// Each resend came from the cache.
	near(t, "the saving", *r.Savings[0].CostUSD, 39*4000*readRate)
}

func TestOfRun_PutsBackAHistoryThatIsNotRepeated(t *testing.T) {
	a := plainAgent()
	a.onlyNew = true
	r := ofRun(t, querytest.Load(t, a.play("r", 41)))
	near(t, "the system prompt", r.share(System, ""), 41*2000)
	near(t, "the search's result", r.share(Results, "search"), 40*4000)
}

func TestOfRun_WhatIsNotCapturedIsNotSpreadOverTheRest(t *testing.T) {
	a := plainAgent()
	a.hidden = 5000
	r := ofRun(t, querytest.Load(t, a.play("r", 10)))
	near(t, "the system prompt", r.share(System, ""), 10*2000)
	near(t, "what is not captured", r.share(NotCaptured, ""), 10*5000)
	if len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "does not report its tools' definitions") {
		t.Errorf("the notes are %q", r.Notes)
	}
}

func TestOfRun_Savings(t *testing.T) {
	small := func(turn int) (string, string) {
		return "get_time", words(fmt.Sprint("now", strings.Repeat("w", turn%3)), 400)
	}
	for name, c := range map[string]struct {
		change     func(*agent)
		calls      int
		want, says string
		usd        float64
	}{
		"a well-kept prompt": {func(*agent) {}, 10, "", "", 0},
		"a clock in the system prompt": {func(a *agent) {
			a.cached, a.system = false, func(call int) string { return fmt.Sprintf("It is 10:%02d.\n", call) + words("rule", 2000) }
		}, 10, "changing_prefix system_prompt", "It is 10:09", (9*2030 + 36*410) * (freshRate - readRate)},
		"a sliding window": {func(a *agent) {
			a.cached, a.window, a.system = false, 8, func(int) string { return "Be brief." }
		}, 40, "changing_prefix history", "changed or dropped", 31 * 7 * 410 * (freshRate - readRate)},
		"no cache":             {func(a *agent) { a.cached = false }, 10, "unused_cache gpt-4o", "reported 0 as read", (9*2030 + 36*410) * (freshRate - readRate)},
		"tools nobody calls":   {func(a *agent) { a.tools = []string{"get_time", "paint", "sing"} }, 10, "unused_tools", "never called: paint, sing", 2000 * (freshRate + 9*readRate)},
		"a very long dialogue": {func(*agent) {}, 120, "long_history", "before the latest 32,000", 41 * 42 / 2 * 410 * readRate},
	} {
		t.Run(name, func(t *testing.T) {
			a := plainAgent()
			a.result = small
			c.change(&a)
			r := ofRun(t, querytest.Load(t, a.play("r", c.calls)))
			if c.want == "" && len(r.Savings) == 0 {
				return
			}
			if len(r.Savings) == 0 || r.kinds()[0] != c.want || !strings.Contains(r.Savings[0].What, c.says) {
				t.Fatalf("got %+v", r.Savings)
			}
			near(t, "the saving", *r.Savings[0].CostUSD, c.usd)
		})
	}
}

func TestOfRun_SaysWhatItCannotKnow(t *testing.T) {
	const call = `"type":"llm_call","model":"ours","usage":{"input_tokens":900,"output_tokens":1}`
	for want, db := range map[string]query.Reader{
		"content of 2 of 2 calls was not captured": querytest.Load(t, querytest.Events("r", call, call)),
		"content of 3 of 3 calls was not captured": access.Withhold(querytest.Load(t, plainAgent().play("r", 3))),
		"no full price for 1 call":                 querytest.Load(t, querytest.Events("r", call+`,"input":"hi"`)),
		"no full usage for 1 call":                 querytest.Load(t, querytest.Events("r", call, `"type":"llm_call"`)),
		"No model call reported":                   querytest.Load(t, querytest.Events("r", `"type":"llm_call","input":"hi"`)),
	} {
		r := ofRun(t, db)
		if !strings.Contains(strings.Join(r.Notes, " "), want) || len(r.Savings) > 0 || (strings.Contains(want, "price") && r.InputCostUSD != nil) {
			t.Errorf("want %q, got %+v", want, r)
		}
	}
}

// counting notes how many steps' content is read.
type counting struct {
	query.Reader
	steps *int
}

func (c counting) Steps(ctx context.Context, ref string, ids ...string) ([]model.Step, error) {
	*c.steps += len(ids)
	return c.Reader.Steps(ctx, ref, ids...)
}

func TestOfRun_ReadsFewCallsOfAGrowingConversation_AndGetsWhatReadingAllWould(t *testing.T) {
	db := counting{querytest.Load(t, plainAgent().play("r", 100)), new(0)}
	run, err := db.Detail(t.Context(), "r", query.NoContent)
	if err != nil {
		t.Fatal(err)
	}
	r := reader{db: db, run: run}
	calls, err := r.calls(t.Context())
	if err != nil || *db.steps > 5 {
		t.Fatalf("read %d calls: %v", *db.steps, err)
	}
	for _, c := range calls {
		inferred := c.blocks
		if err := r.read(t.Context(), []*call{c}); err != nil || len(inferred) != len(c.blocks) || sharedStart(inferred, c.blocks) != len(inferred) {
			t.Fatalf("step %d has %d blocks, and %d were inferred: %v", c.Index, len(c.blocks), len(inferred), err)
		}
	}
}

func TestOfRuns(t *testing.T) {
	var events string
	for run := range 5 {
		a := plainAgent()
		a.system = func(int) string { return fmt.Sprintf("The user is number %d.\n", run) + words("rule", 2000) }
		events += a.play(fmt.Sprint("r", run), 1+run/4)
	}
	db := querytest.Load(t, events)
	r, err := OfRuns(t.Context(), db, query.Filter{})
	if err != nil || r.Runs != 5 || r.MoreRuns || r.Growth[0].Runs != 5 || r.Growth[1].Runs != 1 {
		t.Fatalf("got %+v, %v", r, err)
	}
	near(t, "the mean first call", float64(r.Growth[0].InputTokens), 2030)
	// No run shows alone that each has a system prompt of its own.
	if got := r.kinds(); !slices.Equal(got, []string{"changing_prefix system_prompt"}) || r.Savings[0].Runs != 4 {
		t.Errorf("got %+v", r.Savings)
	}
	if r, _ := OfRuns(t.Context(), db, query.Filter{Limit: 2}); r.Runs != 2 || !r.MoreRuns || !strings.Contains(r.Notes[0], "those of 2 runs") {
		t.Errorf("got %+v", r)
	}
}

// The counts are those of tiktoken's o200k_base.
func TestEstimate_IsNearARealTokenizer(t *testing.T) {
	for text, want := range map[string]float64{
		"Before you change a booking, list the details and ask the customer to confirm. Never offer a voucher unless they complain about a delay.": 27,
		`{"order_id": "A-20931", "items": [{"sku": "KT-4471", "price": 39.9, "count": 2}], "shipped_at": "2027-03-14T09:30:00Z", "carrier": null}`: 61,
		"func total(items []Item) (sum int) {\n\tfor _, item := range items {\n\t\tsum += item.Price * item.Count\n\t}\n\treturn sum\n}":           33,
		"请帮我查询订单的物流状态，如果还没有发货，请取消订单并把钱退回到原来的支付方式。":                                                                                                 27,
		"Пожалуйста, проверьте статус моего заказа и, если он ещё не отправлен, отмените его и верните деньги на карту.":                           29,
	} {
		if got := estimate(text); math.Abs(got-want) > 0.2*want {
			t.Errorf("%.30q… is about %.0f tokens, want %.0f", text, got, want)
		}
	}
	whole := strings.Repeat("some words ", 1000)
	near(t, "a text that was cut", estimate(whole[:3000]+"…(+7000)…"+whole[10000:]), estimate(whole))
}

func BenchmarkOfRun_400Calls(b *testing.B) {
	for name, window := range map[string]int{"growing": 0, "sliding": 200} {
		a := plainAgent()
		a.window = window
		db := querytest.Load(b, a.play("r", 400))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := OfRun(b.Context(), db, "r"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
