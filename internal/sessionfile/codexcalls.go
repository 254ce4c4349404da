package sessionfile

import (
	"cmp"
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// codexCalls follows where one model call ends and the next begins, which no
// record says. By version, a call's counts come before its items, after them,
// or after its tools' results. They are running totals, and are often repeated.
type codexCalls struct {
	// open is the call that the model's next item belongs to, unless it has its counts or its results.
	open *step
	// early is set if its counts came first, and answered once one of its tools has a result.
	early, answered bool
	// total is the thread's latest. recorded is the last call's, if a record of its own gave it.
	total, recorded bill
}

func (c *codexCalls) close() { c.open, c.early, c.answered = nil, false, false }

func (c *codexCalls) closeIfEarly() {
	if c.early {
		c.close()
	}
}

func (c *codex) beginReply() *step {
	c.calls.close()
	first := c.reply == nil
	c.calls.open = c.call(c.nextID(), c.model)
	if first {
		c.calls.open.system = c.instructions
	}
	return c.calls.open
}

// openReply gives the call that an item from the model is part of.
func (c *codex) openReply() *step {
	if open := c.calls.open; open != nil && (c.calls.early || !open.bill.counted && !c.calls.answered) {
		return open
	}
	return c.beginReply()
}

var codexDelegators = setOf("spawn_agent send_input followup_task resume_agent")

func (c *codex) readItem(item object) {
	switch kind := item.word("type"); kind {
	case "message":
		c.readMessage(item)
	case "agent_message":
		if c.turn != nil && c.turn.steps == 0 && c.prompted == "" {
			c.turn.head.input = flatten(item.get("content")).text()
		}
		c.say("user", item.get("content"))
	case "reasoning":
		reply := c.openReply()
		reply.parts.addText("reasoning", flatten(item.get("summary")))
		reply.parts.addText("reasoning", flatten(item.get("content")))
		reply.grow()
	case "function_call", "custom_tool_call", "local_shell_call", "tool_search_call":
		c.readToolCall(kind, item)
	case "web_search_call", "image_generation_call":
		// The provider runs these itself, and bills them.
		reply := c.openReply()
		reply.parts.add("server_tool_call", member{"name", quote(strings.TrimSuffix(kind, "_call"))}, member{"arguments", cmp.Or(item.get("action"), item.get("revised_prompt"))})
		reply.grow()
	case "function_call_output", "custom_tool_call_output", "tool_search_output":
		c.readResult(item)
	default:
		if !codexNotes[kind] {
			c.passOver("response_item/" + kind)
		}
	}
}

func (c *codex) readToolCall(kind string, item object) {
	name := cmp.Or(item.text("name"), strings.TrimSuffix(kind, "_call"))
	if space := item.text("namespace"); strings.HasPrefix(space, "mcp__") {
		name = strings.TrimSuffix(space, "__") + "__" + name
	}
	reply := c.openReply()
	tool := c.ask(reply, item.text("call_id"), name, cmp.Or(item.get("arguments").embedded(), item.get("input"), item.get("action")))
	if codexDelegators[name] {
		tool.delegate = attr.AnyAgent
	}
	if c.calls.early {
		tool.start = reply.end // It is written down once it has run.
		reply.change()
	} else {
		reply.grow()
	}
}

// noteOutcome keeps what an event says of a tool call, for the result that follows.
func (c *codex) noteOutcome(id string, event object) {
	tool := c.running(id)
	if id == "" || tool == nil {
		return
	}
	result, exit := event.in("result"), event.get("exit_code")
	switch {
	case event.word("status") == "declined":
		tool.outcome = model.StatusRejected
	case event.word("status") == "failed" || event.get("success") == "false" || exit.present() && exit != "0":
		tool.outcome = model.StatusError
	case result.has("Err") || result.in("Ok").get("isError").isTrue():
		tool.outcome = model.StatusError
	}
}

func (c *codex) readResult(item object) {
	c.calls.answered = true
	tool := c.running(item.text("call_id"))
	if tool == nil {
		return
	}
	result := cmp.Or(flatten(item.get("output")), item.get("tools"))
	if tool.delegate != "" {
		tool.delegate = cmp.Or(result.embedded().object().text("agent_id"), tool.delegate)
	}
	status := cmp.Or(tool.outcome, model.StatusSuccess)
	// A long result may quote these words.
	const maxNotice = 200
	switch notice := result.word(); {
	case len(notice) > maxNotice:
	case strings.Contains(notice, "rejected by user"):
		status = model.StatusRejected
	case notice == "aborted" || strings.Contains(notice, "aborted by user"):
		status = model.StatusStopped
	}
	c.answer(tool, result, status)
}

func codexBill(usage object) bill {
	return bill{
		counted: usage != nil, input: usage.get("input_tokens").count(), output: usage.get("output_tokens").count(),
		cacheRead: usage.get("cached_input_tokens").count(), cacheWrite: usage.get("cache_write_input_tokens").count(),
		reasoning: usage.get("reasoning_output_tokens").count(), gapped: usage.lacksCount("input_tokens", "output_tokens"),
	}
}

func (c *codex) readUsageRecord(record object) {
	c.calls.recorded = codexBill(record.in("usage"))
	if reply := c.charge(c.calls.recorded); reply != nil {
		reply.callID, reply.name = record.text("response_id"), cmp.Or(record.text("model"), reply.name)
	}
}

// advance takes the thread's running total, and gives what a new call used, if it tells of one.
func (c *codexCalls) advance(info object) bill {
	before, total, last := c.total, codexBill(info.in("total_token_usage")), codexBill(info.in("last_token_usage"))
	if total.counted {
		c.total = total
	}
	switch {
	case total.counted && total == before:
		return bill{}
	case last.counted && last == c.recorded:
		c.recorded = bill{}
		return bill{}
	case last.counted:
		return last
	case total.input < before.input:
		return total // A resumed thread may count from nothing.
	}
	less := func(a, b int64) int64 { return max(a-b, 0) }
	return bill{
		counted: true, input: less(total.input, before.input), output: less(total.output, before.output), reasoning: less(total.reasoning, before.reasoning),
		cacheRead: less(total.cacheRead, before.cacheRead), cacheWrite: less(total.cacheWrite, before.cacheWrite), gapped: total.gapped,
	}
}

func (c *codex) readTotals(info object) {
	c.model = cmp.Or(info.text("model"), c.model)
	c.charge(c.calls.advance(info))
}

// charge gives the open call its counts, or begins one for them.
func (c *codex) charge(used bill) *step {
	if used.input+used.output == 0 {
		return nil
	}
	reply := c.calls.open
	if reply == nil || reply.bill.counted {
		reply = c.beginReply()
		c.calls.early = !c.marksTurns
	}
	reply.bill = used
	reply.bill.tier = c.tier
	if c.calls.answered || reply.turn.end != nil {
		reply.change()
	} else {
		reply.grow()
	}
	return reply
}
