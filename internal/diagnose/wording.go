package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
)

// account is the three parts of a verdict.
type account struct{ what, why, fix string }

type explanation struct{ why, fix string }

// explanations holds what to say of each finding when its text names no common cause.
var explanations = map[string]explanation{
	runError: {
		"The agent's code did not handle this error, and its text points to no common cause.",
		"Find the error's stack trace in the agent's own log, and handle it where it is raised.",
	},
	llmError: {
		"The provider returned an error whose text points to no common cause.",
		"Send this step's input to the provider again to see the whole error. Retry transient errors with backoff.",
	},
	llmTruncated: {
		"The reply reached its limit of output tokens before it was complete.",
		"Raise max_tokens or ask for a shorter reply, and check the finish reason before using a reply.",
	},
	toolError: {
		"The tool could not do what it was asked, and its error points to no common cause.",
		"Call the tool by hand with this step's input. Make its error say what the model should do next.",
	},
	toolHiddenError: {
		"The tool returns its errors as ordinary results, so the agent's own retries and alerts do not see them.",
		"Call the tool by hand with the same input.",
	},
	toolResultMissing: {
		"The call was skipped, or it failed before it could be reported.",
		"Check that the tool is registered under that name, and that its span or event is ended when it throws.",
	},
	toolLoop: {
		"The same call kept giving the same result, and nothing told the model to wait, try another way or stop.",
		"Stop after a few identical calls and tell the model so. If it is polling, let the tool itself wait until the result changes.",
	},
	toolBlocked: {
		"The agent tried something that its permissions do not allow, so that part of the task was not done.",
		"If the call should be allowed, change the permission rule. If not, take the tool out of the model's list.",
	},
	toolPartial: {
		"The model went on with incomplete data.",
		"Have the tool say what is missing and how to get the rest, such as a next page.",
	},
	guardrailBlocked: {
		"The input or output broke a guardrail or policy.",
		"Read this step's input. If the block was right, nothing needs repair; if not, narrow the rule.",
	},
	emptyRetrieval: {
		"The index has no match for the query, so the model had nothing to base its answer on.",
		"Check that the documents are indexed in the scope that was searched, then the query and the score threshold. Have the agent say when it found nothing.",
	},
	compactionDegraded: {
		"The context was not compacted as intended, so later prompts may be too long or lack earlier facts.",
		"Check the summarising model's key, limits and time-out.",
	},
	ragDegraded: {
		"Retrieval went on without its query rewriting or added context, so its results may be poorer.",
		"Check the model that rewrites queries or adds context to chunks.",
	},
	indexNotConverged: {
		"Some writes keep failing to reach the index, so searches may miss them.",
		"Check the index's backend and the embedding service, then reconcile again.",
	},
	indexSyncPending: {
		"Writes have not reached the index yet, so searches may miss them for now.",
		"If it lasts, check the index's backend and the embedding service.",
	},
	unknownEvent: {
		"The client sent a type of event that agentcol does not know, so it is shown but not judged.",
		"Check the type's spelling, or send the step as one of the known types.",
	},
	secretExposed: {
		why: "A credential reached the prompt, from a user, a file or a tool's result.",
		fix: "Rotate the exposed secret and keep it out of prompts: it is masked here, but the provider received it.",
	},
}

var (
	unexplained = explanation{"The rules know no cause for this finding.", "Read this step's input and output."}
	declined    = explanation{
		"A person declined the action, so that part of the task was not done.",
		"If the refusal was right, nothing needs repair. If it is common, have the agent ask before it plans this action.",
	}
	providerError = matching(`(?i)llm|openai|anthropic|gemini|claude|gpt-|deepseek|bedrock|\bmodel\b|completion`)
)

// describe words one incident, and reports whether its text gave its cause away.
func describe(in *incident) (a account, recognised bool) {
	e := cmp.Or(explanations[in.Code], unexplained)
	c := causeOf(in)
	switch {
	case c != nil:
		e = explanation{c.why, c.fix}
	case in.Code == toolBlocked && in.step.Status == model.StatusRejected:
		e = declined
	case in.Code == llmTruncated && in.step.FinishReason == "model_context_window_exceeded":
		e = explanation{contextOverflow.why, contextOverflow.fix}
	}
	peer, when := "the service that it called", "At"
	switch in.Code {
	case toolHiddenError:
		peer, e.fix = "the service behind the tool", join(e.fix, "Have the tool report a failure as an error, so that it is seen.")
	case toolResultMissing:
		peer = "the service behind the tool"
		if c != nil {
			e.fix = join(e.fix, "End the tool's span when it throws, so that the failure is on record.")
		}
	case toolError:
		peer = "the service behind the tool"
	case budgetExceeded:
		when = "By"
	}
	if in.Code == llmError || (in.Code == runError && providerError().MatchString(in.Detail)) {
		peer = "the model provider"
	}
	if in.carried() {
		when = "After"
	}
	what := sentence(fmt.Sprintf("%s step %d, %s", when, in.step.Index, term.Line(gist(in.Detail), 400)))
	return account{what, strings.ReplaceAll(e.why, "{peer}", peer), strings.ReplaceAll(e.fix, "{peer}", peer)}, c != nil
}

// Advise gives the likely cause of a finding, and what to change, from the finding alone.
func Advise(f model.Finding) (cause, fix string) {
	a, _ := describe(&incident{Finding: f, step: &model.Step{}})
	return a.why, a.fix
}

func label(s *model.Step) string {
	if s.Name == "" || s.Name == runError {
		return fmt.Sprintf("step %d", s.Index)
	}
	return fmt.Sprintf("step %d (%s)", s.Index, term.Line(s.Name, 60))
}

func sentence(text string) string {
	text = strings.TrimRight(text, ": ")
	for _, end := range []string{".", "!", "?", "…", "。"} {
		if strings.HasSuffix(text, end) {
			return text
		}
	}
	return text + "."
}

// lowerFirst lets one of our own sentences continue another.
func lowerFirst(text string) string { return strings.ToLower(text[:1]) + text[1:] }

// join puts sentences together, skipping empty ones.
func join(sentences ...string) string {
	return strings.Join(strings.Fields(strings.Join(sentences, " ")), " ")
}

// list names the first few of some incidents.
func list(incidents []*incident) string {
	const shown = 3
	var names []string
	for _, in := range incidents[:min(len(incidents), shown)] {
		names = append(names, in.Code+" at "+label(in.step))
	}
	if more := len(incidents) - shown; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}
