package sessionfile

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

// Gemini CLI writes a heading, and then a message again, whole, whenever it
// gains counts, tool calls or results. Older versions rewrite one document that
// lists the messages. What a user rewinds was still paid for, and stays.

var geminiFormat = format{
	name: "Gemini CLI", agent: "gemini-cli",
	matches: func(record object, _ string) bool {
		return record.has("sessionId") && !record.has("type") && (record.has("projectHash") || record.has("startTime")) ||
			record.word("type") == "gemini" && record.has("id")
	},
	start: func(r *Reader) func(object) { return (&gemini{thread: &thread{Reader: r}}).read },
}

type gemini struct {
	*thread
	// replies are the latest, which may be written again.
	replies []*geminiReply
}

type geminiReply struct {
	*step
	// state is a hash of the message as it was last read, and tools are the steps of its calls.
	state uint64
	tools []*step
}

func (g *gemini) read(record object) {
	switch {
	case record.has("id") && record.has("type"):
		g.readMessage(record)
	case record.has("sessionId"):
		g.readHeading(record)
		g.readMessages(record.get("messages"))
	case record.has("$set"):
		g.readMessages(record.in("$set").get("messages"))
	case record.has("$rewindTo"):
		// That is all that a failed request leaves.
		if g.turn != nil && g.turn.head.id == dialect.Hash("turn", g.idOf(record.get("$rewindTo"))) {
			g.turn.show()
		}
		g.unsent = nil
	case record.has("$patch"): // It restates or trims the history for later calls.
	default:
		g.passOver(record.word("type"))
	}
}

var isHash = regexp.MustCompile(`^[0-9a-f]{64}$`).MatchString

func (g *gemini) readHeading(heading object) {
	g.session = heading.text("sessionId")
	g.date(heading.get("startTime"))
	// The file names neither its project nor its parent, but it lies in PROJECT/chats or PROJECT/chats/PARENT.
	folders := folderNames(g.path)
	g.project = heading.text("projectHash")
	if i := slices.Index(folders[:2], "chats"); i >= 0 {
		g.project = cmp.Or(folders[i+1], g.project)
	}
	if isHash(g.project) {
		g.project = g.project[:12]
	}
	if heading.word("kind") == "subagent" && folders[1] == "chats" {
		g.within, g.name = folders[0], "sub-agent"
	}
}

func (g *gemini) readMessages(messages value) {
	for message := range messages.items() {
		g.readMessage(message.object())
	}
}

// idOf keeps apart the ids of different sessions, unless they are unique as they are.
func (g *gemini) idOf(id value) string {
	if isUUID(id.word()) {
		return id.text()
	}
	return g.session + "/" + id.shown()
}

func (g *gemini) readMessage(message object) {
	id := g.idOf(cmp.Or(message.get("id"), message.get("timestamp")))
	isNew := g.isNew(dialect.Hash(id))
	if isNew {
		g.date(message.get("timestamp"))
	}
	switch kind := message.word("type"); {
	case kind == "gemini":
		g.readReply(id, message, isNew)
	case !isNew || kind == "warning":
	case kind == "user":
		g.readUser(id, message)
	case kind == "info" || kind == "error":
		g.readNotice(id, flatten(message.get("content")).text())
	default:
		g.passOver(kind)
	}
}

// geminiContext is a message that the client wrote in the user's name.
var geminiContext = regexp.MustCompile(`^\s*(?:<(?:session_context|hook_context|state_snapshot)>|System: |Please continue\.$)`)

// readUser begins a turn that is given only once something follows: the client also restates old prompts when it compresses the history.
func (g *gemini) readUser(id string, message object) {
	content := message.get("content")
	for item := range content.items() {
		if item.object().has("functionResponse") {
			return // The tool's call has it too.
		}
	}
	prompt := cmp.Or(flatten(message.get("displayContent")).text(), flatten(content).text())
	if !geminiContext.MatchString(prompt) {
		g.begin(id, prompt)
	}
	g.say("user", content)
}

