package export

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

// Markdown writes a run as a report for people. Whatever came from the client
// is set as code, where no markup, link or image takes effect.
func Markdown(ctx context.Context, w io.Writer, s query.Reader, ref string) error {
	run, timeline, err := s.Walk(ctx, ref)
	if err != nil {
		return err
	}
	md := markdown{bufio.NewWriter(w)}
	fmt.Fprintf(md, "# Run %s\n\n", code(run.Ref))
	md.item("Status", string(run.Status))
	md.item("Reason", code(run.Error))
	md.item("Agent", code(run.Agent))
	if run.SessionID != nil {
		md.item("Session", code(*run.SessionID))
	}
	md.item("User", code(run.UserID))
	md.item("Attributes", code(term.Pairs(run.Attributes)))
	md.item("Labels", code(term.Pairs(run.Labels)))
	md.item("Started", run.StartedAt.Format(time.RFC3339))
	md.item("Time", term.RunTime(run.Run))
	if s := run.Slowest; s != nil {
		md.item("Slowest", fmt.Sprintf("step %d, %s (%s)", s.Index, code(s.Name), term.Duration(s.DurationMS)))
	}
	md.item("Usage", term.Usage(run.Totals))
	md.item("Findings", term.Count(run.Errors, "error")+" · "+term.Count(run.Warnings, "warning"))
	for _, advice := range run.Advice {
		md.item("Advice", code(advice.Text))
	}
	md.block("Prompt", run.Input)
	md.block("Answer", run.Output)
	for step, err := range timeline(query.WithContent) {
		if err != nil {
			return err
		}
		md.step(&step)
	}
	fmt.Fprintln(md)
	return md.Flush()
}

// markdown keeps its first write error for Flush.
type markdown struct{ *bufio.Writer }

func (md markdown) step(s *model.Step) {
	fmt.Fprintf(md, "\n## Step %d: %s %s\n\n", s.Index, s.Kind, code(s.Name))
	if s.Parent != nil {
		md.item("Inside", fmt.Sprint("step ", *s.Parent))
	}
	md.item("Status", code(string(s.Status)))
	md.item("Time", term.StepTime(s))
	md.item("Usage", term.StepUsage(s))
	md.item("Error", code(s.Error))
	for _, f := range s.Findings {
		md.item("Finding ("+string(f.Severity)+")", code(f.Code+": "+f.Detail))
	}
	md.block("System", s.System)
	md.block("Input", s.Input)
	md.block("Output", s.Output)
}

func (md markdown) item(label, value string) {
	if value != "" {
		fmt.Fprintf(md, "- **%s:** %s\n", label, value)
	}
}

func (md markdown) block(title string, p model.Payload) {
	if text := term.Content(p); text != "" {
		fence := delimiter(text, 3)
		fmt.Fprintf(md, "\n**%s**\n\n%stext\n%s\n%s\n", title, fence, text, fence)
	}
}

func code(text string) string {
	text = term.Line(text, len(text))
	if text == "" {
		return ""
	}
	mark := delimiter(text, 1)
	if len(mark) > 1 {
		text = " " + text + " " // Readers drop these spaces, which keep the text's backticks apart from ours.
	}
	return mark + text + mark
}

// delimiter gives at least n backticks, and more than text has in a row.
func delimiter(text string, n int) string {
	run := 0
	for _, c := range []byte(text) {
		run++
		if c != '`' {
			run = 0
		}
		n = max(n, run+1)
	}
	return strings.Repeat("`", n)
}
