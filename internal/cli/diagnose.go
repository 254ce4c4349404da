package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/diagnose"
	"github.com/agentcol/agentcol/internal/diagnose/provider"
	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

func init() { commands = append(commands, newDiagnoseCommand) }

func newDiagnoseCommand(a *app) *cobra.Command {
	var (
		run   string
		noLLM bool
		flags diagnose.ModelConfig
	)
	cmd := &cobra.Command{
		Use:   "diagnose [RUN or FILE]",
		Short: "Say where a run first went wrong, why, and what to change",
		Long: "Diagnose a stored run (default: the latest) or a run in a trace file, which is not stored.\n\n" +
			"Rules give the verdict unless a model is named, by --provider, --base-url or the same settings in\n" +
			"AGENTCOL_LLM_PROVIDER and AGENTCOL_LLM_BASE_URL. Only then is the redacted run sent anywhere.",
		Example: "  agentcol diagnose\n  agentcol diagnose trace.jsonl --run 6bf1\n  agentcol diagnose --provider anthropic --language Portuguese",
		Args:    cobra.MaximumNArgs(1),
	}
	f := cmd.Flags()
	f.StringVar(&run, "run", "", "the run's `id` or a unique prefix (default: the latest)")
	f.BoolVar(&noLLM, "no-llm", false, "use the rules alone, even if a model is named")
	f.StringVar(&flags.Provider, "provider", "", "ask a model of this `provider`: "+strings.Join(diagnose.Providers(), ", "))
	f.StringVar(&flags.Model, "model", "", "the model's `name` (default: the provider's)")
	f.StringVar(&flags.BaseURL, "base-url", "", "the provider's `address`; alone, any OpenAI-compatible endpoint")
	f.StringVar(&flags.APIKeyEnv, "api-key-env", "", "the environment `variable` that holds the key (default: the provider's, else AGENTCOL_LLM_API_KEY)")
	f.StringVar(&flags.Language, "language", "", "the `language` of a model's verdict (default English)")
	f.DurationVar(&flags.Timeout, "timeout", provider.DefaultTimeout, "how long to wait for the model")
	f.IntVar(&flags.MaxPromptBytes, "max-prompt-bytes", 0, "the most of the run that a model is sent (default 60000; ollama 8000)")
	source := addConfigFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
		var m *diagnose.ModelConfig
		if !noLLM {
			m = chooseModel(flags)
			if m != nil {
				if err := m.Validate(); err != nil {
					return err
				}
			}
		}
		s, ref, err := a.openRunOrFile(cmd, source, strings.Join(args, ""), run)
		if err != nil {
			return orNoSuchFile(err, args)
		}
		defer s.Close()
		result, err := diagnose.Run(ctx, s, ref, m)
		err = cmp.Or(ctx.Err(), err)
		if err != nil {
			return orNoSuchFile(err, args)
		}
		switch {
		case result.ModelError != "":
			fmt.Fprintf(stderr, "agentcol: %s. The verdict is the rules'.\n", term.Text(result.ModelError))
		case m == nil && flags.Language != "":
			fmt.Fprintln(stderr, "agentcol: the rules write English only; --language applies to a model's verdict.")
		}
		if result.StoreError != "" {
			fmt.Fprintln(stderr, "agentcol: the verdict was not stored:", term.Text(result.StoreError))
		}
		if a.json {
			return printJSON(cmd.OutOrStdout(), result)
		}
		_, err = io.WriteString(cmd.OutOrStdout(), result.Report(terminalWidth(cmd.OutOrStdout())))
		return err
	}
	return cmd
}

// chooseModel gives the model that the user named, or nil. A key alone names none.
func chooseModel(m diagnose.ModelConfig) *diagnose.ModelConfig {
	// Flags that name an endpoint replace the environment's whole, so that one's key never goes to the other's address.
	if m.Provider == "" && m.BaseURL == "" {
		m.Provider, m.BaseURL = os.Getenv("AGENTCOL_LLM_PROVIDER"), os.Getenv("AGENTCOL_LLM_BASE_URL")
		if m.Provider == "" && m.BaseURL == "" && m.Model == "" {
			return nil
		}
		m.Model = cmp.Or(m.Model, os.Getenv("AGENTCOL_LLM_MODEL"))
	}
	m.Language = cmp.Or(m.Language, os.Getenv("AGENTCOL_LLM_LANGUAGE"))
	return &m
}

