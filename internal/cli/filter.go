package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

// tableRows is how many rows a table shows when there is no --limit.
const tableRows = 25

const keyHelp = "KEY is an attribute, label.NAME, agent, user, session, status, model, tool, finding or issue"

func addFilterFlags(cmd *cobra.Command, f *query.Filter) { addSelectionFlags(cmd, f, nil) }

// addSelectionFlags adds the flags that select runs. use, if not nil, is given their period, for its zone.
func addSelectionFlags(cmd *cobra.Command, f *query.Filter, use func(query.Period)) {
	flags := cmd.Flags()
	flags.StringVar(&f.ID, "id", "", "only run or session ids that start with this `prefix`")
	flags.StringVar(&f.Agent, "agent", "", "only this `agent`")
	flags.StringVar(&f.User, "user", "", "only this `user`")
	flags.StringVar(&f.Finding, "finding", "", "only with this finding: a `code` such as tool_loop, or error or warn")
	flags.Var(choice(&f.Status, model.RunStatuses...), "status", fmt.Sprintf("only this status, one of %v", model.RunStatuses))
	addPeriodFlags(cmd, func(p query.Period) {
		f.Since, f.Until, f.Where = p.Since, p.Until, p.Where
		if use != nil {
			use(p)
		}
	})
}

// addPeriodFlags adds --since, --until, --tz and --where, which are read together, before the command runs.
func addPeriodFlags(cmd *cobra.Command, use func(query.Period)) {
	since := cmd.Flags().String("since", "", "only from this `time` on: an age (90m, 7d), a date (2027-01-31) or RFC 3339")
	until := cmd.Flags().String("until", "", "only before this `time`")
	zone := cmd.Flags().String("tz", "", "the time `zone` of dates and days, such as Europe/Berlin or local (default UTC)")
	where := cmd.Flags().StringArray("where", nil, "only runs with `KEY=VALUE` or KEY!=VALUE; repeat it for more. "+keyHelp)
	before(cmd, func() error {
		period, err := term.ParsePeriod(*since, *until, *zone, time.Now())
		if err == nil {
			period.Where, err = query.ParseWhere(*where...)
		}
		use(period)
		return err
	})
}

// before adds to what is done once the command's flags are read.
func before(cmd *cobra.Command, do func() error) {
	earlier := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if earlier != nil {
			if err := earlier(cmd, args); err != nil {
				return err
			}
		}
		return do()
	}
}

// addListFlags adds the flags of a list that can be filtered, sorted and paged.
func addListFlags(cmd *cobra.Command, f *query.Filter, moreSorts ...string) {
	addFilterFlags(cmd, f)
	flags := cmd.Flags()
	flags.Var(choice(&f.Sort, append([]string{"recent", "duration", "tokens", "cost"}, moreSorts...)...), "sort", "the order, greatest first (default recent)")
	flags.BoolVar(&f.Ascending, "reverse", false, "oldest or least first")
	flags.Var(countFlag(&f.Offset), "offset", "skip this many")
	addLimitFlag(cmd, &f.Limit)
}

func addLimitFlag(cmd *cobra.Command, limit *int) {
	cmd.Flags().Var(countFlag(limit), "limit", fmt.Sprintf("list at most this many; 0 for all (default %d in a table, all with --json)", tableRows))
	before(cmd, func() error {
		if asJSON, _ := cmd.Flags().GetBool("json"); !asJSON && !cmd.Flags().Changed("limit") {
			*limit = tableRows
		}
		return nil
	})
}

// parsedFlag is a flag whose text is checked as it is read.
type parsedFlag struct {
	typ string
	set func(string) error
}

func (f parsedFlag) Type() string          { return f.typ }
func (f parsedFlag) Set(text string) error { return f.set(text) }
func (f parsedFlag) String() string        { return "" }

func choice[S ~string](target *S, choices ...S) parsedFlag {
	names := make([]string, len(choices))
	for i, c := range choices {
		names[i] = string(c)
	}
	typ := strings.Join(names, "|")
	if len(names) > 5 {
		typ = "word"
	}
	return parsedFlag{typ, func(text string) error {
		*target = S(strings.ToLower(text))
		if !slices.Contains(choices, *target) {
			return errors.New("want one of " + strings.Join(names, ", "))
		}
		return nil
	}}
}

func countFlag(target *int) parsedFlag {
	return parsedFlag{"N", func(text string) (err error) {
		*target, err = strconv.Atoi(text)
		if err != nil || *target < 0 {
			return errors.New("want a whole number, 0 or more")
		}
		return nil
	}}
}
