package dialect

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// statusOf translates the usual words for how a step ended, and keeps others.
func statusOf(word string) model.Status {
	switch lower := model.Status(strings.ToLower(strings.Trim(word, " \t\r\n."))); lower {
	case "ok", "succeeded", "successful", "completed", "done":
		return model.StatusSuccess
	case "failed", "failure", "fail":
		return model.StatusError
	case model.StatusSuccess, model.StatusError, model.StatusPartial, model.StatusInvalidArgs, model.StatusDenied,
		model.StatusRejected, model.StatusAllowed, model.StatusBlocked, model.StatusApproved, model.StatusStopped:
		return lower
	}
	return model.Status(word)
}

// fail marks the span as failed, keeping the client's own message.
func (r *Reader) fail(message string) {
	status := r.span.Status()
	status.SetCode(ptrace.StatusCodeError)
	if status.Message() == "" {
		status.SetMessage(message)
	}
}

// writeStatus puts a failure in the span's status, and any outcome that the
// span's status cannot say in attr.Status. Success is left unset.
func (r *Reader) writeStatus() {
	own := r.span.Status()
	status := statusOf(r.text(fStatus))
	if status.Failed() || status == "" && r.has(fErrorType) && own.Code() == ptrace.StatusCodeUnset {
		r.fail("")
	}
	kind, message, thrown := r.exception()
	if thrown && status == "" && !r.recovered() {
		r.fail("")
	}
	if own.Code() == ptrace.StatusCodeError {
		// LangSmith wraps every error in a plain Exception, whose message starts with the real one.
		first, _, _ := strings.Cut(message, "\n")
		switch text := first + ": " + kind + ": " + r.text(fErrorType) + ": " + own.Message(); {
		case status == model.StatusInterrupted || raised(text, pauses...):
			status = model.StatusInterrupted
			r.excuse()
		case raised(text, "ParentCommand") && !r.has(fErrorType):
			// LangGraph hands over to a parent graph by raising.
			r.excuse()
		default:
			r.offer(fErrorType, kind)
			r.fail(message)
		}
	}
	if status != "" && status != model.StatusSuccess && status != model.StatusError {
		r.attrs.PutStr(attr.Status, string(status))
	}
}

// pauses are the exceptions by which LangGraph, Pydantic AI, Genkit, Strands and LlamaIndex stop to wait for a person.
var pauses = []string{"GraphInterrupt", "NodeInterrupt", "ApprovalRequired", "CallDeferred", "ToolInterruptError", "InterruptException", "WaitingForEvent"}

const originalError = originalPrefix + "error"

// excuse clears an error status that is no failure.
func (r *Reader) excuse() {
	if message := r.span.Status().Message(); message != "" && !r.labelled {
		r.attrs.PutStr(originalError, message)
	}
	ptrace.NewStatus().CopyTo(r.span.Status())
}

// recovered reports whether a step that recorded an exception went on to a
// result, as after a retry. A tool's result may be just the error's text.
func (r *Reader) recovered() bool {
	return r.kind != model.KindTool && (r.has(fOutMessages) || r.has(fOutput) || r.usage.counted() || r.value(fOutputTokens).Int() > 0)
}

// raised reports whether text names one of the exceptions, as Python or JavaScript prints it.
func raised(text string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.Contains(text, name+":") || strings.Contains(text, name+"(") || strings.HasSuffix(text, name)
	})
}

// exception gives the type and message of the span's last exception event.
func (r *Reader) exception() (kind, message string, found bool) {
	for _, event := range r.span.Events().All() {
		if event.Name() == "exception" {
			kind, message = Text(Get(event.Attributes(), "exception.type")), Text(Get(event.Attributes(), "exception.message"))
			found = true
		}
	}
	return kind, message, found
}
