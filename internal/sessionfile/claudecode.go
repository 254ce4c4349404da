package sessionfile

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

// Claude Code writes a record for each message, and for each block of a reply.
// A sub-agent's are in a file of their own or, in version 1, among the others.
// A fork repeats the records of its original under the same uuids, but with
// another session id, and in some versions other prompt ids or times.

var claudeFormat = format{
	name: "Claude Code", agent: "claude-code",
	matches: func(record object, name string) bool {
		kind, session := record.word("type"), record.word("sessionId")
		switch {
		case record.has("parentUuid"):
			return record.has("isSidechain") || record.has("uuid")
		case kind == "user" || kind == "assistant":
			return record.get("message").isObject() && !record.has("session_id") && (session != "" || record.has("uuid") || record.has("requestId"))
		case claudeNotes[kind]:
			return session != "" || record.has("leafUuid") || record.has("messageId") || record.has("agentId")
		}
		return kind != "" && session+".jsonl" == name
	},
	start: func(r *Reader) func(object) {
		c := &claude{Reader: r, main: &thread{Reader: r}, agents: map[string]*thread{}}
		return c.read
	},
}

// claudeNotes are the kinds of record that keep the client's own state, or repeat what others say.
var claudeNotes = setOf(`agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route api-request-shape
	atis-latch attribution-snapshot bridge-session content-replacement cost-state custom-title file-history-snapshot fork-context-ref
	frame-link isolation-latch last-prompt marble-origami-commit marble-origami-reset marble-origami-snapshot mode permission-mode
	pr-link progress queue-operation relocated speculation-accept summary tag tools-used worktree-state`)

type claude struct {
	*Reader
	main *thread
	// agents holds the sub-agents by their ids or, where they have none, by those of their records.
	agents map[string]*thread
	// replies are the latest, whose blocks may come between other records.
	replies []*step
	// opened is the first time in the file. A turn from before it was copied in.
	opened int64
	// model is the one last named, for the records that name none.
	model string
	// compacted is a compaction whose command is yet to be written.
	compacted func(*thread)
}

func (c *claude) read(record object) {
	c.opened = cmp.Or(c.opened, record.get("timestamp").time())
	var read func(*thread, object, string)
	switch kind := record.word("type"); kind {
	case "user":
		read = c.readUser
	case "assistant":
		read = c.readReply
	case "system":
		read = c.readSystem
	case "attachment":
		read = c.readAttachment
	default:
		if !claudeNotes[kind] {
			c.passOver(kind)
		}
		return
	}
	id := cmp.Or(record.in("forkedFrom").text("messageUuid"), record.text("uuid"))
	if id == "" {
		id = strconv.FormatUint(dialect.Hash(record.word("timestamp"), string(record.get("message"))), 16)
	} else if !c.isNew(dialect.Hash(id)) && record.word("type") != "assistant" {
		return
	}
	c.date(record.get("timestamp"))
	if c.directory == "" {
		c.workIn(record.text("cwd")) // Later records follow the shell into other folders.
	}
	c.branch, c.version = cmp.Or(record.text("gitBranch"), c.branch), cmp.Or(record.text("version"), c.version)
	read(c.threadOf(record, id), record, id)
}

func (c *claude) threadOf(record object, id string) *thread {
	session := cmp.Or(record.in("forkedFrom").text("sessionId"), record.text("sessionId"), c.main.session, strings.TrimSuffix(filepath.Base(c.path), ".jsonl"))
	if !record.get("isSidechain").isTrue() {
		c.main.session = session
		return c.main
	}
	agent := record.text("agentId")
	t := c.agents[cmp.Or(agent, record.text("parentUuid"))]
	if t == nil {
		if folders := folderNames(c.path); folders[0] == "subagents" && session == "agent-"+agent {
			session = folders[1]
		}
		t = &thread{Reader: c.Reader, session: cmp.Or(agent, id), within: session, name: "sub-agent", reportedWithin: true}
		if agent == "" {
			t.reportedWithin = false // In version 1, the parent waits for it.
			c.findDelegator(t, flatten(record.in("message").get("content")).text())
		}
	}
	c.agents[cmp.Or(agent, id)] = t
	t.name = cmp.Or(record.text("attributionAgent"), t.name)
	return t
}

// findDelegator links a sub-agent that has no id to the tool call that gave it its task.
func (c *claude) findDelegator(t *thread, task string) {
	for _, tool := range c.main.waiting {
		if arguments := value(tool.input).object(); tool.delegate == attr.AnyAgent && arguments.text("prompt") == task {
			tool.delegate, t.name = t.session, cmp.Or(arguments.text("subagent_type"), t.name)
			tool.change()
			return
		}
	}
}

