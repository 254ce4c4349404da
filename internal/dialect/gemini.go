package dialect

import (
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// Gemini CLI puts each model call and each batch of tools in a trace of its
// own. Its spans join the turns that its log events open, and add content to them.

const geminiScope = "gemini-cli"

var geminiInput, geminiOutput = own("gemini_cli.input"), own("gemini_cli.output")

var geminiCLI = dialect{
	inputs: []field{geminiInput}, outputs: []field{geminiOutput},
	matches: func(r *Reader) bool { return r.scope == geminiScope && r.has(fOperation) },
	read:    readGemini,
}

func readGemini(r *Reader) {
	// Unless its traces are turned on, a span has no counts or content, and so nothing to add to the log events.
	if !r.has(fInputTokens) && !r.has(fTool) && !r.has(fInMessages) && !r.has(geminiInput) && !r.labelled {
		r.plain = true
		return
	}
	operation := r.text(fOperation)
	if operation == "user_prompt" {
		r.joinTurn(attr.TurnEcho)
	} else {
		r.joinTurn(attr.TurnMember)
	}
	if operation == "llm_call" {
		r.classify(model.KindLLM)
		r.offer(fCallKey, GeminiCallKey(r.value(fInputTokens)))
		return
	}
	// On its other spans the message attributes hold no messages.
	in, out := r.setAside(fInMessages, geminiInput), r.setAside(fOutMessages, geminiOutput)
	switch operation {
	case "tool_call":
		r.classify(model.KindTool)
		r.offer(fCallKey, r.text(fTool))
		r.offer(fArguments, parse(in).Get("args").Raw)
		outcome := parse(out)
		reply := outcome.Get("response.responseParts.0.functionResponse.response")
		r.offer(fResult, content(pick(reply, "output", "error", "@this")))
		if outcome.Get("status").Str == "error" {
			r.fail(reply.Get("error").Str)
		}
	case "user_prompt", "agent_call":
		r.classify(model.KindAgent)
		if text := parse(in).Get("0.text"); text.Exists() {
			in = text.Str
		}
		r.offer(fInput, in)
		r.offer(fOutput, out)
	default:
		r.classify(model.KindOther)
		r.noise = true
	}
}

// setAside moves an attribute that misuses one of our names, and gives its text.
func (r *Reader) setAside(f, to field) string {
	if r.labelled {
		return ""
	}
	if r.has(to) || !r.ours(f) {
		return r.text(to)
	}
	text := r.text(f)
	r.drop(f)
	r.attrs.PutStr(to.name(), text)
	r.sent &^= setOf(f)
	r.vacated |= setOf(f)
	return text
}

// GeminiCallKey pairs a model call's span with its log event, which share no
// id, by the size of the prompt. Failed calls have none, and pair by time alone.
func GeminiCallKey(inputTokens pcommon.Value) string { return "input=" + inputTokens.AsString() }

// GeminiReply reads a response, or the chunks of a streamed one, into
// attr.OutputMessages and attr.ResponseID.
func GeminiReply(document string) (messages, id string) {
	m := message{role: "assistant"}
	var text []byte
	flush := func() {
		m.text("text", string(text))
		text = text[:0]
	}
	for _, chunk := range parse(document).Array() {
		if chunkID := chunk.Get("responseId").Str; chunkID != "" {
			id = chunkID
		}
		for _, part := range chunk.Get("candidates.0.content.parts").Array() {
			if piece := part.Get("text"); piece.Type == gjson.String && !part.Get("thought").Bool() {
				text = append(text, piece.Str...)
				continue
			}
			flush()
			m.anyPart(part)
		}
	}
	flush()
	if len(m.parts) == 0 {
		return "", id
	}
	return encode(m), id
}
