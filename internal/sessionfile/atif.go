package sessionfile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

// A trajectory in ATIF, Harbor's Agent Trajectory Interchange Format, is one run, however often its user speaks.

var atifFormat = format{
	name: "ATIF",
	matches: func(record object, _ string) bool {
		if version := record.word("schema_version"); version != "" {
			return strings.HasPrefix(version, "ATIF")
		}
		// The version is optional, or may come last.
		for first := range record.get("steps").items() {
			return record.get("agent").isObject() && !record.has("type") && (first.object().has("step_id") || first.object().has("source"))
		}
		return false
	},
	start: func(r *Reader) func(object) {
		return func(record object) {
			if !record.get("steps").isList() {
				r.passOver(record.word("type"))
				return
			}
			started := record.in("extra").get("agentcol_started_at").time()
			if started != 0 && r.IsStored != nil && r.IsStored(record.text("trajectory_id"), time.Unix(0, started)) {
				return
			}
			agent := record.in("agent")
			r.agent, r.version, r.now = agent.text("name"), agent.text("version"), 0
			(&atif{thread: &thread{Reader: r}}).read(record, nil, 0)
		}
	},
}

// maxDelegation is above any real depth of sub-agents.
const maxDelegation = 32

type atif struct {
	*thread
	id, model string
	// embedded holds the sub-agents' trajectories by their ids, until they are read.
	embedded map[string]object
	// metered adds up the steps' counts, with those of sub-agents. partial is set if some steps are in other files.
	metered bill
	partial bool
}

// read reads a trajectory. A sub-agent's comes with the step that it is part of.
func (a *atif) read(doc object, parent *step, depth int) {
	var steps []object
	for item := range doc.get("steps").items() {
		steps = append(steps, item.object())
	}
	a.id += atifID(doc, steps)
	a.model = doc.in("agent").text("model_name")
	a.embedded = map[string]object{}
	var order []string
	for item := range doc.get("subagent_trajectories").items() {
		sub := item.object()
		id := sub.text("trajectory_id")
		a.embedded[id], order = sub, append(order, id)
	}
	a.open(doc, steps, parent)
	for i, s := range steps {
		a.readStep(a.id+"/"+strconv.Itoa(i), s, depth)
	}
	for _, id := range order {
		a.delegate(id, a.turn.head, depth)
	}
	a.close(doc)
}

// atifID has to tell trials of one task apart, which may have no ids, and to stay the same as a trajectory grows.
func atifID(doc object, steps []object) string {
	id := doc.text("session_id") + "/" + doc.text("trajectory_id")
	if id == "/" {
		return strconv.FormatUint(dialect.Hash(doc.get("steps").shown()), 16)
	}
	// The files that continue a trajectory may share its ids.
	if i := slices.IndexFunc(steps, func(s object) bool { return !s.get("is_copied_context").isTrue() }); i >= 0 {
		id += "/" + strconv.FormatUint(dialect.Hash(steps[i].text("timestamp"), steps[i].get("message").shown(), strconv.Itoa(i)), 16)
	}
	return id
}

func (a *atif) open(doc object, steps []object, parent *step) {
	prompt := ""
	if i := slices.IndexFunc(steps, func(s object) bool { return s.word("source") == "user" }); i >= 0 {
		prompt = flatten(steps[i].get("message")).text()
	}
	if i := slices.IndexFunc(steps, func(s object) bool { return s.get("timestamp").time() != 0 }); i >= 0 {
		a.date(steps[i].get("timestamp"))
	}
	if parent != nil {
		a.name = cmp.Or(doc.in("agent").text("name"), "sub-agent")
		a.beginBelow(parent, a.id, prompt)
		return
	}
	a.session = doc.text("session_id")
	turn := a.begin(a.id, prompt)
	turn.aside = true
	for _, m := range doc.in("extra").in("attributes") {
		turn.attributes = append(turn.attributes, attribute{value(`"` + m.name + `"`).text(), m.value.shown()})
	}
	turn.show()
}

func (a *atif) readStep(id string, s object, depth int) {
	a.date(s.get("timestamp"))
	source := s.word("source")
	if source == "agent" && !s.get("is_copied_context").isTrue() {
		a.readAction(id, s, depth)
		return
	}
	role := map[string]string{"agent": "assistant", "user": "user", "system": "system"}[source]
	if role == "" {
		a.passOver(source)
		return
	}
	a.say(role, s.get("message"))
	for item := range s.in("observation").get("results").items() {
		a.say("user", item.object().get("content"))
		if source != "agent" {
			a.delegateAll(item.object(), a.turn.head, depth)
		}
	}
}

func (a *atif) readAction(id string, s object, depth int) {
	// A step that called no model only dispatches its tools.
	reply := &step{turn: a.turn, id: dialect.Hash(id)}
	if s.get("llm_call_count") != "0" {
		reply = a.call(id, cmp.Or(s.text("model_name"), a.model))
		reply.bill = atifBill(s.in("metrics"), "")
		reply.status, reply.failure = atifStatus(s.in("extra"), "")
		a.metered.add(reply.bill, 1)
		a.since = a.now
	}
	reply.parts.addText("reasoning", s.get("reasoning_content"))
	reply.parts.addContent(s.get("message"))
	var tools []*step
	for item := range s.get("tool_calls").items() {
		call := item.object()
		tool := a.ask(reply, call.text("tool_call_id"), call.text("function_name"), call.get("arguments"))
		// Its id is unique only within a step, and it need have no result.
		tool.id, tool.status = dialect.Hash(reply.placeOfAsk()), model.StatusSuccess
		tools = append(tools, tool)
	}
	a.waiting = nil
	a.readResults(slices.Collect(s.in("observation").get("results").items()), tools, depth)
}

