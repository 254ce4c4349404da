package dialect

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// arrangeContent moves a step's input and output to the fields that suit its
// kind, and takes off the wrappers that frameworks put around them.
func (r *Reader) arrangeContent() {
	r.arrangeMessages(fInMessages, "user")
	r.arrangeMessages(fOutMessages, "assistant")
	in, out := r.pending(fInput, fInMessages, fArguments), r.pending(fOutput, fOutMessages, fResult)
	switch {
	case r.noise:
		// Plumbing repeats its parent's state, and its own attributes still show that.
	case r.kind == model.KindTool:
		r.offer(fArguments, unwrap(in))
		r.offer(fResult, r.toolResult(out))
	default:
		r.arrangeInput(in)
		r.arrangeOutput(out)
	}
}

// pending takes f for arranging, unless the step's input or output is settled.
func (r *Reader) pending(f field, better ...field) string {
	if r.ours(f) {
		return ""
	}
	text := r.text(f)
	r.drop(f)
	if slices.ContainsFunc(better, r.has) {
		return ""
	}
	return text
}

func (r *Reader) arrangeMessages(f field, role string) {
	if !r.has(f) {
		if len(r.flat) > 0 {
			r.setMessages(f, r.flatMessages(f, role))
		}
		return
	}
	text := r.text(f)
	// LiteLLM leaves a reply's tool calls out of its messages, and lists them apart.
	lacksCalls := f == fOutMessages && len(r.flat) > 0 && !r.labelled && !askPart.MatchString(text)
	if !r.recheck && !lacksCalls && inOurForm(text) {
		return
	}
	list := parseMessages(parse(text))
	if lacksCalls && len(list) > 0 {
		for _, m := range r.flatMessages(f, role) {
			if bytes.HasPrefix(m.parts, []byte(`{"type":"tool_call"`)) {
				list[0].parts = append(comma(list[0].parts), m.parts...)
			}
		}
	}
	r.replace(f, encode(list...))
}

var askPart = regexp.MustCompile(`"type": ?"tool_call"`)

func (r *Reader) setMessages(f field, list []message) {
	r.offer(f, encode(list...))
	if f == fOutMessages && len(list) > 0 && !r.has(fFinish) {
		r.offer(fFinish, list[0].finish)
	}
}

// unwrap takes off the {"args", "kwargs"} of a decorated function, and the quotes of a JSON string.
func unwrap(text string) string {
	// The search is for the keys' rarer ends, since JSON is full of quotes.
	if !strings.HasPrefix(text, `"`) && !strings.Contains(text, `kwargs"`) && !strings.Contains(text, `_str"`) {
		return text
	}
	doc := parse(text)
	if !doc.Exists() {
		return text
	}
	args, kwargs := doc.Get("args"), doc.Get("kwargs")
	switch {
	case args.IsArray() && kwargs.IsObject():
		_, only := sole(args)
		if args.Get("#").Int() == 0 {
			doc = kwargs
		} else if len(kwargs.Map()) == 0 && only.Exists() {
			doc = only
		}
	case doc.Get("tags").Exists() && doc.Get("metadata").Exists():
		// OpenLLMetry's LangChain callback lists its own arguments too.
		if inputs := pick(doc, "inputs", "input_str"); inputs.Exists() {
			doc = inputs
		}
	case kwargs.IsObject() && !doc.Get("lc").Exists():
		if outputs := pick(doc, "outputs", "output"); outputs.Exists() {
			doc = outputs
		}
	}
	return content(doc)
}

// toolResult takes a result out of LangChain's ToolMessage, which also says whether the tool failed.
func (r *Reader) toolResult(text string) string {
	text = unwrap(text)
	if !strings.Contains(text, `"tool_call_id"`) {
		return text
	}
	doc := parse(text)
	if key, only := sole(doc); key == "output" {
		doc = only
	}
	if inner := pick(doc, "kwargs", "data"); inner.Get("tool_call_id").Exists() {
		doc = inner
	}
	if !doc.Get("tool_call_id").Exists() || !doc.Get("content").Exists() {
		return text
	}
	r.offer(fToolCallID, doc.Get("tool_call_id").Str)
	if doc.Get("status").Str == "error" {
		r.offer(fStatus, string(model.StatusError))
	}
	return content(doc.Get("content"))
}

