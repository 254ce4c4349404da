package sessionfile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

// maxOpenReplies is above the number of sub-agents that answer at once in one file.
const maxOpenReplies = 32

// claudeSideCalls is the agent under which Claude Code files the calls that it makes for itself, such as to compact.
const claudeSideCalls = "model-calls"

var claudeDelegators = setOf("Agent Task SendMessage")

func (c *claude) readReply(t *thread, record object, id string) {
	message := record.in("message")
	// The client words some replies itself, under the model "<synthetic>".
	if record.get("isApiErrorMessage").isTrue() {
		if c.isNew(dialect.Hash("block", id)) {
			text := flatten(message.get("content")).text()
			t.fail(id, c.model, record.get("apiErrorStatus").shown(), text)
			t.finish("", "", "")
		}
		return
	}
	if message.word("model") == "<synthetic>" {
		return
	}
	c.model = cmp.Or(message.text("model"), c.model)
	reply := c.replyOf(t, cmp.Or(message.text("id"), record.text("requestId"), id))
	if reply == nil {
		return
	}
	reply.callID, reply.finish = record.text("requestId"), cmp.Or(message.text("stop_reason"), reply.finish)
	// Early blocks have the counts from the start of the stream.
	usage := message.in("usage")
	if used := claudeBill(usage); used.counted && used.input+used.output >= reply.bill.input+reply.bill.output {
		reply.bill = used
		c.addIterations(reply, usage.get("iterations"))
	}
	if c.isNew(dialect.Hash("block", id, string(message.get("content")))) {
		for item := range message.get("content").items() {
			c.addBlock(t, reply, item)
		}
	}
	// Some versions never write the final count. No token is as long as this.
	const longestToken = 24
	reply.bill.short = reply.finish == "" && reply.bill.output*longestToken < int64(len(reply.parts))
	reply.grow()
	if reply.asks == 0 && reply == t.reply && (reply.finish == "end_turn" || reply.finish == "stop_sequence" || reply.finish == "refusal") {
		t.finish("", reply.said(), "")
	}
}

// replyOf gives the call that a block is of, or nil for the repeat of one that is long over.
func (c *claude) replyOf(t *thread, id string) *step {
	key := dialect.Hash(string(model.KindLLM), id)
	if i := slices.IndexFunc(c.replies, func(s *step) bool { return s.id == key }); i >= 0 {
		return c.replies[i]
	}
	if !c.isNew(key) {
		return nil
	}
	reply := t.call(id, c.model)
	// Version 1 dates all that it copies into a resumed session at that moment.
	const instant = 5e6
	if turn := reply.turn; reply.index == 1 && reply.end-turn.head.start < instant && strings.HasPrefix(c.version, "1.") && t == c.main {
		turn.copied = true
		turn.head.change()
	}
	c.replies = append(slices.Delete(c.replies, 0, max(0, len(c.replies)-maxOpenReplies)), reply)
	return reply
}

func (c *claude) addBlock(t *thread, reply *step, item value) {
	switch block := item.object(); block.word("type") {
	case "thinking":
		reply.parts.addText("reasoning", block.get("thinking"))
	case "tool_use":
		id := block.text("id")
		if id != "" && !c.isNew(dialect.Hash("tool", id)) {
			return
		}
		tool := t.ask(reply, id, block.text("name"), block.get("input"))
		if claudeDelegators[tool.name] {
			tool.delegate = attr.AnyAgent
		}
	case "server_tool_use":
		reply.parts.add("server_tool_use", member{"name", block.get("name")}, member{"arguments", block.get("input")})
	default:
		reply.parts.addContent(item)
	}
}

// claudeBill reads Anthropic's usage, whose input leaves out the cache.
func claudeBill(usage object) bill {
	b := bill{
		counted: usage.has("input_tokens") || usage.has("output_tokens"), details: priceDetails(usage),
		cacheRead: usage.get("cache_read_input_tokens").count(), cacheWrite: usage.get("cache_creation_input_tokens").count(),
		output: usage.get("output_tokens").count(), reasoning: usage.in("output_tokens_details").get("thinking_tokens").count(),
	}
	b.gapped = usage.lacksCount("input_tokens", "output_tokens")
	b.input = usage.get("input_tokens").count() + b.cacheRead + b.cacheWrite
	return b
}

// priceDetails keeps, of Anthropic's usage, what makes a call's price other than the usual.
func priceDetails(usage object) string {
	var kept list
	for _, m := range usage {
		unusual := false
		switch m.name {
		case "cache_creation":
			unusual = m.value.object().get("ephemeral_1h_input_tokens").count() > 0
		case "server_tool_use":
			unusual = slices.ContainsFunc(m.value.object(), func(uses member) bool { return uses.value.count() > 0 })
		case "service_tier", "speed", "inference_geo":
			unusual = m.value.word() != "" && m.value.word() != "standard" && m.value.word() != "not_available"
		}
		if unusual {
			kept.open(`"` + m.name + `":` + string(m.value))
		}
	}
	if kept == nil {
		return ""
	}
	return "{" + string(kept) + "}"
}

// addIterations adds the calls that the provider made within a request, and bills beside its counts.
func (c *claude) addIterations(reply *step, iterations value) {
	for i, item := range slices.Collect(iterations.items()) {
		iteration, id := item.object(), strconv.FormatUint(reply.id, 16)+"#"+strconv.Itoa(i)
		if kind := iteration.word("type"); (kind == "advisor_message" || kind == "compaction") && c.isNew(dialect.Hash(id)) {
			inner := reply.turn.addStep(model.KindLLM, id, cmp.Or(iteration.text("model"), reply.name))
			inner.bill = claudeBill(iteration)
			inner.change()
		}
	}
}

// readSideCall reads a call's request, and then its outcome. Each is a task of its own, so that it joins the turn that it was made in.
func (c *claude) readSideCall(t *thread, call object, id string) {
	t.name = cmp.Or(call.text("source"), t.name)
	if sent := call.in("sent"); sent != nil {
		c.model = cmp.Or(sent.text("model"), c.model)
		t.begin(id, "")
	}
	came := call.in("came")
	if used := claudeBill(came.in("usage")); used.counted {
		reply := t.call(cmp.Or(came.text("requestId"), id), c.model)
		reply.callID, reply.finish, reply.bill = came.text("requestId"), came.text("stop_reason"), used
	}
}