var (
	claudeCommand   = regexp.MustCompile(`<command-name>([^<]*)</command-name>`)
	claudeArguments = regexp.MustCompile(`(?s)<command-args>(.*?)</command-args>`)
	// claudeEcho is what a command that the user ran has printed.
	claudeEcho = regexp.MustCompile(`^<(?:local-command|bash)-(?:stdout|stderr|caveat)>`)
	// claudeLocal is something typed that need not be meant for the model.
	claudeLocal = regexp.MustCompile(`^<(?:command-name|command-message|bash-input|user-memory-input)>`)
)

func (c *claude) readUser(t *thread, record object, id string) {
	content := record.in("message").get("content")
	if c.readResults(t, record, content) {
		return
	}
	text := flatten(content).text()
	switch {
	case t.session == claudeSideCalls:
		return
	case strings.HasPrefix(text, "[Request interrupted by user"):
		t.finish(model.StatusStopped, "", "")
	case record.get("isMeta").isTrue() && !record.has("turnPromptId") && (t.turn != nil || t == c.main):
	case record.get("isCompactSummary").isTrue() || claudeEcho.MatchString(text):
	default:
		c.beginTurn(t, record, id, text)
	}
	t.say("user", content)
}

func (c *claude) beginTurn(t *thread, record object, id, prompt string) {
	local := claudeLocal.MatchString(prompt)
	if name := claudeCommand.FindStringSubmatch(prompt); local && name != nil {
		arguments := claudeArguments.FindStringSubmatch(prompt)
		prompt = strings.TrimSpace(name[1] + " " + strings.Join(arguments[min(1, len(arguments)):], ""))
	}
	// Version 2.0 warms its sub-agents up when it starts, which is in no turn.
	warmup := t.within != "" && prompt == "Warmup"
	if warmup {
		t.session, t.within, t.reportedWithin = t.within, "", false
	}
	turn := t.begin(id, prompt)
	turn.aside = warmup
	turn.copied = t == c.main && (c.now < c.opened || record.has("forkedFrom") || record.has("turnPromptId") && record.get("turnPromptId") != record.get("promptId"))
	if !local {
		turn.show()
	}
	if c.compacted != nil && strings.HasPrefix(prompt, "/compact") {
		c.compacted(t)
	}
	c.compacted = nil
}

// readResults reports whether the message is that of tools, and not of the user.
func (c *claude) readResults(t *thread, record object, content value) (found bool) {
	var rest list
	for item := range content.items() {
		block := item.object()
		if block.word("type") != "tool_result" {
			if found {
				rest.addContent(item)
			}
			continue
		}
		found = true
		tool := t.running(block.text("tool_use_id"))
		if tool == nil {
			continue
		}
		if tool.delegate != "" {
			details := record.in("toolUseResult")
			tool.delegate = cmp.Or(details.text("agentId"), tool.delegate)
		}
		result, status := flatten(block.get("content")), model.StatusSuccess
		if block.get("is_error").isTrue() {
			status = claudeFailure(record, result.word())
		}
		t.answer(tool, result, status)
	}
	if len(rest) > 0 {
		t.send("user", rest)
	}
	return found
}

var claudeDenial = regexp.MustCompile(`^(?:Claude requested permissions? to |Permission (?:to use|for this) .* (?:has been|was) denied)`)

// claudeFailure tells a call that was not let run from one that failed.
func claudeFailure(record object, result string) model.Status {
	denial, decision := record.word("toolDenialKind"), record.in("permissionDecision")
	switch {
	case denial == "interrupted" || denial == "cancelled" || strings.Contains(result[:min(len(result), 100)], "[Request interrupted by user"):
		return model.StatusStopped
	case strings.HasPrefix(result, "The user doesn't want to ") || decision.word("decision") == "reject" && dialect.ByPerson(decision.word("source")):
		return model.StatusRejected
	case denial != "" || claudeDenial.MatchString(result):
		return model.StatusDenied
	case strings.HasPrefix(result, "<tool_use_error>InputValidationError"):
		return model.StatusInvalidArgs
	}
	return model.StatusError
}

func (c *claude) readSystem(t *thread, record object, id string) {
	switch record.word("subtype") {
	case "api_error":
		failure := record.in("error")
		cause := failure.in("error").in("error")
		t.fail(id, c.model, failure.get("status").shown(), cmp.Or(failure.text("formatted"), cause.text("message"), failure.text("message")))
	case "compact_boundary":
		const millisecond = 1e6
		at, sizes := c.now, slices.Clone(record.in("compactMetadata"))
		compact := func(t *thread) {
			c.now = at
			t.compact(id, sizes.get("preTokens").shown(), sizes.get("postTokens").shown(), sizes.get("durationMs").count()*millisecond)
		}
		if sizes.word("trigger") == "manual" {
			c.compacted = compact
		} else {
			compact(t)
		}
	}
}

func (c *claude) readAttachment(t *thread, record object, id string) {
	switch attachment := record.in("attachment"); attachment.word("type") {
	case "queued_command":
		t.say("user", attachment.get("prompt"))
	case "model":
		c.model = cmp.Or(attachment.in("identity").text("modelId"), c.model)
	case "model_call":
		c.readSideCall(t, attachment, id)
	}
}
