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
	"github.com/agentcol/agentcol/internal/store"
	"github.com/agentcol/agentcol/internal/term"
)

// tableRows is how many rows a table shows when there is no --limit.
const tableRows = 25

func addFilterFlags(cmd *cobra.Command, f *store.Filter) {
	flags := cmd.Flags()
	flags.StringVar(&f.ID, "id", "", "only run or session ids that start with this `prefix`")
	flags.StringVar(&f.Agent, "agent", "", "only this `agent`")
	flags.StringVar(&f.User, "user", "", "only this `user`")
	flags.StringVar(&f.Finding, "finding", "", "only with this finding: a `code` such as tool_loop, or error or warn")
	flags.Var(choice(&f.Status, model.RunStatuses...), "status", fmt.Sprintf("only this status, one of %v", model.RunStatuses))
	addRangeFlags(cmd, &f.Since, &f.Until)
}

func addRangeFlags(cmd *cobra.Command, since, until *time.Time) {
	cmd.Flags().Var(timeFlag(since), "since", "only from this time on: an age (90m, 7d), a UTC date (2027-01-31) or RFC 3339")
	cmd.Flags().Var(timeFlag(until), "until", "only before this time")
}

// addListFlags adds the flags of a list that can be filtered, sorted and paged.
func addListFlags(cmd *cobra.Command, f *store.Filter, moreSorts ...string) {
	addFilterFlags(cmd, f)
	flags := cmd.Flags()
	flags.Var(choice(&f.Sort, append([]string{"recent", "duration", "tokens", "cost"}, moreSorts...)...), "sort", "the order, greatest first (default recent)")
	flags.BoolVar(&f.Ascending, "reverse", false, "oldest or least first")
	flags.Var(countFlag(&f.Offset), "offset", "skip this many")
	addLimitFlag(cmd, &f.Limit)
}

func addLimitFlag(cmd *cobra.Command, limit *int) {
	cmd.Flags().Var(countFlag(limit), "limit", fmt.Sprintf("list at most this many; 0 for all (default %d in a table, all with --json)", tableRows))
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		if asJSON, _ := cmd.Flags().GetBool("json"); !asJSON && !cmd.Flags().Changed("limit") {
			*limit = tableRows
		}
	}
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
		if *target = S(strings.ToLower(text)); !slices.Contains(choices, *target) {
			return errors.New("want one of " + strings.Join(names, ", "))
		}
		return nil
	}}
}

func countFlag(target *int) parsedFlag {
	return parsedFlag{"N", func(text string) (err error) {
		if *target, err = strconv.Atoi(text); err != nil || *target < 0 {
			return errors.New("want a whole number, 0 or more")
		}
		return nil
	}}
}

func timeFlag(target *time.Time) parsedFlag {
	return parsedFlag{"time", func(text string) (err error) {
		*target, err = term.ParseTime(text, time.Now())
		return err
	}}
}
