package diagnose

import (
	"regexp"
	"strings"
	"sync"

	"github.com/agentcol/agentcol/internal/diagnose/content"
)

// cause is a common reason for failure, known by its error text.
type cause struct {
	pattern func() *regexp.Regexp
	// In why and fix, {peer} is the party that answered: a provider or a tool's backend.
	why, fix string
	// external marks a cause that no earlier step of the run can have brought about.
	external bool
}

// matching compiles on first use, so that an idle collector pays nothing.
func matching(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(alternatives, "|")) })
}

// httpStatus matches a status code only where it reads as one, not as a line or order number.
func httpStatus(codes string) string {
	return `(?:^|\(|(?:status|code|http|error|returned|exception)[\W_]{0,4})(?:` + codes + `)(?:$|[^\w.]|\.(?:$|\s))`
}

var (
	runLimit = &cause{
		pattern: matching(`runlimit`, `recursion ?limit`, `graphrecursion`, `max(?:imum)?[ _]?(?:number of )?(?:turns|iterations|steps)`, `(?:call|step|turn|iteration) limit`, `\b(?:usage)?limit(?:error|exceeded)`,
			`budget ?(?:was )?exceeded`, `(?:over|exceeded) (?:\w+ )?budget`),
		why: "The run reached a limit set on it before it had finished.",
		fix: "If the steps were all needed, raise the limit. If not, tell the agent when to stop and answer with what it has.",
	}
	contextOverflow = &cause{
		pattern: matching(`context[ _]?(?:length|window)`, `prompt is too long`, `input (?:is )?too long`, `too many (?:input )?tokens`, `exceeds the maximum number of tokens`),
		why:     "The prompt grew past the model's context window.",
		fix:     "Cut or summarise large tool results and old messages before they reach the prompt, or use a model with a larger window.",
	}
	badArguments = &cause{
		pattern: matching(`(?:invalid|missing|unexpected|required|unknown|malformed)[ _](?:\w+ ){0,2}(?:arg(?:ument)?|param(?:eter)?)s?\b`, `(?:parameter|argument|input|schema) validation`, `validation ?error`,
			`required property`, `field required`, `arguments.{0,80}not valid json`, `invalid ?tool ?(?:input|arg)`, `did not match expected schema`),
		why: "The model called the tool with arguments that do not fit its schema.",
		fix: "Describe each parameter in the tool's schema, with an example, and turn on strict tool calling if the provider has it. Pass the validation error back so that the model can correct itself.",
	}
	badOutput = &cause{
		pattern: matching(`jsondecodeerror`, `outputpars`, `unterminated string`, `unexpected end of (?:json|input)`, `(?:invalid|not valid) json`, `(?:failed to|could not) parse`),
		why:     "Text that had to be well-formed could not be parsed.",
		fix:     "If a model wrote it, ask for structured output and retry once with the parser's error. Otherwise check what the source returned.",
	}
	notFound = &cause{
		pattern: matching(httpStatus("404"), `not ?found`, `\bno such\b`, `\benoent\b`, `does(?: not|n't) exist`, `\bno \w+ (?:\w+ )?found`, `(?:could not|couldn't|cannot) (?:be found|find)`),
		why:     "The step asked for something that does not exist. The name or path may have been guessed.",
		fix:     "Check where the name in the step's input came from, and have the agent list or search before it opens.",
	}
	refused = &cause{
		pattern: matching(`can(?:not|'t) be\b`, `\bnot (?:allowed|eligible|enough|valid|supported)`, `insufficient`, `\balready\b`, `\b(?:should|must) (?:not )?(?:be|match|have)\b`,
			`does not (?:match|add up)`, `\binvalid\b`, `\bdeclined\b`, `\bexpired\b`, `out of stock`, `sold out`),
		why: "The tool refused the request, which breaks one of its rules.",
		fix: "State that rule in the tool's description or the prompt, so that the agent checks it first, and have it tell the user when it cannot be met.",
	}
	exitStatus = &cause{
		pattern: matching(`exit(?:ed)?[ _]?(?:with )?(?:code|status)`, `returncode`, `non-?zero exit`),
		why:     "The command that the tool ran exited with an error.",
		fix:     "Run the command by hand in the agent's working directory, and correct the command or what it depends on.",
	}
)

