// Command conformance runs real agent frameworks against a scripted model and the agentcol binary,
// and checks that agentcol shows what the model billed. See README.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
)

const (
	agentsDir = "conformance/agents"
	docsFile  = "docs/frameworks.md"
)

// patience bounds the work on one set-up. It is for a hang, and far above what the slowest needs.
const patience = 15 * time.Minute

var (
	binary      = flag.String("agentcol", "bin/agentcol", "the `binary` to test")
	recordings  = flag.String("recordings", ".tools/conformance/recordings", "the `folder` in which each set-up's recording is kept")
	saved       = flag.Bool("saved", false, "judge the saved recordings, and install and run no agent")
	latest      = flag.Bool("latest", false, "try the latest versions in place of the locked ones")
	pace        = flag.Duration("pace", 0, "how long the model takes to reply; at a real model's pace, clients batch their spans differently")
	types       = flag.Bool("types", false, "check the agents' types against their packages, and run none")
	writeDocs   = flag.Bool("write-docs", false, "rewrite "+docsFile+", where the default is to check that it is current")
	hostNetwork = flag.Bool("host-network", false, "run the agents without a loopback-only network namespace, which needs Linux")
)

// errReported is a failure that has been printed already.
var errReported = errors.New("failed")

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: conformance [flags] [SET-UP...]")
		flag.PrintDefaults()
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		if !errors.Is(err, errReported) {
			fmt.Fprintln(os.Stderr, "conformance:", err)
		}
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	setups, err := loadSetups(agentsDir, flag.Args())
	if err != nil {
		return err
	}
	whole := flag.NArg() == 0
	if *writeDocs && (!whole || *latest) {
		return errors.New("-write-docs needs every set-up, at its locked versions")
	}
	if os.Getenv(isolatedVar) != "" {
		if err := checkIsolated(); err != nil {
			return err
		}
		return judgeAll(ctx, setups, whole)
	}
	if whole {
		if err := updateSetups(docsFile, setups, *writeDocs); err != nil {
			return err
		}
	}
	if *saved {
		return judgeAll(ctx, setups, whole)
	}
	if each(ctx, setups, install) > 0 && !*latest {
		return errors.New("some environments could not be installed")
	}
	switch {
	case *types:
		return tally(setups, each(ctx, setups, checkTypes))
	case *hostNetwork:
		return judgeAll(ctx, setups, whole)
	default:
		return rerunIsolated(ctx)
	}
}

func environment(s *setup) string {
	if *latest {
		return filepath.Join(".tools/conformance/latest", s.name)
	}
	return filepath.Join(".tools/conformance/locked", s.name)
}

func install(ctx context.Context, s *setup) error { return s.install(ctx, environment(s), *latest) }

func checkTypes(ctx context.Context, s *setup) error {
	return shell(ctx, environment(s), s.language.check)
}

// each does a job for every set-up, one for each core at a time. It prints the failures and counts them.
func each(ctx context.Context, setups []*setup, job func(context.Context, *setup) error) (failed int) {
	var wg sync.WaitGroup
	var mu sync.Mutex
	slots := make(chan struct{}, runtime.NumCPU())
	for _, s := range setups {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			if err := job(ctx, s); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failed++
				fmt.Printf("FAIL  %s\n      %s\n", s.name, strings.ReplaceAll(err.Error(), "\n", "\n      "))
			}
		})
	}
	wg.Wait()
	return failed
}

func tally(setups []*setup, failed int) error {
	fmt.Printf("%d passed, %d failed\n", len(setups)-failed, failed)
	if failed > 0 {
		return errReported
	}
	return nil
}