// conversation finds the messages in a request, a reply or a graph's state. A
// node's state that holds more than messages is left whole.
func (r *Reader) conversation(doc gjson.Result) []message {
	if !doc.IsObject() {
		return parseMessages(doc)
	}
	var lists [len(conversationPaths)]gjson.Result
	members := 0
	doc.ForEach(func(key, value gjson.Result) bool {
		members++
		for i, path := range conversationPaths {
			if path.member == key.Str && value.Type == gjson.JSON {
				lists[i] = value
			}
		}
		return true
	})
	if r.inner && members != 1 {
		return nil
	}
	for i, list := range lists {
		if within := conversationPaths[i].within; list.Exists() && within != "" {
			list = list.Get(within)
		}
		if messages := parseMessages(list); messages != nil {
			return messages
		}
	}
	return parseMessages(doc)
}

// conversationPaths are where the requests and replies of providers and frameworks keep their messages, the likeliest first.
var conversationPaths = [...]struct{ member, within string }{
	{"messages", ""}, {"contents", ""}, {"input", ""}, {"prompt", ""}, {"choices", "#.message"}, {"output", ""}, {"message", ""},
	{"state", "messages"}, {"generations", "0.#.message"}, {"candidates", "#.content"}, {"candidates", "#.message"},
}

// prompt takes the text out of an object that holds nothing else.
func prompt(text string, doc gjson.Result, keys ...string) string {
	if key, only := sole(doc); only.Type == gjson.String && only.Str != "" && slices.Contains(keys, key) {
		return only.Str
	}
	return text
}

func (r *Reader) arrangeInput(text string) {
	if text == "" {
		// With no input on record, a graph that follows an interrupt in its thread is taken to resume it.
		if !r.inner && r.kind != model.KindLLM && r.span.Name() == "LangGraph" && !r.has(fInMessages) && !r.has(fInput) {
			r.offer(fTurn, attr.TurnResume)
		}
		return
	}
	text = unwrap(text)
	doc := parse(text)
	if messages := r.conversation(doc); messages != nil {
		r.setMessages(fInMessages, messages)
		return
	}
	text = prompt(text, doc, "input", "prompt", "query", "question", "message", "messages", "text")
	r.offer(fInput, text)
	if !r.inner && r.kind != model.KindLLM && resumes(text, doc) {
		r.offer(fTurn, attr.TurnResume)
	}
}

func (r *Reader) arrangeOutput(text string) {
	if text == "" {
		return
	}
	text = unwrap(text)
	doc := r.reply
	if doc.Raw != text {
		doc = parse(text)
	}
	if r.kind != model.KindLLM && !r.inner && doc.Get("__interrupt__.0").Exists() {
		r.offer(fStatus, string(model.StatusInterrupted))
	}
	messages := r.conversation(doc)
	if messages == nil && r.kind == model.KindLLM && doc.Get("tool_calls").IsArray() {
		// A reply that was put together from a stream may lack its role.
		m, _ := parseMessage(doc)
		m.role = "assistant"
		messages = []message{m}
	}
	if messages == nil {
		r.offer(fOutput, prompt(text, doc, "output", "answer", "result", "text"))
		return
	}
	if r.kind != model.KindLLM {
		// A graph's state holds the whole history, of which the end is new.
		start := len(messages) - 1
		for start > 0 && messages[start-1].role == messages[start].role {
			start--
		}
		messages = messages[start:]
	}
	r.setMessages(fOutMessages, messages)
}

// resumes recognises LangGraph's Command(resume=...), as Python prints it or as JSON.
func resumes(text string, doc gjson.Result) bool {
	if strings.HasPrefix(text, "Command(") {
		return strings.Contains(text, "resume=")
	}
	if key, only := sole(doc); key == "input" {
		doc = only
	}
	return pick(doc, "resume").Exists() && (doc.Get("lg_name").Exists() || doc.Get("goto").Exists())
}