func (g *gemini) readNotice(id, text string) {
	switch {
	case g.turn == nil:
	case strings.HasPrefix(text, "[API Error"):
		g.fail(id, "", "", text)
		g.finish("", "", "")
	case text == "Request cancelled.":
		g.turn.show()
		g.finish(model.StatusStopped, "", "")
	}
}

func (g *gemini) readReply(id string, message object, isNew bool) {
	content, tokens := message.get("content"), message.in("tokens")
	if !message.get("model").present() && tokens == nil && !message.has("toolCalls") && content.isList() {
		g.unsent = nil
		return // The client wrote it, to restate or to close the history.
	}
	reply := g.replyOf(id, isNew)
	state := dialect.Hash(string(content), string(message.get("tokens")), string(message.get("toolCalls")))
	if reply == nil || reply.state == state {
		return
	}
	reply.state, reply.name, reply.parts, reply.asks = state, cmp.Or(message.text("model"), reply.name), nil, 0
	if tokens != nil {
		thoughts := tokens.get("thoughts").count()
		reply.bill = bill{
			counted: true, input: tokens.get("input").count() + tokens.get("tool").count(), cacheRead: tokens.get("cached").count(),
			output: tokens.get("output").count() + thoughts, reasoning: thoughts, gapped: tokens.lacksCount("input", "output"),
		}
	}
	for item := range message.get("thoughts").items() {
		thought := item.object()
		reply.parts.addText("reasoning", quote(strings.TrimSpace(thought.text("subject")+"\n"+thought.text("description"))))
	}
	for item := range content.items() {
		if !item.object().get("thought").isTrue() {
			reply.parts.addContent(item)
		}
	}
	for call := range message.get("toolCalls").items() {
		g.readTool(id, reply, call.object())
	}
	reply.change()
	if reply.asks == 0 && reply.step == g.reply {
		g.finish("", reply.said(), "")
	}
}

// replyOf gives nil for the repeat of a message that is long over.
func (g *gemini) replyOf(id string, isNew bool) *geminiReply {
	key := dialect.Hash(string(model.KindLLM), id)
	if i := slices.IndexFunc(g.replies, func(r *geminiReply) bool { return r.id == key }); i >= 0 {
		return g.replies[i]
	}
	if !isNew {
		return nil
	}
	reply := &geminiReply{step: g.call(id, "")}
	g.since = g.now
	g.replies = append(slices.Delete(g.replies, 0, max(0, len(g.replies)-maxOpenReplies)), reply)
	return reply
}

// readTool reads a reply's next call, which an earlier form of the reply may have had too.
func (g *gemini) readTool(replyID string, reply *geminiReply, call object) {
	id, name := call.text("id"), call.text("name")
	if reply.asks == len(reply.tools) {
		tool := g.ask(reply.step, id, name, call.get("args"))
		// Its id is unique only within a reply.
		tool.id, tool.start, tool.end = dialect.Hash(replyID, strconv.Itoa(reply.asks)), reply.end, reply.end
		reply.tools = append(reply.tools, tool)
	} else {
		reply.noteAsk(id, name, call.get("args"))
	}
	tool := reply.tools[reply.asks-1]
	if name == "invoke_agent" || call.has("agentId") {
		tool.delegate = cmp.Or(call.text("agentId"), attr.AnyAgent)
	}
	status := geminiStatuses[call.word("status")]
	if status == "" || tool.status != model.StatusRunning {
		return
	}
	g.date(call.get("timestamp"))
	result := geminiResult(id, call.get("result"))
	if status == model.StatusStopped && strings.Contains(string(result), "User de") {
		status = model.StatusRejected
	}
	g.answer(tool, cmp.Or(result, flatten(call.get("resultDisplay"))), status)
}

var geminiStatuses = map[string]model.Status{"success": model.StatusSuccess, "error": model.StatusError, "cancelled": model.StatusStopped}

// geminiResult finds a call's own response among those of its batch.
func geminiResult(id string, result value) value {
	for item := range result.items() {
		if answer := item.object().in("functionResponse"); answer != nil && cmp.Or(answer.text("id"), id) == id {
			response := answer.in("response")
			return cmp.Or(response.get("output"), response.get("error"), answer.get("response"))
		}
	}
	return flatten(result)
}
