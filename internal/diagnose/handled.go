package diagnose

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agentcol/agentcol/internal/diagnose/content"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/toolcall"
)

// A tool that says "no such order" has worked: the answer is no. Such a failure
// is handled if the agent looks elsewhere, or passes the answer on.

const (
	// maxTurns is how many model calls after a failure are read for a word of it.
	maxTurns = 4
	// maxReplies bounds the model calls that are read for a whole run.
	maxReplies = 100
	// maxReplyBytes is how much of a reply is read.
	maxReplyBytes = 4000
)

var (
	admission = matching(`sorry|apolog|unfortunately|unable|\bcannot\b|(?:n't|\bnot)\b|\bissue|\bproblem|\berror|\bfail|\btrouble|discrepanc|mistake`,
		`unavailable|out of stock|\bcan only\b|\binstead\b|\binvalid|\binsufficient|\bdeclined|\bno (?:such|record|match|longer|\w+ (?:\w+ )?(?:found|with|exists|matching))`)
	// courtesy has the words of an admission, and admits nothing.
	courtesy = matching(`(?:do not|don't) (?:hesitate|worry|forget)|\b(?:no|any|without) (?:\w+ )?(?:problem|issue|error|trouble)|\bif not\b|\bissued\b`)
)

// isAnswer reports whether a failure may be a tool's proper answer to a request, as opposed to a fault in the tool or the call.
func isAnswer(in *incident) bool {
	if in.Code != toolError && in.Code != toolHiddenError && (in.Code != toolResultMissing || in.text() == "") {
		return false
	}
	why := causeOf(in)
	// A program that exits because a file is missing has crashed all the same.
	return why == nil || ((why == notFound || why == refused) && !exitStatus.pattern().MatchString(strings.ToLower(in.text())))
}

// turns lists the first model calls that can have seen a failure.
func (c *dossier) turns(in *incident) []int {
	turns := c.after(in.step, c.calls)
	if in.Code == toolHiddenError && in.step.Kind == model.KindLLM {
		// The finding is on the call that was told.
		at, _ := slices.BinarySearch(c.calls, in.step.Index)
		turns = c.calls[at:]
	}
	return turns[:min(len(turns), maxTurns)]
}

// replies lists the model calls whose words decide whether a failure was passed on, the latest first.
func (c *dossier) replies() (indexes []int) {
	for _, in := range slices.Backward(c.incidents) {
		if len(indexes) > maxReplies-maxTurns {
			break
		}
		if in.weight == failure && isAnswer(in) {
			indexes = append(indexes, c.turns(in)...)
		}
	}
	return indexes
}

// handle looks for the step at which the agent dealt with a failure that it did not retry.
func (c *dossier) handle(in *incident) {
	turns := c.turns(in)
	if len(turns) == 0 || !isAnswer(in) || toolcall.ArgumentsOf(in.step.Input).IsCommand() {
		return
	}
	isLookUp := in.step.Kind == model.KindTool && toolcall.EffectOf(in.step.Name) == toolcall.Reads
	if next := c.next(&c.Timeline[turns[0]], c.goodTools); isLookUp && next != nil {
		in.repair, in.how = next, "went on another way"
		return
	}
	in.unheard = true
	for _, index := range turns {
		turn := &c.Timeline[index]
		in.unheard = in.unheard && turn.Output == ""
		switch text, asks := toolcall.ReadReply(turn.Output); {
		case len(asks) == 0 && c.tells(text, in):
			in.repair, in.how = turn, "said so in its reply"
			return
		// Where tools leave no steps, a call that fails again raises a finding of its own.
		case len(c.tools) == 0 && slices.ContainsFunc(asks, func(tool string) bool { return strings.Contains(in.Detail, " "+tool) }):
			in.repair = turn
			return
		}
	}
	if answer, _ := toolcall.ReadReply(c.Output); c.Status == model.RunCompleted && c.tells(answer, in) {
		in.repair, in.how = &c.Timeline[c.calls[len(c.calls)-1]], "said so in its answer"
	}
	in.unheard = in.unheard && c.Output == ""
}

// tells reports whether a reply repeats a failure's words, in any language, or admits in English that something did not work.
func (c *dossier) tells(reply string, in *incident) bool {
	reply = strings.ReplaceAll(strings.ToLower(content.Clip(reply, maxReplyBytes)), "’", "'")
	// Ids and amounts are left out, since a reply that claims success has them too.
	words := slices.DeleteFunc(toolcall.Words(in.text()), func(word string) bool {
		return len(word) < 3 || word == "error" || word == "the" || strings.ContainsFunc(word, unicode.IsDigit)
	})
	repeated := 0
	for _, word := range words {
		if strings.Contains(reply, word) {
			repeated++
		}
	}
	if len(words) >= 3 && 4*repeated >= 3*len(words) {
		return true
	}
	// "Sorry, something went wrong" after an error that nobody can read is a failed run.
	understood := causeOf(in) != nil || repeated > 0 || c.movedOn(in)
	return understood && admission().MatchString(courtesy().ReplaceAllString(reply, ""))
}
