package record

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	traceback = "Traceback (most recent call last)"
	// edge is how much of each end of a result can hold a line about its status.
	edge = 200
	// maxStack is how much of a result's end is searched for a stack trace.
	maxStack = 16 << 10
)

var (
	// exitLine is how shells, code executors and coding agents report a command's status, on a line of its own.
	exitLine = regexp.MustCompile(`(?im)^[\[(<]?(?:the )?(?:(?:process|command|script|program) (?:ran, then )?)?` +
		`(?:(?:exited|failed|finished|completed) with (?:an error \()?(?:unix |posix )?(?:exit )?(?:code|status)|exit[ _]?(?:code|status)|returncode)[:=> ]+(-?\d+)`)
	// errorStart is how a result begins that is an error's message, or a framework's wrapping of one.
	errorStart = regexp.MustCompile(`^(?:(?:[\w.]*(?:Error|Exception)|ERROR|error|fatal|panic):\s|<tool_use_error>|Exception in thread "|` +
		`Error (?:executing|calling|invoking) tool|An error occurred while running the tool)`)
	// raisedLine follows the frames of a Python traceback.
	raisedLine = regexp.MustCompile(`\n[A-Za-z_][\w.]*(?::.*)?(?:\n|$)`)
	// stackEnd is a message with JavaScript's or Java's frames, and then at most a few lines, such as Node's version.
	stackEnd = regexp.MustCompile(`(?m)^((?:Exception in thread "[^"]*" )?[\w.]*(?:Error|Exception)\b.*)(?:\r?\n[ \t]+(?:at |\.\.\. ).*)+(?:\n.*){0,8}\z`)
)

// ShowsFailure reports whether a tool's result is that of a call that failed.
func ShowsFailure(result string) bool { return errorIn(result) != "" }

// errorIn gives the evidence if a tool's result is an error object, an error
// message, a stack trace or a non-zero exit. It reads only the result's outer
// fields, start and end, where a tool speaks for itself: the rest may be a file it read.
func errorIn(result string) string {
	result = strings.TrimSpace(result)
	if strings.HasPrefix(result, "{") {
		return errorInObject(result)
	}
	if startsAsError(result) || strings.HasPrefix(result, traceback) {
		return note(result)
	}
	status, stated := exitIn(result)
	if stated && status == "" {
		return ""
	}
	// What was raised says more than the status that it led to.
	if raised := raisedIn(result); raised != "" {
		line, _, _ := strings.Cut(status, "\n")
		return Clip(line+" "+raised, maxNote)
	}
	return Clip(status, maxNote)
}

// startsAsError spares most results the pattern, which needs a colon or a phrase near the start.
func startsAsError(result string) bool {
	head := result[:min(len(result), edge/2)]
	return (strings.Contains(head, "rror") || strings.Contains(head, "xception") || strings.HasPrefix(head, "ERROR") ||
		strings.HasPrefix(head, "fatal") || strings.HasPrefix(head, "panic")) && errorStart.MatchString(head) && !declares(head)
}

// declares tells a file that begins with a typed name, as in "onError: (e) => …" or "error: null", from a message.
func declares(head string) bool {
	name, rest, _ := strings.Cut(head, ":")
	rest, _, _ = strings.Cut(strings.TrimSpace(rest), "\n")
	lowerCamel := name[0] >= 'a' && name[0] <= 'z' && !strings.Contains(name, ".") && name != strings.ToLower(name)
	return lowerCamel || rest == "null" || rest == "None" || rest == "none" || rest == "false" || rest == "0"
}

// exitIn finds a statement of a command's exit status. It gives the result from there on, unless the status is 0.
func exitIn(result string) (failure string, stated bool) {
	tail := result[max(0, len(result)-edge):]
	if len(tail) < len(result) {
		_, tail, _ = strings.Cut(tail, "\n")
	}
	for _, part := range [...]struct{ from, to int }{{0, min(len(result), edge)}, {len(result) - len(tail), len(result)}} {
		text := result[part.from:part.to]
		if !strings.Contains(text, "xit") && !strings.Contains(text, "returncode") {
			continue
		}
		if match := exitLine.FindStringSubmatchIndex(text); match != nil {
			if text[match[2]:match[3]] == "0" {
				return "", true
			}
			return result[part.from+match[0]:], true
		}
	}
	return "", false
}

// raisedIn gives the exception with whose stack trace a text ends. One that more output follows was caught, or is quoted.
func raisedIn(text string) string {
	const maxMessageLines = 4
	text = strings.TrimSpace(text[max(0, len(text)-maxStack):])
	if at := strings.Index(text, traceback); at >= 0 {
		at += strings.LastIndex(text[at:], traceback)
		line := raisedLine.FindStringIndex(text[at:])
		if line == nil || (at > 0 && text[at-1] != '\n' && !strings.HasSuffix(text[:at], ": ")) {
			return ""
		}
		message := strings.TrimSpace(text[at+line[0]:])
		if strings.Count(message, "\n") >= maxMessageLines || strings.Contains(message, "```") {
			return ""
		}
		return note(message)
	}
	end := text[max(0, len(text)-4*edge):]
	if strings.Contains(end, "\n    at ") || strings.Contains(end, "\n\tat ") {
		if match := stackEnd.FindStringSubmatch(text); match != nil {
			return note(match[1])
		}
	}
	return ""
}

func errorInObject(result string) string {
	var failed, exited bool
	var stderr string
	gjson.Parse(result).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "error", "errors":
			failed = value.Type == gjson.True || (value.Type == gjson.String && value.Str != "") ||
				(value.Type == gjson.JSON && strings.Trim(value.Raw, "{}[] \n") != "")
		case "is_error", "isError":
			failed = value.Type == gjson.True
		case "ok", "success":
			failed = value.Type == gjson.False
		case "exit_code", "exitCode", "exitcode", "returncode", "return_code", "exit_status":
			failed, exited = value.Int() != 0, true
		case "status":
			failed = value.Str == "error"
		case "metadata":
			failed = value.Get("exit_code").Int() != 0
		case "stderr", "traceback":
			stderr = value.Str
		}
		return !failed
	})
	switch {
	case failed:
		return Clip(result, maxNote)
	case exited:
		return ""
	}
	return raisedIn(stderr)
}
