package tokenuse

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/history"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/trait"
)

// block is a piece of a prompt that is all of one Part. Blocks are shared, and never changed.
type block struct {
	part Part
	// tool is the one that is defined, called or answering, and callID pairs a call with its result.
	tool, callID string
	tokens       float64
	hash         uint64
	// byModel marks the model's own turns.
	byModel bool
	// text is kept for the system prompt alone, to show what changed in it.
	text string
}

// blocksOf spares reading a message again each time that it is resent.
var blocksOf = history.New(history.DefaultBytes/2, func(message string) ([]*block, int) {
	const blockBytes = 128
	blocks := readMessage(gjson.Parse(message))
	return blocks, len(blocks) * blockBytes
})

// readPrompt gives what a step sent to its model, in the order in which caches read it, or nil if its input is not on record.
func readPrompt(s *model.Step) (blocks []*block) {
	if s.Input == "" && s.System == "" {
		return nil
	}
	definitions := trait.Tools(s)
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		if text := gjson.Get(definitions[name], "@ugly").Raw; text != "" {
			blocks = append(blocks, &block{part: Definitions, tool: strings.Clone(name), tokens: estimate(text), hash: xxhash.Sum64String(text)})
		}
	}
	var conversation []*block
	if input := string(s.Input); strings.HasPrefix(input, "[") && gjson.Get(input, "0.parts").Exists() {
		blocksOf.Items(input, func(_, _ int, message []*block) { conversation = append(conversation, message...) })
	} else if input != "" {
		conversation = []*block{textBlock(History, s.Input.Text())}
	}
	// Some clients report the system prompt both apart and as the first message.
	if s.System != "" && (len(conversation) == 0 || conversation[0].part != System) {
		blocks = append(blocks, textBlock(System, strings.Clone(trait.Prompt(s))))
	}
	// Definitions that are reported among the messages were sent ahead of them.
	isDefinition := func(b *block) bool { return b.part == Definitions }
	listed := slices.DeleteFunc(slices.Clone(conversation), func(b *block) bool { return !isDefinition(b) })
	return slices.Concat(listed, blocks, slices.DeleteFunc(conversation, isDefinition))
}

func textBlock(part Part, text string) *block {
	b := &block{part: part, tokens: perMessage + estimate(text), hash: xxhash.Sum64String(text)}
	if part == System {
		b.text = text
	}
	return b
}

func readMessage(message gjson.Result) (blocks []*block) {
	role := message.Get("role").Str
	for _, part := range message.Get("parts").Array() {
		b := readPart(role, part)
		b.byModel = role == "assistant" || role == "model" || role == "tool-call"
		blocks = append(blocks, b)
	}
	if len(blocks) == 0 && role == "assistant" {
		return []*block{{part: History, byModel: true}}
	}
	return blocks
}

func readPart(role string, part gjson.Result) *block {
	b := &block{part: History, tool: strings.Clone(part.Get("name").Str), callID: strings.Clone(part.Get("id").Str)}
	text := part.Get("content").String()
	switch partType := part.Get("type").Str; {
	case partType == "tool_call":
		text = b.tool + " " + part.Get("arguments").String()
	case partType == "tool_call_response":
		b.part, text = Results, cmp.Or(part.Get("response").String(), part.Get("result").String())
	case partType != "text" && partType != "reasoning":
		// An image's or a file's tokens have nothing to do with its bytes.
		return &block{part: History, hash: xxhash.Sum64String(part.Raw)}
	case role == "system" || role == "developer":
		return textBlock(System, text)
	case role == "tool" || role == "function" || role == "tool-response":
		b.part = Results
	}
	// Langfuse's LangChain handler lists the tools on offer as if they were results.
	if defined := definedTool(text); b.part == Results && b.callID == "" && defined != "" {
		b.part, b.tool = Definitions, defined
	}
	// Two calls of a tool that give the same result are two results.
	b.tokens, b.hash = perMessage+estimate(text), xxhash.Sum64String(text)^xxhash.Sum64String(b.callID)
	return b
}

// definedTool gives the name of the tool that a text defines, if it does.
func definedTool(text string) string {
	if !strings.HasPrefix(text, "{") {
		return ""
	}
	definition := gjson.Parse(text)
	if definition.Get("input_schema").IsObject() {
		return definition.Get("name").Str
	}
	if definition.Get("function.parameters").IsObject() {
		return definition.Get("function.name").Str
	}
	return ""
}

// sharedStart counts the blocks that two prompts begin with alike.
func sharedStart(a, b []*block) (n int) {
	for n < len(a) && n < len(b) && a[n].hash == b[n].hash && a[n].part == b[n].part {
		n++
	}
	return n
}

func tokensIn(blocks []*block) (tokens float64) {
	for _, b := range blocks {
		tokens += b.tokens
	}
	return tokens
}
