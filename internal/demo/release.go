package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/agentcol/agentcol/client"
)

// The shop's agent has had a bad release. To save tokens, 1.4 took a smaller model and a
// shorter prompt, and lost the sentence that said in what unit refunds are paid.
const (
	goodVersion, badVersion = "1.3", "1.4"
	released                = 7 * time.Hour
)

var shopPrompts = map[string]string{
	goodVersion: `You handle orders and refunds for an online shop.
Look an order up before you say anything about it.
Refund damaged goods in full within 30 days.
issue_refund takes whole cents, so €24.99 is 2499.
Apologise once, and say when the money will arrive.`,
	badVersion: `You handle orders and refunds for an online shop.
Look an order up before you say anything about it.
Refund damaged goods in full within 30 days.
Keep replies short.`,
}

var shopModels = map[string]string{goodVersion: gpt, badVersion: gptMini}

var shopTools = []object{
	{"name": "lookup_order", "description": "Find an order by its id.", "parameters": object{"order_id": "string"}},
	{"name": "track_parcel", "description": "Say where an order's parcel is.", "parameters": object{"order_id": "string"}},
	{"name": "issue_refund", "description": "Pay an amount back.", "parameters": object{"order_id": "string", "amount": "number"}},
}

// shopSession is one customer's three questions. n decides what they are, and how they go.
func shopSession(version string, n int) session {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	s := session{
		agent: "shop", topic: "shop", user: fmt.Sprint("customer-", 1+random.IntN(24)), system: shopPrompts[version], tools: shopTools,
		attributes: client.Attributes{"version": version, "store": []string{"berlin", "berlin", "lisbon", "oslo"}[random.IntN(4)]},
	}
	for i := range 3 {
		v := visit{version: version, order: fmt.Sprint("A-", 2000+random.IntN(8000)), cents: 500 + random.IntN(9000), luck: random.Float64()}
		if i == 1 {
			s.turns = append(s.turns, turn{"Order " + v.order + " arrived damaged. Please refund it.", v.refund})
		} else {
			s.turns = append(s.turns, turn{"Where is order " + v.order + "?", v.track})
		}
	}
	return s
}

// visit is one question about an order.
type visit struct {
	version, order string
	cents          int
	// luck is from 0 to 1. The lowest meet the faults that both versions have.
	luck float64
}

func (v visit) use(ctx context.Context, a *actor, tool string, ms float64, result any) {
	_ = a.use(ctx, shopModels[v.version], call{tool, object{"order_id": v.order}, ms, result})
}

// record is all that the shop knows of the order. The model needs a line of it, and is sent the rest again with every later call.
func (v visit) record(state string) object {
	var changes []object
	for i, change := range strings.Fields("created priced paid screened confirmed reserved picked weighed packed labelled invoiced collected") {
		changes = append(changes, object{
			"sequence": i + 1, "change": change, "source": "warehouse-system", "correlation_id": fmt.Sprintf("%s-%04d", v.order, i),
			"note": "The order was " + change + " automatically, and the customer's notification settings were applied.",
		})
	}
	return object{"state": state, "eur": float64(v.cents) / 100, "audit_log": changes}
}

// answer ends a run, with the score of an evaluator that is as made up as the rest.
func (v visit) answer(ctx context.Context, a *actor, helpfulness float64, text string) (string, error) {
	client.SetLabel(ctx, client.Label{Name: "helpfulness", Value: helpfulness})
	return a.say(ctx, shopModels[v.version], text, "stop")
}

func (v visit) track(ctx context.Context, a *actor) (string, error) {
	if v.luck < 0.08 {
		v.use(ctx, a, "lookup_order", 200, fmt.Errorf("order %s not found", v.order))
		return v.answer(ctx, a, 0.6, "I cannot find order "+v.order+". Could you check the number?")
	}
	v.use(ctx, a, "lookup_order", 300, v.record("shipped"))
	if v.luck < 0.15 {
		v.use(ctx, a, "track_parcel", 5000, errors.New("the carrier timed out after 5s"))
	}
	v.use(ctx, a, "track_parcel", 700, object{"due": "tomorrow"})
	return v.answer(ctx, a, 0.9, "Order "+v.order+" is on its way, and due tomorrow.")
}

func (v visit) refund(ctx context.Context, a *actor) (string, error) {
	euros, model := float64(v.cents)/100, shopModels[v.version]
	v.use(ctx, a, "lookup_order", 300, v.record("delivered"))
	if v.version == badVersion && v.luck < 0.85 {
		refusal := fmt.Errorf("invalid argument amount: %.2f is not a whole number of cents", euros)
		_ = a.use(ctx, model, call{"issue_refund", object{"order_id": v.order, "amount": euros}, 250, refusal})
		client.SetLabel(ctx, client.Label{Name: "helpfulness", Value: 0.1})
		return "", refusal
	}
	_ = a.use(ctx, model, call{"issue_refund", object{"order_id": v.order, "amount": v.cents}, 900, object{"state": "paid"}})
	return v.answer(ctx, a, 0.9, fmt.Sprintf("I am sorry about that. €%.2f will be back on your card in three days.", euros))
}

// shopSessions is how many the history has.
const shopSessions = 48

// seedRelease spreads the shop's sessions evenly over the last day.
func seedRelease(ctx context.Context, eventsURL string) error {
	for n := 1; n <= shopSessions; n++ {
		age, version := time.Duration(shopSessions-n)*29*time.Minute+25*time.Minute, goodVersion
		if age < released {
			version = badVersion
		}
		if err := shopSession(version, n).play(ctx, eventsURL, &pastClock{at: time.Now().Add(-age)}, n); err != nil {
			return err
		}
	}
	return nil
}