// openRunOrFile gives the store that holds the run to diagnose, and its ref there.
func (a *app) openRunOrFile(cmd *cobra.Command, source *configSource, target, run string) (query.Database, string, error) {
	if !isTraceFile(target) {
		if target != "" && run != "" {
			return nil, "", fmt.Errorf("there is no file %s, and --run already names a run", target)
		}
		s, err := a.openStore()
		if err == nil {
			bringUpToDate(cmd, s)
		}
		return s, cmp.Or(target, run), err
	}
	s, err := engine.Open(engine.Memory)
	if err != nil {
		return nil, "", err
	}
	err = loadTraceFile(cmd, s, source, target)
	if err == nil && run == "" {
		run, err = latestInFile(cmd, s, target)
	}
	if err != nil {
		return nil, "", errors.Join(err, s.Close())
	}
	return s, run, nil
}

func isTraceFile(target string) bool {
	info, err := os.Stat(target)
	return target == "-" || (err == nil && !info.IsDir())
}

// orNoSuchFile covers a mistyped file name, which would be reported as a missing run or database.
func orNoSuchFile(err error, args []string) error {
	missing := errors.Is(err, query.ErrNotFound) || errors.Is(err, query.ErrNoDatabase)
	if missing && len(args) == 1 && filepath.Ext(args[0]) != "" && !isTraceFile(args[0]) {
		return fmt.Errorf("there is no file %s, and no stored run of that name", args[0])
	}
	return err
}

// loadTraceFile passes a file, or stdin for "-", through the pipeline into the store in memory.
func loadTraceFile(cmd *cobra.Command, s query.Database, source *configSource, name string) error {
	ctx, in := cmd.Context(), cmd.InOrStdin()
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	chain, err := source.chain(ctx, s)
	if err != nil {
		return err
	}
	im, err := importer.Open(ctx, s, engine.Memory, chain, importer.Options{})
	if err != nil {
		return err
	}
	readErr := im.Import(ctx, name, in)
	result, err := im.Close(ctx)
	// A run that crashed often leaves a last line cut short, so bad lines do not stop its diagnosis.
	const shown = 5
	for _, r := range result.Rejected[:min(len(result.Rejected), shown)] {
		fmt.Fprintln(cmd.ErrOrStderr(), "agentcol: left out", term.Text(fmt.Sprintf("%s:%d: %s", r.File, r.Line, r.Error)))
	}
	if more := len(result.Rejected) + result.MoreRejected - shown; more > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "agentcol: left out %d more\n", more)
	}
	return cmp.Or(readErr, err)
}

// latestInFile picks a file's last run, and says so if that leaves others undiagnosed.
func latestInFile(cmd *cobra.Command, s query.Database, name string) (string, error) {
	runs, _, err := s.Runs(cmd.Context(), query.Filter{})
	if err != nil {
		return "", err
	}
	if len(runs) == 0 {
		return "", fmt.Errorf("%s holds no agent run", name)
	}
	runs = slices.DeleteFunc(runs, func(r model.Run) bool { return r.RunID == nil })
	if len(runs) == 0 {
		return model.NoRun, nil
	}
	if len(runs) > 1 {
		const shown = 10
		stderr := cmd.ErrOrStderr()
		fmt.Fprintf(stderr, "agentcol: the file has %d runs, and this is the latest; --run picks another.\n", len(runs))
		flagged := slices.DeleteFunc(slices.Clone(runs[1:]), func(r model.Run) bool { return len(r.Findings) == 0 })
		for _, r := range flagged[:min(len(flagged), shown)] {
			fmt.Fprintf(stderr, "  --run %s  %s\n", term.Line(r.Ref, 80), strings.Join(r.Findings, ", "))
		}
		if len(flagged) > shown {
			fmt.Fprintf(stderr, "  and %d more with findings\n", len(flagged)-shown)
		}
	}
	return runs[0].Ref, nil
}
