package sessionfile

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

// A Codex file is one thread: the items that the model read and wrote, and the
// events that its user saw, which repeat many of them. A sub-agent has a file
// of its own. Up to August 2025, files held bare items, with no times or counts.

var codexFormat = format{
	name: "Codex", agent: "codex",
	matches: func(record object, _ string) bool {
		switch record.word("type") {
		case "session_meta", "response_item", "event_msg", "turn_context":
			return record.get("payload").isObject()
		case "":
			return record.has("id") && record.has("timestamp") && record.has("instructions") || record.word("record_type") == "state"
		}
		return false
	},
	start: func(r *Reader) func(object) { return (&codex{thread: &thread{Reader: r}}).read },
}

// codexNotes are the kinds of record and event that keep the client's own state, or repeat what items say.
var codexNotes = setOf(`world_state inter_agent_communication_metadata
	agent_message agent_reasoning agent_reasoning_raw_content context_compacted thread_name_updated thread_goal_updated thread_rolled_back
	undo_completed entered_review_mode exited_review_mode guardian_assessment sub_agent_activity view_image_tool_call web_search_end
	image_generation_end dynamic_tool_call_request dynamic_tool_call_response collab_agent_spawn_end collab_agent_interaction_end
	collab_waiting_end collab_close_end collab_resume_end ghost_snapshot compaction`)

type codex struct {
	*thread
	replay codexReplay
	// turnID is the id that the client gave the turn, until a prompt has taken it.
	turnID string
	// prompted is the kind of record that gave the turn its prompt, if one has.
	prompted string
	// tellsPrompts is set once the file shows that an event reports each prompt. The other messages in the user's name are then the client's.
	tellsPrompts bool
	// marksTurns is set once it shows that an event opens each turn.
	marksTurns   bool
	model, tier  string
	instructions value
	calls        codexCalls
}

func (c *codex) read(record object) {
	c.date(record.get("timestamp"))
	kind, payload := record.word("type"), record.in("payload")
	if payload == nil && !codexNotes[kind] {
		kind, payload = bareKind(record), record
	}
	if kind == "session_meta" {
		c.readMeta(payload)
	}
	if c.replay.covers(c, kind, payload) {
		return
	}
	switch kind {
	case "session_meta", "state":
	case "turn_context":
		c.readSettings(payload)
	case "response_item":
		c.readItem(payload)
	case "event_msg":
		c.readEvent(payload)
	case "token_usage_record":
		c.readUsageRecord(payload)
	case "compacted":
		c.calls.close()
		c.compact(c.nextID(), "", payload.text("message"), 0)
	default:
		if !codexNotes[kind] {
			c.passOver(kind)
		}
	}
}

func bareKind(record object) string {
	switch {
	case record.has("type"):
		return "response_item"
	case record.has("instructions"):
		return "session_meta"
	}
	return record.word("record_type")
}

// readMeta reads the file's own heading. Any that follows is a parent's, which a fork replays.
func (c *codex) readMeta(meta object) {
	if c.session != "" {
		if meta.text("id") != c.session && c.turn == nil {
			c.replay.start(c)
		}
		return
	}
	c.session, c.version, c.branch = meta.text("id"), meta.text("cli_version"), meta.in("git").text("branch")
	c.workIn(meta.text("cwd"))
	c.instructions = value(strings.Clone(string(meta.in("base_instructions").get("text"))))
	source := meta.in("source").get("subagent")
	spawn := source.object().in("thread_spawn")
	if source.present() {
		c.within = cmp.Or(meta.text("parent_thread_id"), spawn.text("parent_thread_id"))
		c.name = cmp.Or(spawn.text("agent_role"), spawn.text("agent_nickname"), source.text(), source.object().text("other"), "sub-agent")
	}
	if meta.get("forked_from_id").present() || spawn != nil {
		c.replay.start(c)
	}
}

func (c *codex) readSettings(settings object) {
	c.model = cmp.Or(settings.text("model"), c.model)
	c.workIn(settings.text("cwd"))
	c.calls.closeIfEarly()
}

