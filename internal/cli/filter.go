package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/store"
)

// tableRows is how many rows a table shows when there is no --limit.
const tableRows = 25

func addFilterFlags(cmd *cobra.Command, f *store.Filter) {
	flags := cmd.Flags()
	flags.StringVar(&f.ID, "id", "", "only run or session ids that start with this `prefix`")
	flags.StringVar(&f.Agent, "agent", "", "only this `agent`")
	flags.StringVar(&f.User, "user", "", "only this `user`")
	flags.StringVar(&f.Finding, "finding", "", "only with this finding: a `code` such as tool_loop, or error or warn")
	flags.Var(choice(&f.Status, model.RunStatuses...), "status", "only this status")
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
		*target, err = parseTime(text, time.Now())
		return err
	}}
}

func parseTime(text string, now time.Time) (time.Time, error) {
	if age, err := parseAge(text); err == nil {
		return now.Add(-age), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("want an age (90m, 7d), a date (2027-01-31) or a time with its zone (2027-01-31T09:00:00Z)")
}

var daysPattern = regexp.MustCompile(`^(\d{1,4})([dw])$`)

// parseAge reads a positive Go duration, or whole days or weeks.
func parseAge(text string) (time.Duration, error) {
	if m := daysPattern.FindStringSubmatch(text); m != nil {
		n, _ := strconv.Atoi(m[1])
		text = strconv.Itoa(n*map[string]int{"d": 24, "w": 7 * 24}[m[2]]) + "h"
	}
	age, err := time.ParseDuration(text)
	if err != nil || age <= 0 {
		return 0, errors.New("want an age above zero, such as 90m, 12h, 30d or 2w")
	}
	return age, nil
}
