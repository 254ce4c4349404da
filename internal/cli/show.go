package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newShowCommand) }

func newShowCommand(a *app) *cobra.Command {
	var index int
	var all bool
	cmd := &cobra.Command{
		Use:   "show [RUN]",
		Short: "Draw one run as a waterfall, or print one of its steps",
		Long:  "RUN is a run id or a unique prefix of one. The default is the latest run.",
		Args:  cobra.MaximumNArgs(1),
		RunE: a.withStore(func(cmd *cobra.Command, args []string, s query.Database) error {
			oneStep, content := cmd.Flags().Changed("step"), query.NoContent
			if a.json && !oneStep {
				content = query.WithContent
			}
			run, err := s.Detail(cmd.Context(), strings.Join(args, ""), content)
			if len(args) == 0 && errors.Is(err, query.ErrNotFound) {
				return errors.New("no runs yet: send one, or load a file with `agentcol import`")
			} else if err != nil {
				return err
			}
			w, width := bufio.NewWriter(cmd.OutOrStdout()), terminalWidth(cmd.OutOrStdout())
			switch {
			case oneStep:
				err = a.showStep(cmd, w, width, s, run, index)
			case a.json:
				err = printJSON(w, run)
			default:
				printRun(w, width, run, all)
			}
			return errors.Join(err, w.Flush())
		}),
	}
	cmd.Flags().Var(countFlag(&index), "step", "print the input and output of the step with this number")
	cmd.Flags().BoolVar(&all, "all", false, "also draw the framework's own steps")
	return cmd
}

// maxReason bounds the line that says why a run failed; --json has it all.
const maxReason = 600

func printRun(w io.Writer, width int, run *model.RunDetail, all bool) {
	var session, slowest, findings string
	if run.SessionID != nil {
		session = *run.SessionID
	}
	if s := run.Slowest; s != nil {
		slowest = fmt.Sprintf("%s (%s), step %d", s.Name, term.Duration(s.DurationMS), s.Index)
	}
	if run.Errors+run.Warnings > 0 {
		findings = term.Count(run.Errors, "error") + " · " + term.Count(run.Warnings, "warning")
	}
	status := string(run.Status)
	if run.Status.Active() {
		status += " (the totals may still grow)"
	}
	printFields(w, width,
		"Run", run.Ref, "Status", status, "Reason", term.Line(run.Error, maxReason), "Agent", run.Agent, "Session", session, "User", run.UserID,
		"Prompt", run.Prompt, "Attrs", term.Pairs(run.Attributes), "Labels", term.Pairs(run.Labels),
		"Started", run.StartedAt.Local().Format(time.DateTime+" MST"),
		"Time", term.RunTime(run.Run), "Slowest", slowest,
		"Steps", fmt.Sprintf("%s · %s · %s", term.Count(run.Steps, "step"), term.Count(run.LLMCalls, "model call"), term.Count(run.ToolCalls, "tool call")),
		"Usage", term.Usage(run.Totals), "Findings", findings)
	if len(run.Timeline) > 0 {
		fmt.Fprintln(w)
		printWaterfall(w, width, run, all)
	}

	closing := []string{"Answer", strings.TrimPrefix(term.Content(run.Output), "[assistant]")}
	for _, advice := range run.Advice {
		closing = append(closing, "Advice", advice.Text)
	}
	if run.Errors > 0 {
		closing = append(closing, "Next", "`agentcol diagnose RUN` finds the first bad step; --step N prints one.")
	}
	if len(closing) > 2 || closing[1] != "" {
		fmt.Fprintln(w)
		printFields(w, width, closing...)
	}
}

func (a *app) showStep(cmd *cobra.Command, w io.Writer, width int, s query.Database, run *model.RunDetail, index int) error {
	if index >= len(run.Timeline) {
		return fmt.Errorf("--step %d: the run has %s, numbered from 0", index, term.Count(len(run.Timeline), "step"))
	}
	steps, err := s.Steps(cmd.Context(), run.Ref, run.Timeline[index].ID)
	if err != nil {
		return err
	}
	if len(steps) == 0 {
		return fmt.Errorf("--step %d: the run changed while it was read; try again", index)
	}
	step := &steps[0]
	if a.json {
		return printJSON(w, step)
	}
	printFields(w, width,
		"Step", fmt.Sprintf("%d of run %s", step.Index, run.Ref), "Kind", string(step.Kind), "Name", step.Name,
		"Agent", step.Agent, "Status", string(step.Status), "Finish", step.FinishReason,
		"Time", term.StepTime(step),
		"Usage", term.StepUsage(step), "Error", cmp.Or(step.ErrorText, step.Error))
	printFindings(w, "", width, step)
	for _, part := range []struct {
		title   string
		payload model.Payload
	}{{"System", step.System}, {"Input", step.Input}, {"Output", step.Output}} {
		if part.payload != "" {
			// Indented, so that content cannot pass for a heading of ours.
			fmt.Fprintf(w, "\n%s\n  %s\n", part.title, strings.ReplaceAll(term.Content(part.payload), "\n", "\n  "))
		}
	}
	return nil
}