func (c *codex) readEvent(event object) {
	switch kind := event.word("type"); kind {
	case "task_started", "turn_started":
		c.tellsPrompts, c.marksTurns = true, true
		if c.turn == nil || c.turn.steps > 0 || c.turn.end != nil || c.prompted != "user_message" {
			c.turnID = event.text("turn_id")
			c.beginTurn("")
		}
	case "user_message":
		c.tellsPrompts = true
		c.prompt(kind, event.text("message"))
	case "item_completed":
		c.readCompleted(event.in("item"))
	case "token_count":
		c.readTotals(event.in("info"))
	case "exec_command_end", "patch_apply_end", "mcp_tool_call_end":
		c.noteOutcome(event.text("call_id"), event)
	case "thread_settings_applied":
		settings := event.in("thread_settings")
		c.model, c.tier = cmp.Or(settings.text("model"), c.model), settings.text("service_tier")
	case "error":
		c.failRequest(event)
	case "task_complete", "turn_complete":
		c.complete(event)
	case "turn_aborted":
		c.finish(model.StatusStopped, "", "")
	default:
		if !codexNotes[kind] {
			c.passOver("event_msg/" + kind)
		}
	}
}

func (c *codex) readCompleted(item object) {
	if item.word("type") == "UserMessage" {
		c.tellsPrompts = true
		c.prompt("user_message", flatten(item.get("content")).text())
	} else {
		c.noteOutcome(item.text("id"), item)
	}
}

// beginTurn knows a turn by its id or else, in any copy, by its time and prompt.
func (c *codex) beginTurn(prompt string) {
	id := c.turnID
	if !isUUID(id) || !c.isNew(dialect.Hash(id, strconv.FormatBool(prompt == ""))) {
		id = strconv.FormatInt(c.now, 10) + prompt
		if !c.isNew(dialect.Hash(id)) {
			id += "#" + strconv.Itoa(len(c.seen))
			c.isNew(dialect.Hash(id))
		}
	}
	c.begin(id, prompt)
	c.prompted = ""
	c.calls.close()
}

// prompt starts a turn, unless it is the event for a message that just has.
func (c *codex) prompt(source, text string) {
	if source == "user_message" && c.prompted == "message" && c.turn.steps == 0 {
		c.turn.head.input, c.prompted = text, source
		c.turn.head.change()
		return
	}
	// What a sub-agent is told as it works is part of its task.
	if c.within != "" && c.turn != nil && c.turn.steps > 0 && c.marksTurns {
		return
	}
	c.beginTurn(text)
	c.turnID, c.prompted = "", source
	if !c.replay.active {
		c.turn.show()
	}
}

var (
	isUUID = regexp.MustCompile(`^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$`).MatchString
	// codexContext is a message that the client wrote in the user's name.
	codexContext = regexp.MustCompile(`^\s*(?:<[a-z]+(?:_[a-z]+)+[ >]|<skill>|# AGENTS\.md instructions)`)
	codexFolder  = regexp.MustCompile(`<cwd>([^<]+)</cwd>`)
)

func (c *codex) readMessage(item object) {
	content := item.get("content")
	switch role := item.word("role"); role {
	case "assistant":
		reply := c.openReply()
		reply.parts.addContent(content)
		reply.grow()
	case "user":
		if !c.tellsPrompts {
			c.guessPrompt(flatten(content).text())
		}
		c.say(role, content)
	default:
		c.say("system", content)
	}
}

func (c *codex) guessPrompt(text string) {
	if !codexContext.MatchString(text) {
		c.prompt("message", text)
	} else if folder := codexFolder.FindStringSubmatch(text); folder != nil && c.directory == "" {
		c.workIn(folder[1])
	}
}

func (c *codex) failRequest(failure object) {
	c.calls.close()
	c.fail(c.nextID(), c.model, failure.text("codex_error_info"), failure.text("message"))
}

func (c *codex) complete(event object) {
	failed := c.reply != nil && c.reply.status.Failed()
	if failure := event.in("error"); failure != nil && !failed {
		c.failRequest(failure)
	}
	// Some versions do not say why a turn got no reply. It is left without an end.
	if c.turn != nil && c.turn.steps > 0 {
		c.finish("", event.text("last_agent_message"), "")
	}
}

// nextID names a step by its place in the turn, which is the same in every reading.
func (c *codex) nextID() string {
	if c.turn == nil {
		return c.session + "@" + strconv.FormatInt(c.now, 10)
	}
	return c.turn.trace.String() + "/" + strconv.FormatInt(c.turn.steps, 10)
}
