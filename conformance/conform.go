package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// judgeAll judges each set-up. If all pass at their locked versions, it turns to the table in the docs.
func judgeAll(ctx context.Context, setups []*setup, whole bool) error {
	rows := make([]string, len(setups))
	failed := each(ctx, setups, func(ctx context.Context, s *setup) error {
		began := time.Now()
		row, err := conform(ctx, s)
		if err == nil {
			rows[slices.Index(setups, s)] = row
			fmt.Printf("ok    %-26s %3.0fs\n", s.name, time.Since(began).Seconds())
		}
		return err
	})
	table := tableHead + strings.Join(rows, "") + "\n"
	if *latest {
		fmt.Print("\n", table)
	}
	if err := tally(setups, failed); err != nil || !whole || *latest {
		return err
	}
	return updateDocs(docsFile, "results", table, *writeDocs)
}

// conform judges what agentcol shows of one set-up: live or as recorded, then reversed, then sent twice.
// It gives the set-up's row in the table.
func conform(ctx context.Context, s *setup) (string, error) {
	r, first, err := observe(ctx, s)
	if err != nil {
		return "", err
	}
	sent, err := gatherEvidence(r)
	if err != nil {
		return "", err
	}
	if err := judge(r.Bill, s.Gaps, sent, first); err != nil {
		return "", err
	}
	for _, p := range []replay{reversed, twice} {
		v, err := p.run(ctx, *binary, r)
		if err == nil {
			err = cmp.Or(judge(r.Bill, s.Gaps, sent, v), sameFigures(first, v))
		}
		if err != nil {
			return "", fmt.Errorf("replayed %s:\n%w", p.name, err)
		}
	}
	if *latest {
		return s.row(environment(s), r.Bill, first)
	}
	return s.row(s.dir, r.Bill, first)
}

func observe(ctx context.Context, s *setup) (recording, view, error) {
	dir := filepath.Join(*recordings, s.name)
	if !*saved {
		return s.play(ctx, *binary, environment(s), dir)
	}
	r, err := loadRecording(dir)
	if err != nil {
		return r, view{}, err
	}
	v, err := asRecorded.run(ctx, *binary, r)
	return r, v, err
}