func (a *atif) readResults(results []value, tools []*step, depth int) {
	byID := map[string]*step{}
	for _, tool := range tools {
		byID[tool.callID] = tool
	}
	for i, item := range results {
		result := item.object()
		tool := byID[result.text("source_call_id")]
		if !result.get("source_call_id").present() && len(results) == len(tools) {
			tool = tools[i]
		}
		if tool == nil {
			a.say("user", result.get("content"))
			a.delegateAll(result, a.turn.head, depth)
			continue
		}
		status, failure := atifStatus(result.in("extra"), model.StatusSuccess)
		a.answer(tool, flatten(result.get("content")), status)
		tool.failure = cmp.Or(failure, tool.failure)
		a.delegateAll(result, tool, depth)
	}
}

// delegateAll reads the sub-agents that a result names. A path in a file is never followed.
func (a *atif) delegateAll(result object, parent *step, depth int) {
	for item := range result.get("subagent_trajectory_ref").items() {
		id := item.object().text("trajectory_id")
		a.partial = a.partial || a.embedded[id] == nil
		a.delegate(id, parent, depth)
	}
}

func (a *atif) delegate(id string, parent *step, depth int) {
	doc := a.embedded[id]
	delete(a.embedded, id)
	if doc != nil && depth == maxDelegation {
		a.passOver("subagent_trajectories")
	} else if doc != nil {
		now := a.now
		sub := &atif{thread: &thread{Reader: a.Reader}, id: a.id + ">"}
		sub.read(doc, parent, depth+1)
		parent.end, a.since, a.now = max(parent.end, sub.turn.head.end), max(a.since, a.now), now
		a.metered.add(sub.metered, 1)
		a.partial = a.partial || sub.partial
	}
}

func (a *atif) close(doc object) {
	if !a.partial && !doc.get("continued_trajectory_ref").present() {
		a.countRest(atifBill(doc.in("final_metrics"), "total_"))
	}
	answer := ""
	if a.reply != nil && a.reply.asks == 0 {
		answer = a.reply.said()
	}
	status, failure := atifStatus(doc.in("extra"), "")
	a.finish(status, answer, failure)
}

// countRest counts what the total has beyond the steps. Some agents know only their total.
func (a *atif) countRest(total bill) {
	switch {
	case !a.metered.counted && a.metered.usd == nil && (total.counted || total.usd != nil):
		a.cover(total)
	case total.input > a.metered.input && total.output >= a.metered.output:
		if a.metered.usd == nil {
			total.usd = nil // It would be the cost of all steps.
		}
		total.add(a.metered, -1)
		rest := a.add(model.KindOther, a.id, "usage beyond the steps")
		rest.bill = total
		rest.change()
	default:
		return
	}
	a.metered.add(total, 1)
}

// cover puts the turn's steps within one that has their usage.
func (a *atif) cover(total bill) {
	head := a.turn.head
	if head.kind != model.KindAgent {
		head = a.add(model.KindAgent, a.id, "")
		head.start, head.index = a.turn.head.start, 0
		a.turn.cover = head
		head.change()
	}
	head.bill, head.name = total, a.model
}

func atifBill(metrics object, prefix string) bill {
	extra := metrics.in("extra")
	// The format has no field for these. Harbor's own converters use all of the names.
	other := func(names ...string) (n int64) {
		for _, name := range names {
			n = cmp.Or(n, extra.get(prefix+name).count())
		}
		return n
	}
	input, output := metrics.get(prefix+"prompt_tokens"), metrics.get(prefix+"completion_tokens")
	b := bill{
		counted: input.present() || output.present(), input: input.count(), output: output.count(), cacheRead: metrics.get(prefix + "cached_tokens").count(),
		cacheWrite: other("cache_creation_input_tokens", "cache_write_input_tokens", "cache_write_tokens"),
		reasoning:  other("reasoning_tokens", "reasoning_output_tokens"),
	}
	b.details, b.gapped = priceDetails(extra), metrics.lacksCount(prefix+"prompt_tokens", prefix+"completion_tokens")
	if usd, ok := metrics.get(prefix + "cost_usd").number(); ok {
		b.usd = &usd
	}
	return b
}

var atifStatuses = setOf("error invalid_args denied rejected blocked partial stopped failed abandoned")

// atifStatus reads what Harbor and "agentcol export" say of an outcome, for which the format has no field.
func atifStatus(extra object, usual model.Status) (status model.Status, failure string) {
	switch {
	case atifStatuses[extra.word("status")]:
		return model.Status(strings.Replace(extra.text("status"), "failed", "error", 1)), extra.text("error")
	case extra.get("tool_result_is_error").isTrue() || extra.get("is_error").isTrue():
		return model.StatusError, ""
	}
	return usual, ""
}
