package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/export"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newExportCommand) }

var exportFormats = map[string]func(context.Context, io.Writer, query.Reader, string) error{
	"jsonl": export.JSONL, "otlp": export.OTLPJSON, "markdown": export.Markdown, "atif": export.ATIF,
}

type exportOptions struct {
	filter             query.Filter
	format, output     string
	dest               export.Destination
	headers, headerEnv []string
	requestBytes       int64
}

func newExportCommand(a *app) *cobra.Command {
	o := exportOptions{format: "jsonl", requestBytes: export.DefaultRequestBytes}
	cmd := &cobra.Command{
		Use:   "export [RUN...]",
		Short: "Write runs as events, OTLP, Markdown or ATIF, or send them to an OTLP endpoint",
		Long:  "With no RUN, it exports every run that the filters match, oldest first.",
		Example: "  agentcol export --session chat-7 -o chat-7.jsonl\n  agentcol export 3f2a --format markdown\n" +
			"  agentcol export --since 24h --endpoint http://localhost:14318",
		RunE: a.withStore(func(cmd *cobra.Command, args []string, s query.Database) error {
			refs, err := chooseRuns(cmd.Context(), s, args, o.filter)
			if err != nil {
				return err
			}
			if len(refs) == 0 {
				cmd.PrintErrln("No runs match.")
			}
			if cmd.Flags().Changed("endpoint") {
				return a.sendRuns(cmd, s, refs, o)
			}
			if o.dest.GRPC || o.dest.Logs || len(o.headers)+len(o.headerEnv) > 0 {
				return errors.New("--grpc, --logs and headers need an --endpoint")
			}
			return a.writeRuns(cmd, s, refs, o)
		}),
	}
	addFilterFlags(cmd, &o.filter)
	flags := cmd.Flags()
	flags.StringVar(&o.filter.Session, "session", "", "only the runs of this `session`")
	flags.Var(choice(&o.format, "jsonl", "otlp", "markdown", "atif"), "format", "what to write (default jsonl)")
	flags.StringVarP(&o.output, "output", "o", "", "write to this new `file` instead of standard output")
	flags.StringVar(&o.dest.URL, "endpoint", "", "send to the OTLP endpoint at this `URL`")
	flags.BoolVar(&o.dest.GRPC, "grpc", false, "send over gRPC instead of HTTP")
	flags.BoolVar(&o.dest.Logs, "logs", false, "also send the runs' log records")
	flags.StringArrayVar(&o.headers, "header", nil, "a request header, as `NAME=VALUE`")
	flags.StringArrayVar(&o.headerEnv, "header-env", nil, "a request header whose value is in the environment, as `NAME=VARIABLE`")
	flags.Var(sizeFlag(&o.requestBytes), "max-request", "the largest request to send (default 3MB)")
	flags.DurationVar(&o.dest.RetryFor, "retry-for", 30*time.Second, "how long to retry a request; 0 for ever")
	cmd.MarkFlagsMutuallyExclusive("endpoint", "format")
	cmd.MarkFlagsMutuallyExclusive("endpoint", "output")
	return cmd
}

// chooseRuns settles the list first, so that runs which arrive meanwhile cannot shift it.
func chooseRuns(ctx context.Context, s query.Database, args []string, filter query.Filter) ([]string, error) {
	if len(args) > 0 && !filter.IsZero() {
		return nil, errors.New("name runs or give filters, not both")
	}
	var refs []string
	for _, arg := range args {
		run, err := s.Run(ctx, arg)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(refs, run.Ref) {
			refs = append(refs, run.Ref)
		}
	}
	filter.Ascending, filter.Limit = true, 5000
	for more := len(args) == 0; more; filter.Offset += filter.Limit {
		runs, next, err := s.Runs(ctx, filter)
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			refs = append(refs, run.Ref)
		}
		more = next
	}
	return refs, nil
}

// eachRun counts the runs that do succeeds for, passing over those that retention has removed since they were listed.
func eachRun(refs []string, do func(ref string) error) (done int, _ error) {
	for _, ref := range refs {
		if err := do(ref); err == nil {
			done++
		} else if !errors.Is(err, query.ErrNotFound) {
			return done, err
		}
	}
	return done, nil
}

func (a *app) writeRuns(cmd *cobra.Command, s query.Database, refs []string, o exportOptions) error {
	write := func(w io.Writer) (int, error) {
		return eachRun(refs, func(ref string) error { return exportFormats[o.format](cmd.Context(), w, s, ref) })
	}
	if o.output == "" || o.output == "-" {
		_, err := write(cmd.OutOrStdout())
		return err
	}
	file, err := os.OpenFile(o.output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	runs, err := write(file)
	err = errors.Join(err, file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(o.output))
	}
	return a.report(cmd, map[string]any{"runs": runs, "path": o.output}, "Wrote "+term.Count(runs, "run")+" to "+o.output+".")
}

func (a *app) sendRuns(cmd *cobra.Command, s query.Database, refs []string, o exportOptions) (err error) {
	o.dest.MaxRequestBytes = int(o.requestBytes)
	o.dest.Headers, err = o.requestHeaders()
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	sender, err := export.NewSender(ctx, o.dest)
	if err != nil {
		return err
	}
	defer sender.Close(ctx)
	runs, err := eachRun(refs, func(ref string) error { return sender.Send(ctx, s, ref) })
	if err == nil {
		err = sender.Flush(ctx)
	}
	sent := sender.Sent()
	if err != nil {
		return fmt.Errorf("sending stopped after %s: %w", term.Count(sent.Spans, "span"), err)
	}
	err = a.report(cmd, struct {
		Runs int `json:"runs"`
		export.Sent
	}{runs, sent}, fmt.Sprintf("Sent %s: %s and %s.", term.Count(runs, "run"), term.Count(sent.Spans, "span"), term.Count(sent.LogRecords, "log record")))
	if err == nil && sent.Rejected > 0 {
		err = errors.New("the endpoint rejected " + term.Count(sent.Rejected, "record"))
	}
	return err
}

// requestHeaders never quotes a flag in its errors: the value may be a key.
func (o exportOptions) requestHeaders() (map[string]string, error) {
	headers := map[string]string{}
	for i, pair := range slices.Concat(o.headers, o.headerEnv) {
		name, value, _ := strings.Cut(pair, "=")
		if name == "" || value == "" || strings.ContainsAny(name, ": ") {
			return nil, errors.New("--header takes NAME=VALUE, and --header-env NAME=VARIABLE")
		}
		if i >= len(o.headers) {
			value = os.Getenv(value)
			if value == "" {
				return nil, fmt.Errorf("--header-env %s: the variable is not set", name)
			}
		}
		headers[name] = value
	}
	return headers, nil
}