// causes is in order of precedence: a 429 for an empty account is not a rate limit.
var causes = []*cause{
	contextOverflow,
	{
		pattern:  matching(`insufficient[ _](?:quota|balance|credits?)`, `exceeded your current quota`, `credit balance`, httpStatus("402")),
		why:      "The account with {peer} is out of credit or quota.",
		fix:      "Add credit or raise the account's spending limit. Retrying will not help until then.",
		external: true,
	},
	{
		pattern:  matching(httpStatus("401"), `unauthori[sz]ed`, `unauthenticated`, `authentication[ _]?(?:error|failed)`, `(?:invalid|incorrect|missing|expired)[ _](?:x-)?api[ _-]?key`, `api key not valid`),
		why:      "The credentials were rejected by {peer}: the key or token is missing, wrong or expired.",
		fix:      "Give the agent's process a valid key for {peer}, and check that it belongs to the endpoint in use. Retrying will not help.",
		external: true,
	},
	{
		pattern:  matching(httpStatus("429"), `rate[ _-]?limit`, `too many requests`, `resource[ _]?exhausted`, `throttl`),
		why:      "Requests went over the rate limit of {peer}.",
		fix:      "Retry with backoff, honouring Retry-After, and send fewer requests at once or raise the limit.",
		external: true,
	},
	runLimit,
	{
		pattern: matching(`content[ _]?(?:filter|policy|management policy)`, `safety (?:system|filter|settings)`),
		why:     "A content filter of {peer} refused the request.",
		fix:     "Find the text in this step's input that trips the filter, and handle a refusal as an answer, not a crash.",
	},
	{
		pattern:  matching(`model[ _]not[ _]found`, `model.{0,60}(?:does not exist|not found|deprecated)`),
		why:      "The provider has no such model, or this key may not use it.",
		fix:      "Check the model's name against the provider's current list, and the base URL.",
		external: true,
	},
	{
		pattern: matching(`(?:unknown|no such) ?(?:tool|function)`, `tool \S+ (?:not found|does not exist|is not (?:available|registered))`, `not a valid tool`),
		why:     "The model called a tool that the agent does not have.",
		fix:     "Register the tool, or remove the mention of it from the prompt and examples.",
	},
	badArguments,
	{
		pattern: matching(httpStatus("403"), `forbidden`, `permission ?(?:denied|error)`, `access (?:is )?denied`, `\beacces\b`, `operation not permitted`),
		why:     "The agent's account lacks permission for what it asked.",
		fix:     "Grant that permission, or tell the agent what it may not touch.",
	},
	{
		pattern:  matching(`timed? ?out`, `deadline ?exceeded`, `etimedout`, httpStatus("408|504")),
		why:      "No answer came from {peer} in time.",
		fix:      "Retry with backoff. If it recurs, ask for less at a time or raise the time limit.",
		external: true,
	},
	{
		pattern:  matching(`connection ?(?:refused|reset|error|closed|aborted)`, `\be(?:connrefused|connreset|notfound)\b`, `no such host`, `name resolution`, `fetch failed`, `network is unreachable`, `certificate verify`),
		why:      "The connection to {peer} failed.",
		fix:      "Check the address, DNS, proxy and certificates from the agent's host, and retry with backoff.",
		external: true,
	},
	{
		pattern:  matching(httpStatus("50[023]|529"), `service unavailable`, `overloaded`, `bad gateway`, `internal ?server ?error`, `temporarily unavailable`),
		why:      "The request was sound, as far as the error shows, but {peer} was down or overloaded.",
		fix:      "Retry with backoff, and give the agent a fallback for when the outage lasts.",
		external: true,
	},
	{
		pattern: matching(`command not found`, `modulenotfounderror`, `no module named`, `cannot find module`),
		why:     "A program or module that the step needs is not installed where the agent runs.",
		fix:     "Install it, or tell the agent what its environment has.",
	},
	notFound,
	badOutput,
	{
		pattern: matching(`\b(?:key|type|attribute|index|name|reference|zerodivision)error\b`, `nullpointer`, `nil pointer`, `index out of range`),
		why:     "The code raised a programming error, most likely on a value that it did not expect.",
		fix:     "Reproduce it with the run's inputs, and handle that value in the code.",
	},
	exitStatus,
	refused,
}

// causeOf recognises why a step failed, or gives nil.
func causeOf(in *incident) *cause {
	if !in.examined {
		in.cause, in.examined = recognise(in), true
	}
	return in.cause
}

func recognise(in *incident) *cause {
	switch in.Code {
	case budgetExceeded:
		return runLimit
	case toolError, toolHiddenError, toolResultMissing, llmError, runError:
	default:
		return nil
	}
	if statement, _, _ := strings.Cut(in.Detail, ": "); strings.HasSuffix(statement, "with invalid arguments") {
		return badArguments
	}
	text := strings.ToLower(content.Clip(in.text(), 1000))
	for _, c := range causes {
		// Only a tool has arguments and rules, and a tool's own limit is not the run's.
		if (c == badArguments && in.Code == llmError) || (c == runLimit && in.Code != runError) || (c == refused && (in.Code == llmError || in.Code == runError)) {
			continue
		}
		if c.pattern().MatchString(text) {
			return c
		}
	}
	return nil
}

var colourCode = matching(`\x1b\[[0-9;]*m`)

// gist drops an error's colour codes, and its stack frames, whose file and function names read like causes.
func gist(text string) string {
	text = colourCode().ReplaceAllString(text, "")
	if at := stackStart().FindStringIndex(text); at != nil {
		text = text[:at[0]]
		// JavaScript's stack starts by repeating the message.
		if cut := strings.LastIndex(text, "Error: "); cut >= 0 {
			message := text[cut+len("Error: "):]
			if first := strings.LastIndex(text[:cut], message); first >= 0 && message != "" {
				text = text[:first+len(message)]
			}
		}
	}
	return text
}

// stackStart matches the first frame of a JavaScript, Java, Python or Go stack that follows a message.
var stackStart = matching(`\s+at (?:async |new )?(?:\S+ ?\(\S+:\d+|\S+:\d+:\d+)`, `\s+File "[^"]+", line \d`, `\sgoroutine \d+ \[`)
