package mcpserver

import (
	"cmp"
	"context"
	"time"

	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

type statsArgs struct {
	By   string `json:"by,omitempty" jsonschema:"the key to group by: any that where takes, or day (default agent)"`
	Sort string `json:"sort,omitempty" jsonschema:"runs (default), failed, tokens or cost"`
	selectionArgs
	paging
}

func getStats(ctx context.Context, s query.Reader, in statsArgs) (any, error) {
	f, err := in.filter()
	if err != nil {
		return nil, err
	}
	f.Sort = in.Sort
	stats, err := insight.Stats(ctx, s, insight.StatsQuery{Filter: f, By: cmp.Or(in.By, string(query.Agent))})
	if err != nil {
		return nil, err
	}
	return pageIn(in.paging, stats, itself)
}

// issueBrief is what a list says of an issue.
type issueBrief struct {
	ID         string        `json:"id"`
	Title      string        `json:"title"`
	Finding    string        `json:"finding"`
	Agent      string        `json:"agent,omitempty"`
	State      insight.State `json:"state"`
	Runs       int64         `json:"runs"`
	FailedRuns int64         `json:"failed_runs"`
	Users      int64         `json:"users,omitempty"`
	FirstSeen  time.Time     `json:"first_seen"`
	LastSeen   time.Time     `json:"last_seen"`
	Examples   []string      `json:"examples"`
	BroughtBy  *insight.Rise `json:"brought_by,omitempty"`
}

func briefOfIssue(i *insight.Issue) issueBrief {
	return issueBrief{
		ID: i.ID, Title: term.Line(i.Title, 300), Finding: i.Finding, Agent: i.Agent, State: i.State, Runs: i.Runs, FailedRuns: i.FailedRuns, Users: i.Users,
		FirstSeen: i.FirstSeen, LastSeen: i.LastSeen, Examples: i.Examples[:1], BroughtBy: i.BroughtBy,
	}
}

type issuesArgs struct {
	State string `json:"state,omitempty" jsonschema:"only these, between commas: open, regressed, resolved, ignored"`
	selectionArgs
	paging
}

func listIssues(ctx context.Context, s query.Reader, in issuesArgs) (any, error) {
	f, err := in.filter()
	states, statesErr := insight.ParseStates(in.State)
	if err := cmp.Or(err, statesErr); err != nil {
		return nil, err
	}
	issues, _, err := insight.Issues(ctx, s, insight.IssuesQuery{Filter: f, States: states})
	if err != nil {
		return nil, err
	}
	listed, err := pageIn(in.paging, issues, briefOfIssue)
	caveat, caveatErr := insight.Caveat(ctx, s)
	return struct {
		page[issueBrief]
		Note string `json:"note,omitempty"`
	}{listed, caveat}, cmp.Or(err, caveatErr)
}

type issueArgs struct {
	ID string `json:"id" jsonschema:"the issue's id or a unique prefix"`
	selectionArgs
}

func getIssue(ctx context.Context, s query.Reader, in issueArgs) (any, error) {
	f, err := in.filter()
	if err != nil {
		return nil, err
	}
	return insight.Describe(ctx, s, in.ID, f)
}

type contrastArgs struct {
	By string `json:"by,omitempty" jsonschema:"the key of which a and b are values (default: the runs' version)"`
	A  string `json:"a,omitempty" jsonschema:"the value to measure from (default, with b: the two that came last)"`
	B  string `json:"b,omitempty" jsonschema:"the value to measure"`
	At string `json:"at,omitempty" jsonschema:"in place of by, a and b: compare the runs before this time with those from it on"`
	selectionArgs
	Offset int `json:"offset,omitempty" jsonschema:"how many prompt_changes to skip: the next_offset of the previous reply"`
}

type issueChangeBrief struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	RunsA       int64  `json:"runs_a"`
	RunsB       int64  `json:"runs_b"`
	WithinNoise bool   `json:"within_noise"`
}

func compareVersions(ctx context.Context, s query.Reader, in contrastArgs) (any, error) {
	f, err := in.filter()
	at, atErr := term.ParseTime(in.At, time.Now(), time.UTC)
	if err := cmp.Or(err, atErr); err != nil {
		return nil, err
	}
	c, err := insight.Compare(ctx, s, insight.CompareQuery{Filter: f, By: in.By, A: in.A, B: in.B, At: at})
	if err != nil {
		return nil, err
	}
	const listed = 10
	briefs := func(issues []insight.IssueChange) []issueChangeBrief {
		list := []issueChangeBrief{}
		for _, i := range issues[:min(len(issues), listed)] {
			list = append(list, issueChangeBrief{i.ID, term.Line(i.Title, 200), i.RunsA, i.RunsB, i.WithinNoise})
		}
		return list
	}
	if max(len(c.NewIssues), len(c.GoneIssues), len(c.ChangedIssues)) > listed {
		c.Notes = append(c.Notes, "Each list has only the issues with the most runs; list_issues gives the rest.")
	}
	changes, err := pageIn(paging{Offset: in.Offset}, c.PromptChanges, itself)
	c.PromptChanges = changes.Items
	// These lists hide the Contrast's own.
	return struct {
		insight.Contrast
		NewIssues     []issueChangeBrief `json:"new_issues"`
		GoneIssues    []issueChangeBrief `json:"gone_issues"`
		ChangedIssues []issueChangeBrief `json:"changed_issues"`
		NextOffset    int                `json:"next_offset,omitempty"`
	}{c, briefs(c.NewIssues), briefs(c.GoneIssues), briefs(c.ChangedIssues), changes.NextOffset}, err
}
