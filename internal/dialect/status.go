package dialect

import (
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
	if own.Code() == ptrace.StatusCodeError {
		kind, message := r.exception()
		switch text := kind + ": " + r.text(fErrorType) + ": " + own.Message(); {
		case raised(text, "GraphInterrupt") || raised(text, "NodeInterrupt"):
			status = model.StatusInterrupted
			ptrace.NewStatus().CopyTo(own)
		case raised(text, "ParentCommand") && !r.has(fErrorType):
			// LangGraph hands over to a parent graph by raising.
			ptrace.NewStatus().CopyTo(own)
		default:
			r.offer(fErrorType, kind)
			r.fail(message)
		}
	}
	if status != "" && status != model.StatusSuccess && status != model.StatusError {
		r.attrs.PutStr(attr.Status, string(status))
	}
}

// raised reports whether text names an exception, as Python or JavaScript prints it.
func raised(text, name string) bool {
	return strings.Contains(text, name+":") || strings.Contains(text, name+"(") || strings.HasSuffix(text, name)
}

// exception gives the type and message of the span's last exception event.
func (r *Reader) exception() (kind, message string) {
	for _, event := range r.span.Events().All() {
		if event.Name() == "exception" {
			kind, message = Text(Get(event.Attributes(), "exception.type")), Text(Get(event.Attributes(), "exception.message"))
		}
	}
	return kind, message
}
